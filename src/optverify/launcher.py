"""The command `optverify`: Snakemake on the workflow that comes with this package."""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from optverify.errors import InputError
from optverify.progress import WANTED
from optverify.storage.files import check_writable

PACKAGE = Path(__file__).parent
# Libraries keep caches in the home folder or, as numba does, beside their source.
CACHES = {"XDG_CACHE_HOME": "", "MPLCONFIGDIR": "matplotlib", "NUMBA_CACHE_DIR": "numba"}
USAGE = """\
usage: optverify [TARGET ...] [snakemake's arguments]

Runs the workflow, and writes results/<preset>/report.html under the current folder.

  TARGET                     report (the default), stage1, stage2, streams, paper_suite,
                             qmamba, replay or tune
  --cores N                  cores to use (default: all)
  --config preset=smoke ...  settings; this preset is a quick check that everything runs
  --configfile FILE ...      settings from YAML files
  --workflow-profile slurm   submit the jobs to Slurm (needs the `slurm` extra)
  --verbose                  Snakemake's whole log, in place of one line of progress
  --dry-run                  only say what would run

`snakemake --help` lists the other arguments. Every setting is explained in
{settings}"""


def workflow_folder() -> Path:
    """The wheel's copy of the workflow or, in an editable install, the checkout."""
    return PACKAGE / "bundle" if (PACKAGE / "bundle").exists() else PACKAGE.parents[1]


def missing_libraries() -> list[str]:
    wanted = [
        re.split(r"[^\w.-]", requirement)[0]
        for requirement in metadata.requires("optverify") or ()
        if re.search(r"extra == .pipeline.", requirement)
    ]
    return [name for name in wanted if not any(metadata.distributions(name=name))]


def known_arguments() -> argparse.Namespace:
    """The few of Snakemake's arguments that matter before it starts."""
    parser = argparse.ArgumentParser("optverify", add_help=False, allow_abbrev=False)
    parser.add_argument("--help", "-h", action="store_true")
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    parser.add_argument(
        "--configfile", "--configfiles", nargs="*", action="extend", default=[], type=Path
    )
    parser.add_argument("--directory", "-d", default=Path.cwd(), type=Path)
    return parser.parse_known_args()[0]


def config_mistakes(given: argparse.Namespace) -> Iterator[str]:
    """Those that Snakemake meets before it reads our workflow, and answers with a traceback."""
    for path in given.configfile:
        try:
            path.read_text("utf-8")
        except OSError as error:
            yield f"Cannot read the config file {path}: {error.strerror}."
        except UnicodeDecodeError:
            yield f"The config file {path} is not UTF-8; save it as UTF-8."
    for entry in given.config:
        key, equals, value = entry.partition("=")
        top, *inner = key.split(".")
        if not equals:
            yield f"--config takes KEY=VALUE, not {entry!r}. A target goes before --config."
        elif inner:
            nested = "".join(f"{{{name}: " for name in inner) + value + "}" * len(inner)
            yield f"--config takes no dotted keys; write '{top}={nested}'."


def main() -> None:
    if missing_libraries():
        sys.exit("The workflow needs more libraries: pip install 'optverify[pipeline]'")
    given = known_arguments()
    if given.help:
        print(USAGE.format(settings=workflow_folder() / "config" / "README.md"))
        return
    if mistakes := list(config_mistakes(given)):
        sys.exit("\n".join(mistakes))
    try:
        check_writable(given.directory)  # Snakemake writes its caches before it reads the workflow
    except InputError as error:
        sys.exit(str(error))
    for variable, name in CACHES.items():
        os.environ.setdefault(
            variable, str(given.directory.absolute() / ".snakemake/caches" / name)
        )

    os.environ[WANTED] = "1"

    from snakemake.cli import main as snakemake

    sys.argv[1:1] = [f"--snakefile={workflow_folder() / 'Snakefile'}"]
    snakemake()
