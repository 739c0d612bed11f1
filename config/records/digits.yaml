# The confirmation on digits, sized for differences with a deviation of 8 points.
preset: cpu
name: digits
studies: [stage2]
seeds: 2000..2127
seeds_per_job: 8
scenarios: [monotone]
methods: [tobyqa-trust-region, random, gp-bo, quadratic-dfo, tobyqa, start]
monotone_methods: [no-time]
