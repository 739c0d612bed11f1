import pytest

from tobyqa.rules.registry import RULES


@pytest.fixture(params=list(RULES))
def any_rules(request):
    return request.param


@pytest.fixture(params=[name for name in RULES if name != "cubic"])
def rules(request):
    """Each rule set that takes bounds."""
    return request.param
