cores: all
rerun-incomplete: true  # a killed run goes on by itself
resources:
  gpu_jobs: 4  # Snakemake limits a resource only when it is given a total
