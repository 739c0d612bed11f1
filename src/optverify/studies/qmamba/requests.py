"""What a job asks of a cluster: about three times what it takes on one core, with no cache."""

from optverify.studies.qmamba.plan import Batch
from optverify.studies.qmamba.steps import Step
from qmamba.actions import choices

GENERATION_SECONDS = {"alg0": 1e-3, "alg1": 4e-3, "alg2": 5e-3}
TOKEN_SECONDS = 3e-5
SIMULATOR_STEP_SECONDS = 1e-3


def minutes(job: Batch) -> float:
    return 5 + sum(_seconds(step, job.algorithm) for step in job.steps) / 60


def megabytes(job: Batch) -> float:
    """The data set in a few copies, and the activations of one batch."""
    parameters = len(choices(job.algorithm))
    held = [0.0]
    for step in job.steps:
        given = step.settings
        if "count" in given:
            batch = given.get("options", {}).get("batch_size", 0)
            held.append(given["generations"] * (400 * given["count"] + 12e3 * batch * parameters))
    return 2000 + max(held) / 1e6


def _seconds(step: Step, algorithm: str) -> float:
    given = step.settings
    generations = given.get("generations", 0)
    if step.recipe == "transfer":
        return 10 * given["runs"] * generations * given["steps"] * SIMULATOR_STEP_SECONDS
    episodes = 4 * given.get("checkpoints", 0) * given.get("selection_runs", 0)
    episodes += given.get("episodes", 0) + 12 * given.get("runs", 0)
    episodes += given["count"] if step.recipe == "collect" else 0
    seconds: float = episodes * generations * GENERATION_SECONDS[algorithm]
    if step.recipe == "offline":
        length = generations * len(choices(algorithm))
        tokens = given["options"]["updates"] * given["options"]["batch_size"] * length
        seconds += tokens * TOKEN_SECONDS * (1 + length / 2000)  # attention is quadratic
    return seconds
