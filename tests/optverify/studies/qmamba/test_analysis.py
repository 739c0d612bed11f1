"""Verdicts and the report's section, on made-up tables whose answers are known."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from optverify.errors import InputError
from optverify.report import page
from optverify.storage.provenance import write_provenance
from optverify.studies import chain
from optverify.studies.assemble import part_of
from optverify.studies.qmamba import section as qmamba
from optverify.studies.qmamba.settings import METHODS, USUAL
from optverify.studies.qmamba.study import QMamba
from optverify.studies.qmamba.variants import ABLATIONS
from qmamba.problems import TEST, VALIDATION

EIGHT = {"seeds": list(range(8))}
FULL = {"generations": 500, "alg0": EIGHT | {"trajectories": 10**4, "updates": 375_000}}
VARIANTS = [variant.name for variant in ABLATIONS]


@pytest.fixture
def judge(configured, tmp_path):
    """Q-Mamba has Perf 0.9, return 20 and 10 s. Others have 0.8, 20 and 30 s, unless named."""

    def judged(perf=(), returns=(), seconds=(), simulator=True, **changes):
        usual = {"alg0": EIGHT, "ablation_seeds": 8, "transfer": {"seeds": 8}}
        settings, rng = configured(**usual | changes), np.random.default_rng(0)
        perf, seconds = {"q-mamba": 0.9, **dict(perf)}, {"q-mamba": 10, **dict(seconds)}
        everywhere = [(a, s) for a, budget in settings.budgets().items() for s in budget.seeds]
        ablated = everywhere[: settings.ablation_seeds]

        def table(places, methods, column, parts):
            rows = [(*place, *rest) for place in places for rest in product(methods, parts)]
            return pd.DataFrame(rows, columns=["algorithm", "seed", "method", column])

        def noisy(rows, given, usual):
            return [dict(given).get(m, usual) * rng.normal(1, 0.002) for m in rows.method]

        def scores(places, methods, functions):
            rows = table(places, methods, "function", [f"f{number}" for number in functions])
            rows["perf"] = np.array(noisy(rows, perf, 0.8))
            return rows.assign(log_error=np.log10(1 - rows.perf))

        tested = scores(everywhere, settings.methods, TEST)
        moved = everywhere[: settings.transfer.seeds * simulator]
        transfer = table(moved, settings.transferred(), "task", settings.transfer.tasks)
        trained = table(everywhere, set(METHODS) - {"random"}, "step", ["train"])
        collected = table(everywhere, ["taught-1", "explored-1"], "step", ["collect"])
        spent = pd.concat([trained.sort_values("method"), collected])
        tables = {
            "scores": tested,
            "validation": pd.concat(
                [
                    scores(everywhere, settings.methods, VALIDATION),
                    scores(ablated, VARIANTS, VALIDATION),
                ]
            ),
            "ablation": scores(ablated, ["q-mamba", *VARIANTS], TEST),
            "transfer": transfer.assign(first_return=10, best_return=noisy(transfer, returns, 20)),
            "checkpoints": tested.assign(checkpoint=1),
            "convergence": tested.assign(generation=0),
            "seconds": spent.assign(seconds=noisy(spent, seconds, 30)),
        }
        for name, rows in tables.items():
            rows.to_csv(tmp_path / f"{name}.csv", index=False)
        details = {"device": "cpu", "controller_seeds": {"alg0": 0}, "cpu_seconds": 60.0}
        details["simulator"] = {"mujoco": "3"} if simulator else {}
        write_provenance(tmp_path, {}, config=settings.model_dump(mode="json"), **details)
        chain.analyse(QMamba.stored(tmp_path, tmp_path))
        return {c.id.removeprefix("qmamba-"): c for c in QMamba.stored(tmp_path, tmp_path).claims()}

    return judged


def test_a_clear_winner_is_supported_wherever_there_are_seeds_enough(judge, tmp_path):
    methods = [*USUAL, "schedule"]
    claims = judge(alg1={"seeds": [0, 1, 2]}, methods=methods)
    for name, claim in claims.items():
        undecided = name.startswith("alg1") or name == "seconds-with-teachers"
        absent = "alg2" in name or name == "extension"
        expected = "not run" if absent else "inconclusive" if undecided else "supported"
        assert claim.verdict == expected, claim
    assert claims["alg1-beats-online"].evidence.startswith("Descriptive: too few seeds (3)")
    assert "(0.33× the time" in claims["seconds-transformer"].evidence
    # Q-Mamba, three teachers and two pools, over one teacher.
    assert f"({(10 + 5 * 30) / 30:.2f}"[:-1] in claims["seconds-with-teachers"].evidence

    perf = pd.read_csv(tmp_path / "scores.csv").query("algorithm == 'alg0'")
    perf = perf.pivot_table("perf", "seed", "method")
    family = pd.read_csv(tmp_path / "tests.csv").query("family == 'qmamba-alg0-beats-offline'")
    (row,) = family.query("baseline == 'qt'").itertuples()
    scipy = stats.permutation_test(
        (perf["q-mamba"] - perf.qt,), np.mean, permutation_type="samples"
    )
    assert (row.mean_difference, row.p_holm) == pytest.approx((scipy.statistic, 5 * scipy.pvalue))
    ranks = pd.read_csv(tmp_path / "ranks.csv")
    assert (ranks.query("method == 'q-mamba'")["rank"] == 1).all()

    shown = page.render("cpu", [part_of(QMamba.stored(tmp_path, tmp_path))], {"Q-Mamba": ""})
    assert "Reduced scale" in shown and "[0.9889]" in shown


def test_a_loss_refutes_only_at_the_papers_scale(judge):
    losses = {"perf": {"gleet": 0.95, "mu1": 0.95}, "returns": {"lde": 22}}
    small, full = judge(**losses), judge(**losses, **FULL)
    for name in ("alg0-beats-online", "mixture"):
        assert (small[name].verdict, full[name].verdict) == ("inconclusive", "refuted")
        assert "Q-Mamba fell short at this scale" in small[name].evidence
    assert "No gain worth having over GLEET (-0.0" in small["alg0-beats-online"].evidence
    # Its episodes are still short.
    assert full["transfer"].verdict == "inconclusive"
    assert "Missed against LDE" in full["transfer"].evidence
    # Being quick is no win for a method that is worse.
    assert small["seconds-online"].verdict == "inconclusive"
    assert "below that of GLEET" in small["seconds-online"].evidence


@pytest.mark.parametrize(
    ("long_perf", "long_updates", "online"),
    [(0.9, 375_000, "refuted"), (0.99, 375_000, "inconclusive"), (0.9, 9000, "inconclusive")],
)
def test_few_updates_refute_only_if_a_training_of_the_papers_length_loses_too(
    judge, long_perf, long_updates, online
):
    claims = judge(
        perf={"gleet": 0.95, "dt": 0.95, "mu1": 0.95, "q-mamba-long": long_perf},
        methods=[*USUAL, "q-mamba-long"],
        long_updates=long_updates,
        generations=500,
        alg0=EIGHT | {"trajectories": 10**4},
    )
    assert claims["alg0-beats-online"].verdict == claims["log-error-online"].verdict == online
    assert f"best in {long_updates:,} updates: RLPSO" in claims["alg0-beats-online"].evidence
    # These rivals had the few updates too, so the long training says nothing of them.
    assert claims["alg0-beats-offline"].verdict == claims["mixture"].verdict == "inconclusive"


@pytest.mark.parametrize(("error", "verdict"), [(0.05, "supported"), (0.07, "refuted")])
def test_our_extension_needs_its_lead_over_both_constants_at_any_scale(
    judge, tmp_path, error, verdict
):
    perf = {"feedback": 1 - error, "log-constant": 0.9}
    claim = judge(perf=perf, methods=METHODS)["extension"]
    assert (claim.verdict, claim.owner) == (verdict, "extension")
    assert claim.effect.value == pytest.approx(np.log10(error / 0.1), abs=0.01)
    assert claim.effect.margins == (-0.25,) and "Met against Tuned constant" in claim.evidence
    shown = page.render("cpu", [part_of(QMamba.stored(tmp_path, tmp_path))], {"Q-Mamba": ""})
    assert "The long training" in shown and "a feedback controller" in shown


def test_faster_is_not_enough_where_half_the_time_is_claimed(judge):
    claims = judge(seconds={"q-mamba": 20}, **FULL)
    assert claims["seconds-transformer"].verdict == "supported"
    assert claims["seconds-online"].verdict == "refuted"


def test_what_is_left_out_is_never_supported_and_the_reason_is_given(judge, tmp_path):
    claims = judge(methods=["q-mamba", "dt", "random"], ablation_seeds=0, simulator=False)
    assert {name for name, c in claims.items() if c.verdict == "supported"} == {"learns"}
    assert "leaves out q-transformer, dema, qdt, qt" in claims["alg0-beats-offline"].evidence
    assert "optverify[mujoco]" in claims["transfer"].evidence
    assert {claims[name].verdict for name in ("transfer", "mixture")} == {"not run"}
    assert "optverify[mujoco]" in page.render(
        "cpu", [part_of(QMamba.stored(tmp_path, tmp_path))], {"Q-Mamba": ""}
    )


def test_one_rival_on_one_seed_has_a_report_and_no_verdict(judge, tmp_path):
    alone = {"methods": ["q-mamba", "dt"], "alg0": {"seeds": [0]}, "transfer": {"seeds": 1}}
    claims = judge(**alone, ablation_seeds=0)
    assert {claim.verdict for claim in claims.values()} == {"inconclusive", "not run"}
    assert qmamba.section(QMamba.stored(tmp_path, tmp_path)).claims == list(claims.values())


def test_a_missing_or_repeated_row_is_an_error_and_never_a_dropped_pair(judge, tmp_path):
    judge()
    for name in ("scores", "validation", "ablation", "transfer", "seconds"):
        path = tmp_path / f"{name}.csv"
        lines = path.read_text().splitlines(keepends=True)
        for damaged in (lines[:-1], lines + lines[-1:]):
            path.write_text("".join(damaged))
            with pytest.raises(InputError, match=f"{name}.csv must hold"):
                chain.analyse(QMamba.stored(tmp_path, tmp_path))
        path.write_text("".join(lines))
