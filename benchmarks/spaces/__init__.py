"""Mixed spaces, conditional spaces and measured constraints, beside Optuna and SMAC3."""
