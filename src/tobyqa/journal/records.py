"""The journal's format: its records, and the checks that they tell one consistent story."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from tobyqa.clock import Clock, as_time
from tobyqa.errors import JournalError
from tobyqa.journal.file import LineFile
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
    return record


def load_result(record: Record) -> Result:
    time, constraints = record["time"], record.get("constraints", {})
    time = datetime.fromisoformat(time) if isinstance(time, str) else as_time(time)
    return Result(float(record["value"]), time, {k: float(c) for k, c in constraints.items()})


def dump_number(number: float) -> float | str:
    return number if math.isfinite(number) else str(number)  # JSON has no NaN


class Journal:
    """All that can be known and done without the rules. Reading changes nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.file = LineFile(path, json.dumps({"format": FORMAT}).encode()[:-1])
        self._forget()

    def _forget(self) -> None:
        self.file.content.clear()
        self.records: list[Record] = []  # the header first
        self.setups: list[Record] = []  # the header, and each record that changed the study
        self.opened: list[tuple[Record, int]] = []  # each trial's record, and which setup it had
        self.results: dict[int, Result] = {}  # in the order told
        self.pending: dict[int, float | None] = {}  # and when the lease ends, if there is one
        self.asked = 0
        self.budget: int | None = None
        self.since = 1  # the first record of the trials that the latest rules made
        self.clock: Clock | None = None

    @contextmanager
    def turn(self, writing: bool = False) -> Iterator[None]:
        """Keeps other writers out, and takes in what they have written."""
        with self.file.locked(writing):
            self._read()
            yield

    def write(self, *records: Record) -> None:
        """Within a turn for writing."""
        self.file.append(records)
        self._read()

    def tell(self, number: int, result: Result) -> None:
        with self.turn(writing=True):
            check_pending(number, self.pending, len(self.opened))
            if self.clock:
                self.clock.check(result.time)
            self.write({"event": "tell", "number": number} | dump_result(result))

    def _read(self) -> None:
        data = self.file.unread()
        try:
            for row, line in enumerate(data.split(b"\n"), start=1):
                if line.strip():
                    self._read_line(line, row)
            self.file.take(data)
        except BaseException:
            self._forget()  # or the lines above would be counted twice
            raise

    def _read_line(self, line: bytes, row: int) -> None:
        header = None if self.records else self._header(line)
        try:
            record = header or json.loads(line.decode())
            self._take("setup" if header else record["event"], record)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            row += self.file.content.count(b"\n")
            raise JournalError(
                f"line {row} of {self.path} is damaged ({error!r}). The file is untouched; "
                "mend that line, or keep only the lines above it"
            ) from error
        self.records.append(record)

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
        if event in ("ask", "add"):
            number = len(self.opened)
            if record["number"] != number or not isinstance(record["kind"], str):
                raise ValueError(f"expected trial {number} and its kind")
            if unknown := record["params"].keys() - self.setups[-1]["space"].keys():
                raise ValueError(f"{sorted(unknown)} is not in the space")
            self.opened.append((record, len(self.setups) - 1))
            self.pending[number] = None
            self.asked += event == "ask"
        if event in ("tell", "add"):
            del self.pending[record["number"]]
            result = self.results[record["number"]] = load_result(record)
            self.clock = self.clock or Clock(result.time)
            self.clock.check(result.time)
        elif event in ("ask", "again"):
            check_pending(record["number"], self.pending, len(self.opened))
            self.pending[record["number"]] = float(record["until"]) if "until" in record else None
        elif event == "budget":
            self.budget = _budget(record)
        elif event == "restart":  # version 1 marked new rules so, and did not say which
            self.since = len(self.records) + 1
        elif event == "setup":
            _require(record, ["space", "maximize"] if is_version_1(record) else SETUP_FIELDS)
            self.setups.append(record)
            self.budget = _budget(record)
            self.since = self.since if record.get("continues") else len(self.records) + 1
        else:
            raise ValueError(f"unknown event {event!r}")


def is_version_1(setup: Record) -> bool:
    return setup.get("version") == 1


def _budget(record: Record) -> int | None:
    return None if record.get("budget") is None else int(record["budget"])


def _require(record: Record, fields: Sequence[str] | set[str]) -> None:
    if missing := set(fields) - record.keys():
        raise ValueError(f"{sorted(missing)} is missing")
