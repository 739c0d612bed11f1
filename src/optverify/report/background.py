"""Where a section's results came from."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import yaml

from optverify.report.blocks import Block, Listing, Section, Table
from optverify.stats.replay import Replayed, replay_sentence


def with_provenance(section: Section, provenance: Mapping[str, Any]) -> Section:
    facts = {
        **{name: provenance[name] for name in ("date", "commit", "machine")},
        "versions": ", ".join(f"{name} {v}" for name, v in provenance["versions"].items()),
        **section.facts,
    }
    if note := provenance.get("note"):
        facts["note"] = note
    shown = section.config or provenance["config"]
    config = yaml.safe_dump(shown, default_flow_style=None, sort_keys=False, allow_unicode=True)
    blocks: list[Block] = [
        Table("Provenance", "", pd.DataFrame(facts.items(), columns=["item", "value"])),
        Listing("Resolved config", config),
    ]
    return replace(section, blocks=[*section.blocks, *blocks])


def as_recorded(
    section: Section, name: str, provenance: Mapping[str, Any], replayed: Replayed
) -> Section:
    """Set a recorded run apart from this one, under ids of its own."""
    prefix = f"recorded-{name}-"
    return replace(
        section,
        id=prefix + section.id,
        title=f"Recorded run “{name}”. {section.title}",
        scale=f"{section.scale} Recorded on {provenance['date']} ({provenance['machine']}) "
        f"and analysed again here from its raw tables. {replay_sentence(replayed)}",
        claims=[replace(claim, id=prefix + claim.id) for claim in section.claims],
        blocks=[replace(b, claims=tuple(prefix + id_ for id_ in b.claims)) for b in section.blocks],
    )
