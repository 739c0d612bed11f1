# CIFAR-10 and a half-width ResNet-18, sized for one H100.
data: cifar10
image_size: 32
device: cuda
training: {blocks: [2, 2, 2, 2], width: 32, stem_stride: 2, steps: 170, batch_size: 512, flip: true, shift: 0}
split: {held_out: 0.1, train: 1.0}
space:
  learning_rate: {low: 0.03, high: 1.5, log: true}
  one_minus_momentum: {low: 0.03, high: 0.5, log: true}
  weight_decay: {low: 1.0e-4, high: 2.0e-2, log: true}
  dropout: {low: 0.0, high: 0.5}
  augmentation: {low: 0.0, high: 0.6}
  label_smoothing: {low: 0.0, high: 0.3}
drift: {noise: 0.45, window: 5, concentration: 0.3}
