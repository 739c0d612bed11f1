"""A study kept in a file that any number of processes share. It needs POSIX locks."""
