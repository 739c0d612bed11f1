"""Where a section's results came from."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import yaml

from optverify.report.blocks import Block, Listing, Section, Table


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
        Table(
            "Provenance", "", pd.DataFrame(facts.items(), columns=["item", "value"]), folded=True
        ),
        Listing("Resolved config", config),
    ]
    return replace(section, blocks=[*section.blocks, *blocks])
