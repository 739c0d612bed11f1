cores: all
# A killed run goes on by itself. Snakemake's lock would outlive the kill, so common.smk takes
# one that the system releases.
rerun-incomplete: true
nolock: true
resources:
  gpu_jobs: 4  # Snakemake limits a resource only when it is given a total
