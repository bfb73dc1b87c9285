"""Every problem as a Gymnasium environment. Importing this module registers ENV_ID."""

import math
from typing import Any, ClassVar, Unpack

import numpy as np
from numpy.typing import NDArray

from xcs_theory.conditions.boxes import as_points
from xcs_theory.errors import InputError
from xcs_theory.formats.cells import as_strings
from xcs_theory.loading import load_problem
from xcs_theory.problem_options import ProblemOptions
from xcs_theory.problems.inputs import Inputs, ListedInputs
from xcs_theory.problems.problem import Problem
from xcs_theory.problems.table import Floats
from xcs_theory.problems.transitions import END, MAX_STEPS, Transitions

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "environments need Gymnasium; in the clone of xcslab, run: pip install '.[gym]'"
    ) from error

ENV_ID = "xcslab/Problem-v0"
"""The name for `gymnasium.make(ENV_ID, problem=...)`, which takes the options of `load_problem`.

An observation is the input's bits, x0 first, or the numbers of its attributes' values. With an
ordered attribute it is a `Box` of floats in the data's units, and NaN if one is missing. An episode
is one input, drawn by its weight. In a sequential problem it is a walk from a random start, which
Gymnasium's `TimeLimit` truncates after `max_episode_steps`: 50 by default, and never if it is -1.
The option `max_steps` replaces that default; given both, the smaller limit applies.
"""

Observation = NDArray[Any]
Action = np.int64 | int


class _BoxWithGaps(gymnasium.spaces.Box):
    """A `Box` in which a number may be missing."""

    def contains(self, x: Any) -> bool:
        fits = np.shape(x) == self.shape
        return fits and super().contains(np.where(np.isnan(x), self.low, x))


def _observation_space(inputs: Inputs) -> gymnasium.Space[Observation]:
    if inputs.binary:
        return gymnasium.spaces.MultiBinary(inputs.length)
    if not inputs.space.ordered:
        return gymnasium.spaces.MultiDiscrete(list(inputs.levels), dtype=np.int8)
    gaps = isinstance(inputs, ListedInputs) and np.isnan(inputs.inputs).any()
    low, high = inputs.ranges.T
    return (_BoxWithGaps if gaps else gymnasium.spaces.Box)(low, high, dtype=np.float64)


class ProblemEnv(gymnasium.Env[Observation, Action]):
    """The environment that ENV_ID names and describes.

    An episode's last observation repeats the one before. A step's `info["correct"]` marks a best
    action, whatever the noise has paid. It truncates an episode only if `max_steps` is given.
    """

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "render_modes": ["ansi"],
        "render_fps": 4,
    }

    def __init__(
        self,
        problem: Problem | str,
        *,
        max_steps: int | None = None,
        render_mode: str | None = None,
        **options: Unpack[ProblemOptions],
    ) -> None:
        if render_mode not in (None, "ansi"):
            raise InputError(f"render_mode must be 'ansi' or None, not {render_mode!r}")
        if max_steps is not None and max_steps < 1:
            raise InputError(f"max_steps must be 1 or more, such as {MAX_STEPS}, not {max_steps}")
        self.problem = load_problem(problem, **options)
        self.observation_space = _observation_space(self.problem.inputs)
        self.action_space = gymnasium.spaces.Discrete(self.problem.actions)
        self.render_mode, self.max_steps = render_mode, max_steps
        self._input: Observation = np.zeros(self.problem.length, dtype=np.uint8)
        self._payoffs: Floats = np.zeros(self.problem.actions)
        self._state, self._steps_left = 0, 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if transitions := self.problem.transitions:
            self._go_to(transitions, transitions.draw_start(self.np_random))
        else:
            self._input, self._payoffs = self.problem.before_noise.draw(self.np_random)
        self._steps_left = self.max_steps or math.inf
        return self._observation(), {}

    def _observation(self) -> Observation:
        return self._input.astype(self.observation_space.dtype)

    def _condition(self) -> str:
        """The condition that matches the present input alone."""
        if not self.problem.space.ordered:
            return as_strings(self._input[None])[0]
        box = as_points(self._input)[None, :, None].repeat(2, axis=2)
        return self.problem.inputs.box_space.conditions(box)[0]

    def _go_to(self, transitions: Transitions, state: int) -> None:
        self._state = state
        self._input, self._payoffs = transitions.inputs[state], transitions.q_values[state]

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._steps_left:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset()")
        if not self.action_space.contains(action):
            raise InputError(
                f"an action must be from 0 to {self.problem.actions - 1}, not {action!r}"
            )
        reward, ended = float(self._payoffs[int(action)]), True
        if transitions := self.problem.transitions:
            correct = transitions.best[self._state, int(action)]
            state, reward = transitions.draw_move(self._state, int(action), self.np_random)
            ended = state == END
            self._go_to(transitions, self._state if ended else state)
        else:
            model, means = self.problem.payoffs, self._payoffs
            if regions := self.problem.regions:
                means = regions.payoffs_of(self._input[None])[0]
            elif self.problem.noisy:
                means = model.payoffs[model.matched(self._condition())[0]]
            correct = means[int(action)] == means.max()
        if noise := self.problem.noise:
            reward = noise.draw(reward, self.problem.paid_bounds, self.np_random)
        self._steps_left = 0 if ended else self._steps_left - 1
        info = {"correct": bool(correct)}
        return self._observation(), reward, ended, not (ended or self._steps_left), info

    def render(self) -> Any:
        """The input or, in a maze, the map with the agent as @."""
        if self.render_mode is None:
            return None
        if transitions := self.problem.transitions:
            return transitions.picture(self._state) + "\n"
        return self.problem.space.describe(self._condition()) + "\n"


class _DefaultLimit(int):
    """Marks the registered limit, so that it can be told from the same number given by a user."""


class StepLimit(
    gymnasium.Wrapper[Observation, Action, Observation, Action],
    gymnasium.utils.RecordConstructorArgs,
):
    """Removes the default `TimeLimit` from an environment that has a `max_steps` of its own."""

    def __init__(self, env: gymnasium.Env[Observation, Action]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        if (
            isinstance(env, gymnasium.wrappers.TimeLimit)
            and env.spec
            and isinstance(env.spec.max_episode_steps, _DefaultLimit)
            and env.spec.kwargs.get("max_steps")
        ):
            env = env.env
        super().__init__(env)


gymnasium.register(
    ENV_ID,
    f"{__name__}:ProblemEnv",
    max_episode_steps=_DefaultLimit(MAX_STEPS),
    additional_wrappers=(StepLimit.wrapper_spec(),),
)
