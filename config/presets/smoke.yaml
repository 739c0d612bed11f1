# Checks that the workflow runs. With two seeds it is no evidence of anything.
data: digits
image_size: 8
training: {blocks: [1, 1], width: 8, stem_stride: 1, steps: 24, batch_size: 32, flip: false, shift: 0}
split: {held_out: 0.5, train: 1.0}
space:
  learning_rate: {low: 0.06, high: 0.6, log: true}
  one_minus_momentum: {low: 0.05, high: 0.5, log: true}
  weight_decay: {low: 1.0e-5, high: 1.0e-2, log: true}
  dropout: {low: 0.0, high: 0.4}
  augmentation: {low: 0.0, high: 1.0}
  label_smoothing: {low: 0.0, high: 0.3}
drift: {noise: 0.7, window: 5, concentration: 0.3}
seeds: [100, 101]
trials: 16
checkpoints: [14]
monotone_methods: [no-time, gp-time]
records_only: []
replay: false
tuning: {seeds: [1000]}
streams: {seeds: [0, 1], trials: 10, methods: [tobyqa-trust-region, tobyqa, random, quadratic-dfo]}
stage1: {cases: 20, runs: 6}
paper_suite:
  solvers: [adaptive, cubic, py-bobyqa]
  problem_stride: 22
  channels: [Static, Linear]
  budgets: [20, 40]
qmamba:
  generations: 4
  selection_runs: 1
  runs: 2
  alg0: {seeds: [100], episodes: 24, trajectories: 24, updates: 4, batch_size: 8}
  alg1: {seeds: []}
  alg2: {seeds: []}
  transfer: {generations: 2, steps: 5}
