"""Pruners on measured learning curves, with and without drift: python -m benchmarks.spaces.pruning

Regret is 0 at the best cell and 1 at the median of random points, in the final loss.
"""

import argparse
import time
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import pandas as pd

from benchmarks.spaces import learning_curves
from benchmarks.spaces.cases import measured_table
from benchmarks.spaces.learning_curves import AXES, EPOCHS
from benchmarks.spaces.optuna_rivals import params_of
from benchmarks.spaces.tables import Table, random_params
from optverify.storage.provenance import write_provenance
from optverify.storage.tables import write_table
from tobyqa.optuna import TobyqaPruner, TobyqaSampler

TUNING, HELD_OUT = ("wine",), ("digits", "breast_cancer", "diabetes")
TRIALS, FIRST_SEED = 40, 20  # earlier seeds were looked at while the inference was designed
DRIFTS = ("none", "rising", "falling", "jumps")
PRUNERS = {
    "none": optuna.pruners.NopPruner,
    "tobyqa": TobyqaPruner,
    "median": optuna.pruners.MedianPruner,
    "successive halving": optuna.pruners.SuccessiveHalvingPruner,
    "hyperband": partial(optuna.pruners.HyperbandPruner, 1, EPOCHS),
}


def run(table: Table, drift: str, seed: int, pruner: str) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    best = table.measured[..., -1].mean(axis=1).min()
    gap = np.median([_final(table, random_params(AXES, rng)) for _ in range(200)]) - best
    rng, progress = np.random.default_rng(seed), np.linspace(0, 1, TRIALS)
    jumps = 0.25 * rng.standard_normal(TRIALS).cumsum()[np.arange(TRIALS) // 5]
    levels = {"none": 0 * progress, "rising": progress, "falling": -progress, "jumps": jumps}[drift]
    shocks = rng.standard_normal(TRIALS)

    def objective(trial: optuna.Trial) -> float:
        one, other = table.repeats(params_of(AXES, trial))
        curve = (one + other + shocks[trial.number] * (one - other)) / 2  # noise as measured
        for epoch, loss in enumerate((curve - best) / gap + levels[trial.number]):
            trial.report(loss, epoch)
            if epoch < EPOCHS - 1 and trial.should_prune():
                raise optuna.TrialPruned
        return loss

    began = time.process_time()
    ours = TobyqaSampler(seed, TRIALS)
    study = optuna.create_study(
        sampler=ours,
        pruner=PRUNERS[pruner](),
        study_name=str(seed),  # from which Hyperband draws its brackets
    )
    study.optimize(objective, n_trials=TRIALS)
    seconds = time.process_time() - began
    summary = ours.summary(study)
    regret = (_final(table, params_of(AXES, optuna.trial.FixedTrial(summary.params))) - best) / gap
    pruned = np.array([trial.state == optuna.trial.TrialState.PRUNED for trial in study.trials])
    return {
        "regret": regret,
        "pruned": pruned.mean(),
        "pruned_late": pruned[TRIALS // 2 :].mean(),
        "steps_saved": 1 - np.mean([len(t.intermediate_values) for t in study.trials]) / EPOCHS,
        "value_miss": (miss := abs(summary.value - regret - levels[-1])),
        "covered": miss <= 1.96 * summary.value_error,
        "seconds": seconds / TRIALS,
    }


def _final(table: Table, params: dict[str, Any]) -> float:
    return float(table.repeats(params)[:, -1].mean())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.spaces.pruning")
    parser.add_argument("--tuning", action="store_true", help="not the held-out data")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path("results/cache/spaces"))
    parser.add_argument("--out", type=Path, default=Path("results/pruning"), help="for the tables")
    chosen = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rows = []
    for data in TUNING if chosen.tuning else HELD_OUT:
        table = measured_table(learning_curves, AXES, (data,), chosen.cache)
        seeds = range(FIRST_SEED, FIRST_SEED + chosen.seeds)
        for drift, pruner, seed in product(DRIFTS, PRUNERS, seeds):
            names = {"data": data, "drift": drift, "pruner": pruner, "seed": seed}
            rows.append(names | run(table, drift, seed, pruner))
    runs = pd.DataFrame(rows)
    groups = runs.drop(columns=["data", "seed"]).groupby(["drift", "pruner"], sort=False)
    summary = groups.mean().assign(regret_error=groups.regret.sem()).reset_index()
    problems = "tuning" if chosen.tuning else "held-out"
    write_provenance(chosen.out, ["benchmarks.spaces.pruning"], problems=problems)
    write_table(runs, chosen.out / "runs.csv", float_format="%.4g")
    write_table(summary, chosen.out / "summary.csv", float_format="%.4g")
    print(summary.to_string(index=False, float_format="%.3f"))


if __name__ == "__main__":
    main()
