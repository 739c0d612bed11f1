# What every preset shares.
results: results
cifar10_archive: https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz
device: cpu
# A slice of these that takes minutes could decide nothing, so their records are replayed instead.
records_only: [paper_suite, qmamba]

seeds: [0, 1, 2, 3, 4, 5, 6, 7]
trials: 30
checkpoints: [15, 22]
scenarios: [monotone, static, replaced, reweighted]
methods: [tobyqa-trust-region, random, gp-bo, quadratic-dfo, tobyqa, start, random-detrended]
# monotone_methods is no-time and the time-aware rival: botorch-time where BoTorch is installed,
# and gp-time elsewhere.

# Chosen by `snakemake tune --config preset=cpu` from the grids below.
method_settings:
  tobyqa-trust-region: {radius: 0.4, ridge: 0.01}
  gp-bo: {acquisition: EI, initial: 10}
  quadratic-dfo: {noise_mode: false, radius: 0.4}
  gp-time: {acquisition: LCB, initial: 10}

tuning:
  seeds: [1000, 1001, 1002, 1003, 1004, 1005]
  grids:
    tobyqa-trust-region: {radius: [0.2, 0.4], ridge: [1.0e-4, 1.0e-2]}
    gp-bo: {initial: [6, 10], acquisition: [EI, LCB]}
    quadratic-dfo: {radius: [0.2, 0.4], noise_mode: [true, false]}
    gp-time: {initial: [6, 10], acquisition: [EI, LCB]}
    botorch-time: {initial: [4, 6, 10, 14]}
    optuna-gp: {initial: [4, 6, 10, 14]}
    optuna-tpe: {initial: [4, 6, 10, 14]}

stage1: {}
paper_suite:
  problem_stride: 5
  channels: [Static, Linear, PeriodicAdd]
  dimensions: [6]
  seeds: 1
  budgets: [100, 400]

qmamba:
  methods: [q-mamba, q-transformer, dt, dema, qdt, qt, rlpso, lde, gleet, random, constant]
  generations: 20
  checkpoints: 2
  selection_runs: 4
  runs: 10
  alg0: {seeds: [0, 1, 2, 3, 4, 5, 6, 7], episodes: 240, trajectories: 480, updates: 300, batch_size: 32}
  alg1: {seeds: [0], episodes: 120, trajectories: 120, updates: 200, batch_size: 16}
  alg2: {seeds: [0], episodes: 120, trajectories: 120, updates: 200, batch_size: 16}
  ablation_seeds: 1
  transfer: {seeds: 1, tasks: [HalfCheetah, Hopper, Ant], generations: 20, steps: 50, runs: 1}
  job_size: seed
