"""Stage 1: the mechanism, checked on toy problems."""
