"""Each model's parts and their terms. README.md says how they were chosen."""

from tools.fitting import Form

ADVISED_SOLVED: Form = {
    "base": (
        *("ln period", "ln streak", "ln period * overlap", "ln actions", "graded"),
        *("usual spare * dissent", "usual spare * ln signal", "spare", "needed spare"),
        *("rarity", "rarity * rarity", "slack * blur", "noise", "noisy"),
    ),
    "spread": ("ln misses", "spare", "ln streak", "noisy", "tail"),
}
ADVISED_MASTERED: Form = {
    "base": (
        *("rarity", "ln beta", "ln actions", "graded", "usual spare", "ln period", "spare"),
        *("imbalanced", "ln signal", "ln streak", "overlap", "needed spare", "noise"),
    ),
    "spread": ("spare", "ln streak"),
}
STANDARD_SOLVED: Form = {
    "base": (
        *("rarity", "ln N", "ln length", "ln actions", "ln period", "graded", "spare", "linked"),
        *("ln signal", "ln general signal", "ln streak", "ln misses"),
        *("ln signal * ln misses", "ln signal * ln streak"),
    ),
    "covering": ("ln N", "rarity", "ln actions"),
    "crowding": ("ln N", "ln niches", "noise"),
    "search": ("ln N", "linked", "ln length", "solving order"),
    "noise": ("noise over lead", "blur", "needed order", "rarity", "ln signal"),
    "overgeneral": (
        *("ln N", "needed order", "solving order", "ln streak", "ln length", "noise", "exact"),
        *("exact deceit", "exact scarcity", "exact doubt", "exact rarity", "exact overlap"),
    ),
    "spread": ("ln misses", "ln room", "noise", "spare", "rarity", "blur"),
}
STANDARD_MASTERED: Form = {
    "base": (
        *("length", "niches", "scarcity", "rarity", "worst deceit"),
        *("scarcity * scarcity", "dissent * dissent", "dissent * rarity", "length * rarity"),
        *("doubt * length", "accurate * worst deceit"),
        *("doubt * ln N", "deceit * ln N", "rarity * ln N"),
    ),
    "crowding": ("ln N", "dissent", "scarcity", "doubt", "length", "relevant"),
    "search": ("accurate", "doubt"),
    "spread": ("dissent", "deceit", "length"),
}
# The actions and the length are there so that an unusual number of either counts as novelty.
SEQUENTIAL_SOLVED: Form = {
    "base": (
        *("ln states", "ln steps", "ln states * ln steps", "ln reward", "usual gap", "strays"),
        *("by value", "by value * slip", "ln actions", "ln length", "ln theta_ga"),
    ),
    "spread": ("blur", "by value"),
}
