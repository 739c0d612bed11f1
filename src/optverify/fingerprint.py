"""Fingerprints of code and settings, so that no result outlives what produced it.

Code is read, never imported, which keeps the start of the workflow quick. Comments, docstrings
and layout do not count, so a cosmetic edit reruns nothing.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

SOURCE_ROOT = Path(__file__).parent.parent
OUR_PACKAGES = ("optverify", "qmamba", "tobyqa")
DISTRIBUTIONS = {
    "PIL": "pillow",
    "cocoex": "coco-experiment",
    "pybobyqa": "Py-BOBYQA",
    "sklearn": "scikit-learn",
    "skopt": "scikit-optimize",
    "yaml": "PyYAML",
}
# These name and store results but compute none, so an edit to them outdates nothing.
PLUMBING = {"optverify.errors", "optverify.files", "optverify.fingerprint", "optverify.store"}


def digest(*parts: Any) -> str:
    """A short stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def source_fingerprint(*modules: str) -> str:
    """Changes with these modules and with every module of ours that they import."""
    return digest({name: _read(name)[0] for name in _reachable(modules) if _path(name)})


def library_versions(*modules: str) -> dict[str, str]:
    """The installed versions of the outside libraries that these modules import."""
    packages = {name.partition(".")[0] for name in _reachable(modules)}
    outside = packages - set(OUR_PACKAGES) - sys.stdlib_module_names
    return {name: _version(name) for name in sorted(DISTRIBUTIONS.get(p, p) for p in outside)}


def code_fingerprint(*modules: str) -> str:
    """Changes with our source and with the versions of the libraries it uses."""
    return digest(source_fingerprint(*modules), library_versions(*modules))


@cache
def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


def _reachable(modules: tuple[str, ...]) -> set[str]:
    if missing := [name for name in modules if not _path(name)]:
        raise ModuleNotFoundError(f"cannot fingerprint {', '.join(missing)}: no such module")
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name not in found and name not in PLUMBING:
            found.add(name)
            waiting.extend(_read(name)[1] if _path(name) else ())
    return found


@cache
def _path(module: str) -> Path | None:
    if module.partition(".")[0] not in OUR_PACKAGES:
        return None
    stem = SOURCE_ROOT.joinpath(*module.split("."))
    return next((p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()), None)


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """A module's own hash, and the names it imports."""
    path = _path(module)
    assert path is not None
    tree = ast.parse(path.read_bytes())
    return digest(_meaning(tree)), list(_imports(tree))


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _meaning(node: Any) -> Any:
    """The syntax tree without docstrings. Unlike ast.dump, it is the same in every Python."""
    if isinstance(node, list):
        return [meaning for item in node if (meaning := _meaning(item)) is not None]
    if isinstance(node, ast.Constant):
        return repr(node.value) if node.value != "" else None
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return None
    if isinstance(node, ast.AST):
        fields = {name: _meaning(value) for name, value in ast.iter_fields(node)}
        return [type(node).__name__, {k: v for k, v in fields.items() if v not in (None, [])}]
    return node
