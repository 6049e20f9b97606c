"""The evolution role: the PSI-BLAST pool, its cache, and the columns from profiles and neighbours."""
