"""Objectives whose optimum moves, scored by what every trial loses."""
