# The default optimizer against its rivals at 30 and 100 trials: docs/optimizer-benchmarks.md.
#   snakemake record --configfile config/records/short-runs.yaml
name: short-runs
preset: cpu
task: landscapes
seeds: 0..95  # four for each of the 24 problems
methods: [tobyqa, random, quadratic-dfo, optuna-tpe, optuna-gp, gp-bo, gp-time]
seeds_per_job: 12
subsets:
  - {scenarios: [windows, wandering, saturating, falling, uneven, moving], seeds: 24}
  - {scenarios: [large], seeds: 6}
  - {methods: [optuna-gp], scenarios: [linear], seeds: 72}
  - {methods: [gp-bo, gp-time], seeds: 24}
  - {methods: [gp-time], scenarios: [none], seeds: 0}
  - methods: [gp-bo, gp-time]
    scenarios: [jumps, large, windows, wandering, saturating, falling, uneven, moving]
    seeds: 0
