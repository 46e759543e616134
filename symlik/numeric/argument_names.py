"""The names under which a model's symbols are the arguments of a Python function."""

from __future__ import annotations

import keyword
import re

from sympy import Symbol

from symlik.proof.declaration import Declaration
from symlik.proof.nodes import root_name
from symlik.proof.samples import ROWS

_LAMBDA = ("lam", "lambda", "lambda_", "lamda", "lmbda", "λ")


def argument_names(model: Declaration) -> dict[str, tuple[Symbol, str]]:
    """For each name, its symbol and the key that `.at` takes for it. A symbol's preferred name comes first."""
    symbols = [s for s in model.domains if s not in model.lagged and s != ROWS]
    own = {root_name(s) for s in symbols}
    names: dict[str, tuple[Symbol, str]] = {}
    for symbol in symbols:
        letter = root_name(symbol)
        spellings = [_identifier(letter), letter]
        if letter in _LAMBDA:
            spellings = list(_LAMBDA) if keyword.iskeyword(letter) else [letter, *_LAMBDA]
        pairs = [(spelling, letter) for spelling in spellings]
        if letter != symbol.name:
            pairs += [(spellings[0] + ending, symbol.name) for ending in ("2", "_sq", "_squared", "^2")]
        for spelling, key in pairs:
            if spelling == letter or spelling not in own:
                names.setdefault(spelling, (symbol, key))
    return names


def preferred_names(model: Declaration) -> dict[Symbol, str]:
    return {symbol: name for name, (symbol, _) in reversed(argument_names(model).items())}


def _identifier(name: str) -> str:
    plain = re.sub(r"\W", "", name)
    return f"{plain}_" if keyword.iskeyword(plain) else plain if plain.isidentifier() else f"_{plain}"
