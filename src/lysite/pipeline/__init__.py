"""From records to scored rows, through stages that may be local or remote."""
