"""Where the configured data set is kept once it has been read."""

from pathlib import Path

from optverify.storage.fingerprint import code_fingerprint, digest
from optverify.tasks.images.data.kinds import source_state
from optverify.tasks.images.settings import ImageSettings


def cifar10_file(cache: Path) -> Path:
    return cache / "cifar-10-binary.tar.gz"


def data_folder(config: ImageSettings, cache: Path) -> Path:
    """Named after the source, its files' state and the reading code, so it is never stale."""
    files = source_state(config.data, config.data_settings, cache.parent)
    code = code_fingerprint("optverify.tasks.images.data.sources")
    return (
        cache / "data" / digest(config.data, config.data_settings, files, config.image_size, code)
    )
