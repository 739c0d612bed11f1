"""A progress bar that needs no other package."""

import sys
from datetime import timedelta
from time import monotonic

WIDTH = 24


class ProgressBar:
    """One line on stderr, redrawn; in a log file, a new line at most every ten seconds."""

    def __init__(self, done: int, total: int) -> None:
        self._first, self._total = done, total
        self._began, self._drawn = monotonic(), -float("inf")

    def show(self, done: int, value: float) -> None:
        now, terminal, last = monotonic(), sys.stderr.isatty(), done >= self._total
        if not last and now - self._drawn < (0.1 if terminal else 10):
            return
        self._drawn = now
        each = (now - self._began) / max(done - self._first, 1)
        left = timedelta(seconds=round(each * max(self._total - done, 0)))
        bar = "#" * min(WIDTH * done // self._total, WIDTH)
        line = f"[{bar:-<{WIDTH}}] {done}/{self._total}  {left} left  latest {value:<11.5g}"
        print(line, end="\r" if terminal and not last else "\n", file=sys.stderr, flush=True)
