"""What Snakemake would ask of Slurm, and what a job does on its node, tried with no cluster."""

import re
from base64 import urlsafe_b64encode
from pathlib import Path

import pytest

from optverify.config.resolve import resolve

PRESETS = Path(__file__).parents[2] / "config" / "presets"
pytestmark = pytest.mark.xdist_group("installed")


@pytest.fixture(scope="module")
def clone(new_clone):
    return new_clone()


def test_a_missing_gpu_stops_a_local_run_before_any_job(clone):
    config = ["preset=gpu", "cifar10_archive=absent.tar.gz"]
    output = clone.run(config=config, succeeds=False, CUDA_VISIBLE_DEVICES="")
    assert output.splitlines()[-1].startswith("The config asks for device=cuda, but")
    assert [path.name for path in (clone.root / "results").iterdir()] == ["recorded"]


def test_every_submitted_rule_asks_for_time_and_memory_and_only_trainings_for_a_gpu(clone):
    targets = ["all", "tune", "paper_suite", "qmamba", "results/gpu/stage2/claims.json"]
    plan = clone.run(*targets, "-n", "--workflow-profile", "slurm", config=["preset=gpu"])
    asked = re.findall(r"(?:rule|checkpoint) (\w+):\n(?:.+\n)*? +resources: (.*)", plan)
    local = r"all|gate|download_cifar10|read_table|paper_suite|qmamba|analyse_recorded_\w+"
    submitted = [(rule, needs) for rule, needs in asked if not re.fullmatch(local, rule)]
    assert all("runtime=" in needs and "mem_mb=" in needs for _, needs in submitted), submitted
    on_gpu = {rule for rule, needs in submitted if " gpu=1" in needs}
    assert on_gpu == {
        *("search_primary", "search_others", "search_grid", "train_qmamba", "extend_qmamba")
    }
    assert {"stage1", "stage2", "streams", "paper_suite", "qmamba", "tuning"} == set(
        re.findall(r"Group job (\w+)", plan)
    )


def test_a_job_takes_its_runs_settings_is_vouched_for_by_that_run_alone_and_ends_with_it(new_clone):
    clone = new_clone()
    ticket = clone.root / "ticket"
    ticket.touch()
    handed = {
        "OPTVERIFY_SETTINGS": resolve({"preset": "smoke"}, PRESETS)[0].model_dump_json(),
        "OPTVERIFY_RUN": str(ticket),
    }
    output = "results/smoke/paper_suite/jobs/cubic-n6.json"
    begun = clone.root / ".snakemake" / "incomplete" / urlsafe_b64encode(output.encode()).decode()
    begun.parent.mkdir(parents=True)
    begun.write_text("{}")  # as the submitting process marks a job

    job = [output, "--mode", "remote", "--cores", "1", "--no-hooks", "--ignore-incomplete"]
    clone.run(*job, config=["preset=auto"], **handed)
    assert (clone.root / output).exists() and begun.exists()
    ticket.unlink()
    assert "a later one has replaced" in clone.run(*job, succeeds=False, **handed)
