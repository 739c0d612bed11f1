"""Method names, their classes and their settings. No rival is imported until it is needed."""

from dataclasses import dataclass
from importlib.util import find_spec
from pkgutil import resolve_name

from optverify.config.settings import Settings
from optverify.methods import settings
from optverify.methods.base import Method


@dataclass(frozen=True)
class Entry:
    module: str
    class_name: str
    settings: type[Settings] = settings.NoSettings
    ablates: str | None = None  # an ablation takes that method's settings, so one thing differs


PROPOSAL = "tobyqa-trust-region"
METHODS = {
    PROPOSAL: Entry("drift_aware", "TobyqaTrustRegion", settings.TrustRegionSettings),
    "tobyqa": Entry("drift_aware", "Tobyqa"),
    "random": Entry("controls", "RandomSearch"),
    "gp-bo": Entry("gaussian_process", "GaussianProcessSearch", settings.GaussianProcessSettings),
    "quadratic-dfo": Entry("quadratic_dfo", "QuadraticDFO", settings.QuadraticDFOSettings),
    "no-time": Entry("drift_aware", "TobyqaNoTime", ablates=PROPOSAL),
    "ratio-as-written": Entry("drift_aware", "TobyqaRatioAsWritten", ablates=PROPOSAL),
    "start": Entry("controls", "NeverMove"),
    "random-detrended": Entry("controls", "DetrendedRandomSearch"),
    "gp-time": Entry("gaussian_process", "TimeAwareGaussianProcess", settings.TimeAwareSettings),
    "optuna-gp": Entry("optuna_samplers", "OptunaGP", settings.InitialDesignSettings),
    "optuna-tpe": Entry("optuna_samplers", "OptunaTPE", settings.InitialDesignSettings),
    "botorch-time": Entry("botorch_time", "BoTorchTime", settings.InitialDesignSettings),
    "frozen": Entry("optuna_samplers", "Frozen", settings.InitialDesignSettings),
    "hindsight": Entry("optuna_samplers", "Hindsight", settings.InitialDesignSettings),
    "centre": Entry("controls", "Centre"),
    "tobyqa-control": Entry("drift_aware", "TobyqaControl"),
    "tobyqa-track": Entry("drift_aware", "TobyqaTrack"),
    "gp-space-time": Entry("space_time", "SpaceTimeProcess"),
    "wdbo": Entry("wdbo", "WDBO"),
}


def time_aware_rival() -> str:
    """The stronger one, if its optional library is here."""
    return "botorch-time" if find_spec("botorch") else "gp-time"


def method_module(name: str) -> str:
    return f"optverify.methods.{METHODS[name].module}"


def method_class(name: str) -> type[Method]:
    found: type[Method] = resolve_name(f"{method_module(name)}:{METHODS[name].class_name}")
    return found
