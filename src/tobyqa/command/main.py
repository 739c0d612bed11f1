"""`ask`, `tell`, `show` and `run`."""

import gc
import json
import logging
import math
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np

from tobyqa.command.arguments import parse
from tobyqa.command.space_file import read_space
from tobyqa.errors import BudgetExhaustedError, ScriptError
from tobyqa.journal.records import Journal
from tobyqa.journal.setups import recorded_space
from tobyqa.journal.shared_study import journal_path
from tobyqa.optimizer import Optimizer
from tobyqa.options import from_label
from tobyqa.rules.registry import RULES
from tobyqa.search import check_constraints
from tobyqa.space import Space
from tobyqa.trial import as_result

REFUSED, SPENT, INTERRUPTED = 1, 3, 130  # exit statuses; argparse has 2

logger = logging.getLogger("tobyqa")


def launch() -> int:
    """The command, in a process of its own."""
    gc.freeze()  # or the collector would go through every imported module, at the end too
    return main()


def main(words: Sequence[str] | None = None) -> int:
    arguments = parse(sys.argv[1:] if words is None else words)
    logging.basicConfig(format="tobyqa: %(message)s")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: logger.warning("%s", message)
            {"ask": _ask, "tell": _tell, "show": _show, "run": _run}[arguments.action](arguments)
    except BudgetExhaustedError:
        print("tobyqa: the budget is spent; raise --budget to go on", file=sys.stderr)
        return SPENT
    except BrokenPipeError:  # as with `tobyqa show | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return REFUSED
    except (ValueError, OSError, ScriptError) as error:
        print(f"tobyqa: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _ask(arguments: Namespace) -> None:
    with _open(arguments) as optimizer:
        trial = optimizer.ask(lease=arguments.lease)
        _print_json({"number": trial.number, "params": trial.params})


def _tell(arguments: Namespace) -> None:
    journal, constraints = _read(arguments), dict(arguments.constraint)
    if len(constraints) < len(arguments.constraint):
        raise ValueError("a constraint is given twice")
    if journal.tally.setups and (
        rules := RULES.get(journal.tally.setups[-1].get("rules", "adaptive"))
    ):
        check_constraints(rules, constraints)
    result = as_result(arguments.value, arguments.time, constraints, arguments.control)
    journal.tell(arguments.number, result)


def _show(arguments: Namespace) -> None:
    with _open(arguments) as optimizer:
        _report(optimizer, arguments.json)


def _run(arguments: Namespace) -> None:
    from tobyqa.command.script import run_script  # its imports would slow down every `ask`

    with _open(arguments) as optimizer:
        if optimizer.budget is None:
            logger.warning("There is no --budget, so this runs until it is interrupted.")
        run_script(optimizer, arguments.words, arguments.workers, arguments.patience)
        _report(optimizer, arguments.json)


def _read(arguments: Namespace) -> Journal:
    journal = Journal(journal_path(arguments.journal))
    with journal.turn():
        return journal


def _open(arguments: Namespace) -> Optimizer:
    """The study as the journal has it, but for what the command line gives."""
    given, path = vars(arguments), journal_path(arguments.journal)
    journal = _read(arguments) if path.exists() else Journal(path)
    setup = journal.tally.setups[-1] if journal.tally.setups else {}
    space: Space
    if given.get("space"):
        file = read_space(arguments.space, explain=not setup)
        space, assume = file.space, file.assume
    elif setup:
        space, assume = recorded_space(setup), {}
    else:
        cause = f"{path} is empty" if path.exists() else f"there is no journal at {path}"
        raise ValueError(f"{cause}; a study begins with `ask` or `run`, and --space")
    rules = setup.get("rules", "adaptive")
    options = {name: from_label(text) for name, text in setup.get("options", {}).items()}
    if rules not in RULES:
        if arguments.action != "show":
            raise ValueError(f"{path} was made with the rules {rules}, which only Python has")
        rules, options = "adaptive", {}
    recorded_goal = options.pop("goal", "final")
    return Optimizer(
        space,
        journal.tally.budget if given.get("budget") is None else arguments.budget,
        given.get("seed", 0),
        maximize=given.get("maximize") or (bool(setup) and journal.tally.setups[0]["maximize"]),
        goal=given.get("goal") or recorded_goal,
        journal=path,
        assume=assume,
        rules=rules,
        **options,
    )


def _report(optimizer: Optimizer, as_json: bool) -> None:
    trials, pending = optimizer.log, [trial.number for trial in optimizer.pending]
    summary = optimizer.summary() if optimizer.has_value else None
    if not as_json:
        print(summary or f"Nothing to recommend yet. Trials: {len(trials)}, none with a value")
        if pending:
            print("Pending:", *pending)
        return
    fields = ("params", "value", "value_error", "feasible", "drift", "drift_error", "time_unit")
    record = {name: getattr(summary, name, None) for name in fields}
    record |= {"nearest": None, "gain": None, "gain_error": None, "importance": None}
    if summary and not summary.feasible:
        record |= {"params": None, "nearest": summary.params}
    if summary and summary.has_model:
        record |= {"gain": summary.gain.value, "gain_error": summary.gain.error}
        record["importance"] = summary.importance
    failed = sum(trial.failed for trial in trials)
    _print_json(record | {"trials": len(trials), "failed": failed, "pending": pending})


def _print_json(record: dict[str, Any]) -> None:
    print(json.dumps(_plain(record), default=str), flush=True)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
