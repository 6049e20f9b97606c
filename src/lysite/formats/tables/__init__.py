"""Tables of sites, peptides and variants: how each is stored, and where each search engine puts its sites."""
