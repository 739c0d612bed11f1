"""numba renews a cached kernel only when the kernel's own file changes."""

import ast
from pathlib import Path

import qmamba
from qmamba.compiled import block, vectors

ROOT = Path(qmamba.__file__).parent


def names_in(nodes):
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def foreign_names(source):
    """What a file's kernels read from our other files, directly or through its own constants."""
    tree, foreign, compilers, found = ast.parse(source), set(), {"njit", "kernel", "inlined"}, set()
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("qmamba"):
            foreign |= {alias.asname or alias.name for alias in node.names}
        elif isinstance(node, ast.Assign):
            for group in foreign, compilers:
                if names_in([node.value]) & group:
                    group |= names_in(node.targets)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and names_in(node.decorator_list) & compilers:
            found |= names_in(node.body) & foreign
    return found


def test_no_kernel_holds_a_value_from_another_file():
    stale = """
from qmamba.problems import BOUND
WIDTH = 2 * BOUND
fast = njit(cache=True)
@fast
def kernel(x): return x % WIDTH - BOUND
"""
    assert foreign_names(stale) == {"BOUND", "WIDTH"}
    for path in ROOT.rglob("*.py"):
        source = path.read_text()
        if path.parent.name == "compiled":  # whose kernels are renewed with the whole folder
            source = source.replace("from qmamba.compiled", "from folder")
        assert not foreign_names(source), path


def test_an_edit_anywhere_in_their_folder_renames_the_block_kernels(monkeypatch):
    def cached_as():
        return vectors.kernel(lambda: 0)._cache._impl.filename_base

    assert Path(block.__file__).read_bytes() in vectors._SOURCES
    before = cached_as()
    monkeypatch.setattr(vectors, "_SOURCES", vectors._SOURCES + b"\n")
    assert cached_as() != before
