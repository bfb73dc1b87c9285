"""From a problem's name, such as `mux:11`, to the problem."""

import re
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from xcs_theory.errors import InputError, unknown
from xcs_theory.problems import published
from xcs_theory.problems.chains import corridor, lanes
from xcs_theory.problems.diagram import Diagram
from xcs_theory.problems.families import FAMILIES, parity_of
from xcs_theory.problems.maze import Maze
from xcs_theory.problems.problem import REWARDS, Family, Problem, Rewards, two_level
from xcs_theory.problems.real_families import REAL_FAMILIES
from xcs_theory.problems.table import MAX_PAYOFF, Table, require_shape
from xcs_theory.problems.transitions import GAMMA

_EXAMPLES = {
    **{name: f"{name}:{recipe.example}" for name, recipe in FAMILIES.items()},
    **{name: f"{name}:{recipe.example}" for name, recipe in REAL_FAMILIES.items()},
    **{name: name for name in ("dv1", *published.MAZES)},
    "bits": "bits:00110101",
    "parity-of": "parity-of:001101",
    "kk": "kk:fig5",
    "corridor": "corridor:20",
    "lanes": "lanes:6,4,3",
    "gym": "gym:FrozenLake-v1",
}
_KK_NAMES = ("fig5", "fig10,800", *(f"h{n}{end}" for end in ("", "-fixed") for n in range(1, 5)))


@dataclass(frozen=True)
class Named:
    """A row of a suite or of the census. It stands for the problem that its `spec` names."""

    spec: str


def is_name(text: str) -> bool:
    """Whether the text starts as a problem's name does, rather than as a path."""
    return text.partition(":")[0].strip().lower() in _EXAMPLES


def refuse_option(option: str, value: object, applies_to: str) -> None:
    """An option that would have no effect is an error, so that no one believes it had one."""
    if value is not None:
        raise InputError(f"--{option} applies only to {applies_to}; leave it out")


def rewards_or_default(rewards: Rewards | None, default: Rewards = REWARDS) -> Rewards:
    right, wrong = rewards or default
    if not -MAX_PAYOFF <= wrong < right <= MAX_PAYOFF:
        raise InputError(
            f"the right action must pay more than the wrong one, both within ±{MAX_PAYOFF:g}, "
            f"such as 1000,0, not {right:g},{wrong:g}"
        )
    return float(right), float(wrong)


def named_problem(text: str, rewards: Rewards | None = None, gamma: float | None = None) -> Problem:
    name = "".join(text.lower().split())
    kind, _, rest = name.partition(":")
    if kind not in _EXAMPLES:
        raise _unknown_problem(text, name)
    try:
        if rest and _EXAMPLES[kind] == kind:
            raise InputError(f"this problem takes no numbers; write {kind}")
        if kind in published.MAZES:
            refuse_option("rewards", rewards, "problems with two payoff levels")
            return Problem(kind, Maze(published.MAZES[kind], GAMMA if gamma is None else gamma))
        if kind in ("corridor", "lanes", "gym"):
            refuse_option("rewards", rewards, "problems with two payoff levels")
            return _process(kind, text.partition(":")[2].strip(), gamma)
        refuse_option("gamma", gamma, "mazes and other sequential problems")
        if kind in FAMILIES:
            return _member(kind, rest, rewards)
        if kind in REAL_FAMILIES:
            return _real_member(kind, rest, rewards)
        if kind == "kk":
            return Problem(name, _from_kk(rest, rewards))
        return Problem(name, _from_digits(kind, rest, rewards_or_default(rewards)))
    except InputError as error:
        raise type(error)(f"{name[:60]}: {error}") from None


def _unknown_problem(text: str, name: str) -> InputError:
    """It suggests the nearest kind of problem, with the user's numbers only if they suit it."""
    typed = re.split("[:0-9]", name, maxsplit=1)[0]
    kinds = get_close_matches(name, _EXAMPLES, n=1, cutoff=0.8) or get_close_matches(
        typed, _EXAMPLES, n=1
    )
    kinds += [kind for kind in _EXAMPLES if len(typed) > 2 and kind.startswith(typed)]
    if not kinds:
        examples = ", ".join(_EXAMPLES.values())
        return InputError(f"unknown problem or file {text[:60]!r}. Some names are {examples}.")
    suggestion = _EXAMPLES[kinds[0]]
    if kinds[0] in FAMILIES:
        with suppress(InputError):
            suggestion = _member(kinds[0], name.removeprefix(typed).lstrip(":"), None).name
    return InputError(f"unknown problem or file {text[:60]!r}; did you mean {suggestion!r}?")


