"""The one SQL database, for cached profiles and jobs."""
