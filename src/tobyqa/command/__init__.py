"""The command `tobyqa`, for trials that are scripts or cluster jobs."""
