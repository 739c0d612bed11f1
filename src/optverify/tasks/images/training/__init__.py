"""One ResNet trainer for the CPU and CUDA."""
