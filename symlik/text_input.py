"""Read a model's declaration, or a question's arguments, where they are given as text."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import pairwise
from typing import Any

from sympy import And, Dummy, Expr, Interval, Rel, S, Symbol

from symlik.errors import ModelError
from symlik.named_laws import letters_of_keys, named_model
from symlik.proof.declaration import Declaration
from symlik.proof.declare import Sets, declared_name, lags_of
from symlik.proof.derived_models import read_constants, with_known
from symlik.proof.nodes import Aggregate, Indicator, Node
from symlik.proof.translate import symbol_table, to_public
from symlik.reader import ReadError, read, read_density, read_set
from symlik.reader.errors import UnknownNameError, UnknownSymbolError
from symlik.reader.law_statements import letters_in, written_laws

_ROLES = ("support", "latent", "params", "known", "covariates")
_MOST_NEW_LETTERS = 4
_LAW = re.compile(r"[~∼]|\\sim(?![A-Za-z])")
_MEMBERSHIP = re.compile(r"\sin\s|\\in(?![A-Za-z])|∈")
_SPELLINGS = {
    "<=": ("<=", "≤", r"\leq", r"\le"),
    ">=": (">=", "≥", r"\geq", r"\ge"),
    "!=": ("!=", "≠", r"\neq", r"\ne"),
    "==": ("==", "="),
    "<": ("<", r"\lt"),
    ">": (">", r"\gt"),
}
_SIGNS = {spelling: sign for sign, spellings in _SPELLINGS.items() for spelling in spellings}
# The = in \sum_{i=1}^n is no relation.
_RELATION = re.compile(r"(?<!\{\w)(?<!\{\w )([<>!=]?=|[<>≤≥≠]|\\(?:[lgn]eq?|[lg]t)(?![A-Za-z]))")
_POSITION = re.compile(r"_(?:i|\{i\})(?![A-Za-z0-9])")
_NAME = re.compile(r"\\?([^\W\d]\w*?)(?:_\{\\?(\w+)\})?(\^2|\^\{2\}|\*\*2|²)?")


def read_declaration(density: Any, given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The arguments of `Model`, with symbols, sets and formulas in place of text. A law stays as it is."""
    is_law = isinstance(density, str) and bool(_LAW.search(density))
    if isinstance(density, str) and not is_law and not given["support"]:
        raise ModelError(
            "a model in text names a law with its variable, as in X ~ N(mu, sigma^2), "
            f"or is a density with its `support` and `params`, and {density!r:.60} is neither"
        )
    found = given | {role: _keyed(role, given[role]) for role in (*_ROLES, "where") if given[role] is not None}
    found["index"], found["size"] = _key(given["index"]), _key(given["size"])
    found["previous"] = {_key(x): tuple(map(_key, own)) for x, own in lags_of(given["previous"]).items()}
    others = [found["index"], found["size"], *(u for own in found["previous"].values() for u in own)]
    keys = [key for role in (*_ROLES, "where") for key in found[role] or ()]
    names = sorted(letters_of_keys([*keys, *others]))
    names += _letters_of_law(density, names) if is_law else []

    def formula(text: Any) -> Any:
        try:
            return read_density(_POSITION.sub("", text), names) if isinstance(text, str) else text
        except UnknownNameError as error:
            name = re.split(r"[ ^]", error.problem)[0]
            advice = "list it under `support`, `params` (--param), `known` or `covariates` (--covariate)"
            raise ModelError(f"{name}, in {text.strip()!r:.60}, is not declared: {advice}") from None

    found |= {role: _with_sets_read(found[role], names) for role in _ROLES if found[role]}
    found["where"] = {key: formula(text) for key, text in (found["where"] or {}).items()}
    if any(values is ... for role in filter(found.get, _ROLES) for values in found[role].values()):
        implied = _implied_by_law(density, found, others) if is_law else {}
        for role in filter(found.get, _ROLES):
            found[role] = dict(
                implied.get(declared_name(key), (key, S.Reals)) if values is ... else (key, values)
                for key, values in found[role].items()
            )
    if isinstance(density, str) and not is_law:
        density = formula(density)
        _warn_of_open_end(density, found["support"], found["params"] or {})
    return density, found


