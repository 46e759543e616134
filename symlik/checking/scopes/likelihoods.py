"""Take a displayed likelihood as the model, where the text declares none that symlik reads."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from sympy import Add, Expr, Interval, Mul, Pow, S, Set, Symbol, Tuple, exp, log

from symlik.checking.scopes.chains import chains_in
from symlik.checking.scopes.formulas import NAME, SQUARE, split_outside_brackets, symbol_name, without_layout
from symlik.proof.nodes import Aggregate, Mean, Node, Prod, Total, is_one_formula
from symlik.reader import ReadError
from symlik.reader.free_letters import parse_with_free_letters
from symlik.reader.vocabulary import FreeColumn, FreeLetter, Vocabulary

_HEAD = re.compile(
    r"[\s&]*(?P<log>\\?l(?:og|n)\s*\(?\s*)?"
    r"(?:(?P<name>LL?|l|\\ell)(?:_\S+?)?\s*(?:\((?P<arguments>[^()]*)\))?|[Ppf]\s*\((?!\s*(?:p|\\[a-z]+)\s*[|;,])[^()|;]*[|;](?P<given>[^()]*)\))"
    r"\)?[\s&]*(?::?=|\\propto)"
)
_POSITIVE, _UNIT = Interval.open(0, S.Infinity), Interval.open(0, 1)
_MOST_PARAMETERS = 3


class Likelihood(NamedTuple):
    term: Expr
    """The likelihood of a sample of one, in plain symbols."""
    variable: Symbol
    parameters: tuple[Symbol, ...]
    covariates: tuple[Symbol, ...]
    size: str
    written: str

    def __str__(self) -> str:
        return f"the likelihood {self.written}"


def stated_likelihood(display: str, is_logarithm: bool) -> Likelihood | None:
    """From the first side that is a plain formula. `is_logarithm` is what the text says of a capital L."""
    first_row = [without_layout(chain).replace("&", " ") for chain in chains_in(display)[:1]]
    head = _HEAD.match(first_row[0]) if first_row else None
    if head is None:
        return None
    arguments = split_outside_brackets(head["arguments"] or head["given"] or "", r"[,;|]")
    named = {symbol_name(each) for each in arguments if re.fullmatch(rf"{NAME}{SQUARE}?", each)}
    if not (head["name"] or named):
        return None
    is_logarithm = bool(head["log"]) or head["name"] in ("l", r"\ell", "LL") or (is_logarithm and bool(head["name"]))
    for side in split_outside_brackets(first_row[0][head.end() :], r"=|\\propto")[:4]:
        with suppress(ReadError):
            side = split_outside_brackets(side.replace("\\\\", " "), ",")[0] if side.strip("\\ ,") else side
            return _from_formula(side, named, is_logarithm)
    return None


def _from_formula(side: str, named: set[str], is_logarithm: bool) -> Likelihood | None:
    parsed = parse_with_free_letters(Vocabulary.without_model(), side, defines_letters=False)
    formula, size = parsed.only_formula(), parsed.vocabulary.model.n
    if not is_one_formula(formula):
        return None
    letters = sorted(formula.atoms(FreeLetter), key=str)
    columns = [s for s in letters if isinstance(s, FreeColumn)]
    is_greek = {s: len(s.name.partition("_")[0]) > 1 or s.name == "p" for s in letters if s not in columns}
    parameters = [s for s, greek in is_greek.items() if s.name in named and (greek or s.name in "abqw")]
    parameters = parameters or [s for s, greek in is_greek.items() if greek]
    if formula.has(Aggregate):
        formula = formula.replace(lambda part: isinstance(part, Total | Mean | Prod), lambda part: part.body)
        formula = formula.xreplace({size: S.One})
    elif columns:
        return None
    if not 0 < len(parameters) <= _MOST_PARAMETERS or formula.has(Node) or not all(s.name.isascii() for s in letters):
        return None
    plain = {s: Symbol(s.name) for s in letters}
    others = [plain[s] for s in letters if s not in parameters and (s in columns or not columns)]
    counts = [s for total in formula.atoms(Add) for s in others if -FreeLetter(s.name) in total.args and not columns]
    variable = next(iter(counts or sorted(others, key=lambda s: (s.name != "y", s.name not in "xk"))), Symbol("x"))
    covariates = tuple(plain[s] for s in columns if plain[s] != variable)
    term = (exp(formula, evaluate=False) if is_logarithm else formula).xreplace(plain)
    return Likelihood(
        term, variable, tuple(map(plain.get, parameters)), covariates, str(size) if columns else "1", side
    )


def natural_set(term: Expr, letter: Symbol) -> Set:
    """The widest usual set in which the logarithms and the powers of a letter are real."""
    bases = [part.args[0] for part in term.atoms(log)]
    bases += [part.base for part in term.atoms(Pow) if not (part.exp.is_Integer and part.exp > 0)]
    factors = {factor.as_base_exp()[0] for base in bases for factor in Mul.make_args(base)}
    return _UNIT if 1 - letter in factors else _POSITIVE if letter in factors else S.Reals


def range_of_data(term: Expr, variable: Symbol, parameters: tuple[Symbol, ...]) -> Set:
    """Positive, and below whatever it is taken from, as the k of n - k is."""
    gaps = sorted((total + variable for total in term.atoms(Add) if -variable in total.args), key=str)
    ends = [end for end in gaps if end.is_Atom and not Tuple(end).has(*parameters)]
    return Interval.open(0, ends[0]) if ends else _POSITIVE
