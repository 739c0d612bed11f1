"""A progress bar that needs no other package."""

import sys
from datetime import timedelta
from time import monotonic

WIDTH = 24


class ProgressBar:
    """One line on stderr, redrawn; in a log file, a new line at most every ten seconds."""

    def __init__(self, done: int, total: int | None) -> None:
        self._first, self._total = done, total
        self._began, self._drawn = monotonic(), -float("inf")

    def show(self, done: int, value: float) -> None:
        total, now, terminal = self._total, monotonic(), sys.stderr.isatty()
        last = total is not None and done >= total
        if not last and now - self._drawn < (0.1 if terminal else 10):
            return
        self._drawn, count = now, f"{done} trials"
        if total is not None:
            each = (now - self._began) / max(done - self._first, 1)
            left = timedelta(seconds=round(each * max(total - done, 0)))
            bar = "#" * min(WIDTH * done // total, WIDTH)
            count = f"[{bar:-<{WIDTH}}] {done}/{total}  {left} left"
        line = f"{count}  latest {value:<11.5g}"
        print(line, end="\r" if terminal and not last else "\n", file=sys.stderr, flush=True)
