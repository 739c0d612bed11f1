"""Where we depart from each paper's sources, as the manual says it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from optverify.report.blocks import Block, Markup, Section


def sections(manual: Path, papers: Iterable[str]) -> list[Section]:
    """One section with the manual's part on each of these papers; none if it has none."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    for rule, html in {
        "link_open": "",  # the report stands alone
        "link_close": "",
        "table_open": '<div class="wide"><table>',
        "table_close": "</table></div>",
    }.items():
        markdown.add_render_rule(rule, _constant(html))
    parts = dict(part.split("\n", 1) for part in manual.read_text("utf-8").split("\n## ")[1:])
    blocks: list[Block] = [
        Markup(paper, markdown.render(parts[paper])) for paper in papers if paper in parts
    ]
    return [Section("departures", "Where we depart from the sources", "", [], blocks)] * bool(
        blocks
    )


def _constant(html: str) -> Any:
    return lambda *_: html
