"""Tuning an image classifier while its validation data drift."""
