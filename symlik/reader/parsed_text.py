"""Run the reader's stages on one text: tokens, statements, a syntax tree for each formula, then nodes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sympy import Basic, Expr, ImmutableMatrix, Mul, Sum, sqrt

from symlik.laws import Distribution
from symlik.proof.families import FamilyLetter
from symlik.proof.named_functions import is_named_function
from symlik.proof.nodes import Aggregate, Estimate, Moment, Named, Nth, is_one_formula, mentions, outermost
from symlik.reader import arithmetic, defined_functions
from symlik.reader.ambiguous_readings import Reading
from symlik.reader.brackets import pair_brackets
from symlik.reader.calculus_nodes import Argmax
from symlik.reader.dummy_variable import (
    rename_dummy_variable,
    with_a_free_threshold,
    with_extremes,
    without_primed_dummies,
)
from symlik.reader.errors import ReadError, UnknownNameError
from symlik.reader.formula_reader import Array, FormulaReader
from symlik.reader.indices import resolve_free_indices
from symlik.reader.law_claims import with_densities
from symlik.reader.maxima import split_maximiser
from symlik.reader.named_densities import read_bare_law
from symlik.reader.products import TERM_READER
from symlik.reader.statements import Statement, split_statements
from symlik.reader.syntax import Syntax, parse
from symlik.reader.tokens import Token
from symlik.reader.vocabulary import Vocabulary, name_key

# Names that have a meaning already, so that an equation with one on its left is a claim.
_QUANTITY_NAMES = re.compile(
    r"(?i)^(mle?|map|crl?b|lrt?)$|score|inform|likel|varian|expect|posterior|prior|estimat|densit|deriv|hessian|bound"
)
# The mark "hat" is the MLE's, so the author's own hat has the other spelling.
_ACCENTS = {"hat": "widehat", "tilde": "tilde", "star": "tilde"}
_ESTIMATORS = re.compile(r"(?i)mom|mme?|bayes|b|u?mvue|o?lse?|pm|mmse")


class ParsedText:
    """One text, read with one vocabulary. Its formulas are read one by one, so that a bad one spoils no other."""

    def __init__(self, vocabulary: Vocabulary, text: str) -> None:
        if not isinstance(text, str):
            raise ReadError(f"expected text, not {type(text).__name__}")
        self.vocabulary = vocabulary
        self.text = text
        self.reading = Reading()
        self._trees: dict[tuple[Token, ...], Syntax] = {}
        self._formulas: dict[tuple[Token, ...], tuple[object, Any]] = {}
        with self._locating_errors():
            self.terminals = rename_dummy_variable(vocabulary, vocabulary.terminals(text))
            if vocabulary.in_document:
                self.terminals = with_a_free_threshold(
                    vocabulary, with_extremes(without_primed_dummies(self.terminals))
                )
            self.statements = [with_densities(vocabulary, each) for each in split_statements(self.terminals)]

    @contextmanager
    def _locating_errors(self) -> Iterator[None]:
        try:
            yield
        except ReadError as error:
            raise error.with_text(self.text) from None

    def tree(self, side: Sequence[Token]) -> Syntax:
        if (key := tuple(side)) not in self._trees:
            with self._locating_errors():
                self._trees[key] = parse(pair_brackets(side))
        return self._trees[key]

    def formula(self, side: Sequence[Token]) -> Any:
        """An expression in symlik's nodes, or a matrix of them. One with a single reading is read only once."""
        key, meanings = tuple(side), (self.vocabulary.defined, self.vocabulary.law_conventions)
        if key in self._formulas and self._formulas[key][0] == meanings:
            return self._formulas[key][1]
        offered, self.reading.offered = self.reading.offered, {}
        try:
            value = self._formula(side)
        finally:
            new, self.reading.offered = self.reading.offered, offered
            offered |= new
        if not new:
            self._formulas[key] = (dict(meanings[0]), dict(meanings[1])), value
        return value

    def _formula(self, side: Sequence[Token]) -> Any:
        if self.vocabulary.in_document and (optimum := split_maximiser(side)):
            direction, letters, objective = optimum
            by = [self.formula(letter).as_base_exp()[0] for letter in letters] or list(self.vocabulary.model.params)
            if all(letter.is_Symbol for letter in by) and by and not (value := self.formula(objective)).is_Matrix:
                return Argmax(direction * value, *by)
        tree = self.tree(side)
        with self._locating_errors():
            alone = len(tree.pieces) == (1 if tree.core.kind == "call" else 2)
            has_point = any(token.text in (";", "|") for token in side)
            if self.vocabulary.posterior and alone and tree.pieces[0].text == "Beta" and not has_point:
                raise ReadError("this may be the beta law or the beta function: write its density", tree.start)
            value = resolve_free_indices(self.vocabulary.model, self._reader().value(tree))
            return _to_matrix(arithmetic.require_real(value, tree.start), tree.start)

    def require_meaningful(self, value: Any, side: Sequence[Token]) -> Any:
        """The value of a side, unless it needs more of the model than the text has given."""
        if self.vocabulary.has_meaning and not self.vocabulary.has_meaning(value):
            raise ReadError(
                "this needs the law of the observations, which the text lacks", side[0].start, text=self.text
            )
        return value

    def condition(self, statement: Statement) -> Basic:
        """A statement such as `0 < x <= t` or `p in (0, 1]`, as SymPy's relations."""
        later = zip(statement.signs, statement.sides[1:], strict=True)
        tree = self.tree([*statement.sides[0], *(token for sign, side in later for token in (sign, *side))])
        with self._locating_errors():
            event = resolve_free_indices(self.vocabulary.model, self._reader().event(tree))
            if event.has(Array):
                raise ReadError("a condition cannot be about a list", tree.start)
            return event

    def laws(self, side: Sequence[Token]) -> list[Distribution]:
        """A named law, under each parametrisation that is still open."""
        tree, usual = self.tree(side), Reading()
        with self._locating_errors():
            found = [read_bare_law(FormulaReader(self.vocabulary, self.text, TERM_READER, usual), tree)]
            readers = (FormulaReader(self.vocabulary, self.text, TERM_READER, other) for other in usual.others())
            found += [read_bare_law(reader, tree) for reader in readers]
        if any(shift != 0 for _, shift in found):
            raise ReadError("authors differ on where this law's count starts", tree.start, text=self.text)
        return [law for law, _ in found]

    def only_formula(self) -> Any:
        return self.formula(self.only_side())

    def only_side(self) -> list[Token]:
        first, *others = self.statements or [Statement()]
        if first.signs or others:
            place = first.signs[0].start if first.signs else others[0].start
            raise ReadError("one formula is needed, and this is more", place, text=self.text)
        return first.sides[0]

    def define(self, name: Sequence[Token], value: Expr, redefine: bool = False, in_document: bool = False) -> bool:
        """Let a letter that has no meaning yet stand for a value, as `q = ...` and `S^2 = ...` do.

        A name that says which estimator it is makes a claim too. In a document it is learnt, but False is returned.
        """
        try:
            node = self.tree(name).core
        except ReadError:
            return False
        if isinstance(value, Argmax):
            return False
        if len(node.pieces) == 2 and is_one_formula(value):
            return defined_functions.define_function(self._reader(), node, value, self._is_unknown(name), redefine)
        under = node.parts[0].core if node.kind == "accent" else node
        power = sup.label() if (sup := node.sup or under.sup) else ""
        if under.kind != "name" or power not in ("", "2", "*") or not isinstance(value, Expr):
            return False
        is_statistic = mentions(value, self.vocabulary.model.random) and not value.has(*self.vocabulary.model.params)
        if node.primes and not (self._is_primed_name(node) or (is_statistic and node.text in "TYZW")):
            return False
        if under.text == "f" and not (node.scripted or node is not under) and self.vocabulary.has_model:
            return False
        # A whole number is more likely a case, such as k = 1, and any number may be an example's value of a letter.
        if value.is_Integer or value.is_Matrix:
            return False
        if value.is_number and node.kind == "accent":
            return False
        redefine = redefine and not value.is_number
        mark = node.text if node is not under else "star" if power == "*" else "prime" * node.primes
        script = node.sub or under.sub
        sub = script.label() if script else ""
        is_update = sub == "n" and self.vocabulary.find(under.text, "0") is not None
        if len(sub) == 1 and sub.islower() and not is_update and self.vocabulary.model.varies(value):
            sub = ""
        key = name_key(f"{mark} {under.text}".strip())[0], sub
        model = self.vocabulary.model
        if sub.lower() == "map" or _QUANTITY_NAMES.search(under.text):
            return False
        if not (mark or sub or power) and self._names_a_statistic(under.text, value):
            statistic = Named(under.text, value)
            self.vocabulary.defined |= {(letter, ""): statistic for letter in (key[0].lower(), key[0].upper())}
            return True
        # S and U are the score and C is a constant, unless the text gives them to a statistic.
        spare = key[0] in ("S", "U", "C") and not model.depends_on_parameters(value) and not value.is_number
        spare |= key[0] in ("gamma", "epsilon") and not value.is_number
        # By custom, a_0 is the total of a family a_1, ..., a_K.
        is_a_family = isinstance(self.vocabulary.find(under.text), FamilyLetter)
        spare |= is_a_family and sub == "0" and not mark and isinstance(value, Sum)
        spare |= mark == "hat" and redefine and is_statistic and self.vocabulary.has_other_estimator
        free = (redefine or key not in self.vocabulary.defined) and key not in self.vocabulary.declared
        if not free or not (spare or key in self.vocabulary.defined or self._is_unknown(name)):
            return False
        label = "_".join(filter(None, [under.text, sub])) + "'" * node.primes + ("^2" if power == "2" else "")
        named = Estimate(label, value, _ACCENTS[mark]) if mark in _ACCENTS else Named(label, value)
        self.vocabulary.defined[key] = sqrt(named) if power == "2" else named
        is_claim = (_ESTIMATORS.fullmatch(sub) and (mark or under.text not in ("T", "W"))) or (
            mark == "hat" and under.text in ("I", "calI", "J", "L", "ell", "V")
        )
        return redefine or is_named_function(value) or not (in_document and is_claim)

    def forget_function(self, call: Sequence[Token]) -> bool:
        """Drop the definition of a function, if this is its name with plain letters as arguments."""
        name, *rest = self.tree(call).pieces if call else (None,)
        if name is None or len(rest) != 1 or name.primes or rest[0].text != "()" or not rest[0].parts:
            return False
        key = f"{name.text}()", name.sub_label
        plain = all(item.core.kind == "name" and not item.core.sup for item in rest[0].parts[0].items)
        is_formula = key in self.vocabulary.defined and not self.vocabulary.defined[key].has(Moment)
        return plain and is_formula and self.vocabulary.defined.pop(key) is not None

    def _is_primed_name(self, node: Syntax) -> bool:
        """A raw moment or an updated hyperparameter. On a function or a defined letter, a prime is a derivative."""
        is_defined = any(key[0] in (node.text, f"{node.text}()") for key in self.vocabulary.defined)
        is_constant = node.text in ("m", "M", "mu") or self.vocabulary.find(node.text) in self.vocabulary.model.known
        return node.kind == "name" and node.primes == 1 and is_constant and not is_defined

    def _names_a_statistic(self, letter: str, value: Expr) -> bool:
        """`X = X_1 + ... + X_n` gives the bare letter to the total. With an index or a bar, it keeps its meaning."""
        model = self.vocabulary.model
        observed = len(letter) == 1 and self.vocabulary.find(letter) in model.support and model.n != 1
        gathers = any(not isinstance(part, Nth) for part in outermost(value, Aggregate))
        return observed and gathers and not (model.varies(value) or model.depends_on_parameters(value))

    def _reader(self) -> FormulaReader:
        return FormulaReader(self.vocabulary, self.text, TERM_READER, self.reading)

    def _is_unknown(self, name: Sequence[Token]) -> bool:
        try:
            self.formula(name)
        except ReadError as error:
            return isinstance(error, UnknownNameError)
        return False


def _to_matrix(value: Expr, at: int) -> Any:
    arrays = list(outermost(value, Array))
    if not arrays:
        return value
    factors = list(Mul.make_args(value))
    if len(arrays) > 1 or arrays[0] not in factors or any(entry.has(Array) for entry in arrays[0].args):
        raise ReadError("a list or a matrix may only stand alone, or be multiplied by a number", at)
    factors.remove(arrays[0])
    rows, *entries = arrays[0].args
    return ImmutableMatrix(int(rows), len(entries) // int(rows), [Mul(*factors, entry) for entry in entries])
