"""Where the configured data set is kept once it has been read."""

from pathlib import Path

from optverify.storage.fingerprint import code_fingerprint, digest
from optverify.tasks.images.data.listing import listing_fingerprint
from optverify.tasks.images.settings import NAMED_DATA, ImageSettings


def cifar10_file(cache: Path) -> Path:
    return cache / "cifar-10-binary.tar.gz"


def data_folder(config: ImageSettings, cache: Path) -> Path:
    """Named after the source, its files' state and the reading code, so it is never stale."""
    own = config.data not in NAMED_DATA
    files = listing_fingerprint(Path(config.data), cache.parent) if own else None
    code = code_fingerprint("optverify.tasks.images.data.sources")
    return cache / "data" / digest(config.data, files, config.image_size, code)
