"""Method names and where their classes live. Nothing is imported until it is needed."""

from pkgutil import resolve_name

from optverify.methods.base import Method

METHODS = {
    "tobyqa-trust-region": "optverify.methods.drift_aware:TobyqaTrustRegion",
    "tobyqa": "optverify.methods.drift_aware:Tobyqa",
    "random": "optverify.methods.controls:RandomSearch",
    "gp-bo": "optverify.methods.gaussian_process:GaussianProcessSearch",
    "quadratic-dfo": "optverify.methods.quadratic_dfo:QuadraticDFO",
    "no-time": "optverify.methods.drift_aware:TobyqaNoTime",
    "ratio-as-written": "optverify.methods.drift_aware:TobyqaRatioAsWritten",
    "start": "optverify.methods.controls:NeverMove",
    "random-detrended": "optverify.methods.controls:DetrendedRandomSearch",
    "gp-time": "optverify.methods.gaussian_process:TimeAwareGaussianProcess",
    "optuna-gp": "optverify.methods.optuna_samplers:OptunaGP",
    "optuna-tpe": "optverify.methods.optuna_samplers:OptunaTPE",
}

# An ablation takes the settings of the method it ablates, so that only one thing differs.
ABLATION_OF = {"no-time": "tobyqa-trust-region", "ratio-as-written": "tobyqa-trust-region"}


def method_module(name: str) -> str:
    return METHODS[name].partition(":")[0]


def method_class(name: str) -> type[Method]:
    found: type[Method] = resolve_name(METHODS[name])
    return found
