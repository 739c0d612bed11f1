# Following a moving optimum, where every trial counts: docs/tracking.md.
#   snakemake record --configfile config/records/tracking.yaml
name: tracking
preset: cpu
task: tracking
trials: 120
checkpoints: []
seeds: 0..19  # two for each of the 10 problems
methods: [tobyqa-track, tobyqa, gp-space-time, wdbo]  # the last needs the extra `wdbo`
seeds_per_job: 10
subsets:
  - {methods: [wdbo, tobyqa], seeds: 10}
compare:
  - {method: tobyqa-track, against: [wdbo, gp-space-time, tobyqa]}
