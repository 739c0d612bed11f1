"""What it takes to verify a paper: data, training, rivals, statistics, claims and a report."""
