"""What every workflow script needs: a log, visible progress, and errors without tracebacks."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from optverify.errors import InputError


@contextmanager
def logged(path: str) -> Iterator[None]:
    """Send our messages and any warning or error both to `path` and to the terminal."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    handlers = (logging.FileHandler(path, "w", "utf-8"), logging.StreamHandler(sys.stderr))
    logging.basicConfig(
        format="%(asctime)s %(message)s", datefmt="%H:%M:%S", handlers=handlers, force=True
    )
    logging.captureWarnings(True)
    log = logging.getLogger("optverify")
    log.setLevel(logging.INFO)
    try:
        yield
    except (InputError, OSError) as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except Exception:
        log.exception("The job failed")
        sys.exit(1)
