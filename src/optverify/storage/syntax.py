"""What a source file means, read without running it."""

import ast
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

LOADERS = {"import_module", "__import__", "resolve_name", "run_module", "locate"}


@dataclass(frozen=True)
class Source:
    meaning: str  # a hash, which comments, docstrings and layout leave alone
    imports: list[str] = field(default_factory=list)
    texts: set[str] = field(default_factory=set)  # its strings, which may name files or modules
    loads_by_name: bool = False


def read_source(path: Path, within: list[str]) -> Source:
    """`within` is the module's dotted name, from which its relative imports start."""
    content = path.read_bytes()
    try:
        tree = ast.parse(content)
        nodes = list(ast.walk(tree))
        words = {word for node in nodes for word in _words(node)}
        meaning = repr(_meaning(tree, docstrings=bool(words & {"__doc__", "getdoc"})))
    except (SyntaxError, ValueError, RecursionError):  # compiled, or broken: an import will say
        return Source(hashlib.sha256(content).hexdigest())
    return Source(
        hashlib.sha256(meaning.encode()).hexdigest(),
        [name for node in nodes for name in _imports(node, within)],
        {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)},
        bool(words & LOADERS),
    )


def _words(node: ast.AST) -> tuple[str, ...]:
    match node:
        case ast.Name(id=word) | ast.Attribute(attr=word) | ast.alias(name=word):
            return (word,)
    return ()


def _imports(node: ast.AST, within: list[str]) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parts = [*(within[: -node.level] if node.level else ()), node.module]
        if origin := ".".join(filter(None, parts)):
            yield origin
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def _meaning(node: Any, docstrings: bool) -> Any:
    """The syntax tree, the same in every Python. Every item of a list keeps its place."""
    if isinstance(node, list):
        return [_meaning(item, docstrings) for item in node if docstrings or not _is_idle(item)]
    if isinstance(node, ast.Constant):
        return ("Constant", node.value)
    if not isinstance(node, ast.AST):
        return node
    fields = dict(ast.iter_fields(node))
    if isinstance(node, ast.JoinedStr):  # Python 3.12 pads an f-string with empty pieces
        fields["values"] = [piece for piece in node.values if getattr(piece, "value", 0) != ""]
    # Newer Pythons add fields, which are empty in code that older ones can read.
    given = {k: _meaning(v, docstrings) for k, v in fields.items() if v is not None}
    return (type(node).__name__, sorted((k, v) for k, v in given.items() if v != []))


def _is_idle(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
