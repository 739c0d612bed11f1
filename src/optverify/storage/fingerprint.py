"""Fingerprints of code and settings, so that no result outlives what produced it.

Code is read, never imported, which keeps the start of the workflow quick. Comments, docstrings
and layout do not count, so a cosmetic edit reruns nothing. A user's class is read like our own
code, and so is all that it imports from outside the installed libraries. What it opens or loads
by name while it runs is the matter of `inputs`.
"""

import hashlib
import json
import re
import site
import sys
from dataclasses import replace
from functools import cache
from importlib import machinery, metadata, util
from pathlib import Path
from typing import Any

from optverify.storage.syntax import Source, read_source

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
    "optverify.storage.inputs",
    "optverify.storage.cache",
}


def digest(*parts: Any) -> str:
    """A short stable hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_fingerprint(*modules: str) -> str:
    """Changes with these modules and with all that they import, libraries apart."""
    return digest({name: _read(name).meaning for name in _reachable(modules)[0] if _path(name)})


def users_sources(module: str) -> dict[Path, Source]:
    """The files of a user's module, and those of the user's own that it imports."""
    theirs = (name for name in _reachable((module,))[0] if _package(name) not in OUR_PACKAGES)
    return {path.absolute(): _read(name) for name in theirs if (path := _path(name))}


def library_versions(*modules: str) -> dict[str, str]:
    """The installed versions of the outside libraries that these modules import."""
    outside = _reachable(modules)[1] - sys.stdlib_module_names
    return {name: _version(name) for name in sorted(DISTRIBUTIONS.get(p, p) for p in outside)}


@cache  # asked for once for each seed, scenario and method
def code_fingerprint(*modules: str) -> str:
    """Changes with the source, with its libraries, and with those that they require."""
    versions = library_versions(*modules)
    waiting = list(versions)
    while waiting:
        for name in _requirements(waiting.pop()) - versions.keys():
            versions[name] = _version(name)
            waiting.append(name)
    return digest(source_fingerprint(*modules), versions)


@cache
def _distributions(library: str) -> list[metadata.Distribution]:
    try:
        return [metadata.distribution(library)]
    except metadata.PackageNotFoundError:  # a rival's library may be installed under another name
        importable = library.isidentifier() and _spec(library)
        owners = metadata.packages_distributions().get(library, ()) if importable else ()
        return [metadata.distribution(owner) for owner in owners]


@cache
def _version(library: str) -> str:
    """An install from a folder or a repository can change and keep its number."""
    versions = []
    for installed in _distributions(library):
        record = installed.read_text("RECORD") if installed.read_text("direct_url.json") else None
        hashes = re.findall(r"^(?!\.\./|.*\.dist-info/).*,sha256=.*", record or "", re.M)
        versions.append(installed.version + (f" ({digest(hashes)})" if hashes else ""))
    return ", ".join(versions) or "not installed"


@cache
def _requirements(library: str) -> set[str]:
    lines = (line for installed in _distributions(library) for line in installed.requires or ())
    return {re.split(r"[^\w.-]", line)[0] for line in lines if "extra ==" not in line}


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
            source = _read(name) if _path(name) else Source("")
            waiting += source.imports
            if _package(name) not in OUR_PACKAGES:
                named = _modules_among(source.texts) if source.loads_by_name else []
                imported = source.imports + named
                waiting += named
                sources.update(filter(_is_users, map(_package, imported)))
                waiting.append(name.rsplit(".", 1)[0])  # its package's __init__ runs too
    return found, libraries


def _modules_among(texts: set[str]) -> list[str]:
    names = (text.partition(":")[0] for text in texts)
    return [n for n in names if all(map(str.isidentifier, n.split("."))) and _spec(_package(n))]


def _package(module: str) -> str:
    return module.partition(".")[0]


@cache
def _spec(package: str) -> machinery.ModuleSpec | None:
    """Where a rival's search would find it: on the path, or else in the working folder."""
    if package == "__main__":
        return None
    return util.find_spec(package) or machinery.PathFinder.find_spec(package, [str(Path.cwd())])


def _is_users(package: str) -> bool:
    if package in sys.stdlib_module_names or (spec := _spec(package)) is None:
        return False
    places = spec.submodule_search_locations or [spec.origin or ""]
    installed = [*site.getsitepackages(), site.getusersitepackages()]
    if not any(Path(place).is_relative_to(folder) for place in places for folder in installed):
        return True
    return not _distributions(DISTRIBUTIONS.get(package, package))  # copied there, with no version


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
def _read(module: str) -> Source:
    path = _path(module)
    assert path is not None
    source = read_source(
        path, module.split(".") + (["__init__"] if path.stem == "__init__" else [])
    )
    if _package(module) not in OUR_PACKAGES:  # a file that a user's code names may be its output
        return source
    beside = sorted(file for file in path.parent.iterdir() if file.name in source.texts)
    data = [file_hash(file) for file in beside if file.is_file()]  # a template, or weights
    return replace(source, meaning=digest(source.meaning, data))
