"""The paper's own scale and figures, as a third party's summary of it gives them."""

from optverify.studies.qmamba.settings import LONG, QMambaSettings

GENERATIONS, TRAJECTORIES, EPOCHS = 500, 10_000, 300
TRANSFER_GENERATIONS, TRANSFER_STEPS = 50, 1000

# Perf on alg0, alg1 and alg2, then hours of training.
_TABLE = {
    "rlpso": (0.9855, 0.9953, 0.9914, 28),
    "lde": (0.9563, 0.9877, 0.9904, 28),
    "gleet": (0.9616, 0.9938, 0.9910, 25),
    "dt": (0.9325, 0.6764, 0.8706, 13),
    "dema": (0.9492, 0.9015, 0.9159, 12),
    "qdt": (0.9683, 0.9917, 0.9919, 20),
    "qt": (0.9729, 0.9955, 0.9926, 20),
    "q-transformer": (0.9666, 0.9951, 0.9895, 16),
    "q-mamba": (0.9889, 0.9973, 0.9950, 13),
}
PERF = {f"alg{n}": {method: row[n] for method, row in _TABLE.items()} for n in range(3)}
HOURS = {method: row[-1] for method, row in _TABLE.items()}
ABLATION_PERF = {
    "lambda0-beta1": 0.9756,
    "lambda1-beta1": 0.9828,
    "lambda10-beta1": 0.9855,
    "lambda0-beta10": 0.9833,
    "q-mamba": 0.9889,
    "lambda10-beta10": 0.9857,
}


def is_reduced(
    settings: QMambaSettings, algorithm: str, transfer: bool = False, long: bool = False
) -> bool:
    """Whether the run, or its long training, falls short of the paper's and cannot refute it."""
    budget, task = settings.budgets()[algorithm], settings.transfer
    updates = settings.long_updates * (LONG in settings.methods) if long else budget.updates
    return (
        settings.generations < GENERATIONS
        or budget.trajectories < TRAJECTORIES
        or updates * budget.batch_size < EPOCHS * TRAJECTORIES
        or (transfer and (task.generations < TRANSFER_GENERATIONS or task.steps < TRANSFER_STEPS))
    )
