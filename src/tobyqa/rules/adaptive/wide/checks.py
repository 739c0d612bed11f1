"""When the wide phase repeats a trial, because nothing else tells noise or drift from shape."""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.rules.adaptive import constants as c
from tobyqa.rules.adaptive.record import Indices, Mask, Record
from tobyqa.rules.adaptive.wide.cube import Cube
from tobyqa.rules.adaptive.wide.fitting import Models


class Checks:
    def __init__(self, record: Record, design_size: int) -> None:
        self._record, self._design_size = record, design_size
        self._checked = 0  # trials made or begun at the latest planned check

    def due(self, models: Models, ranking: Indices, awaited: Array, left: int) -> int | None:
        """The index of the trial to make again, if any, with `left` more to search with."""
        record, table, sound = self._record, models.table, models.sound
        is_awaited = Cube.among(table.points, awaited)
        free = (table.eligible & (table.errors == 0) & ~is_awaited)[sound]
        ranked, indices = ranking[free[ranking]], table.indices[sound]
        if not ranked.size or left < 0:
            return None
        if (doubted := free & self._too_good(models, ranked[0])).any():
            return int(indices[np.where(doubted, models.objective.warp.values, np.inf).argmin()])
        if not left and self._is_untested_option(models, ranked[0]):
            return int(indices[ranked[0]])
        if left and self._needs_quick(models) and indices[-1] == len(record) - 1 and free[-1]:
            return int(indices[-1])
        # Another process may have made or begun a check.
        checked = max([self._checked, *(pair.second for pair in record.repeats.pairs[-1:])])
        count = len(record) + len(awaited)
        if is_awaited.any() or not self._is_time(models, ranked[0], checked, count, left):
            return None
        # Together the repeats should span the run, so that no jump escapes them.
        early = indices[ranked] <= (checked or count // 2)
        apart = table.times[sound][ranked] < record.latest
        early &= models.objective.events.jumps[ranked].any(axis=1) | ~self._has_jumped(models, 0)
        self._checked = count
        return int(indices[ranked[(2 * apart + early).argmax()]])

    def _too_good(self, models: Models, best: int) -> Mask:
        """The single values that lie far below what the model makes of them, and of the best."""
        model, repeats = models.objective, self._record.repeats
        values, least = model.warp.values, model.fitted[best]
        startling = (model.events.scores < -c.OUTLIER_SCORE) | (model.strays < 0)
        startling &= values <= max(least, values[best])
        if repeats.freedom and not self._record.constraints:
            margin = c.RIVAL_SCORE * repeats.scatter * model.warp.gains[best]
            startling |= (values == values.min()) & (values < least - margin - c.CLEAN)
        return startling & models.table.single[models.sound] & (not repeats.exact)

    def _is_untested_option(self, models: Models, best: int) -> bool:
        """One option may be exact and another noisy, as an SVM and a random forest are."""
        repeats, points = self._record.repeats, self._record.history.points
        is_option = ~models.objective.prior.is_ordered
        tested = points[[pair.first for pair in repeats.pairs]][:, is_option]
        chosen = points[models.table.indices[models.sound][best], is_option]
        return repeats.exact and not (tested == chosen).all(axis=1).any()

    def _needs_quick(self, models: Models) -> bool:
        """Under drift that is no line, only a repeat at once measures the noise alone."""
        model, repeats = models.objective, self._record.repeats
        if len(self._record) < c.SHORT_RUN or repeats.on_a_line or model.noise < c.SMOOTH:
            return False
        is_irregular = self._has_jumped(models, 0) or model.wander > model.noise
        noise = repeats.noise(model.guess.drift.slope) * model.warp.gains[-1]
        is_open = not repeats.quick or (len(repeats.quick) < 3 and c.DOUBT * noise**2 < model.noise)
        is_good = (model.fitted < model.fitted[-1]).mean() < 0.5
        return bool(is_irregular and is_open and is_good)

    def _is_time(self, models: Models, best: int, checked: int, count: int, left: int) -> bool:
        model, repeats = models.objective, self._record.repeats
        steps, since = len(self._record) - self._design_size, count - checked
        if not checked:
            outputs = [model, *(constraint.model for constraint in models.constraints.values())]
            misfit = max(
                each.misfit + each.wander * bool(each.data.timeline.span) for each in outputs
            )
            misfit += self._has_jumped(models, 0)
            is_late = left <= c.CHECK_ROOM or steps >= 3 * c.FIRST_CHECK
            early = steps >= c.FIRST_CHECK and misfit > c.SMOOTH
            return bool(
                left and (early or (is_late and steps >= c.CHECK_ROOM and misfit > c.CLEAN))
            )
        if left <= c.LAST_CHECK and (since >= c.CHECK_ROOM or not repeats.freedom):
            return left > 0 or not repeats.freedom
        scatter = repeats.scatter * model.warp.gains[best]
        if repeats.noisy and repeats.freedom < 3 and c.DOUBT * scatter**2 < model.noise:
            return left > 0
        if since >= c.JUMP_ROOM and self._has_jumped(models, checked):
            return left > 0
        # No jump is fitted while the objective is held to be exact, so only a repeat finds one.
        gap = max(c.JUMP_ROOM, count // c.EXACT_CHECKS) if repeats.on_a_line else checked
        return since >= (gap if repeats.freedom else checked) and left > c.LAST_CHECK + c.CHECK_ROOM

    @staticmethod
    def _has_jumped(models: Models, since: int) -> np.bool_:
        """Whether the model puts a jump in level after that trial."""
        return models.objective.events.jumps[models.table.indices[models.sound] >= since].any()
