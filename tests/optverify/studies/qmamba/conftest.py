from pathlib import Path

import pytest

from optverify.config.files import merge
from optverify.config.resolve import resolve

PRESETS = Path(__file__).parents[4] / "config" / "presets"


@pytest.fixture(scope="session")
def configured():
    """The smoke preset's settings on two seeds, with changes."""

    def settings(**changes):
        given = merge({"alg0": {"seeds": [100, 101]}}, changes)
        return resolve({"preset": "smoke", "qmamba": given}, PRESETS)[0].qmamba

    return settings
