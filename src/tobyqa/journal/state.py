"""The saved state of a study, which spares reading and replaying its journal. It is only a cache.

One digest covers it, the journal up to that point, and the code that made it.
"""

import hashlib
import json
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tobyqa.journal.file import Prefix, read_prefix

DIGEST, COUNT = 32, 8  # bytes of the fields at the head of the file


@dataclass(frozen=True)
class State:
    prefix: Prefix  # the part of the journal that it covers
    tally: dict[str, Any]  # what those records come to, as JSON
    search: bytes


class StateFile:
    def __init__(self, journal: Path) -> None:
        self._journal, self._path = journal, journal.with_name(f"{journal.name}.state")

    def asked(self) -> int:
        """How many trials it claims to cover."""
        try:
            with self._path.open("rb") as file:
                return int.from_bytes(file.read(DIGEST + COUNT)[DIGEST:])
        except OSError:
            return 0

    def save(self, state: State) -> None:
        body = state.tally["asked"].to_bytes(COUNT) + state.prefix.size.to_bytes(COUNT)
        body += json.dumps(state.tally).encode() + b"\n" + state.search
        # Two writers may mix their bytes in this file; the digest then tells.
        scratch = self._path.with_name(f"{self._path.name}.new")
        with suppress(OSError):  # as in a read-only folder
            scratch.write_bytes(_digest(state.prefix, body) + body)
            scratch.replace(self._path)

    def load(self) -> State | None:
        """None unless it is this journal's and this code's."""
        try:
            content = self._path.read_bytes()
            body = content[DIGEST:]
            prefix = read_prefix(self._journal, int.from_bytes(body[COUNT : 2 * COUNT]))
        except OSError:
            return None
        if content[:DIGEST] != _digest(prefix, body):
            return None
        tally, _, search = body[2 * COUNT :].partition(b"\n")
        return State(prefix, json.loads(tally), search)


@cache
def code_digest() -> bytes:
    digest = hashlib.sha256(f"{sys.version} {np.__version__}".encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


code_digest()  # now, since an upgrade may change the files while this process runs the old ones


def _digest(prefix: Prefix, body: bytes) -> bytes:
    return hashlib.sha256(code_digest() + prefix.hash.digest() + body).digest()
