"""The user's settings, read from their files and laid on top of one another."""

import argparse
import re
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from optverify.errors import InputError


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text, as `--config` does, since only the key tells their type.

    YAML's own guesses make 8 of 010, False of the name no, and 2024.1 of the folder 2024.10.
    """

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag: str = super().resolve(kind, value, implicit)
        guessed = kind is yaml.ScalarNode and not tag.endswith((":null", ":merge"))
        return self.DEFAULT_SCALAR_TAG if guessed else tag

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


def user_settings(files: Iterable[Path], *command_lines: Mapping[str, Any]) -> dict[str, Any]:
    """Each file on top of the last, and the command line on top of them."""
    return reduce(merge, [*map(_read, files), *command_lines], {})


def overridden(arguments: list[str]) -> tuple[list[str], list[list[str]]]:
    """What Snakemake drops: the files of each --configfile but the last, and each such --config."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--config", "-C", nargs="*", action="append", default=[])
    parser.add_argument("--configfile", "--configfiles", nargs="*", action="append", default=[])
    # Of short options that are run together, as in -nC, only the last can take values.
    plain = [re.sub(r"^-[a-zA-Z]+C$", "-C", argument) for argument in arguments]
    given = parser.parse_known_args(plain)[0]
    return [file for files in given.configfile[:-1] for file in files], given.config[:-1]


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. Lists and the search space are replaced whole."""
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = merge(base[key], value) if nested and key != "space" else value
    return merged


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:  # so that PyYAML reads the byte-order mark
            settings = yaml.load(file, _TextLoader)
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path} is not plain text in UTF-8: {error.reason}") from error
    except (yaml.YAMLError, OSError) as error:
        raise InputError(f"A config file cannot be read: {error}") from error
    if not isinstance(settings, dict | None):
        raise InputError(f"{path} must hold lines of `key: value`, with a space after the colon")
    return settings or {}
