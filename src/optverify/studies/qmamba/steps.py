"""A step of the work, described fully enough to name its result before it is made."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from optverify.storage.fingerprint import code_fingerprint, digest
from qmamba.registry import module_of

RECIPES = "optverify.studies.qmamba.recipes"


@dataclass(frozen=True, eq=False)
class Step:
    """A call of the function `make` in one of the recipes."""

    recipe: str
    name: str  # of the model or the data that it is about; no part of the key
    settings: Mapping[str, Any]
    needs: Mapping[str, tuple["Step", ...]] = field(default_factory=dict)  # passed once made
    learner: str | None = None  # passed as `method`
    libraries: Mapping[str, str] = field(default_factory=dict)  # those that no import reveals

    @property
    def modules(self) -> list[str]:
        return [f"{RECIPES}.{self.recipe}", *([module_of(self.learner)] if self.learner else [])]

    @cached_property
    def key(self) -> str:
        """Changes with all that the recipe is given and all the code it runs, and nothing else."""
        needs = {name: [step.key for step in steps] for name, steps in self.needs.items()}
        code = code_fingerprint(*self.modules)
        return digest(self.recipe, self.settings, needs, self.learner, code, self.libraries)
