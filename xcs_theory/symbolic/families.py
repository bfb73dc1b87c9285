"""Each family's metrics as expressions in its parameters, and their proofs.

Sizes. Take a partition into accurate rules, and a witness in each: an input such that no accurate
rule matches two witnesses. Every cover needs a rule for each witness, so the partition is both an
[O] and a smallest cover.

- Parities and `layered-count-ones`: specify the k relevant bits. Any input is a witness, as each of
  those bits changes the payoff everywhere.
- Multiplexers: specify the address and the data that it picks. In a witness all other data has the
  opposite value or, in `layered-mux`, the same value.
- `count-ones`: read bits until t ones, or enough zeros, decide. A witness has exactly t ones, or
  exactly that many zeros.
- `exactly`: inputs with j ones stand alone, and those with more or fewer are as in `count-ones`.
  The witnesses have j - 1, j or j + 1 ones.
- `carry`: in the top column 00 and 11 decide, and 01 and 10 leave it to the rest. So the conditions
  number c(n) = 2 c(n-1) + 2, with c(1) = 3. The witnesses are the least inputs that carry and the
  greatest that do not.
- `position` and `decoder`: an action is right on one cube, of order m. That is one rule, and m more
  name the first bit that differs. The witnesses are the cube and its m neighbours.

Maximally general rules. The regions of `count-ones`, `exactly` and `carry` are monotone, and so is
the outside of a cube once some inputs are negated. Such a region has one maximally general rule for
each extreme input, and those inputs are the witnesses. A multiplexer's rule with # in i address
bits is accurate when it gives one value to all 2^i data bits in reach, and is maximally general
when it specifies nothing else. In `parity-mux` a single # hides a block's parity, so the same count
goes by blocks. `layered-mux` repeats a payoff at address + 1 for action 0 and at address + 2 for
action 1. Where those addresses differ in one bit, one more rule spans both.

Ties. In the parities and multiplexers, every bit that a rule specifies changes its witness's
payoff. So any rule for that witness lies inside ours, and as ours do not overlap, [O] is unique.
Outside a cube of order m, each set of differing bits needs one owner among the m rules. That ranks
the bits, so there are m! optima.

Specificity. Where [O] is unique, count. Otherwise each rule of an optimum runs from its witness up
to a larger set of ones, and all witnesses of a region have equally many ones. The number of inputs
with each count of ones then fixes how many rules have each number of #. So all ties have the same
specificity.

MHD. At each position and at the action, two rules differ with a probability of 1 less the sum of
the squared shares of the symbols there. MHD is the sum of those probabilities. A bit that every
rule specifies, half of them as 0, adds 1/2, and so does the action.

Accurate share. Count the accurate conditions. In a parity they specify the k bits, in a multiplexer
they are those above, in a threshold region they specify t ones or more, and outside a cube they
contradict it. In `carry`, the top symbols 00 and 11 decide, while 01, 10 and two of the pairs with
one # leave it to an accurate rest. So the share obeys 9 s(n) = 2 + 4 s(n-1), with s(0) = 1.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import sympy as sp

Expression: TypeAlias = Any
Forms = dict[str, Expression]

LENGTH, BLOCK, RELEVANT = sp.symbols("l b d", integer=True, positive=True)
K, J = sp.symbols("k j", integer=True, nonnegative=True)
HALF_LENGTH, _I = sp.Symbol("n", integer=True, positive=True), sp.Symbol("i", integer=True)
_HALF, _TWO_THIRDS = sp.Rational(1, 2), sp.Rational(2, 3)


def _differ(*shares: Expression) -> Expression:
    """One position's part of MHD: the chance that two rules differ, given each symbol's share."""
    return 1 - sum(share**2 for share in shares)


def _balanced(specified: Expression) -> Expression:
    """The same, where that share of the rules specify the bit, half of them as 0."""
    return _differ(specified / 2, specified / 2, 1 - specified)


_EVEN = _differ(_HALF, _HALF)


def _sizes(size: Expression, general: Expression = None) -> Forms:
    return {"size": size, "cover_size": size, "general_size": size if general is None else general}


def _parity(k: Expression) -> Forms:
    """Each of k bits changes the payoff everywhere: a rule is accurate if it specifies them all."""
    return {
        **_sizes(2 ** (k + 1)),
        "mhd": sp.factor((k + 1) * _EVEN),
        "specificity": k / LENGTH,
        "accurate_share": _TWO_THIRDS**k,
        "optima": sp.S.One,
    }


def _mux(block: Expression) -> Forms:
    """A multiplexer fed by parities of `block` bits. One # in a block hides its parity.

    A rule that hides i address blocks is accurate if the 2^i data blocks in reach are alike.
    """
    data, settings = 2**K, 2**block
    cores = 2 * sp.binomial(K, _I) * settings ** (K - _I) * (settings / 2) ** 2**_I
    hidden, spare = (3**block - settings) ** _I, 3 ** (block * (data - 2**_I))
    share = sp.powsimp(cores * hidden * spare / 3 ** sp.expand(block * (K + data)), deep=True)
    general = sp.Sum(sp.powsimp(2 * cores), (_I, 0, K))
    return {
        **_sizes(2 ** (block * (K + 1) + 1), 4 * (2 + 1) ** K if block == 1 else general),
        "mhd": sp.collect(
            sp.expand((block * K + 1) * _EVEN + block * data * _balanced(1 / data)), BLOCK
        ),
        "specificity": (K + 1) / (K + data),
        "accurate_share": sp.Sum(share.replace(sp.Pow, _plain_power), (_I, 0, K)),
        "optima": sp.S.One,
    }


def _plain_power(base: Expression, exponent: Expression) -> Expression:
    return base ** sp.expand(exponent)


def _layered_mux() -> Forms:
    """Payoffs repeat at address + 1 for action 0 and at address + 2 for action 1. Where those
    differ in one bit, a rule with # there and two data bits is accurate too."""
    forms = _mux(sp.S.One)
    bridges = 2 ** (K - 1) * sp.Min(K, 2)
    return forms | {
        "general_size": forms["size"] + bridges,
        "accurate_share": (3 * forms["size"] + bridges) / (2 * 3 ** (K + 2)),
    }


