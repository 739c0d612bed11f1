"""The journal's format: its records, and the checks that they tell one consistent story."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from tobyqa.clock import Clock, as_time
from tobyqa.errors import JournalError
from tobyqa.journal.file import LineFile, Prefix
from tobyqa.journal.state import StateFile
from tobyqa.study import check_pending
from tobyqa.trial import Result

Record = dict[str, Any]

FORMAT, VERSION = "tobyqa-journal", 2
SETUP_FIELDS = {"space", "start", "assume", "seed", "budget", "rules", "options"}


def dump_result(result: Result) -> Record:
    time = result.time.isoformat() if isinstance(result.time, datetime) else result.time
    record: Record = {"value": dump_number(result.value), "time": time}
    if result.constraints:
        record["constraints"] = {name: dump_number(c) for name, c in result.constraints.items()}
    if result.control is not None:
        record["control"] = dump_number(result.control)
    return record


def load_result(record: Record) -> Result:
    time, constraints = record["time"], record.get("constraints", {})
    time = datetime.fromisoformat(time) if isinstance(time, str) else as_time(time)
    limits = {name: float(value) for name, value in constraints.items()}
    control = float(record["control"]) if "control" in record else None
    return Result(float(record["value"]), time, limits, control)


def dump_number(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)  # JSON has no NaN


@dataclass
class Tally:
    """What the records so far come to. It does not grow with the number of finished trials."""

    records: int = 0
    lines: int = 0
    trials: int = 0
    asked: int = 0
    budget: int | None = None
    since: int = 1  # the first record of the trials that the latest rules made
    spent: int = 0  # the trials asked for before it
    setups: list[Record] = field(default_factory=list)  # the header, and each later one
    pending: dict[int, Record] = field(default_factory=dict)
    first_result: Record | None = None  # which sets the clock


class Journal:
    """All that can be known and done without the rules. Reading changes nothing.

    Each record of a trial gains "setup", the index of the setup in whose terms it is written.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.state_file = path, StateFile(path)
        self.file = LineFile(path, json.dumps({"format": FORMAT}).encode()[:-1])
        self._forget()
        self.resumed = self.state_file.load()  # the state from which it reads on
        if self.resumed:
            self.file.read, self.tally = self.resumed.prefix, Tally(**deepcopy(self.resumed.tally))
            self.tally.pending = {int(n): record for n, record in self.tally.pending.items()}

    def _forget(self) -> None:
        self.file.read, self.tally = Prefix(), Tally()
        self._kept: list[Record] = []  # the latest records

    def records_from(self, first: int) -> list[Record]:
        if first < self.tally.records - len(self._kept):
            data = self.file.reread()
            self._forget()
            self._read(data)
        return self._kept[first - self.tally.records + len(self._kept) :]

    def drop_records(self) -> None:
        """Frees their memory. They are read again if they are needed."""
        self._kept, self.resumed = [], None

    @contextmanager
    def turn(self, writing: bool = False) -> Iterator[None]:
        """Keeps other writers out, and takes in what they have written."""
        with self.file.locked(writing):
            self._read(self.file.unread())
            yield

    def write(self, *records: Record) -> None:
        """Within a turn for writing."""
        self.file.append(records)
        self._read(self.file.unread())

    def tell(self, number: int, result: Result) -> None:
        with self.turn(writing=True):
            self.pending(number)
            self._check_time(result)
            self.write({"event": "tell", "number": number} | dump_result(result))

    def pending(self, number: int) -> Record:
        check_pending(number, self.tally.pending, self.tally.trials)
        return self.tally.pending[number]

    def _check_time(self, result: Result) -> None:
        if first := self.tally.first_result:
            Clock(load_result(first).time).check(result.time)

    def _read(self, data: bytes) -> None:
        try:
            for row, line in enumerate(data.split(b"\n"), start=self.tally.lines + 1):
                if line.strip():
                    self._read_line(line, row)
            self.file.read.extend(data)
            self.tally.lines += data.count(b"\n")
        except BaseException:
            self._forget()  # or the lines above would be counted twice
            raise

    def _read_line(self, line: bytes, row: int) -> None:
        header = None if self.tally.records else self._header(line)
        try:
            record = header or json.loads(line.decode())
            self.tally.records += 1
            self._take("setup" if header else record["event"], record)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise JournalError(
                f"line {row} of {self.path} is damaged ({error!r}). The file is untouched; "
                "mend that line, or keep only the lines above it"
            ) from error
        self._kept.append(record)

    def _header(self, line: bytes) -> Record:
        try:
            header = json.loads(line)
        except ValueError:
            header = None
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise JournalError(f"{self.path} is not a tobyqa journal; it is left as it is")
        if header.get("version") not in range(1, VERSION + 1):
            raise JournalError(
                f"{self.path} is a journal of version {header.get('version')}; "
                f"this release reads versions up to {VERSION}"
            )
        return header

    def _take(self, event: str, record: Record) -> None:
        tally = self.tally
        if event in ("ask", "add"):
            if record["number"] != tally.trials or not isinstance(record["kind"], str):
                raise ValueError(f"expected trial {tally.trials} and its kind")
            if unknown := record["params"].keys() - tally.setups[-1]["space"].keys():
                raise ValueError(f"{sorted(unknown)} is not in the space")
            record["setup"], tally.pending[tally.trials] = len(tally.setups) - 1, record
            tally.trials += 1
            tally.asked += event == "ask"
        if event in ("tell", "add"):
            del tally.pending[record["number"]]
            self._check_time(load_result(record))
            tally.first_result = tally.first_result or record
        elif event in ("ask", "again"):
            until = {"until": float(record["until"]) if "until" in record else None}
            tally.pending[record["number"]] = self.pending(record["number"]) | until
        elif event == "budget":
            tally.budget = _budget(record)
        elif event == "setup":
            _require(record, ["space", "maximize"] if is_version_1(record) else SETUP_FIELDS)
            tally.setups.append(record)
            tally.budget = _budget(record)
        elif event != "restart":  # with which version 1 marked new rules, and did not say which
            raise ValueError(f"unknown event {event!r}")
        if event in ("setup", "restart") and not record.get("continues"):
            tally.since, tally.spent = tally.records, tally.asked


def is_version_1(setup: Record) -> bool:
    return setup.get("version") == 1


def _budget(record: Record) -> int | None:
    return None if record.get("budget") is None else int(record["budget"])


def _require(record: Record, fields: Sequence[str] | set[str]) -> None:
    if missing := set(fields) - record.keys():
        raise ValueError(f"{sorted(missing)} is missing")
