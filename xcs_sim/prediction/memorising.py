"""The advice's last resort: a rule for each input and action, which makes XCS a lookup table."""

from xcs_sim.learners.parameters import Parameters

MEMORISING_NOTE = (
    "With p_wildcard = 0 and mu = 0, XCS memorises: every rule matches a single input, so it "
    "learns a lookup table and does not generalise."
)
# Whoever sets one of these wants to see rules generalise, so the advice does not memorise for them.
OF_GENERALISING = frozenset(
    (
        *("p_wildcard", "covering", "mu", "mutation", "chi", "crossover", "theta_ga", "selection"),
        *("ga_subsumption", "as_subsumption", "specify", "gradient"),
    )
)


def memorises(parameters: Parameters) -> bool:
    """Whether these settings can only make fully specific rules."""
    built_in = not (parameters.plug_ins or parameters.program)
    return built_in and parameters.p_wildcard == parameters.mu == 0
