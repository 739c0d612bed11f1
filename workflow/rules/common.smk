import sys
from pathlib import Path

from filelock import FileLock, Timeout

from optverify.config import resolve
from optverify.errors import InputError
from optverify.fingerprint import code_fingerprint

try:
    SETTINGS, preset_line = resolve(config, Path(workflow.basedir, "config", "presets"))
except InputError as error:
    sys.exit(str(error))
if workflow.is_main_process:
    print(preset_line, file=sys.stderr, flush=True)

OUT = f"{SETTINGS.results}/{SETTINGS.preset}"
LOGS = f"{OUT}/logs"
RECORDED = Path(workflow.basedir, "results", "recorded")

# Snakemake sees changed code and settings only through its records in .snakemake. Every chain of
# rules starts from this file, so outputs that are older than those records are made again.
BOOKKEEPING_BEGAN = Path(".snakemake", "began")
if not BOOKKEEPING_BEGAN.exists():
    BOOKKEEPING_BEGAN.parent.mkdir(exist_ok=True)
    BOOKKEEPING_BEGAN.touch()

RUN_LOCK = FileLock(f"{OUT}/.lock", blocking=False, thread_local=False)


onstart:
    try:
        RUN_LOCK.acquire()
    except Timeout:
        sys.exit(
            f"Another run is writing to {OUT}. Wait for it, or set `results` to another folder."
        )
