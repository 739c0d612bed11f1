"""Trainers for the CPU and CUDA: of our own ResNet, and of torchvision's classifiers."""
