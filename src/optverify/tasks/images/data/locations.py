"""Where the configured data set is kept once it has been read."""

from pathlib import Path

from optverify.config.resolve import NAMED_DATA, Config
from optverify.storage.fingerprint import code_fingerprint, digest
from optverify.tasks.images.data.listing import listing_fingerprint


def cache_folder(config: Config) -> Path:
    return Path(config.results, "cache")


def cifar10_file(config: Config) -> Path:
    return cache_folder(config) / "cifar-10-binary.tar.gz"


def data_folder(config: Config) -> Path:
    """Named after the source, its files' state and the reading code, so it is never stale."""
    own = config.data not in NAMED_DATA
    files = listing_fingerprint(Path(config.data), Path(config.results)) if own else None
    code = code_fingerprint("optverify.tasks.images.data.sources")
    return cache_folder(config) / "data" / digest(config.data, files, config.image_size, code)
