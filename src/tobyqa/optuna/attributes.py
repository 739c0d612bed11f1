"""What a trial's system attributes hold for us: its whole proposal, and its constraints."""

import json
from itertools import count, takewhile

from optuna.study import Study
from optuna.trial import FrozenTrial

from tobyqa.optuna.distributions import Place

PROPOSAL = "tobyqa:proposal"
LONGEST = 1000  # characters in one attribute; escaped again, they fit SQL's limit of 2048

Proposal = dict[str, Place]


def store_proposal(study: Study, trial: FrozenTrial, proposal: Proposal) -> None:
    """Other workers can then keep clear of a trial that has not yet suggested everything."""
    text = json.dumps(proposal)
    for part, start in enumerate(range(0, len(text), LONGEST)):
        piece = text[start : start + LONGEST]
        study._storage.set_trial_system_attr(trial._trial_id, f"{PROPOSAL}:{part}", piece)


def proposal_text(trial: FrozenTrial) -> str:
    pieces = (trial.system_attrs.get(f"{PROPOSAL}:{part}", "") for part in count())
    return "".join(takewhile(bool, pieces))


def stored_proposal(trial: FrozenTrial) -> Proposal:
    """Empty if there is none, or if its worker is still writing it."""
    try:
        # A second proposal may leave the last piece of a longer first one behind it.
        return json.JSONDecoder().raw_decode(proposal_text(trial))[0]
    except json.JSONDecodeError:
        return {}


def constraints_of(trial: FrozenTrial) -> dict[str, float]:
    """Before Optuna 5 they come only from `constraints_func`, and are known by their index."""
    named = getattr(trial, "constraints", None)
    pairs = enumerate(trial.system_attrs.get("constraints") or ()) if not named else named.items()
    return {str(name): float(value) for name, value in pairs}
