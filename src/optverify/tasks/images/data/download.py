"""Fetch a file so that it appears only when it is whole and verified."""

import hashlib
import http.client
import shutil
import urllib.request
from pathlib import Path

from tqdm import tqdm

from optverify.errors import InputError
from optverify.storage.files import is_disk_full, replacing

CIFAR10_SHA256 = "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"
ADVICE = (
    "To use a local copy of cifar-10-binary.tar.gz or another URL, add "
    "`--config cifar10_archive=PATH_OR_URL`; for a folder or tar archive of "
    "train|test/<class>/<image> files, add `--config data=PATH`."
)


def fetch(source: str, target: Path, sha256: str = CIFAR10_SHA256, timeout: float = 60) -> None:
    """Copy a URL or local path to `target`. `timeout` is the longest silence, in seconds."""
    url = source if "://" in source else Path(source).expanduser().resolve().as_uri()
    with replacing(target) as scratch:
        try:
            with urllib.request.urlopen(url, timeout=timeout) as reply, scratch.open("wb") as file:
                size = int(reply.headers.get("Content-Length", 0))
                with tqdm.wrapattr(reply, "read", size, desc="download", mininterval=5) as counted:
                    shutil.copyfileobj(counted, file)
        except (OSError, http.client.HTTPException) as error:
            if is_disk_full(error):
                raise
            raise InputError(f"Could not fetch {source}: {error}. {ADVICE}") from error
        if (found := sha256_of(scratch)) != sha256:
            raise InputError(
                f"{source} is cut short or is another file: its SHA-256 is {found}, "
                f"not {sha256}. {ADVICE}"
            )


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
