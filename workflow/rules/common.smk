import json
import logging
import os
import shlex
import sys
from pathlib import Path

from snakemake.cli import parse_config
from snakemake.settings.types import SharedFSUsage

from optverify.config.resolve import Config, resolve
from optverify.config.files import overridden, user_settings
from optverify.errors import InputError
from optverify.storage.files import check_writable, remove_scratch
from optverify.storage.fingerprint import code_fingerprint
from optverify.tasks.images.gpu import why_no_gpu
from optverify.storage.run_lock import begin_run, stop_if_replaced

logging.raiseExceptions = False  # or a full disk gives a traceback for each line of Snakemake's log

# Snakemake puts the interpreter's path into shell commands unquoted, so a space would split it.
if shlex.quote(sys.executable) != sys.executable:
    interpreter_folder, sys.executable = os.path.split(sys.executable)
    os.environ["PATH"] = interpreter_folder + os.pathsep + os.environ["PATH"]

# On a cluster every job reads the workflow again. It inherits the settings, since `preset: auto`
# could differ on its node, and a config file could change while it waits in the queue.
HANDED_DOWN = "OPTVERIFY_SETTINGS"
if workflow.is_main_process:
    # Not `configfile:`, whose reader lets a repeated key pass and takes the name `no` for False.
    folder, given = Path(workflow.basedir, "config"), workflow.config_settings
    try:
        check_writable(Path.cwd())
        files, entries = overridden(sys.argv[1:])
        files = [Path(workflow.workdir_init, file) for file in files] + list(given.configfiles)
        lines = [*map(parse_config, entries), given.config or {}]
        chosen = user_settings([folder / "config.yaml", *files], *lines)
        SETTINGS, preset_line = resolve(chosen, folder / "presets")
    except ValueError as error:  # ours, or Snakemake's on an earlier --config
        sys.exit(str(error))
    print(preset_line, file=sys.stderr, flush=True)
    os.environ[HANDED_DOWN] = json.dumps(SETTINGS.model_dump(mode="json"))  # ASCII, for any locale
else:
    stop_if_replaced()
    SETTINGS = Config.model_validate_json(os.environ[HANDED_DOWN])
    # Or the job would mark its output as finished without noting the settings. If the submitting
    # process had been killed, no change would ever outdate that output.
    sharing = workflow.storage_settings
    sharing.shared_fs_usage = set(sharing.shared_fs_usage) - {SharedFSUsage.PERSISTENCE}

OUT = str(SETTINGS.out)
LOGS = f"{OUT}/logs"
RECORDED = Path(workflow.basedir, "results", "recorded")

# Snakemake sees changed code and settings only through its records in .snakemake. Every chain of
# rules starts from this file, so outputs that are older than those records are made again.
BOOKKEEPING_BEGAN = Path(".snakemake", "began")
if not BOOKKEEPING_BEGAN.exists():
    BOOKKEEPING_BEGAN.parent.mkdir(exist_ok=True)
    BOOKKEEPING_BEGAN.touch()


def needs_a_gpu_here():
    """Stage 2's jobs are unknown until the gate has run, so it stands for them."""
    jobs = workflow.dag.needrun_jobs() if workflow.local_exec else ()
    gated = SETTINGS.device == "cuda"
    return any(job.resources.get("gpu") or (gated and job.name == "gate") for job in jobs)


onstart:
    if needs_a_gpu_here() and why_no_gpu():
        sys.exit(
            f"The config asks for device=cuda, but {why_no_gpu()}. Use `--config preset=cpu` "
            "(digits) or `preset=cifar-cpu`, or submit to a cluster with `--workflow-profile slurm`."
        )
    try:
        begin_run(Path(OUT))
    except (InputError, OSError) as error:
        sys.exit(str(error))
    remove_scratch(Path(SETTINGS.results))
    begin_progress()
