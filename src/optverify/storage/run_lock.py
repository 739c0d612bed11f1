"""One run at a time in a results folder, and no writing by the jobs of a run that was killed.

Jobs outlive a kill of their parent alone. Left to finish, one could replace an output of the next
run with a result of the old settings. The locks are the system's, so they end with their process.
"""

import fcntl
import os
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from optverify.errors import InputError

TICKET = "OPTVERIFY_RUN"  # jobs inherit it: the path of a file that exists until the next run
REPLACED = "This job belongs to a run that a later one has replaced, so it stops."
LOOK_EVERY_SECONDS = 1.0


def begin_run(folder: Path) -> None:
    """Take `folder` until this process ends. Returns once no job of an earlier run is left."""
    locks = folder / ".locks"
    locks.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.flock(os.open(locks / "run", os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(
            f"Another run is writing to {folder}. Wait for it, or set `results` to another folder."
        ) from None
    for ticket in locks.glob("ticket-*"):
        ticket.unlink()
    with (locks / "jobs").open("a+") as jobs:
        fcntl.flock(jobs, fcntl.LOCK_EX)
    ticket = locks.absolute() / f"ticket-{uuid.uuid4().hex}"
    ticket.touch()
    os.environ[TICKET] = str(ticket)


def run_name() -> str:
    """The name of the folder that this process's run has taken; empty outside a run."""
    return Path(os.environ[TICKET]).parents[1].name if TICKET in os.environ else ""


@contextmanager
def part_of_run() -> Iterator[None]:
    """For a job: the next run waits for this block, and the process ends when that run begins."""
    ticket = Path(os.environ[TICKET])
    with ticket.with_name("jobs").open("a+") as jobs:
        fcntl.flock(jobs, fcntl.LOCK_SH)
        stop_if_replaced()
        threading.Thread(target=_keep_looking, daemon=True).start()
        yield


def stop_if_replaced() -> None:
    if not Path(os.environ[TICKET]).exists():
        try:
            print(REPLACED, file=sys.stderr, flush=True)
        finally:  # the terminal may have gone with the parent
            os._exit(1)


def _keep_looking() -> None:
    while True:
        time.sleep(LOOK_EVERY_SECONDS)
        stop_if_replaced()
