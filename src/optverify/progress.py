"""One line that says how far a run is, in place of the workflow's own log."""

import logging
import sys
import threading
import time
from collections.abc import Callable
from math import ceil
from typing import NamedTuple, TextIO

WANTED = "OPTVERIFY_PROGRESS"  # in the environment, so that jobs keep their detail to their logs
STEPS = 10  # lines in all, where the output is no terminal
EARLIEST_GUESS = 0.05  # of the work; before that the first jobs' start-up would decide it


class Work(NamedTuple):
    """What each job is expected to cost, in any unit."""

    done: list[float]
    left: list[float]


class Progress(logging.Handler):
    """Looks at the work whenever the workflow logs something."""

    def __init__(self, work: Callable[[], Work], stream: TextIO = sys.stderr) -> None:
        super().__init__()
        self._work, self._stream, self._began = work, stream, time.monotonic()
        self._now, self._seen_at, self._steps = Work([], []), self._began, -1
        self._ended, self._writing = threading.Event(), threading.Lock()
        if stream.isatty():
            threading.Thread(target=self._tick, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if self._ended.is_set() or (now := self._work()) == self._now:
            return
        self._now, self._seen_at = now, time.monotonic()
        if not self._stream.isatty() and int(STEPS * self._share) > self._steps:
            self._steps = int(STEPS * self._share)
            print(self.line(), file=self._stream, flush=True)

    def end(self) -> None:
        with self._writing:
            self._ended.set()
            print("\r\033[K" * self._stream.isatty(), end="", file=self._stream, flush=True)

    def line(self) -> str:
        (done, left), share, now = self._now, self._share, time.monotonic()
        text = f"{share:.0%}: {len(done)} of {len(done) + len(left)} jobs"
        text += f" in {_duration(now - self._began)}"
        if share < EARLIEST_GUESS or not left:
            return text
        to_go = (self._seen_at - self._began) * (1 - share) / share - (now - self._seen_at)
        return f"{text}, about {_duration(max(to_go, 10))} left"

    @property
    def _share(self) -> float:
        return sum(self._now.done) / (sum(self._now.done) + sum(self._now.left) or 1)

    def _tick(self) -> None:
        while not self._ended.wait(1):
            with self._writing:
                if not self._ended.is_set():  # the cursor goes back, so an error replaces the line
                    print(f"\033[K{self.line()}\r", end="", file=self._stream, flush=True)


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{ceil(seconds / 60)} min"
