"""Each model's parts and their terms. README.md says how they were chosen."""

from tools.fitting import Form

ADVISED_SOLVED: Form = {
    "base": (
        *("ln period", "ln streak", "ln period * overlap", "ln actions", "many payoffs"),
        *(
            "mean spare bits * disagreement",
            "mean spare bits * ln signal",
            "spare bits",
            "needed spare bits",
        ),
        *(
            "match rarity",
            "match rarity * match rarity",
            "order less sensitivity * noise over error",
            "noise",
            "noisy",
        ),
    ),
    "spread": ("ln misses", "spare bits", "ln streak", "noisy", "needed less mean order"),
}
ADVISED_MASTERED: Form = {
    "base": (
        *(
            "match rarity",
            "ln beta",
            "ln actions",
            "many payoffs",
            "mean spare bits",
            "ln period",
            "spare bits",
        ),
        *("imbalanced", "ln signal", "ln streak", "overlap", "needed spare bits", "noise"),
    ),
    "spread": ("spare bits", "ln streak"),
}
STANDARD_SOLVED: Form = {
    "base": (
        *(
            "match rarity",
            "ln N",
            "ln length",
            "ln actions",
            "ln period",
            "many payoffs",
            "spare bits",
            "linked bits",
        ),
        *("ln signal", "ln general signal", "ln streak", "ln misses"),
        *("ln signal * ln misses", "ln signal * ln streak"),
    ),
    "covering": ("ln N", "match rarity", "ln actions"),
    "crowding": ("ln N", "ln niches", "noise"),
    "search": ("ln N", "linked bits", "ln length", "solving order"),
    "noise": ("noise over lead", "noise over error", "needed order", "match rarity", "ln signal"),
    "overgeneral": (
        *("ln N", "needed order", "solving order", "ln streak", "ln length", "noise", "exact"),
        *(
            "exact wrong streak odds",
            "exact accurate rule rarity",
            "exact right streak rarity",
            "exact class rarity",
            "exact overlap",
        ),
    ),
    "spread": (
        "ln misses",
        "ln rules a niche",
        "noise",
        "spare bits",
        "match rarity",
        "noise over error",
    ),
}
STANDARD_MASTERED: Form = {
    "base": (
        *("length", "niches", "accurate rule rarity", "class rarity", "worst wrong streak odds"),
        *(
            "accurate rule rarity * accurate rule rarity",
            "disagreement * disagreement",
            "disagreement * class rarity",
            "length * class rarity",
        ),
        *("right streak rarity * length", "accurate * worst wrong streak odds"),
        *("right streak rarity * ln N", "wrong streak odds * ln N", "class rarity * ln N"),
    ),
    "crowding": (
        "ln N",
        "disagreement",
        "accurate rule rarity",
        "right streak rarity",
        "length",
        "relevant",
    ),
    "search": ("accurate", "right streak rarity"),
    "spread": ("disagreement", "wrong streak odds", "length"),
}
# The actions and the length are there so that an unusual number of either counts as novelty.
SEQUENTIAL_SOLVED: Form = {
    "base": (
        *(
            "ln states",
            "ln steps",
            "ln states * ln steps",
            "ln reward",
            "ln lead",
            "wrongly matched states",
        ),
        *("by value", "by value * slip", "ln actions", "ln length", "ln theta_ga"),
    ),
    "spread": ("error over lead", "by value"),
}
