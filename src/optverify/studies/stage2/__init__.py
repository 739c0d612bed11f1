"""Stage 2: the paired hyperparameter benchmark on validation data that drift."""
