"""The routines of `scipy.linalg.lapack`, without the import of `scipy.linalg`.

That import takes as long as all the rest of `tobyqa ask`. NumPy cannot stand in for it: it keeps
no factors, which makes a proposal of the local phase a quarter slower.
"""

from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import Any


@cache
def lapack() -> Any:
    """SciPy's compiled module if it is in its usual place; else the public one that wraps it."""
    folders = [f"{folder}/linalg" for folder in import_module("scipy").__path__]
    spec = PathFinder.find_spec("tobyqa._flapack", folders)  # by a name that leaves SciPy's alone
    if not (spec and spec.loader):
        return import_module("scipy.linalg.lapack")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
