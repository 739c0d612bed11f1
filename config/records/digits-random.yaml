# The published method against random search, on seeds of its own. Differences have a deviation of
# 12 points, at which 896 seeds either show a gain or rule out the margin, whatever their mean.
preset: cpu
name: digits-random
studies: [stage2]
seeds: 3000..3895
seeds_per_job: 32
scenarios: [monotone]
methods: [tobyqa-trust-region, random]
monotone_methods: []
compress_trials: true
