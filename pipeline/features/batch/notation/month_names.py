"""The names of months in the languages of Western Europe. This module is trusted.

Invariant: no word here names different months in two of the languages.
"""

import re

_NAMES = {
    "jan": "januar jän jänner janv janvier ene enero gen gennaio januari janeiro",
    "feb": "februar fév févr février fevrier febrero febbraio februari fev fevereiro",
    "mar": "mär märz mrz mars marzo mrt maart março",
    "apr": "avr avril abr abril aprile",
    "may": "mai mayo mag maggio mei maio maj",
    "jun": "juni juin junio giu giugno junho",
    "jul": "juli juil juill juillet julio lug luglio julho",
    "aug": "août aout ago agosto augustus augusti",
    "sep": "septembre septiembre set settembre setembro",
    "oct": "okt oktober octobre octubre ott ottobre out outubro",
    "nov": "novembre noviembre novembro",
    "dec": "dez dezember déc décembre decembre dic diciembre dicembre dezembro",
}
_ENGLISH = {name: month for month, names in _NAMES.items() for name in names.split()}


def in_english(date: str) -> str:
    """Return a date with the English name of its month."""
    return re.sub(r"[^\W\d_]{3,}", lambda word: _ENGLISH.get(word[0].lower(), word[0]), date)
