"""What every workflow script needs: a log, visible progress, and errors without tracebacks."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from optverify.errors import InputError
from optverify.progress import WANTED
from optverify.storage.files import MAKE_ROOM, is_disk_full
from optverify.storage.run_lock import part_of_run

FORMAT, CLOCK = "%(asctime)s %(message)s", "%H:%M:%S"


@contextmanager
def logged(path: str) -> Iterator[None]:
    """Send our messages and any warning or error to `path`, and to the terminal if it has room."""
    logging.raiseExceptions = False  # on a full disk, a log that cannot be written is no news
    logging.basicConfig(format=FORMAT, datefmt=CLOCK, force=True)
    logging.getLogger().handlers[0].setLevel(logging.ERROR if WANTED in os.environ else 0)
    logging.captureWarnings(True)
    log = logging.getLogger("optverify")
    log.setLevel(logging.INFO)
    try:
        with part_of_run():
            logging.getLogger().addHandler(_file_handler(Path(path)))
            yield
    except (InputError, OSError) as error:
        log.error("Error: %s%s", error, MAKE_ROOM if is_disk_full(error) else "")
        sys.exit(1)
    except Exception:
        log.exception("The job failed")
        sys.exit(1)


def _file_handler(path: Path) -> logging.Handler:
    path.parent.mkdir(parents=True, exist_ok=True)
    handler = logging.FileHandler(path, "w", "utf-8")
    handler.setFormatter(logging.Formatter(FORMAT, CLOCK))
    return handler
