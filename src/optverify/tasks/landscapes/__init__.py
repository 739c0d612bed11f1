"""Fixed landscapes with drift added, on which the true regret of an answer is known."""
