"""Remakes every record that this machine can, and states the cost first: make records"""

import argparse
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from optverify.tasks.images.gpu import why_no_gpu

ROOT = Path(__file__).parents[1]
WORKFLOW = [sys.executable, "-c", "from optverify.launcher import main; main()", "--cores", "all"]


class Record(NamedTuple):
    minutes: int  # of one core, with an empty cache
    commands: list[list[str]]
    lacks: str | None = None


def known(cifar10: str | None, streams: str | None) -> dict[str, Record]:
    def configured(name: str, *more: str, target: str = "record") -> list[str]:
        return [*WORKFLOW, target, "--configfile", f"config/records/{name}.yaml", *more]

    def script(module: str, name: str, *more: str) -> list[str]:
        return [
            sys.executable,
            "-m",
            f"benchmarks.{module}",
            "--out",
            f"results/recorded/{name}",
            *more,
        ]

    def lacking(module: str, what: str) -> str | None:
        return None if find_spec(module) else f"{what} is not installed"

    data = [f"data={cifar10}"] * bool(cifar10)
    cpu, copies = ["--config", "preset=cpu"], [f"streams={{copies: {streams!r}}}"] * bool(streams)
    keep_tuning = [
        "cp",
        *(f"results/cpu/tuning/{name}" for name in ("grid.csv", "provenance.json")),
        "results/recorded/tuning/",
    ]
    return {
        "digits": Record(20, [configured("digits")]),
        "digits-random": Record(37, [configured("digits-random")]),
        "streams": Record(
            58, [[*WORKFLOW, "record_streams", *cpu, *copies]], lacking("botorch", "BoTorch")
        ),
        "paper-suite": Record(72, [[*WORKFLOW, "record_paper_suite", *cpu]]),
        "cifar-cpu": Record(30, [configured("cifar-cpu", *["--config"] * bool(data), *data)]),
        "gpu": Record(21, [[*WORKFLOW, "record", "--config", "preset=gpu", *data]], why_no_gpu()),
        "qmamba": Record(145, [[*WORKFLOW, "record_qmamba", *cpu]], lacking("mujoco", "MuJoCo")),
        "qmamba-paper": Record(230, [configured("qmamba-paper", target="record_qmamba")]),
        "tuning": Record(10, [[*WORKFLOW, "tune", *cpu], keep_tuning]),
        "short-runs": Record(
            20, [configured("short-runs"), script("short_runs", "short-runs", "--summary-only")]
        ),
        "tracking": Record(25, [configured("tracking")], lacking("wdbo_algo", "W-DBO")),
        "spaces": Record(25, [script("spaces", "spaces")], lacking("smac", "SMAC3")),
        "pruning": Record(2, [script("spaces.pruning", "pruning")]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.records", description=__doc__)
    parser.add_argument("names", nargs="*", help="only these")
    parser.add_argument("--dry-run", action="store_true", help="only state the cost")
    parser.add_argument("--cifar10", help="a local copy, as the config's `data`")
    parser.add_argument("--streams", help="a folder with copies of the six public tables")
    given = parser.parse_args()
    records = known(given.cifar10, given.streams)
    if unknown := set(given.names) - records.keys():
        parser.error(f"there is no record {min(unknown)}; choose from {', '.join(records)}")
    records = {name: records[name] for name in given.names or records}
    for name, record in records.items():
        print(
            f"{name:<12}", f"stays, as {record.lacks}" if record.lacks else f"{record.minutes} min"
        )
    possible = {name: record for name, record in records.items() if not record.lacks}
    hours = sum(record.minutes for record in possible.values()) / 60
    print(f"About {hours:.1f} core-hours, less what is cached; there are {os.cpu_count()} cores.")
    sys.stdout.flush()
    failed = [
        name
        for name, record in possible.items()
        if not given.dry_run and any(subprocess.call(line, cwd=ROOT) for line in record.commands)
    ]
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