def read_known(model: Declaration, given: Any) -> Sets:
    """A question's own constants."""
    sets = _keyed("known", given)
    sets = _with_sets_read(sets, [*symbol_table(model), *letters_of_keys(sets)])
    return {key: S.Reals if values is ... else values for key, values in sets.items()}


def _with_sets_read(sets: Sets, names: list[str]) -> Sets:
    return {
        key: read_set(values, {*names, *letters_in(values, names)}) if isinstance(values, str) else values
        for key, values in sets.items()
    }


def _warn_of_open_end(density: Expr, support: Sets, params: Sets) -> None:
    """Books write 0 < x < theta, and still take the largest observation for the MLE."""
    for x, own in support.items():
        ends = ((own.start, own.left_open), (own.end, own.right_open)) if isinstance(own, Interval) else ()
        for end in (end for end, is_open in ends if is_open and letters_of_keys([end]) & letters_of_keys(params)):
            if (height := density.xreplace({x: end})) != 0 and not height.has(S.ComplexInfinity, S.NaN):
                advice = "so the likelihood may not attain its supremum: write <= to include that end"
                warnings.warn(f"the support of {x} leaves out {end}, {advice}", stacklevel=4)


def _implied_by_law(text: str, found: dict[str, Any], others: list[Any]) -> dict[str, tuple[Any, Any]]:
    """By letter, the keys and sets that the law would supply if the names with no set were left out."""
    roles = {role: {key: own for key, own in (found[role] or {}).items() if own is not ...} for role in _ROLES}
    roles["support"] |= roles.pop("latent")
    roles["params"][Dummy()] = S.Reals  # a law with no parameter is refused
    law = named_model(text, {**roles, "over": found["over"] or {}}, others, found["size"], found["where"])
    return {
        declared_name(key): (key, own) for sets in (law.support, law.params, law.known) for key, own in sets.items()
    }


def _letters_of_law(law: str, names: list[str]) -> list[str]:
    """Those that only the law declares, which a set or a definition may hold too."""
    found = set()
    for written in written_laws(law):
        found |= {name if name in names else name.lower() for name in letters_in(written.variable, names)}
        found |= {name for text in written.arguments for name in letters_in(text.rpartition("=")[2], names)}
    return sorted(found - {*names})


def _keyed(role: str, given: Any) -> Sets:
    """A dict with symbols for keys. A name that comes with no set has `...`."""
    if isinstance(given, Mapping):
        pairs: Iterable[tuple[Any, Any]] = [(key, _set_of(role, key, own)) for key, own in given.items()]
    else:
        texts = [given] if isinstance(given, str) else given
        if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
            raise ModelError(f"`{role}` must be a dict or text, not {type(given).__name__}")
        statements = [part.strip() for text in texts for part in re.split(r"(?<!\\);", text) if part.strip()]
        read_one = _definition if role == "where" else partial(_membership, role)
        pairs = [pair for text in statements for pair in read_one(text)]
    found: dict[Any, Any] = {}
    for written, value in pairs:
        if (key := _key(written)) in found:
            raise ModelError(f"the model declares {key} twice")
        found[key] = value
    return found


def _set_of(role: str, key: Any, given: Any) -> Any:
    """A dict's value may repeat its key, as in {"x": "x > 0"}."""
    if role == "where" or not isinstance(given, str) or not (_RELATION.search(given) or _MEMBERSHIP.search(given)):
        return given
    (name, values), *others = _membership(role, given)
    if others or _key(name) != _key(key):
        raise ModelError(f"the set of {key} is given as {given!r:.60}, which is about another symbol")
    return values


