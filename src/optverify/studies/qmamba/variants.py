"""Q-Mamba as published, and its ablations."""

from typing import NamedTuple

from optverify.studies.qmamba.settings import MAIN


class Variant(NamedTuple):
    conservatism: float = 1.0  # λ
    last_weight: float = 10.0  # β
    share: float = 0.5  # μ, the teachers' share of the data

    @property
    def name(self) -> str:
        if self == PUBLISHED:
            return MAIN
        if self.share != PUBLISHED.share:
            return f"mu{self.share:g}"
        return f"lambda{self.conservatism:g}-beta{self.last_weight:g}"

    @property
    def label(self) -> str:
        """What sets it apart from the paper's setting."""
        values = zip("λβμ", self, PUBLISHED, strict=True)
        changes = [f"{symbol} = {ours:g}" for symbol, ours, theirs in values if ours != theirs]
        return ", ".join(changes) or "λ = 1, β = 10, μ = 0.5"


PUBLISHED = Variant()
LOSSES = [Variant(pull, weight) for weight in (1.0, 10.0) for pull in (0.0, 1.0, 10.0)]
MIXTURES = [Variant(share=share) for share in (0.0, 0.25, 0.5, 0.75, 1.0)]
ABLATIONS = [variant for variant in (*LOSSES, *MIXTURES) if variant != PUBLISHED]
LABELS = {variant.name: variant.label for variant in ABLATIONS}
