"""The set-partitioning and set-covering programs, handed to HiGHS."""

import math
import threading
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from xcs_theory.problems.table import Floats
from xcs_theory.rulesets.candidates.sets import Flags, Indices, Sets
from xcs_theory.rulesets.effort import Budget, Deadline

if TYPE_CHECKING:
    from highspy import Highs

# HiGHS looks at its clock only between steps; one that overruns by this long is left behind.
_GRACE_SECONDS = 0.5
# Sizes are whole, so a gap below 1 is a proof. The rest turns off work that did not pay on random
# functions of 10 bits, given that we bring a good solution of our own.
_BRANCHING: dict[str, bool | int | float] = {
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 0.99,
    "mip_pscost_minreliable": 0,
    "mip_allow_restart": False,
    "mip_detect_symmetry": False,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_heuristic_effort": 0.0,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_heuristic_run_feasibility_jump": False,
}


class Found(NamedTuple):
    """`bound` is proved for the given sets, and is infinite when they hold no solution."""

    chosen: Indices | None
    bound: float


def _model(sets: Sets, overlap: bool, whole: Flags) -> "Highs":
    """The program in which the sets marked `whole` cannot be taken in part."""
    from highspy import Highs, HighsVarType, MatrixFormat, ObjSense

    model = Highs()  # type: ignore[no-untyped-call]
    model.setOptionValue("output_flag", False)
    model.setOptionValue("threads", 1)
    count, points = len(sets), sets.points
    model.passModel(
        count,
        points,
        len(sets.members),
        int(MatrixFormat.kColwise),
        int(ObjSense.kMinimize),
        0.0,
        np.ones(count),
        np.zeros(count),
        np.where(whole, 1.0, math.inf),
        np.ones(points),
        np.full(points, math.inf if overlap else 1.0),
        sets.starts.astype(np.int32),
        sets.members.astype(np.int32),
        np.ones(len(sets.members)),
        whole.astype(np.int32) * int(HighsVarType.kInteger),
    )
    return model


def _start(model: "Highs") -> threading.Event:
    """Run the model in a new thread. The event is set when it ends.

    HiGHS fixes its number of threads for good in the thread that first runs it, so ours must not
    run in the caller's. Python joins this one at exit: to stop a daemon inside HiGHS would abort.
    """
    done = threading.Event()

    def work() -> None:
        try:
            model.run()
        finally:
            done.set()

    threading.Thread(target=work, daemon=False).start()
    return done


def _run(model: "Highs", deadline: Deadline) -> bool:
    """Whether the model ended in time. HiGHS ignores Ctrl-C, so it is cancelled from here."""
    # HiGHS starts its clock after ours, so whenever it runs out, the deadline has passed too.
    model.setOptionValue("time_limit", deadline.left + 0.01)
    model.HandleUserInterrupt = True
    cutoff = Deadline.after(deadline.left + _GRACE_SECONDS)
    try:
        done = _start(model)
        while not done.wait(0.1) and cutoff.left:
            pass
        deadline.passed()
        return done.is_set()
    finally:
        model.cancelSolve()  # type: ignore[no-untyped-call]


def linear(sets: Sets, overlap: bool, deadline: Deadline) -> tuple[Floats, Floats] | None:
    """The relaxation's share of each set and price of each point, or None if it gave none."""
    model = _model(sets, overlap, np.zeros(len(sets), dtype=bool))
    # Prices from the middle of the optimal face give a loss to every set that can have one.
    model.setOptionValue("solver", "ipm")
    model.setOptionValue("run_crossover", "off")
    model.setOptionValue("presolve", "off")
    if not _run(model, deadline) or not (solution := model.getSolution()).dual_valid:
        return None
    shares, prices = np.array(solution.col_value), np.array(solution.row_dual)
    return (shares, prices) if np.isfinite(shares.sum() + prices.sum()) else None