def _definition(text: str) -> list[tuple[str, Any]]:
    name, _, formula = text.partition("=")
    if not formula.strip():
        raise ModelError(f"`where` (--where) takes a name and its formula, as in 'm = a + b z', not {text!r:.60}")
    return [(name, formula)]


def _membership(role: str, text: str) -> list[tuple[str, Any]]:
    """Each name in `x in (0, 1)`, `a, b > 0`, `x = 0, 1, ...` or `a, b`, with the text of its set."""
    values: Any = ...
    if len(sides := _MEMBERSHIP.split(text, maxsplit=1)) == 2:
        names, values = sides
    elif (parts := _RELATION.split(text))[1:-1] == ["="]:
        names, values = parts[0], f"{{{parts[2]}}}"
    else:
        names, values = _interval(role, text, parts) if len(parts) > 1 else (text, values)
    if not _are_names(names):
        raise _unreadable(text)
    return [(name, values) for name in names.split(",")]


def _interval(role: str, text: str, parts: list[str]) -> tuple[str, str]:
    """From the sides of one or two inequalities, with their signs between them."""
    parts[1::2] = [_SIGNS[sign] for sign in parts[1::2]]
    direction = {sign[0] for sign in parts[1::2]}
    if len(parts) > 5 or direction not in ({"<"}, {">"}):
        raise _unreadable(text)
    if len(parts) == 3:
        left, right = (side.strip() in ("x", "y", "z") for side in parts[::2])
        is_left = _are_names(parts[0]) and not (role == "support" and right and not left)  # theta < x is about x
        first, last = ("-oo", "oo") if "<" in direction else ("oo", "-oo")
        parts = [first, "<", *parts] if is_left else [*parts, "<", last]
    low, below, names, above, high = parts if "<" in direction else reversed(parts)
    return names, f"{'[' if '=' in below else '('}{low}, {high}{']' if '=' in above else ')'}"


def _unreadable(text: str) -> ModelError:
    examples = "'x in (0, oo)', '0 <= p <= 1' or 'x = 0, 1, ...'"
    return ModelError(
        f"expected a name and its set, as in {examples}, not {text!r:.60}. Put semicolons between several"
    )


def _are_names(text: str) -> bool:
    return all(_NAME.fullmatch(_POSITION.sub("", name).strip()) for name in text.split(","))


def _key(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    parts = _NAME.fullmatch(_POSITION.sub("", given).strip())
    if parts is None:
        raise ModelError(f"{given!r:.60} is not a name such as x, \\lambda, beta_0 or sigma^2")
    symbol = Symbol("_".join(filter(None, parts.group(1, 2))))
    return symbol**2 if parts[3] else symbol


def read_argument(model: Declaration, text: str) -> Any:
    """A formula or an event in the model's symbols. An unknown word is left for the question to refuse."""
    if re.search(r"\w!=", text):
        raise ModelError(f"{text!r:.60} may hold a factorial: put a space before != or after !")
    parts = _RELATION.split(text)
    for _ in range(_MOST_NEW_LETTERS + 1):
        try:
            sides = [read(model, part) for part in parts[::2]]
            break
        except ReadError as error:
            if text.isidentifier():
                return text
            letters = letters_in(error.problem.partition(" ")[0], ()) if isinstance(error, UnknownSymbolError) else []
            if not letters or letters[0] in symbol_table(model):
                raise
            # The question takes the letter for a constant, as a hypothesis does, or says that it is not declared.
            model = with_known(model, read_constants(model, {Symbol(letters[0]): S.Reals}))
    else:
        raise ModelError(f"{text!r:.60} holds too many letters that the model lacks")
    if not all(isinstance(node, Aggregate | Indicator) for side in sides for node in side.atoms(Node)):
        raise ModelError(f"{text!r:.60} must be a formula in the observations, the parameters and the constants alone")
    sides = [to_public(model, side) for side in sides]
    relations = [Rel(*pair, _SIGNS[sign]) for pair, sign in zip(pairwise(sides), parts[1::2], strict=True)]
    return And(*relations) if relations else sides[0]
