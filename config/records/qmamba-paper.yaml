# Alg0 at the paper's scale, as far as a few hours of CPU go. One seed has the paper's updates.
preset: cpu
qmamba:
  record: qmamba-paper
  methods:
    [q-mamba, q-mamba-long, rlpso, lde, gleet, random, constant, schedule, feedback, log-constant]
  generations: 500
  checkpoints: 5
  selection_runs: 19
  runs: 19
  shared: true
  long_updates: 47100
  alg0:
    seeds: [0, 1, 2, 3, 4, 5, 6, 7]
    episodes: 5000
    trajectories: 10000
    updates: 1570
    batch_size: 64
  alg1: {seeds: []}
  alg2: {seeds: []}
  ablation_seeds: 0
  transfer: {seeds: 0}
  job_size: model
