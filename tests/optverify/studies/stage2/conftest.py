from pathlib import Path

import pytest

from optverify.config.resolve import resolve
from optverify.tasks.images.data.dataset import save_dataset
from optverify.tasks.images.data.sources import read_digits

PRESETS = Path(__file__).parents[4] / "config" / "presets"


@pytest.fixture(scope="session")
def digits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    save_dataset(read_digits(8), folder)
    return folder


@pytest.fixture(scope="session")
def configure():
    """A config so small that a training takes milliseconds."""
    tiny = {
        "preset": "smoke",
        "trials": 6,
        "checkpoints": [3],
        "training": {"steps": 2},
        "methods": ["random", "start"],
        "monotone_methods": [],
    }
    return lambda **changes: resolve(tiny | changes, PRESETS)[0]
