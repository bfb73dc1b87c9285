"""Experience replay: each explore step is stored, and a few stored steps are learnt from again.

xcslab run mux:11 --set after_update=examples/replay.py:replay --set replays=4

It is for single-step problems, under XCS or UCS. In a sequential problem a stored payoff goes out
of date, since it includes a prediction.
"""


def replay(
    situation,
    action,
    payoff,
    rules,
    population,
    rng,
    settings,
    replays=4,
    capacity=10_000,
    situations=("capacity", "length"),
    outcomes=("capacity", 2),
    steps=(1,),
):
    """Once the buffer is full, each step takes the place of the oldest."""
    if not settings.exploring:
        return
    row = int(steps[0]) % capacity
    for at in range(len(situation)):
        situations[row, at] = situation[at]
    outcomes[row, 0], outcomes[row, 1] = action, payoff
    steps[0] += 1

    for _ in range(replays):
        row = rng.integers(min(int(steps[0]), capacity))
        population.learn(situations[row], outcomes[row, 0], outcomes[row, 1])
