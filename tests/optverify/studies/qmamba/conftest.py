from pathlib import Path

import pytest

from optverify.config.resolve import resolve

PRESETS = Path(__file__).parents[4] / "config" / "presets"


@pytest.fixture(scope="session")
def configured():
    """The smoke preset's settings, with changes."""
    return lambda **changes: resolve({"preset": "smoke", "qmamba": changes}, PRESETS)[0].qmamba
