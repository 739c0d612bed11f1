import re

import pandas as pd
import pytest

from optverify.report.blocks import Listing, Section, Table, Text
from optverify.report.page import render
from optverify.stats.answers import Run
from optverify.stats.claims import Claim, Effect

MARKUP = '<script>alert("x")</script>'


def part(claims, name="run", size=1, paper="P", **more):
    blocks = [Text("", tuple(claim.id for claim in claims))]
    return Run(name, paper, f"{name} data", size, claims, **more), Section(
        "Study", "", claims, blocks
    )


def first_screen(*parts):
    return render("cpu", parts, {"P": ""}).split("<header>")[1].split("</header>")[0]


def test_markup_in_any_text_stays_text():
    blocks = [
        Text(MARKUP, (MARKUP,)),
        Table(MARKUP, MARKUP, pd.DataFrame({MARKUP: [MARKUP]})),
        Listing(MARKUP, MARKUP),
    ]
    effect = Effect(1, None, (), 1, MARKUP, 1, MARKUP)
    claims = [Claim(MARKUP, MARKUP, "inconclusive", MARKUP, effect=effect)]
    run = Run("s", MARKUP, MARKUP, 1, claims, None, MARKUP, {MARKUP: True}, {MARKUP: MARKUP})
    section = Section(MARKUP, MARKUP, claims, blocks, design=MARKUP, notice=MARKUP)
    page = render(MARKUP, [(run, section)], {MARKUP: MARKUP})
    assert "<script>alert" not in page and page.count("&lt;script&gt;") >= 20


def test_our_wins_and_our_checks_are_not_counted_for_the_paper():
    claims = [
        Claim("a", "Ours wins", "supported", "", "extension"),
        Claim("b", "Theirs wins", "refuted", ""),
        Claim("c", "It runs", "supported", "", "check"),
    ]
    published, ours = first_screen(part(claims)).split("<h2>Our extension")
    assert "P does not hold" in published and "Ours wins" not in published and "Ours wins" in ours


def test_the_largest_run_answers_whatever_the_others_found():
    def run(name, size, verdict, **more):
        return part([Claim("a", "It wins", verdict, f"said {name}")], name, size, **more)

    small, large = run("small", 8, "supported"), run("large", 128, "inconclusive")
    shown = first_screen(small, large, run("absent", 999, "not run"))
    assert re.findall(r'"verdict">(\w+)', shown) == ["inconclusive"] and "P is not settled" in shown
    assert "said small; supported" in shown and "absent" not in shown and "disagree" not in shown
    assert "runs disagree" in first_screen(small, run("large", 128, "refuted"))
    open_ = run("large", 128, "inconclusive", remedies={"a": "Run more"})
    assert "Run more" in first_screen(open_)


@pytest.mark.parametrize(
    ("replayed", "state"),
    [
        ({"a": True, "b": True, "other": False, "the task": True}, "repeats"),
        ({"a": True, "b": True, "the task": None}, "repeats in part"),
        ({"a": True, "b": False, "the task": True}, "earlier version"),
        ({"a": True, "b": True, "the task": False}, "earlier version"),
        ({}, "not replayed"),
    ],
)
def test_a_claim_repeats_if_its_own_methods_and_its_task_do(replayed, state):
    claim = Claim("c", "", "supported", "", methods=("a", "b"))
    assert f">{state}</span>" in first_screen(part([claim], replayed=replayed))


@pytest.mark.parametrize("sign", [1, -1])
def test_an_effect_is_drawn_to_scale_with_the_favourable_side_on_the_right(sign):
    effect = Effect(sign * 4, tuple(sorted([sign * -2, sign * 10])), (sign * 2,), sign, "u", 0)
    shown = first_screen(part([Claim("c", "", "supported", "", effect=effect)]))
    zero, margin, *ends = sorted(map(float, set(re.findall(r'x[12]="([\d.]+)%', shown))))[1:]
    mean, step = float(re.search(r'cx="([\d.]+)', shown)[1]), (margin - zero) / 2
    assert [mean, ends[0]] == pytest.approx([zero + 4 * step, zero + 10 * step]) and ends[0] < 100


def test_a_claim_with_no_evidence_to_link_to_is_refused():
    run, _ = part([Claim("lonely", "", "supported", "")])
    with pytest.raises(Exception, match="lonely"):
        render("cpu", [(run, Section("", "", run.claims))], {"P": ""})
