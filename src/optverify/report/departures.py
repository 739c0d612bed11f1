"""Where we depart from each paper's sources, as the manual says it."""

from collections.abc import Iterable
from pathlib import Path

from markdown_it import MarkdownIt

from optverify.report.blocks import Block, Markup


def blocks(manual: Path, papers: Iterable[str]) -> list[Block]:
    """The manual's part on each of these papers, where it has one."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    for rule in ("link_open", "link_close"):  # the report stands alone
        markdown.add_render_rule(rule, lambda *_: "")
    parts = dict(part.split("\n", 1) for part in manual.read_text("utf-8").split("\n## ")[1:])
    return [Markup(paper, markdown.render(parts[paper])) for paper in papers if paper in parts]
