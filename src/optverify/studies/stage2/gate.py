"""Stage 2 is worth running only if the mechanism holds."""

from pathlib import Path

from optverify.stats.claims import read_claims, write_claims
from optverify.studies.stage1.settings import GATE


def write_gate(stage1_claims: Path, gate: Path, stale: list[Path]) -> None:
    """Record the gating claims that did not hold. If any, no earlier result stays standing."""
    claims = {claim.id: claim for claim in read_claims(stage1_claims)}
    failed = [claims[name] for name in GATE if claims[name].verdict != "supported"]
    write_claims(gate, failed)
    for path in stale if failed else ():
        path.unlink()
