"""Evolving the weights of a MuJoCo robot's policy. Needs the extra `mujoco`.

As in the paper's code, the cost is minus the return of one episode, always from the same reset,
which goes on when the robot falls. The simulator is stepped directly and the rewards are worked out
afterwards, which is faster than gymnasium's `step` and gives the same return.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qmamba.problems import BOUND, Problem

HIDDEN_UNITS = 64
WEIGHT_LIMIT = 0.1  # what the box's bound stands for
RESET_SEED = 1
MAX_STEPS = 100_000

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Task:
    environment: str
    unseen_positions: int  # the first coordinates, which tell where on the ground it is
    effort_weight: float
    velocity_limit: float | None = None  # in what the policy sees
    # A step that ends within these limits earns 1: of the height, the pitch, and all else.
    healthy: tuple[tuple[float, float], float, float] | None = None
    tracks_torso: bool = False  # progress is the torso's, as the simulator last placed it
    options: dict[str, Any] = field(default_factory=dict)


TASKS = {
    "HalfCheetah": Task("HalfCheetah-v5", unseen_positions=1, effort_weight=0.1),
    "Hopper": Task(
        "Hopper-v5",
        unseen_positions=1,
        effort_weight=1e-3,
        velocity_limit=10.0,
        healthy=((0.7, np.inf), 0.2, 100.0),
    ),
    "Ant": Task(
        "Ant-v5",
        unseen_positions=2,
        effort_weight=0.5,
        healthy=((0.2, 1.0), np.inf, np.inf),
        tracks_torso=True,
        # No contact forces, as in the Ant-v4 of the paper's code.
        options={"include_cfrc_ext_in_observation": False, "contact_cost_weight": 0.0},
    ),
}


def control_problem(task: str, steps: int) -> Problem:
    """The paper's episodes have 1000 steps."""
    if task not in TASKS:
        raise ValueError(f"task {task!r} is none of {', '.join(TASKS)}")
    if not 1 <= steps <= MAX_STEPS:
        raise ValueError(f"steps must be 1 to {MAX_STEPS}, not {steps}")
    robot = _Robot(TASKS[task], steps)
    dimension = (robot.inputs + 1) * HIDDEN_UNITS + (HIDDEN_UNITS + 1) * robot.outputs
    return Problem(task, dimension, lambda points: [-robot.play(point) for point in points])


def layers(point: Array, inputs: int) -> tuple[Array, Array]:
    """The policy's two matrices, each with its biases as the last row. ReLU, then tanh."""
    hidden, output = np.split(point * (WEIGHT_LIMIT / BOUND), [(inputs + 1) * HIDDEN_UNITS])
    return hidden.reshape(inputs + 1, -1), output.reshape(HIDDEN_UNITS + 1, -1)


class _Robot:
    def __init__(self, task: Task, steps: int) -> None:
        import gymnasium
        import mujoco

        self._task, self._steps, self._advance = task, steps, mujoco.mj_step
        # MuJoCo finds gymnasium's own files old-fashioned, and would log that in the user's folder.
        handler = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(lambda message: None)
        try:
            world: Any = gymnasium.make(task.environment, **task.options).unwrapped
        finally:
            mujoco.set_mju_user_warning(handler)
        self._world = world
        self.inputs, self.outputs = world.observation_space.shape[0], world.action_space.shape[0]

    def play(self, point: Array) -> float:
        task, world, advance = self._task, self._world, self._advance
        world.reset(seed=RESET_SEED)
        model, data, frames = world.model, world.data, world.frame_skip
        positions, velocities, controls = data.qpos[task.unseen_positions :], data.qvel, data.ctrl
        place = data.xpos[1] if task.tracks_torso else data.qpos
        start = place[0]
        first, second = layers(point, self.inputs)
        # Both end in a 1 for the biases.
        states, hidden = np.ones((self._steps + 1, self.inputs + 1)), np.ones(HIDDEN_UNITS + 1)
        actions = np.empty((self._steps, self.outputs))
        split, limit, units = len(positions), task.velocity_limit, hidden[:-1]
        states[0, :split], states[0, split:-1] = positions, velocities
        for step, action in enumerate(actions):
            seen = states[step]
            if limit is not None:
                seen = seen.copy()
                np.maximum(np.minimum(seen[split:], limit), -limit, out=seen[split:])
            np.maximum(seen.dot(first), 0, out=units)
            controls[:] = np.tanh(hidden.dot(second), out=action)
            advance(model, data, frames)
            states[step + 1, :split], states[step + 1, split:-1] = positions, velocities
        progress = (place[0] - start) / world.dt
        effort = task.effort_weight * np.square(actions).sum()
        return float(progress - effort + self._healthy_steps(states[1:, :-1]))

    def _healthy_steps(self, states: Array) -> int:
        if self._task.healthy is None:
            return 0
        (lowest, highest), pitch, limit = self._task.healthy
        upright = (lowest < states[:, 0]) & (states[:, 0] < highest) & (abs(states[:, 1]) < pitch)
        return int(np.count_nonzero(upright & (abs(states[:, 1:]) < limit).all(axis=1)))
