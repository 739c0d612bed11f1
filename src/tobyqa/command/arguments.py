"""The command line."""

import argparse
import math
import re
from collections.abc import Sequence
from pathlib import Path

from tobyqa.clock import Time
from tobyqa.rules.registry import GOALS
from tobyqa.tables import parse_time

NEGATIVE = re.compile(r"-(\.?\d|inf|nan)", re.IGNORECASE)


def parse(words: Sequence[str]) -> argparse.Namespace:
    split = words.index("--") if "--" in words and words[0] == "run" else len(words)
    # argparse would take -1e-3 for a flag, but not with a space before it.
    ours = [f" {word}" if NEGATIVE.match(word) else word for word in words[:split]]
    parser = _parser()
    arguments = parser.parse_args(ours)
    arguments.words = words[split + 1 :]
    if arguments.action == "run" and not arguments.words:
        parser.error("run needs a command after --, such as: -- python train.py --rate {rate}")
    return arguments


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "tobyqa", description="Optimize a script or a cluster job whose results drift."
    )
    actions = parser.add_subparsers(dest="action", required=True)

    def action(name: str, purpose: str, epilog: str | None = None) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=purpose, description=purpose, epilog=epilog)
        added.add_argument("journal", type=Path, help="the study's file, such as study.jsonl")
        return added

    ask = action("ask", "Print the next trial as one line of JSON: number, params.")
    tell = action("tell", "Record the result of a trial.")
    show = action("show", "Print the recommendation, the drift and the trials.")
    run = action(
        "run",
        "Run a command for each trial. Its last line of output is the value.",
        epilog="The command follows --, as in: -- python train.py --rate {rate}",
    )
    for each in (ask, run):
        study = each.add_argument_group("the study (the journal remembers these)")
        study.add_argument("--space", type=Path, help="a TOML file, with a table per parameter")
        study.add_argument("--budget", type=int, help="trials in all; by default there is no end")
        study.add_argument("--maximize", action="store_true", help="larger values are better")
        study.add_argument(
            "--goal", choices=GOALS, help="what counts: the final answer (default), or every trial"
        )
        study.add_argument("--seed", type=int, default=0, help="of a new study; 0 by default")
    ask.add_argument(
        "--lease",
        type=float,
        default=math.inf,
        metavar="SECONDS",
        help="hand the trial out again if it is not told by then; by default, never",
    )
    tell.add_argument("number", type=int, help="as `ask` printed it")
    tell.add_argument("value", type=float, help="nan for a failure")
    tell.add_argument("--time", type=_time, help="a number, or such as 2025-03-01T12:00")
    tell.add_argument(
        "--control", type=float, help="a fixed configuration's value on the same data"
    )
    tell.add_argument(
        "--constraint",
        type=_constraint,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="met where the value is at most 0; may be given several times",
    )
    run.add_argument("--workers", type=_positive, default=1, help="commands at once; 1 by default")
    run.add_argument("--patience", type=_positive, help="failures in a row that end the run")
    for each in (show, run):
        each.add_argument("--json", action="store_true", help="print the result as a line of JSON")
    return parser


def _constraint(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        if name.strip():
            return name.strip(), float(value)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not like latency=-3.5")


def _time(text: str) -> Time:
    try:
        return parse_time(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _positive(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text.strip()!r} is not a whole number from 1")
    return int(text)
