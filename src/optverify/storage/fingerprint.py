"""Fingerprints of code and settings, so that no result outlives what produced it.

Code is read, never imported, which keeps the start of the workflow quick. Comments, docstrings
and layout do not count, so a cosmetic edit reruns nothing. A user's rival is read like our own
code, and so is all that it imports from outside the installed libraries.
"""

import ast
import hashlib
import json
import site
import sys
from collections.abc import Iterator
from functools import cache
from importlib import machinery, metadata, util
from pathlib import Path
from typing import Any

SOURCE_ROOT = Path(__file__).parents[2]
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
PLUMBING = {
    "optverify.errors",
    "optverify.storage.files",
    "optverify.storage.fingerprint",
    "optverify.storage.cache",
}


def digest(*parts: Any) -> str:
    """A short stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def source_fingerprint(*modules: str) -> str:
    """Changes with these modules and with all that they import, libraries apart."""
    return digest({name: _read(name)[0] for name in _reachable(modules)[0] if _path(name)})


def library_versions(*modules: str) -> dict[str, str]:
    """The installed versions of the outside libraries that these modules import."""
    outside = _reachable(modules)[1] - sys.stdlib_module_names
    return {name: _version(name) for name in sorted(DISTRIBUTIONS.get(p, p) for p in outside)}


@cache  # asked for once for each seed, scenario and method
def code_fingerprint(*modules: str) -> str:
    """Changes with our source and with the versions of the libraries it uses."""
    return digest(source_fingerprint(*modules), library_versions(*modules))


@cache
def _version(library: str) -> str:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:  # a rival's library may be installed under another name
        owners = metadata.packages_distributions().get(library, ()) if _spec(library) else ()
        return ", ".join(map(metadata.version, owners)) or "not installed"


def _reachable(modules: tuple[str, ...]) -> tuple[set[str], set[str]]:
    """The names that are imported from source, and the libraries."""
    if missing := [name for name in modules if not _path(name)]:
        raise ModuleNotFoundError(f"cannot fingerprint {', '.join(missing)}: no such module")
    sources = {*OUR_PACKAGES, *map(_package, modules)}
    found: set[str] = set()
    libraries: set[str] = set()
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if _package(name) not in sources:
            libraries.add(_package(name))
        elif name not in found and name not in PLUMBING:
            found.add(name)
            imported = _read(name)[1] if _path(name) else []
            waiting += imported
            if _package(name) not in OUR_PACKAGES:
                sources.update(filter(_is_users, map(_package, imported)))
                waiting.append(name.rsplit(".", 1)[0])  # its package's __init__ runs too
    return found, libraries


def _package(module: str) -> str:
    return module.partition(".")[0]


@cache
def _spec(package: str) -> machinery.ModuleSpec | None:
    """Where a rival's search would find it: on the path, or else in the working folder."""
    return util.find_spec(package) or machinery.PathFinder.find_spec(package, [str(Path.cwd())])


def _is_users(package: str) -> bool:
    if package in sys.stdlib_module_names or (spec := _spec(package)) is None:
        return False
    places = spec.submodule_search_locations or [spec.origin or ""]
    installed = [*site.getsitepackages(), site.getusersitepackages()]
    return not any(Path(place).is_relative_to(folder) for place in places for folder in installed)


@cache
def _path(module: str) -> Path | None:
    package, *inner = module.split(".")
    if package in OUR_PACKAGES:
        folders = [str(SOURCE_ROOT / package)]
    elif (spec := _spec(package)) is None:
        return None
    elif inner:
        folders = list(spec.submodule_search_locations or ())
    else:
        return Path(spec.origin) if spec.origin and spec.has_location else None
    endings = ["/__init__.py", *machinery.EXTENSION_SUFFIXES, ".py"]
    files = (Path(f"{Path(folder, *inner)}{end}") for folder in folders for end in endings)
    return next(filter(Path.is_file, files), None)


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """A module's own hash, and the names it imports."""
    path = _path(module)
    assert path is not None
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # compiled, or broken, which whoever imports it will say
        return hashlib.sha256(path.read_bytes()).hexdigest(), []
    within = module.split(".") + (["__init__"] if path.stem == "__init__" else [])
    return digest(_meaning(tree)), list(_imports(tree, within))


def _imports(tree: ast.AST, within: list[str]) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parts = [*(within[: -node.level] if node.level else ()), node.module]
            if origin := ".".join(filter(None, parts)):
                yield origin
                yield from (f"{origin}.{alias.name}" for alias in node.names)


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
