"""The default optimizer against its rivals at 30 and 100 trials, with and without drift."""
