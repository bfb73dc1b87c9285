"""Train PyPI's xcsf on Kovacs & Kerber's suite, and plot its %[O] beside that of xcslab's XCS.

It needs the extras `gym` and `peers`. To try another learner, replace `xcsf_snapshots`.
"""

import argparse
import json
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import xcsf
from matplotlib.figure import Figure
from rich.progress import track

from xcslab import ENV_ID, Simulation, score_series, suite

# What both programs have a setting for. Their operators still differ: xcsf adapts its own
# mutation rate, and keeps copies of a rule apart.
SETTINGS = {
    "population_size": 1000,
    "p_wildcard": 0.33,
    "beta": 0.2,
    "epsilon_0": 10,
    "theta_ga": 25,
    "theta_sub": 20,
    "chi": 0.8,
}
STYLES = {"xcslab": ("#0072B2", "-"), "xcsf": ("#D55E00", "--")}


def xcsf_snapshots(problem, marks, seed, folder):
    """One run of xcsf, as a population file for each trial in `marks`."""
    env = gymnasium.make(ENV_ID, problem=problem)
    env.reset(seed=seed)
    env.action_space.seed(seed + 2**32)
    learner = xcsf.XCS(
        x_dim=env.observation_space.n,
        y_dim=1,
        n_actions=int(env.action_space.n),
        omp_num_threads=1,
        random_state=seed + 1,
        pop_init=False,
        pop_size=SETTINGS["population_size"],
        beta=SETTINGS["beta"],
        e0=SETTINGS["epsilon_0"],
        theta_sub=SETTINGS["theta_sub"],
        action={"type": "integer"},
        condition={"type": "ternary", "args": {"bits": 1, "p_dontcare": SETTINGS["p_wildcard"]}},
        prediction={"type": "constant"},
        ea={"theta_ea": SETTINGS["theta_ga"], "p_crossover": SETTINGS["chi"], "subsumption": True},
    )
    snapshots = {}
    for trial in range(1, marks[-1] + 1):
        # A trial is one explore problem and then one exploit problem.
        observation, _ = env.reset()
        action = int(env.action_space.sample())
        learner.fit(observation.astype(float), action, env.step(action)[1])
        learner.predict(env.reset()[0].astype(float)[None])
        if trial in marks:
            snapshots[trial] = Path(folder, f"xcsf-{trial}.json")
            snapshots[trial].write_text(learner.json(), encoding="utf-8")
    return snapshots


def xcslab_snapshots(problem, marks, seed):
    simulation = Simulation(problem, "standard", SETTINGS, seed=seed, against=None)
    return {mark: simulation.step(mark - simulation.trial).population() for mark in marks}


def compare(length, runs, marks):
    """For each problem of the suite, each learner's mean %[O] curve and mean regret."""
    rows = []
    for member in track(suite("kovacs", length=length).problems, "Training", transient=True):
        series = {name: [] for name in STYLES}
        for seed in range(runs):
            with tempfile.TemporaryDirectory() as folder:
                theirs = xcsf_snapshots(member.spec, marks, seed, folder)
                series["xcsf"].append(score_series(member.spec, theirs))
            ours = xcslab_snapshots(member.spec, marks, seed)
            series["xcslab"].append(score_series(member.spec, ours))
        learners = {
            name: {
                "curve": np.mean([run.curve for run in scored], axis=0).tolist(),
                "regret": float(np.mean([run.regret for run in scored])),
            }
            for name, scored in series.items()
        }
        rows.append({"problem": member.spec, "size": member.size, **learners})
    return sorted(rows, key=lambda row: row["size"])


def plot(rows, marks, runs):
    """A panel a problem, and a last one of regret against |[O]|."""
    height = len(rows) // 4 + 1
    figure = Figure(figsize=(12, 2.8 * height + 0.4), layout="constrained")
    panels = [figure.add_subplot(height, 4, place + 1) for place in range(len(rows) + 1)]
    sizes = [row["size"] for row in rows]
    for name, (colour, dash) in STYLES.items():
        for axes, row in zip(panels, rows, strict=False):
            axes.plot([0, *marks], [0, *row[name]["curve"]], dash, color=colour)
            axes.set(title=f"|[O]| = {row['size']}", xlabel="Trials", ylabel="%[O]", ylim=(0, 103))
        regrets = [row[name]["regret"] for row in rows]
        panels[-1].plot(sizes, regrets, dash, marker="o", color=colour, label=name)
    panels[-1].set(title="All problems", xlabel="|[O]|", ylabel="Regret", xscale="log")
    panels[-1].set_xticks(sizes, map(str, sizes))
    panels[-1].minorticks_off()
    panels[-1].set_ylim(bottom=0)
    panels[-1].legend(frameon=False)
    figure.suptitle(f"Kovacs & Kerber's suite: means of {runs} runs")
    return figure


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=6, help="the suite's bits")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--trials", type=int, default=5000)
    parser.add_argument("--snapshots", type=int, default=20, help="populations scored in a run")
    parser.add_argument("--out", type=Path, default=Path("xcslab-out/xcsf"))
    options = parser.parse_args(arguments)
    if min(options.length, options.runs, options.trials, options.snapshots) < 1:
        parser.error("every number must be 1 or more")
    # Snapshots thin out as a run goes on, since %[O] changes fastest at the start.
    shares = np.linspace(0, 1, options.snapshots + 1)[1:] ** 2
    marks = sorted({max(1, round(share * options.trials)) for share in shares})

    rows = compare(options.length, options.runs, marks)
    options.out.mkdir(parents=True, exist_ok=True)
    plot(rows, marks, options.runs).savefig(options.out / "percent-optimal.png", dpi=110)
    curves = json.dumps({"trials": marks, "problems": rows}, indent=2)
    (options.out / "curves.json").write_text(curves, encoding="utf-8")
    for row in rows:
        regrets = ", ".join(f"{name} {row[name]['regret']:.3f}" for name in STYLES)
        print(f"{row['problem']}  |[O]| = {row['size']:<4} regret: {regrets}")
    print(f"The plot and the curves are in {options.out}.")


if __name__ == "__main__":
    main()
