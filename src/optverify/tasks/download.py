"""Fetch a file so that it appears only when it is whole and verified, and no byte comes twice."""

import fcntl
import http.client
import logging
import urllib.error
import urllib.request
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from optverify.errors import InputError
from optverify.storage.files import is_disk_full
from optverify.storage.fingerprint import file_hash

IDLE_ATTEMPTS = 3  # in a row that bring nothing new; while bytes come, there is no limit

log = logging.getLogger(__name__)


def fetch(source: str, target: Path, sha256: str, advice: str, timeout: float = 60) -> None:
    """Copy a URL or local path to `target`. `timeout` is the longest silence, in seconds.

    What has come stays in a partial file, from which a later call goes on, from any source.
    """
    url = source if "://" in source else Path(source).expanduser().resolve().as_uri()
    partial = target.with_name(f"{target.name}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # runs of two presets share the cache
        if target.exists() and file_hash(target) == sha256:
            partial.unlink(missing_ok=True)
            return
        if not partial.exists():
            raise InputError(f"Another run has just failed to fetch {target.name}. {advice}")
        try:
            resumed = partial.stat().st_size > 0
            _complete(url, file, timeout)
            if resumed and file_hash(partial) != sha256:  # the earlier bytes may be at fault
                file.truncate(0)
                _complete(url, file, timeout)
        except (OSError, http.client.HTTPException, ValueError) as error:
            if is_disk_full(error):
                raise
            if size := partial.stat().st_size:
                advice = f"The same command goes on from the {size:,} bytes that came. {advice}"
            else:
                partial.unlink()
            raise InputError(f"Could not fetch {source}: {error}. {advice}") from error
        if (found := file_hash(partial)) != sha256:
            partial.unlink()
            raise InputError(
                f"{source} is cut short or is another file: its SHA-256 is {found}, "
                f"not {sha256}. {advice}"
            )
        partial.replace(target)


def _complete(url: str, file: BinaryIO, timeout: float) -> None:
    most, idle = file.seek(0, 2), 0
    while True:
        try:
            return _append(url, file, timeout)
        except (OSError, http.client.HTTPException) as error:
            size = file.seek(0, 2)
            most, idle = max(most, size), 0 if size > most else idle + 1
            refused = isinstance(error, urllib.error.HTTPError) and error.code < 500
            if refused or is_disk_full(error) or url.startswith("file:") or idle == IDLE_ATTEMPTS:
                raise
            log.info("The download stopped at %d bytes (%s); going on", size, error)


def _append(url: str, file: BinaryIO, timeout: float) -> None:
    have = file.seek(0, 2)
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        reply = urllib.request.urlopen(request, timeout=timeout)
    except urllib.error.HTTPError as error:
        if error.code == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # nothing is missing
            return
        raise
    with reply:
        if reply.status != http.HTTPStatus.PARTIAL_CONTENT:
            have = file.truncate(0)
        total = have + int(reply.headers.get("Content-Length", 0))
        with tqdm(
            desc="download", total=total, initial=have, unit="B", unit_scale=True, mininterval=5
        ) as progress:
            while chunk := reply.read1(2**20):  # `read` drops what precedes a stall
                progress.update(file.write(chunk))
                file.flush()
    if file.seek(0, 2) < total:
        raise ConnectionError("the reply was cut short")
