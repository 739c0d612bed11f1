# snakemake --workflow-profile slurm. The rules hold the requests for memory, time and GPUs.
executor: slurm
jobs: 100
cores: 1  # for each submission, so the jobs of a group take turns
local-cores: 1
retries: 2  # each goes on from the cache, with twice the time and memory
latency-wait: 60  # a shared file system may show a new file late
slurm-pass-command-as-script: true  # so that settings go through one shell, not two
# Do not add `group-components`: after a checkpoint, Snakemake 9.27 merges the groups a second time,
# and jobs run twice or never.
set-resource-scopes:
  gpu_jobs: local  # here each job has a GPU of its own
# As in the default profile, which this one replaces.
rerun-incomplete: true
nolock: true
