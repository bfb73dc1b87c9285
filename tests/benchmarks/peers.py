"""Other XCS programs, set up as an experiment of ours is. A rate is in trials a CPU-second."""

import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np


def xcsf_rate(experiment, seed):
    import xcsf

    problem, p = experiment.problem, experiment.parameters
    condition = {"type": "ternary", "args": {"bits": 1, "p_dontcare": p.p_wildcard}}
    if problem.regions:
        bounds = {"min": 0, "max": 1, "spread_min": 0.1, "eta": 0}
        condition = {"type": "hyperrectangle_ubr", "args": bounds}
    learner = xcsf.XCS(
        x_dim=problem.length,
        y_dim=1,
        n_actions=problem.actions,
        omp_num_threads=1,
        random_state=seed + 1,
        pop_init=False,
        pop_size=p.population_size,
        e0=p.epsilon_0,
        beta=p.beta,
        gamma=p.gamma,
        theta_sub=p.theta_sub,
        p_explore=1,
        action={"type": "integer"},
        condition=condition,
        prediction={"type": "constant"},
        ea={"theta_ea": p.theta_ga, "p_crossover": p.chi, "subsumption": True},
    )
    generator, maze = np.random.default_rng(seed), problem.maze
    if problem.regions:
        inputs = problem.regions.sample(generator, 10 * experiment.trials)
    else:
        inputs = maze.sensors if maze else problem.table.inputs
    rows = generator.integers(len(inputs), size=(experiment.trials, 2))
    if maze:
        states, moves = inputs.astype(float), maze.moves.tolist()
        began = time.process_time()
        for explore_from, exploit_from in rows.tolist():
            _episode(learner, states, moves, explore_from, True, p.max_steps)
            _episode(learner, states, moves, exploit_from, False, p.max_steps)
    else:
        actions = generator.integers(problem.actions, size=experiment.trials)
        payoffs = problem.regions.payoffs_of(inputs) if problem.regions else problem.table.payoffs
        rewards = payoffs[rows[:, 0], actions].tolist()
        states = inputs[rows].astype(float)
        began = time.process_time()
        for pair, action, reward in zip(states, actions.tolist(), rewards, strict=True):
            learner.fit(pair[0], action, reward)
            learner.predict(pair[1:])
    return experiment.trials / (time.process_time() - began)


def _episode(learner, states, moves, cell, explore, max_steps):
    learner.init_trial()
    for _ in range(max_steps):
        learner.init_step()
        cell = moves[cell][learner.decision(states[cell], explore)]
        learner.update(1000.0 * (cell < 0), cell < 0)
        learner.end_step()
        if cell < 0:
            break
    learner.end_trial()


def _xcslib_sections(experiment, seed):
    problem, p = experiment.problem, experiment.parameters
    if problem.maze:
        task = {
            "action::binary": {"number of bits": 3},
            "environment::woods": {"map": "maze.map", "woods2 sensors": "on"},
        }
    else:
        address = problem.length.bit_length() - 1
        task = {
            "environment::binary_function": {"function": "multiplexer", "address size": address}
        }
    return {
        "random": {"seed": seed + 1},
        "condition::ternary": {
            "condition size": problem.length,
            "dontcare probability": p.p_wildcard,
            "crossover": p.crossover,
        },
        **task,
        "classifier_system": {
            "population size": p.population_size,
            "learning rate": p.beta,
            "discount factor": p.gamma,
            "theta GA": p.theta_ga,
            "crossover probability": p.chi,
            "mutation probability": p.mu,
            "epsilon zero": p.epsilon_0,
            "exploration strategy": "random",
            "theta delete": p.theta_del,
            "GA subsumption": "on",
            "theta GA sub": p.theta_sub,
        },
        "experiments": {
            "first experiment": 0,
            "number of experiments": 1,
            "first problem": 0,
            "number of learning problems": experiment.trials,
            "number of condensation problems": 0,
            "save final population": "off",
            "maximum number of steps": p.max_steps,
        },
    }


def xcslib_rate(binary, experiment, seed):
    """The time includes the log that xcslib writes of each trial, which it cannot turn off."""
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "confsys.bench").open("w") as file:
            for section, values in _xcslib_sections(experiment, seed).items():
                lines = "".join(f"{name} = {value}\n" for name, value in values.items())
                file.write(f"<{section}>\n{lines}</{section}>\n")
        if experiment.problem.maze:
            Path(folder, "maze.map").write_text("\n".join(experiment.problem.maze.rows) + "\n")
        return experiment.trials / _cpu_seconds(binary, ["-f", "bench"], folder)


def xcspp_run(binary, experiment):
    """Its rate on a real multiplexer, and whether each answer was right. It takes no seed."""
    p = experiment.parameters
    options = {
        "rmux": experiment.problem.length,
        "iter": experiment.trials,
        "repr": {"ordered": "obr", "unordered": "ubr", "centre-spread": "csr"}[p.intervals],
        "max-population": p.population_size,
        "s-0": p.spread,
        "max-mutation": p.mutation_step,
        "epsilon-0": p.epsilon_0,
        "theta-ga": round(p.theta_ga),
        "tau": p.tau,
        "do-as-subsumption": str(p.as_subsumption).lower(),
        "routput": "rewards.csv",
    }
    with tempfile.TemporaryDirectory() as folder:
        seconds = _cpu_seconds(binary, [f"--{k}={v}" for k, v in options.items()], folder)
        return experiment.trials / seconds, np.loadtxt(Path(folder, "rewards.csv")) > 0


def _cpu_seconds(binary, arguments, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run([Path(binary).resolve(), *arguments], cwd=folder, check=True, **quiet)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
