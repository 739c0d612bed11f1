# CIFAR-10 with no GPU. The record was made on a JPEG-compressed copy, given as `data`.
preset: cifar-cpu
studies: [stage2]
scenarios: [monotone]
methods: [tobyqa-trust-region, random, gp-bo, quadratic-dfo, tobyqa, start]
monotone_methods: [no-time]
