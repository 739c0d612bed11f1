"""What runs again, and what does not. The tests share one clone, and each leaves it up to date."""

import fcntl
import shutil
from functools import partial

import pytest

from benchmarks.kill_and_resume import Moment, differing, kill_and_resume, tables
from optverify.storage.files import SCRATCH

pytestmark = pytest.mark.xdist_group("reruns")

SMALL = (
    "methods=[tobyqa-trust-region,random]",
    "monotone_methods=[]",
    "scenarios=[monotone]",
    "training={steps: 8}",
    "seeds=[100]",
    "studies=[stage2]",  # which spares the gate
)
RAW = "results/smoke/stage2/scores.csv"  # as a target, it spares the analysis


@pytest.fixture(scope="module")
def clone(new_clone):
    clone = new_clone()
    clone.run("--cores", "2", "stage2", config=SMALL)
    return clone


def test_a_bad_config_is_named_before_any_job(new_clone):
    clone = new_clone()
    output = clone.run(config=["sedes=[1]"], succeeds=False)
    assert "sedes: unknown key; did you mean seeds?" in output
    assert "Traceback" not in output and not clone.out.exists()


def test_a_second_run_in_the_same_folder_is_refused(clone):
    with (clone.out / ".locks" / "run").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run is writing" in clone.run(
            "--force", "record", config=SMALL, succeeds=False
        )


def test_a_one_core_run_that_is_killed_again_and_again_ends_with_the_same_tables(clone, new_clone):
    """The quick form of benchmarks/kill_and_resume.py: at the start, and twice in a search."""
    other = new_clone()
    shutil.rmtree(other.root / "results" / "recorded")
    litter = other.root / "results" / "cache" / f"{SCRATCH}smoke.0.entry.json"
    litter.parent.mkdir(parents=True)
    litter.touch()
    moments = [Moment(1, 0, True), Moment(12, 0, False), Moment(27, 0, True)]
    start = partial(other.start, "--cores", "1", "stage2", config=SMALL, output=None)
    assert kill_and_resume(moments, start, other.root / "results") == (3, [])
    assert len(tables(other.out)) > 15 and not differing(tables(other.out), tables(clone.out))
    assert not list(other.root.rglob(f"{SCRATCH}*"))


def test_adding_a_seed_trains_only_that_seed(clone):
    before, scores = clone.trainings(), clone.table("scores")
    output = clone.run(RAW, config=[*SMALL, "seeds=[100,101]"])
    assert "seed 101" in output and "seed 100" not in output
    assert before.items() < clone.trainings().items()
    assert clone.table("scores").query("seed == 100").equals(scores)
    clone.run(RAW, config=SMALL)
    assert clone.table("scores").equals(scores)


def test_a_change_reaches_every_scenario_even_if_snakemakes_records_are_lost(clone):
    both = [*SMALL, "scenarios=[monotone,static]"]
    clone.run(RAW, config=both)
    clone.run(RAW, config=[*both, "methods=[random,start]"])
    assert set(clone.table("scores").method) == {"random", "start"}
    shutil.rmtree(clone.root / ".snakemake")
    clone.run(RAW, config=SMALL)
    assert set(clone.table("scores").method) == {"tobyqa-trust-region", "random"}


def test_a_change_to_the_optimizer_reruns_it_but_not_its_rival(clone):
    before = clone.table("trials").set_index("method")
    clone.edit("tobyqa/rules/centred.py", "probes(domain, radius)", "probes(domain, radius / 2)")
    output = clone.run(RAW, config=SMALL)
    after = clone.table("trials").set_index("method")
    assert not after.loc["tobyqa-trust-region"].equals(before.loc["tobyqa-trust-region"])
    assert after.loc["random"].equals(before.loc["random"]) and "random: done" not in output


def test_a_change_to_the_trainer_leaves_no_old_result(clone):
    before = clone.table("trials").loss
    clone.edit("optverify/tasks/images/training/flat_sgd.py", "NORM_GAIN = 8.0", "NORM_GAIN = 1.0")
    clone.run(RAW, config=SMALL)
    assert (clone.table("trials").loss != before).all()
