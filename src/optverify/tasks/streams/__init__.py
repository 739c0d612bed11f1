"""Natural drift: tuning a quick learner on a time-ordered table, as the present moves on."""
