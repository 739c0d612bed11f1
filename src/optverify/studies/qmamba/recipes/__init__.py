"""The work itself, one kind to a module so that an edit to one kind redoes no other.

A recipe sees only its arguments. It returns what the tables need to know, and the controller or
the trajectories that it made, if any.
"""