class _Region(NamedTuple):
    """Some inputs of one output: the conditions that [O] has there, their specified positions in
    all, and how many conditions lie inside."""

    conditions: Expression
    specified: Expression
    inside: Expression


def _at_least(t: Expression, k: Expression) -> _Region:
    """At least t of k bits are 1 (or, alike, 0). A rule reads bits until it has seen t."""
    inside = sp.Sum(sp.binomial(k, _I) * 2 ** (k - _I), (_I, t, k))
    return _Region(sp.binomial(k, t), t * sp.binomial(k + 1, t + 1), inside)


def _of_regions(k: Expression, conditions: Expression, *regions: _Region) -> Forms:
    return {
        **_sizes(2 * conditions),
        "specificity": sum(region.specified for region in regions) / (LENGTH * conditions),
        "accurate_share": sum(region.inside for region in regions) / 3**k,
    }


def _count_ones(k: Expression) -> Forms:
    ones = sp.floor(k / 2) + 1
    # Pascal's rule adds the two regions' conditions.
    return _of_regions(k, sp.binomial(k + 1, ones), _at_least(ones, k), _at_least(k + 1 - ones, k))


def _exactly() -> Forms:
    """The inputs with j ones are isolated, and part those with more from those with fewer."""
    middle = sp.binomial(LENGTH, J)
    more, fewer = _at_least(J + 1, LENGTH), _at_least(LENGTH - J + 1, LENGTH)
    conditions = sp.binomial(LENGTH, J - 1) + middle + more.conditions
    return _of_regions(LENGTH, conditions, _Region(middle, LENGTH * middle, middle), more, fewer)


def _carry() -> Forms:
    """In the top column, 00 and 11 decide; 01 and 10 leave it to the columns below."""
    n, count = HALF_LENGTH, sp.Function("count")
    conditions = sp.rsolve(count(n) - 2 * count(n - 1) - 2, count(n), {count(1): 3})
    # Under 01, 10, 1# and #1, what is surely a carry below stays one; likewise for no carry.
    share = sp.rsolve(9 * count(n) - 4 * count(n - 1) - 2, count(n), {count(0): 1})
    return {**_sizes(sp.expand(2 * conditions)), "accurate_share": share}


def _one_cube(order: Expression) -> Forms:
    """An action that is right on one cube. The rest takes `order` rules, each naming the first bit
    that differs, in any of the order! ways to read those bits."""
    return {
        "size": order + 1,
        "specified": order + order * (order + 1) / 2,
        "accurate_share": 1 + 3**-order - _TWO_THIRDS**order,
        "optima": sp.factorial(order),
    }


