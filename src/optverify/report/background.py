"""The closing parts of the report: departures from the sources, and provenance."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import yaml

from optverify.provenance import changed_parts
from optverify.report.blocks import Block, Listing, Section, Table

DEPARTURES = {
    "The ratio": "The proposal subtracts the drift where it should add it. The method under test "
    "uses the corrected ratio, as the authors' manuscript does; Stage 1 measures both.",
    "The sources": "The errors found belong to the proposal, a third party's reading of "
    "arXiv:2608.18124. The arXiv text was not consulted; the authors' later manuscript was.",
    "The score": "The proposal scores the best validation accuracy seen. Under drift that rewards "
    "early trials, so the verdicts use the retrained answer on test images. Both are plotted.",
    "What the proposal leaves open": "Steps start from the best drift-corrected probe, the ridge "
    "scales with the fourth power of the radius, a geometry step repairs a nearly singular fit, "
    "and failed trials fence the box. The first radius and ridge are tuned on digits, on seeds "
    "that the benchmark never uses, with a grid of the same size as each rival's.",
    "The network": "The ResNets have a fixed whitening first layer and halve resolution by "
    "pooling, so that a training of under a second learns something. Machines with no GPU use "
    "digits in place of CIFAR-10.",
    "Our extension": "The adaptive rules (the method tobyqa) are this project's. Their results are "
    "a family of their own and are no evidence for the paper.",
}


def departures() -> Section:
    rows = pd.DataFrame(DEPARTURES.items(), columns=["topic", "what we do"])
    return Section("departures", "Where we depart from the sources", "", [], [Table("", "", rows)])


def with_provenance(section: Section, provenance: Mapping[str, Any]) -> Section:
    data = provenance["data"]
    facts = {
        "date": provenance["date"],
        "commit": provenance["commit"],
        "machine": f"{provenance['machine']}; trained on {' and '.join(provenance['devices'])}",
        "versions": ", ".join(f"{name} {v}" for name, v in provenance["versions"].items()),
        "data": f"{data['description']}: {data['train_count']:,} training and "
        f"{data['test_count']:,} test images, {len(data['classes'])} classes; "
        f"fingerprint {data['fingerprint']}",
        "trainings": f"{provenance['trainings']:,} distinct ones",
        "run time": f"{provenance['wall_seconds'] / 60:.1f} minutes with a search job running; "
        "work that was already cached is not counted",
    }
    if note := provenance.get("note"):
        facts["note"] = note
    config = yaml.safe_dump(provenance["config"], default_flow_style=None, sort_keys=False)
    blocks: list[Block] = [
        Table("Provenance", "", pd.DataFrame(facts.items(), columns=["item", "value"])),
        Listing("Resolved config", config),
    ]
    return replace(section, blocks=[*section.blocks, *blocks])


def as_recorded(section: Section, name: str, provenance: Mapping[str, Any]) -> Section:
    """Set a recorded run apart from this one, under ids of its own."""
    changed = changed_parts(provenance)
    code = f"has changed since for {', '.join(changed)}" if changed else "is unchanged since"
    prefix = f"recorded-{name}-"
    return Section(
        prefix + section.id,
        f"Recorded run “{name}”. {section.title}",
        f"{section.scale} Recorded on {provenance['date']} ({provenance['machine']}) and analysed "
        f"again here from its raw tables. The code behind it {code}.",
        [replace(claim, id=prefix + claim.id) for claim in section.claims],
        [replace(b, claims=tuple(prefix + id_ for id_ in b.claims)) for b in section.blocks],
    )
