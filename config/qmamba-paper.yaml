# The paper's scale: 500 generations, 10,000 trajectories, 300 epochs of 157 batches of 64.
# Its online budget and its number of training seeds are not known to us; those are our choices.
#   snakemake --workflow-profile slurm qmamba --configfile config/qmamba-paper.yaml
qmamba:
  generations: 500
  checkpoints: 10
  selection_runs: 19
  runs: 19
  alg0: &budget
    seeds: [0, 1, 2, 3, 4, 5, 6, 7]
    episodes: 10000
    trajectories: 10000
    updates: 47100
    batch_size: 64
  alg1: *budget
  alg2: *budget
  ablation_seeds: 8
  transfer: {seeds: 8, generations: 50, steps: 1000, runs: 10}
  job_size: model
