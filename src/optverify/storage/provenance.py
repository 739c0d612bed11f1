"""Where and from what a run was made."""

import json
import os
import platform
import subprocess
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from optverify.errors import InputError
from optverify.storage.files import read_json, write_json
from optverify.storage.fingerprint import SOURCE_ROOT, library_versions, source_fingerprint

FORMAT = 1


def describe_run(code: Mapping[str, list[str]], **details: Any) -> dict[str, Any]:
    """`code` maps each part of a run, such as a method, to the modules behind it."""
    return {
        "format": FORMAT,
        "date": datetime.now(UTC).date().isoformat(),
        "commit": current_commit(),
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} CPU cores",
        "versions": {
            "python": platform.python_version(),
            "optverify": metadata.version("optverify"),
            **library_versions(*(module for modules in code.values() for module in modules)),
        },
        "code": {
            part: {"modules": modules, "fingerprint": source_fingerprint(*modules)}
            for part, modules in code.items()
        },
        **details,
    }


def write_provenance(folder: Path, code: Mapping[str, list[str]], **details: Any) -> None:
    write_json(folder / "provenance.json", describe_run(code, **details))


def read_provenance(folder: Path) -> dict[str, Any]:
    path = folder / "provenance.json"
    provenance: dict[str, Any] = read_json(path)
    if provenance.get("format") != FORMAT:
        raise InputError(
            f"{path} has format {provenance.get('format')}; this release reads {FORMAT}"
        )
    return provenance


def changed_parts(provenance: Mapping[str, Any]) -> list[str]:
    """The parts of a run whose code is no longer what it was."""
    return [part for part, code in provenance["code"].items() if not _unchanged(code)]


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


def _unchanged(code: Mapping[str, Any]) -> bool:
    try:
        return bool(source_fingerprint(*code["modules"]) == code["fingerprint"])
    except ModuleNotFoundError:
        return False
