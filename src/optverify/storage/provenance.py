"""Where and from what a run was made."""

import json
import os
import platform
import subprocess
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from optverify.errors import InputError
from optverify.storage.files import read_json, write_json
from optverify.storage.fingerprint import SOURCE_ROOT, library_versions

FORMAT = 1


def write_provenance(folder: Path, modules: Iterable[str], **details: Any) -> None:
    """The versions are those of the libraries that `modules` import."""
    provenance = {
        "format": FORMAT,
        "date": datetime.now(UTC).date().isoformat(),
        "commit": current_commit(),
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} CPU cores",
        "versions": {
            "python": platform.python_version(),
            "optverify": metadata.version("optverify"),
            **library_versions(*modules),
        },
    }
    write_json(folder / "provenance.json", provenance | details)


def read_provenance(folder: Path) -> dict[str, Any]:
    path = folder / "provenance.json"
    provenance: dict[str, Any] = read_json(path)
    if provenance.get("format") != FORMAT:
        raise InputError(
            f"{path} has format {provenance.get('format')}; this release reads {FORMAT}"
        )
    return provenance


def current_commit() -> str:
    if not (SOURCE_ROOT.parent / ".git").exists():
        return _installed_commit()
    command = ["git", "describe", "--always", "--abbrev=12", "--dirty", "--exclude=*"]
    described = subprocess.run(command, cwd=SOURCE_ROOT, capture_output=True, text=True)
    return described.stdout.strip() or "unknown"


def _installed_commit() -> str:
    """pip notes the commit when it installs from a git URL; a wheel has only its version."""
    installed = metadata.distribution("optverify")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    commit = origin.get("vcs_info", {}).get("commit_id", "")
    return commit[:12] or f"none; optverify {installed.version}"
