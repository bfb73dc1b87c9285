"""What one line of a table is, judged alone: a ruled line, a comment, a header or a row."""

INPUT_NAMES = ("input", "inputs", "condition", "cond", "state", "situation")
CLASS_NAMES = ("output", "class", "label", "target")
PAYOFF_NAMES = ("reward", "payoff")
COLUMN_NAMES = {*INPUT_NAMES, *CLASS_NAMES, *PAYOFF_NAMES, "action"}

_RULING = ' \t\N{NO-BREAK SPACE},;|:=+"#_`─-'
_BETWEEN_WORDS = str.maketrans(",;|\"='", "      ")


def words(line: str) -> list[str]:
    """The line in pieces, whatever its delimiter."""
    return line.translate(_BETWEEN_WORDS).split()


def is_blank(line: str) -> bool:
    """Whether a line is empty, or only rules off the others."""
    return not line.strip().strip(_RULING)


def is_comment(line: str) -> bool:
    """A row can start with #, so a comment is a lone # and then something that no row holds."""
    mark, *rest = line.split(maxsplit=1) or [""]
    if mark != "#" or not rest or rest[0][0] in ",;|" or not (after := words(rest[0])):
        return False
    if _has_x(after[0]):
        return not is_row(rest[0])
    return not _is_bits(after[0]) and after[0] not in ("T", "F")


def is_caption(line: str) -> bool:
    first = "".join(words(line[:20].lower())[:1])
    return first.rstrip(".:0123456789") in ("fig", "figure", "table")


def names_columns(line: str) -> bool:
    return not COLUMN_NAMES.isdisjoint(words(line.lower()))


def counts_columns(line: str) -> bool:
    """Whether this is a header of 0, 1, 2, ..., as pandas writes one, perhaps with a class."""
    pieces = words(line.lower())
    numbers = [piece for piece in pieces if piece.isdigit()]
    counting = list(map(str, range(len(numbers) + 1)))
    if numbers not in (counting[:-1], counting[1:]) or len(pieces) > len(numbers) + 1:
        return False
    # 0,1,2 alone is a row of two bits and a class.
    beside = names_columns(line) or line.lstrip(' "').startswith((",", ";"))
    return (len(pieces) > 3 and len(numbers) > 2) or (len(pieces) > 2 and beside)


def is_row(line: str) -> bool:
    """Whether a line starts with an input, or holds more values than other words."""
    if counts_columns(line):
        return False
    # x1 may be a name or a condition, and a lone F is as often a function's name.
    pieces = [piece for piece in words(line) if not _has_x(piece)]
    truths = sum(piece in ("T", "F") for piece in pieces)
    values = sum(map(is_value, pieces)) + (truths if truths > 1 else 0)
    first = "".join(words(line)[:1])
    if _is_bits(first) and first != "#" and (len(pieces) < 3 or is_value(pieces[1])):
        return True
    delimited = line.lstrip(" '\"=|").removeprefix(first).lstrip(' "').startswith(tuple(",;|\t"))
    return 2 * values > len(pieces) or (delimited and _is_bits(first) and first not in "#*-")


def is_value(word: str) -> bool:
    """Bits, a truth value or a number."""
    try:
        float(word.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return _is_bits(word)
    return word[-1].isdigit()


def _is_bits(word: str) -> bool:
    whole, _, decimals = word.lower().partition(".")
    if whole in ("0", "1") and not decimals.strip("0e+") and word[-1] != ".":
        return True
    return word.lower() in ("true", "false") or (word != "" and not word.strip("01#*-"))


def _has_x(word: str) -> bool:
    """Whether a word would be bits, with x as the wildcard."""
    return "x" in word.lower() and not word.strip("01#*-xX")
