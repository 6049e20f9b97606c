# Paths are relative to the folder that Snakemake runs in.
proteins: examples/proteins.fasta
tables:
  fragpipe: examples/psm.tsv
  shortlist: examples/sites.csv
# Without a species, each protein's OS= decides.
species: null
specificity: 0.9
