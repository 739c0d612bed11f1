# CIFAR-10 at 16×16 and a narrow ResNet-18, for machines with no GPU.
data: cifar10
image_size: 16
training: {blocks: [2, 2, 2, 2], width: 8, stem_stride: 1, steps: 130, batch_size: 64, flip: true, shift: 0}
split: {held_out: 0.04, train: 0.2}
space:
  learning_rate: {low: 0.02, high: 0.6, log: true}
  one_minus_momentum: {low: 0.05, high: 0.5, log: true}
  weight_decay: {low: 1.0e-4, high: 2.0e-2, log: true}
  dropout: {low: 0.0, high: 0.4}
  augmentation: {low: 0.0, high: 0.8}
  label_smoothing: {low: 0.0, high: 0.3}
drift: {noise: 0.55, window: 5, concentration: 0.3}
