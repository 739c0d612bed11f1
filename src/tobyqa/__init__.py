"""An optimizer for objectives that drift."""
