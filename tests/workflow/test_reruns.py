"""What runs again, and what does not. The tests share one clone, and each leaves it up to date."""

import os
import shutil
import signal
import time

import pytest
from filelock import FileLock

pytestmark = pytest.mark.xdist_group("reruns")

SMALL = (
    "methods=[tobyqa-trust-region,random]",
    "monotone_methods=[]",
    "scenarios=[monotone]",
    "training={steps: 8}",
)
TABLES = ("trials", "scores", "tests", "probe")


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
    with FileLock(clone.out / ".lock"):
        assert "Another run is writing" in clone.run(
            "--force", "record", config=SMALL, succeeds=False
        )


def test_a_killed_one_core_run_resumes_to_the_same_tables(clone, new_clone):
    other = new_clone()
    process = other.start("--cores", "1", "stage2", config=SMALL)
    while len(other.trainings()) < 10:
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    finished = other.trainings()
    assert len(finished) < len(clone.trainings())
    other.run("--cores", "1", "stage2", config=SMALL)
    assert finished.items() <= other.trainings().items()
    for name in TABLES:
        assert other.table(name).equals(clone.table(name)), name


def test_adding_a_seed_trains_only_that_seed(clone):
    before, scores = clone.trainings(), clone.table("scores")
    output = clone.run("stage2", config=[*SMALL, "seeds=[100,101,102]"])
    assert "seed 102" in output and "seed 100" not in output and "seed 101" not in output
    assert before.items() < clone.trainings().items()
    assert clone.table("scores").query("seed < 102").equals(scores)
    clone.run("stage2", config=SMALL)
    assert clone.table("scores").equals(scores)


def test_a_change_reaches_every_scenario_even_if_snakemakes_records_are_lost(clone):
    both = [*SMALL, "scenarios=[monotone,static]"]
    clone.run("stage2", config=both)
    clone.run("stage2", config=[*both, "methods=[random,start]"])
    assert set(clone.table("scores").method) == {"random", "start"}
    shutil.rmtree(clone.root / ".snakemake")
    clone.run("stage2", config=SMALL)
    assert set(clone.table("scores").method) == {"tobyqa-trust-region", "random"}


def test_a_change_to_the_optimizer_reruns_it_but_not_its_rival(clone):
    before = clone.table("trials").set_index("method")
    clone.edit("tobyqa/rules/centred.py", "probes(domain, radius)", "probes(domain, radius / 2)")
    output = clone.run("stage2", config=SMALL)
    after = clone.table("trials").set_index("method")
    assert not after.loc["tobyqa-trust-region"].equals(before.loc["tobyqa-trust-region"])
    assert after.loc["random"].equals(before.loc["random"]) and "random: done" not in output


def test_a_change_to_the_trainer_leaves_no_old_result(clone):
    before = clone.table("trials").loss
    clone.edit("optverify/training/flat_sgd.py", "NORM_GAIN = 8.0", "NORM_GAIN = 1.0")
    clone.run("stage2", config=SMALL)
    assert (clone.table("trials").loss != before).all()
