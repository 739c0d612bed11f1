"""The studies, in the order of the report, and the records that belong to them."""

from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

from optverify.storage.provenance import read_provenance
from optverify.studies.base import Study

CLASSES = [
    "optverify.studies.stage2.study:Stage2",
    "optverify.studies.streams.study:Streams",
    "optverify.studies.stage1.study:Stage1",
    "optverify.studies.paper_suite.study:PaperSuite",
    "optverify.studies.qmamba.study:QMamba",
]
STUDIES: dict[str, type[Study]] = {kind.name: kind for kind in map(resolve_name, CLASSES)}


def records(folder: Path, cache: Path, out: Path) -> Iterator[Study]:
    """The recorded runs in `folder`, each to be analysed under `out`."""
    for root in sorted(path.parent for path in folder.glob("*/provenance.json")):
        # In format 1 the key is optional, and the folders tell.
        by_folder = "stage2" if (root / "stage2").is_dir() else root.name.replace("-", "_")
        if kind := STUDIES.get(read_provenance(root).get("study", by_folder)):
            yield kind.stored(root, cache, out / "recorded" / root.name)
