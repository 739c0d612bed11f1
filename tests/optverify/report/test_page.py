import pandas as pd
import pytest

from optverify.report.blocks import Listing, Section, Table, Text
from optverify.report.page import render
from optverify.stats.claims import Claim

MARKUP = '<script>alert("x")</script>'


def test_markup_in_any_text_stays_text():
    blocks = [
        Text(MARKUP, ("id",)),
        Table(MARKUP, MARKUP, pd.DataFrame({MARKUP: [MARKUP]})),
        Listing(MARKUP, MARKUP),
    ]
    claim = Claim("id", MARKUP, "refuted", MARKUP)
    page = render(MARKUP, [Section("s", MARKUP, MARKUP, [claim], blocks)], {MARKUP: MARKUP})
    assert "<script>" not in page
    assert page.count("&lt;script&gt;") >= 12


def test_our_wins_are_not_counted_for_the_paper():
    claims = [
        Claim("a", "It wins", "refuted", ""),
        Claim("b", "It wins", "supported", "", "extension"),
    ]
    page = render(
        "cpu", [Section("s", "", "", claims, [Text("", ("a", "b"))], paper="P")], {"P": ""}
    )
    published, ours = page.split("<nav>")[1].split("</nav>")[0].split("Our extension")
    assert "1 refuted" in published and "supported" not in published and "1 supported" in ours


def test_a_claim_with_no_evidence_to_link_to_is_refused():
    with pytest.raises(Exception, match="lonely"):
        render("cpu", [Section("s", "", "", [Claim("lonely", "", "supported", "")])], {})


def test_each_papers_sections_are_listed_under_it():
    sections = [
        Section(paper, f"About {paper}", "", [claim], [Text("", (claim.id,))], paper=paper)
        for paper, claim in {
            "Q-Mamba": Claim("a", "Our check: it learns", "supported", "", "check"),
            "TOBYQA": Claim("b", "It wins", "refuted", ""),
        }.items()
    ]
    navigation = (
        render("cpu", sections, {"TOBYQA": "", "Q-Mamba": ""}).split("<nav>")[1].split("</nav>")[0]
    )
    tobyqa, qmamba = navigation.split("<b>Q-Mamba.</b>")
    assert "About TOBYQA" in tobyqa and "Published method" in tobyqa and "supported" not in tobyqa
    assert "Our check" in qmamba and "1 supported" in qmamba and "Published method" not in qmamba
