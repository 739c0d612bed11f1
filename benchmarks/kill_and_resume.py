"""Kills the workflow at random moments, resumes it, and compares its tables with an unbroken run's.

    python benchmarks/kill_and_resume.py FOLDER --kills 20 -- --cores 2 --config preset=smoke

What follows `--` goes to `optverify`. An unbroken run that FOLDER already holds is used again.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from optverify.storage.files import SCRATCH

Start = Callable[[], subprocess.Popen[Any]]  # begins the workflow in a process group of its own
LONGEST_DELAY = 3.0  # seconds; with more, a run that goes faster than the unbroken one ends first


@dataclass(frozen=True)
class Moment:
    """Set by progress and not by the clock, so that the cost of restarts does not shift it."""

    files: int  # finished so far
    delay: float  # seconds after the last of them
    whole_group: bool  # or only the parent, whose jobs live on


def finished_files(results: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(results):
        folders[:] = [name for name in folders if name not in ("logs", ".locks")]
        yield from (f"{parent}/{name}" for name in names if not name.startswith(SCRATCH))


def random_moments(unbroken: Path, count: int, seed: int) -> list[Moment]:
    """Spread at random over the duration of the run that was made in the folder `unbroken`."""
    began = (unbroken / ".snakemake" / "began").stat().st_mtime
    written = sorted(Path(file).stat().st_mtime for file in finished_files(unbroken / "results"))
    rng = random.Random(seed)
    moments = []
    for number, instant in enumerate(sorted(rng.uniform(began, written[-1]) for _ in range(count))):
        before = [began, *(when for when in written if when <= instant)]
        delay = min(instant - before[-1], LONGEST_DELAY)
        moments.append(Moment(len(before) - 1, delay, number % 2 == 1))
    return moments


def kill_at(moment: Moment, start: Start, results: Path) -> bool:
    """False if the run had ended by then."""
    earlier = _tickets(results)
    process = start()
    # Waits for the run to begin too, or half of the kills would land while Snakemake is loading.
    while process.poll() is None and (
        _tickets(results) <= earlier or len(list(finished_files(results))) < moment.files
    ):
        time.sleep(0.1)
    try:
        status = process.wait(moment.delay)
    except subprocess.TimeoutExpired:
        (os.killpg if moment.whole_group else os.kill)(process.pid, signal.SIGKILL)
        process.wait()
        return True
    if status:
        raise RuntimeError(f"the resumed workflow failed by itself, with status {status}")
    return False


def kill_and_resume(moments: list[Moment], start: Start, results: Path) -> tuple[int, list[str]]:
    """The number of kills that landed, and the cache entries that were lost or made again."""
    kills, kept = 0, {}
    for moment in moments:
        kills += kill_at(moment, start, results)
        kept = _cache_entries(results) | kept
    if status := start().wait():
        raise RuntimeError(f"the last resumed workflow failed with status {status}")
    return kills, sorted(name for name, _ in kept.items() - _cache_entries(results).items())


def tables(results: Path) -> dict[str, str]:
    """Every table and claim under `results`, apart from timings."""
    found = {}
    for path in results.rglob("[!.]*"):
        name = str(path.relative_to(results))
        if path.name == "claims.json":
            claims = json.loads(path.read_bytes())
            found[name] = json.dumps([claim for claim in claims if "seconds" not in claim["id"]])
        elif ".csv" in path.suffixes and "seconds" not in path.name:
            table = pd.read_csv(path, dtype=str)
            found[name] = table[[column for column in table if "seconds" not in column]].to_csv()
    return found


def differing(one: dict[str, str], other: dict[str, str]) -> list[str]:
    return sorted({name for name, _ in one.items() ^ other.items()})


def _tickets(results: Path) -> set[Path]:
    return set(results.glob("*/.locks/ticket-*"))


def _cache_entries(results: Path) -> dict[str, int]:
    """Work is finished once its JSON entry is written; other files are progress, or named by one.

    The data set is a rule's output, which Snakemake remakes unless it saw the job end.
    """
    entries = [Path(file) for file in finished_files(results / "cache") if file.endswith(".json")]
    data = results / "cache" / "data"
    return {str(path): path.stat().st_mtime_ns for path in entries if data not in path.parents}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options = parser.parse_args(sys.argv[1:split])
    command = [Path(sys.executable).with_name("optverify"), *sys.argv[split + 1 :]]
    unbroken, broken = options.folder / "unbroken", options.folder / f"killed-{options.seed}"
    if broken.exists():
        parser.error(f"{broken} exists; delete it or choose another --seed")

    def start(folder: Path = broken) -> subprocess.Popen[bytes]:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "output.log").open("ab") as log:
            return subprocess.Popen(
                command, cwd=folder, stdout=log, stderr=log, start_new_session=True
            )

    if start(unbroken).wait():
        sys.exit(f"The unbroken run failed; see {unbroken / 'output.log'}")
    moments = random_moments(unbroken, options.kills, options.seed)
    kills, redone = kill_and_resume(moments, start, broken / "results")
    expected = tables(unbroken / "results")
    faults = {
        "tables that differ": differing(expected, tables(broken / "results")),
        "cache entries lost or made again": redone,
        "scratch files left": list((broken / "results").rglob(f"{SCRATCH}*")),
    }
    print(f"{kills} of {options.kills} kills landed; {len(expected)} tables compared")
    for fault, names in faults.items():
        print(f"{fault}: {len(names)}", *names, sep="\n  ")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
