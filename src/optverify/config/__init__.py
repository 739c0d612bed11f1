"""The config: its layers, its validation and its messages."""