def probe(sets: Sets, overlap: bool, limit: int, budget: Budget) -> Flags:
    """The sets that may be in a solution of at most `limit`.

    Each set is forced into the relaxation in turn. One that lifts it past the limit is dropped,
    which tightens it for the others, so this goes round until nothing more is dropped.
    """
    from highspy import HighsModelStatus

    model = _model(sets, overlap, np.zeros(len(sets), dtype=bool))
    model.setOptionValue("presolve", "off")
    model.setOptionValue("objective_bound", limit + 1e-3)
    beyond = (HighsModelStatus.kInfeasible, HighsModelStatus.kObjectiveBound)
    live, before = np.ones(len(sets), dtype=bool), math.inf
    while 0 < live.sum() < 0.9 * before:
        before, passed = live.sum(), np.zeros(len(sets), dtype=bool)
        for index in range(len(sets)):
            if passed[index] or not live[index]:
                continue
            model.changeColBounds(index, 1, math.inf)
            _start(model).wait()
            budget.spend((40 + model.getInfo().simplex_iteration_count) * len(sets) / 60)
            if model.getModelStatus() in beyond:
                live[index] = False
            else:
                passed |= np.array(model.getSolution().col_value) > 0.999
            model.changeColBounds(index, 0, math.inf if live[index] else 0)
    return live


def integer(
    sets: Sets,
    overlap: bool,
    deadline: Deadline,
    *,
    start: Indices | None = None,
    enough: int = 0,
    nodes: int | None = None,
) -> Found:
    """The smallest solution found. It stops at one of `enough` sets, or after `nodes` branches."""
    # Once the larger sets are fixed, pairs and single points pose a matching problem. Between
    # cubes that is bipartite, so its relaxation is exact and they need no branching.
    whole = sets.sizes > 2 if _pairs_are_bipartite(sets) else np.ones(len(sets), dtype=bool)
    shares, bound = _branch(sets, overlap, whole, deadline, start, enough, nodes)
    if shares is None:
        return Found(None, bound)
    chosen = np.flatnonzero(shares > 0.5)
    if np.abs(shares - shares.round()).max() > 1e-4:
        chosen = np.flatnonzero(whole & (shares > 0.5))
        names, rest = sets.within(sets.take(chosen).depth() == 0, trim=overlap)
        if len(rest):
            every = np.ones(len(rest), dtype=bool)
            shares, _ = _branch(rest, overlap, every, Deadline.after(deadline.left + 0.2))
            if shares is None:
                return Found(None, 0)
            chosen = np.union1d(chosen, names[shares > 0.5])
    depth = sets.take(chosen).depth()
    if depth.min() == 0 or (depth.max() > 1 and not overlap):
        return Found(None, 0)
    return Found(chosen, min(bound, len(chosen)))


def _branch(
    sets: Sets,
    overlap: bool,
    whole: Flags,
    deadline: Deadline,
    start: Indices | None = None,
    enough: int = 0,
    nodes: int | None = None,
) -> tuple[Floats | None, float]:
    from highspy import HighsModelStatus, HighsSolution

    if deadline.passed():
        return None, 0
    model = _model(sets, overlap, whole)
    options = _BRANCHING | {"objective_target": enough + 0.5, "mip_max_nodes": nodes or 2**31 - 1}
    for name, value in options.items():
        model.setOptionValue(name, value)
    if start is not None:
        known = HighsSolution()
        known.col_value = np.bincount(start, minlength=len(sets)).astype(float).tolist()
        model.setSolution(known)
    if not _run(model, deadline):
        return None, 0
    status, info = model.getModelStatus(), model.getInfo()
    if status == HighsModelStatus.kInfeasible:
        return None, math.inf
    # With nothing to branch on, HiGHS solves a linear program and reports no bound of its own.
    solved = status == HighsModelStatus.kOptimal and not whole.any()
    bound = info.objective_function_value if solved else info.mip_dual_bound
    solution = model.getSolution()
    return (
        np.array(solution.col_value) if solution.value_valid else None,
        math.ceil(bound - 1e-4) if math.isfinite(bound) else 0,
    )


def _pairs_are_bipartite(sets: Sets) -> bool:
    """It is so unless the graph's double cover joins some point to its own copy."""
    one, other = sets.take(np.flatnonzero(sets.sizes == 2)).members.reshape(-1, 2).T
    crossed = np.column_stack([one, other + sets.points, other, one + sets.points]).ravel()
    labels = Sets(2 * sets.points, np.full(2 * len(one), 2), crossed).labels()
    return bool((labels[: sets.points] != labels[sets.points :]).all())