def _process(kind: str, rest: str, gamma: float | None) -> Problem:
    if kind == "gym":
        from xcs_theory.problems.gym import from_gym

        return Problem(f"gym:{rest}", from_gym(rest, gamma))
    rest, whole = "".join(rest.split()), "[0-9]{1,18}"
    if kind == "corridor" and re.fullmatch(whole, rest):
        return Problem(f"corridor:{int(rest)}", corridor(int(rest), gamma))
    if kind == "lanes" and re.fullmatch(rf"{whole}(,{whole}){{2}}(,[0-9]*\.?[0-9]+){{0,2}}", rest):
        length, chain, parity, ratio, slip = rest.split(",") + ["1", "0"][rest.count(",") - 2 :]
        sizes = int(length), int(chain), int(parity)
        return Problem(f"lanes:{rest}", lanes(*sizes, float(ratio), float(slip), gamma))
    raise InputError(f"write it with whole numbers, as in {_EXAMPLES[kind]}")


def _member(kind: str, rest: str, rewards: Rewards | None) -> Problem:
    recipe = FAMILIES[kind]
    if not re.fullmatch(re.sub(r"\d+", "[0-9]{1,18}", recipe.example), rest):
        raise InputError(f"write it with whole numbers, as in {_EXAMPLES[kind]}")
    numbers = tuple(map(int, rest.split(",")))
    require_shape(numbers[0 if kind == "random" else -1], 2)
    if recipe.layered:
        refuse_option("rewards", rewards, "problems with two payoff levels")
        source = recipe.build(*numbers)
    else:
        source = recipe.build(*numbers, rewards_or_default(rewards))
    return Problem(f"{kind}:{','.join(map(str, numbers))}", source, Family(kind, numbers))


def _real_member(kind: str, rest: str, rewards: Rewards | None) -> Problem:
    if not re.fullmatch(REAL_FAMILIES[kind].pattern, rest):
        raise InputError(f"write it as in {_EXAMPLES[kind]}")
    numbers = tuple(float(part) if "." in part else int(part) for part in rest.split(","))
    source = REAL_FAMILIES[kind].build(rewards_or_default(rewards), *numbers)
    written = ",".join(np.format_float_positional(number, trim="-") for number in numbers)
    return Problem(f"{kind}:{written}", source, Family(kind, numbers))


def _from_digits(kind: str, rest: str, rewards: Rewards) -> Table | Diagram:
    digits = published.DV1 if kind == "dv1" else rest
    if kind == "parity-of":
        if not re.fullmatch("[01]+", digits):
            raise InputError(f"mark each relevant bit with 1, as in {_EXAMPLES[kind]}")
        return parity_of(len(digits), [i for i, d in enumerate(digits) if d == "1"], rewards)
    if not re.fullmatch("[0-9]+", digits):
        raise InputError(f"give each input's output as a digit, as in {_EXAMPLES[kind]}")
    count = len(digits)
    if count < 2 or count.bit_count() != 1:
        below = 1 << count.bit_length() - 1
        nearest = below if count - below < 2 * below - count and below > 1 else 2 * below
        raise InputError(
            f"the number of outputs must be a power of two, not {count}; the nearest is {nearest}"
        )
    outputs = np.frombuffer(digits.encode(), dtype=np.uint8) - ord("0")
    return Table.full(two_level(outputs, max(2, int(outputs.max()) + 1), rewards))


def _from_kk(rest: str, rewards: Rewards | None) -> Table:
    if rest.startswith("h") and rest in _KK_NAMES:
        return published.hamming_function(
            published.HAMMING_CONDITIONS[rest[:2]],
            published.FIXED_SIZE_ACTIONS if rest[2:] else published.PRINTED_ACTIONS,
            rewards_or_default(rewards, published.HAMMING_REWARDS),
        )
    reward = re.fullmatch(r"fig10,([0-9]+(?:\.[0-9]+)?)", rest)
    if not reward and rest != "fig5":
        raise unknown("problem of Kovacs & Kerber", f"kk:{rest}", [f"kk:{n}" for n in _KK_NAMES])
    refuse_option("rewards", rewards, "problems with two payoff levels")
    return published.reward_range_parity(float(reward[1])) if reward else published.graded_mux()
