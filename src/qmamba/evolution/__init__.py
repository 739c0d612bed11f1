"""The evolutionary algorithms that a controller steers."""
