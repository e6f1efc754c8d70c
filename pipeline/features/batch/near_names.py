"""Tells whether a header was probably meant as one of the rule's names."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[^\W\d])(?=\d)")
_SEPARATORS = re.compile(r"[\s_-]+")
# These add nothing to the name of an amount: `netpay` is `net`.
_FILLERS = ("pay", "amount", "amt", "total", "due", "value", "sum", "paid", "salary", "wages", "payable")
# After a name, these make a header something else than money: `Tax code` is not `tax`.
_NOT_MONEY = frozenset("id code no number ref reference name type class category year period date status".split())  # noqa: SIM905


def header_key(header: str) -> str:
    """Return the key by which headers are matched. `Gross Pay ` and `gross_pay` have the same one."""
    if not header.isascii():
        header = "".join(c for c in unicodedata.normalize("NFKC", header) if unicodedata.category(c) != "Cf")
    return _SEPARATORS.sub("_", header.strip()).casefold()


def near_name(header: str, names: Iterable[str], money: Collection[str] = ()) -> str | None:
    """Return the name that `header` misspells, shortens, or spells with a word more or less.

    `money` holds the names that are amounts of money.
    """
    words = _words(header[:100])
    near = [name for name in names if words and _is_near(words, _words(name), name in money)]
    return max(near, key=lambda name: _likeness("".join(words), "".join(_words(name))), default=None)


def misspells(header: str, name: str) -> bool:
    """Return whether `header` is the name but for a typo, or for a word like `amount` that adds nothing."""
    words, own = _words(header[:100]), _words(name)
    written, meant = "".join(words), "".join(own)
    if len(meant) > 4 and written[1:] == meant[1:]:  # `_is_typo` is stricter about a first letter.
        return True
    return bool(words and own) and any(_is_typo(one, other) for one in _stems(words) for other in _stems(own))


def may_mean(header: str, name: str) -> bool:
    """Return whether `header` nearly names an input or a field, or has only some of its words."""
    words, own = _words(header[:100]), name.rpartition(".")[2]
    is_a_part = len("".join(words)) > 2 and {*words} <= {*_words(own)}
    return is_a_part or misspells(header, own) or near_name(header, [name, own]) is not None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", header_key(_WORD_BREAK.sub(" ", name)))


def _is_near(header: list[str], name: list[str], is_money: bool) -> bool:
    rest = header[header.index(name[-1]) + 1 :] if name and name[-1] in header else []
    if not name or (is_money and rest[:1] and rest[0] in _NOT_MONEY and all(map(_is_qualifier, rest))):
        return False
    if {*name} <= {*header} or (is_money and header == name[-1:]):
        return True
    if len(header) == len(name) and all(
        one == whole or (len(one) > 2 and whole.startswith(one)) for one, whole in zip(header, name, strict=True)
    ):
        return True
    return any(_is_typo(one, other) for one in _stems(header) for other in _stems(name, ("total", "sum")))


def _is_qualifier(word: str) -> bool:
    return word in _NOT_MONEY or word.isdigit()


def numbered_copy(header: str, names: Iterable[str]) -> str | None:
    """Return the name that `header` repeats with a number, as a second table beside the first does in `net 2`."""
    *words, last = _words(header[:100]) or [""]
    return next((name for name in names if last.isdigit() and len(last) < 3 and words == _words(name)), None)


def _stems(words: list[str], kept: Collection[str] = ()) -> set[str]:
    """Return the words run together, with and without a filler at either end."""
    whole, fillers = "".join(words), [filler for filler in _FILLERS if filler not in kept]
    return {whole, *map(whole.removeprefix, fillers), *map(whole.removesuffix, fillers)} - {""}


def _is_typo(one: str, other: str) -> bool:
    if abs(len(one) - len(other)) > 2:
        return False
    # Short words that differ in their first letter, like `date` and `rate`, are different words.
    if one[0] != other[0]:
        return _likeness(one, other) >= 0.85
    return sorted(one) == sorted(other) or _likeness(one, other) >= 0.75


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()
