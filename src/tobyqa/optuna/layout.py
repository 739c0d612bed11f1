"""An inferred structure as one of our spaces, and trials and answers between the two."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from typing import Any

from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from tobyqa.optuna.attributes import Proposal
from tobyqa.optuna.distributions import MIDDLE, Place, place_of, to_parameter, value_at
from tobyqa.optuna.structure import Behaviour, Clause, as_number
from tobyqa.parameters import Float, Parameter
from tobyqa.space import NamedSpace, Params

MOST_VALUES = 2000  # of a parent in `when=`, which lists those that it allows


class Layout:
    """What `when=` cannot say is left out, so our space may hold more than a trial suggests.

    A parameter whose range moves is held as its position in that range.
    """

    def __init__(
        self, structure: dict[str, Behaviour], assume: Mapping[str, Any], before: "Layout | None"
    ) -> None:
        """It shares the `space` of the layout before it if both put every trial in one place."""
        self.structure, self._assume = structure, assume
        parents = {name: [c.parent for c in b.clauses] for name, b in structure.items()}
        found: dict[str, Parameter] = {}
        for name in TopologicalSorter(parents).static_order():
            if parameter := self._parameter(name, found):
                found[name] = parameter
        self.space = NamedSpace({name: found[name] for name in structure if name in found})
        if before and before._outline() == self._outline():
            self.space = before.space
        self.parameters = self.space.parameters

    def fits(self, trial: FrozenTrial) -> bool:
        """Whether the structure foresaw what this trial suggested."""
        if trial.distributions.keys() - self.parameters.keys():
            return False
        for name in self.parameters:
            behaviour = self.structure[name]
            expected = all(self._holds(clause, trial) for clause in behaviour.clauses)
            if name in trial.distributions:
                if not (expected and self._has_todays_range(name, trial)):
                    return False
            elif expected and behaviour.explained and trial.state == TrialState.COMPLETE:
                return False
        return True

    def is_outdated(self, trial: FrozenTrial) -> bool:
        """Whether an edit of the objective has left it without a true point in our space."""
        return any(self._outdates(name, trial) for name in self.structure)

    def moves(self, name: str) -> bool:
        return name in self.structure and self.structure[name].moving

    def fillers(self) -> Params:
        """The middle of each parameter that we may hold where the objective does not."""
        return {
            name: value_at(parameter, MIDDLE)
            for name, parameter in self.parameters.items()
            if not self.structure[name].explained
            or any(c.parent not in (parameter.when or ()) for c in self.structure[name].clauses)
        }

    def proposal(self, params: Params) -> Proposal:
        return {name: place_of(self.parameters[name], value) for name, value in params.items()}

    def ours(self, trial: FrozenTrial, proposal: Proposal) -> Params | None:
        """What it did not suggest is taken from its proposal. None if it cannot be placed."""
        params = {}
        try:
            for name, parameter in self.parameters.items():
                place = proposal.get(name, MIDDLE)
                if name in trial.params:
                    params[name] = self._our_value(name, trial, place)
                elif name in self._assume and not (name in proposal or self.moves(name)):
                    params[name] = self._assume[name]
                else:
                    params[name] = value_at(parameter, place)
            return self.space.accept(params)
        except (TypeError, ValueError):  # as when a real parameter has become a whole one
            return None

    def whole_answer(
        self, answer: Params, tried: Sequence[tuple[Params, FrozenTrial]]
    ) -> Params | None:
        """The answer in the objective's terms; None unless a trial vouches for its structure.

        An untried branch might suggest anything. So one completed trial must agree with the answer
        on all that may decide what is suggested; it also shows which parameters belong.
        """
        options = [n for n in answer if self._is_categorical(n)]
        if not all(any(params.get(n, ()) is answer[n] for params, _ in tried) for n in options):
            return None
        deciders = set().union(*(behaviour.deciders for behaviour in self.structure.values()))
        deciders |= set(options) if deciders else set()
        agreeing = (
            trial
            for params, trial in reversed(tried)
            if all(_same(params.get(n, ()), answer.get(n, ())) for n in deciders)
        )
        for trial in agreeing:
            whole = {
                name: trial.params[name] if name in deciders & trial.params.keys() else value
                for name, value in answer.items()
                if name in trial.params or not self.structure[name].explained
            }
            if trial.params.keys() <= whole.keys() and all(
                distribution._contains(distribution.to_internal_repr(whole[name]))
                for name, distribution in trial.distributions.items()
                if not self._is_categorical(name) and name not in deciders
            ):
                return whole | {
                    name: value_at(
                        to_parameter(name, self.structure[name].distribution), [whole[name]]
                    )
                    for name in whole.keys() - trial.params.keys()
                    if self.structure[name].moving
                }
        return None

    def _parameter(self, name: str, known: Mapping[str, Parameter]) -> Parameter | None:
        """None if today's objective never reaches it."""
        behaviour, when = self.structure[name], dict[str, list[Any]]()
        for clause in behaviour.clauses:
            if (parent := known.get(clause.parent)) is None:
                return None
            if parent.count and parent.count <= MOST_VALUES:
                values = when.get(clause.parent) or map(parent.value, range(parent.count))
                scale = self.structure[clause.parent].distribution
                when[clause.parent] = [v for v in values if clause.holds(as_number(scale, v))]
                if not when[clause.parent]:
                    return None
        if behaviour.removed:
            return None
        parameter = Float(0.0, 1.0) if behaviour.moving else None
        return replace(parameter or to_parameter(name, behaviour.distribution), when=when or None)

    def _outline(self) -> list[Any]:
        conditions = self.space.conditions
        return [
            (
                name,
                b.moving or b.distribution,
                b.since,
                b.ranges.edits if b.ranges else 0,
                conditions.get(name),
            )
            for name, b in self.structure.items()
        ]

    def _outdates(self, name: str, trial: FrozenTrial) -> bool:
        behaviour = self.structure[name]
        if name in trial.params:
            return behaviour.removed or (
                behaviour.moving and not self._has_todays_range(name, trial)
            )
        unknown = trial.number < behaviour.since and name not in self._assume
        return unknown and all(self._holds(clause, trial) for clause in behaviour.clauses)

    def _has_todays_range(self, name: str, trial: FrozenTrial) -> bool:
        """True of a moving range unless the structure knows better."""
        behaviour, used = self.structure[name], trial.distributions[name]
        if (ranges := behaviour.ranges) is None:
            return behaviour.moving or used == behaviour.distribution
        return ranges.latest.get(self._number(ranges.parent, trial)) == used

    def _holds(self, clause: Clause, trial: FrozenTrial) -> bool:
        return bool(clause.holds(self._number(clause.parent, trial)))

    def _number(self, name: str, trial: FrozenTrial) -> float:
        if name not in trial.params:
            return math.nan
        return as_number(self.structure[name].distribution, trial.params[name])

    def _is_categorical(self, name: str) -> bool:
        return isinstance(self.structure[name].distribution, CategoricalDistribution)

    def _our_value(self, name: str, trial: FrozenTrial, proposed: Place) -> Any:
        value = trial.params[name]
        if not self.moves(name):
            return value
        theirs = to_parameter(name, trial.distributions[name])
        # Many positions round to one integer.
        return proposed[0] if value_at(theirs, proposed) == value else theirs.to_unit(value)


def _same(one: Any, other: Any) -> bool:
    return one is other or (isinstance(one, int | float) and one == other)