def _decoder() -> Forms:
    each = _one_cube(LENGTH)
    return {
        **_sizes(2**LENGTH * each["size"]),
        "specificity": sp.factor(each["specified"] / (LENGTH * each["size"])),
        "accurate_share": each["accurate_share"],
        "optima": each["optima"] ** 2**LENGTH,
    }


def _position() -> Forms:
    """The actions are right on cubes of order 1 to l, and l once more for the input of zeros."""
    each, last = _one_cube(_I), _one_cube(LENGTH)
    size, specified, share = (
        sp.summation(each[key], (_I, 1, LENGTH)) + last[key]
        for key in ("size", "specified", "accurate_share")
    )
    # The optimum that reads from the left: at the i-th position from the right, these hold 1 and 0.
    ones, zeros = _I + 1, _I * (_I + 3) / 2
    agreements = ones**2 + zeros**2 + (size - ones - zeros) ** 2 + each["size"] ** 2
    total = sp.summation(sp.expand(agreements), (_I, 1, LENGTH)) + last["size"] ** 2
    return {
        **_sizes(sp.factor(size)),
        "mhd": sp.factor(LENGTH + 1 - total / size**2),
        "specificity": sp.factor(specified / (LENGTH * size)),
        "accurate_share": sp.powsimp(sp.expand(share)) / (LENGTH + 1),
        "optima": last["optima"] * sp.Product(each["optima"], (_I, 1, LENGTH)),
    }


def _real_mux() -> Forms:
    """With one point on each side of the threshold, accurate boxes are accurate rules of `mux`."""
    forms = _mux(sp.S.One)
    return {name: forms[name] for name in (*_sizes(0), "specificity", "optima")}


def _checkerboard() -> Forms:
    """Neighbouring cells pay differently, so an accurate box lies within one cell."""
    return {**_sizes(2 * K**RELEVANT), "specificity": RELEVANT / LENGTH, "optima": sp.S.One}


class Derivation(NamedTuple):
    """`values` turns the numbers in a problem's name into those of the `symbols`. A metric is
    proved for every member unless `checked` says how far it was compared with the solver."""

    symbols: Mapping[Expression, str]
    derive: Callable[[], Forms]
    values: Callable[..., Sequence[int]] = lambda *numbers: numbers
    checked: Mapping[str, str] = {}


def _address_bits(length: int) -> int:
    return length.bit_length() - 1


_L = {LENGTH: "the number of bits"}
_K_OF_L = {K: "the number of relevant bits", **_L}
_ADDRESS = {K: "the number of address bits; the length is k + 2^k"}

DERIVATIONS = {
    "constant": Derivation(_L, lambda: _parity(sp.S.Zero)),
    "parity": Derivation(_L, lambda: _parity(LENGTH)),
    "hidden-parity": Derivation(_K_OF_L, lambda: _parity(K)),
    "layered-count-ones": Derivation(_K_OF_L, lambda: _parity(K)),
    "mux": Derivation(_ADDRESS, lambda: _mux(sp.S.One), lambda n: [_address_bits(n)]),
    "layered-mux": Derivation(_ADDRESS, _layered_mux, lambda n: [_address_bits(n)]),
    "parity-mux": Derivation(
        {
            BLOCK: "the number of bits in a block",
            K: "the number of address blocks; the length is b (k + 2^k)",
        },
        lambda: _mux(BLOCK),
        lambda block, n: [block, _address_bits(n)],
    ),
    "majority": Derivation(_L, lambda: _count_ones(LENGTH)),
    "count-ones": Derivation(_K_OF_L, lambda: _count_ones(K)),
    "exactly": Derivation({J: "the number of ones that the input must have", **_L}, _exactly),
    "carry": Derivation({HALF_LENGTH: "half the length"}, _carry, lambda n: [n // 2]),
    "position": Derivation(_L, _position, checked={"mhd": "l = 6"}),
    "decoder": Derivation(_L, _decoder),
    "real-mux": Derivation(_ADDRESS, _real_mux, lambda n, *_: [_address_bits(n)]),
    "checkerboard": Derivation(
        {
            RELEVANT: "the number of relevant inputs",
            K: "the number of strips into which each input is divided",
            **_L,
        },
        _checkerboard,
        lambda d, k, irrelevant=0, *_: [d, k, d + irrelevant],
    ),
}
