"""Learn the definitions, constraints and objective of a passage on classes, groups or components, as it goes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sympy import Add, Expr, Tuple

from symlik.checking.indexed.trials import (
    Knowledge,
    SizedTrial,
    WrittenEquation,
    entry_letters,
)
from symlik.checking.matrices.statements import spelling_of
from symlik.checking.matrices.steps import normal_arguments
from symlik.checking.prose import Sentence, formulas_in, words_of
from symlik.proof.nodes import Named, Partial
from symlik.reader import ReadError
from symlik.reader.ambiguous_readings import Reading
from symlik.reader.indexed.notation import (
    DENSITIES,
    Definition,
    Side,
    member_of,
    members_in,
    side_of,
    statements_in,
)
from symlik.reader.indexed.reader import DATA, Entry, IndexedReader, argument_letters
from symlik.reader.products import strip_braces
from symlik.reader.statements import Statement
from symlik.reader.syntax import Syntax

_MIXTURE = re.compile(r"(?i)mixture|responsibilit|\bE[- ]step|\bGMM|混合|負担率")
_ONE_HOT = re.compile(
    r"(?i)softmax|entropy|one[- ]hot|(?:1|one)[- ]of[- ]\W*[KC]?\W*(?:cod|enc|rep|sch)"
    r"|categorical|ソフトマックス|カテゴリカル"
)
_SIMPLEX = re.compile(r"(?i)multinom|multinoulli|categorical|dirichlet|mixture|\bGMM|多項|混合|カテゴリカル")
_CASE = re.compile(r"(?<![A-Za-z\\_{])([a-z]) ?(=|\\neq?|\\not ?=|≠) ?([a-z])(?![A-Za-z_(^])")
_OBJECTIVE = re.compile(r"(?:ell|L|calL|J|Q|E|RSS|SSE|S|D)$")
_CONSTRAINT = re.compile(r"sum [^+]* = (?:[01]|[A-Za-z])|\w+ _ 1 \+ .*… .* = (?:[01]|[A-Za-z])|[01] = sum [^+]*")
_INDEPENDENT = re.compile(r"(?i)(?<!not )\bindependent|\bi\.?i\.?d\b|random sample|独立")
_NORMAL_LAW = re.compile(r"[xyXY] _ [a-z](?: (?:, )?[a-z]){0,2} ~ (?:bb)?N \( .+ , sigma \^ 2 \)")
_CLASS_LAW = re.compile(
    r"([xyzXYZ]) _ i ~ Cat\w* \( (\w+) \)|[fp] \( ([xyz]) [;|] (\w+) \) = \4 _ \3"
    r"|(?:P|bbP|Pr|Prob) \( ([xyzXYZ]) _ i = k \) = (\w+) _ k"
)
_ANOTHER_LAW = re.compile(r"f (?:_ i )?\( .*\) =|[xyzXYZ] _ [a-z ,]+ ~ ")
_PARAMETERS = frozenset(["mu", "Sigma", "sigma", "pi", "theta", "p", "phi"])


class LeftName(NamedTuple):
    key: tuple[str, int]
    letter: str
    definition: Definition
    """With the left side in the place of its value."""
    is_estimate: bool


class Passage:
    def __init__(self) -> None:
        self.known = Knowledge()
        self.words = self.lead = self.case = ""
        self.has_read_vectors = False
        self.tied: list[tuple[str, set[str]]] = []
        """Each letter that the present display's "where" gives a formula, with that formula's letters."""
        self.inherited: dict[tuple[str, int], Definition] = {}
        """The definitions from before the latest heading."""
        self.has_stated_law = False
        """Whether the response has its mean from a normal law, and not from an equation with an error."""
        self.differentiated_by = ""
        """The letter by which the chain at hand differentiates."""
        self.unread: set[str] = set()
        """The letters of which the text has said something that symlik could not use."""
        self.derivatives_at_zero: dict[str, WrittenEquation] = {}
        """The latest formula for the derivative by each letter, set to 0."""

    def _read_around(
        self, text: str, before: Sequence[Sentence], after: Sequence[Sentence], later: Sequence[str]
    ) -> None:
        prose = [sentence.text for sentence in before]
        if any(sentence.level for sentence in before):
            self.inherited = dict(self.known.notation.definitions)
        self.words = f"{self.words} {' '.join(map(words_of, prose))}"[-6000:]
        self.lead = " ".join(
            [*prose[-2:][len(words_of(prose[-1])) > 25 :], after[0].text * after[0].text.lstrip()[:1].islower()]
        )
        inline = [latex for sentence in prose for latex in formulas_in(sentence)]
        coming = formulas_in(after[0].text)
        for latex in (*later[::-1], *coming, *inline, text):
            self.known.notation.study(latex)
        self._assume_conventions(text, inline)
        self._note_laws([*inline, text])
        for latex in inline:
            self._learn(latex, redefine=True)
        if later and len(after) == 1 and re.match(r"\W*(?:where|with|and|ここで|ただし)", after[0].text):
            self._learn_ahead(later[0], text)
        self.tied = []
        for latex in coming if re.match(r"(?i)\W*(?:where|with|here|ここで|ただし)", after[0].text) else ():
            self._learn(latex, redefine=False)
            self.tied += [
                (each.sides[0][0].text, {token.text for token in each.sides[1]} - {each.sides[0][0].text})
                for each in statements_in(latex)
                if each.sides[0] and each.signs and each.signs[0].text in ("=", ":=")
            ]
        cases = _CASE.findall(text if re.search(r"quad|text|,", text) and "cases" not in text else "")
        cases = [case for case in cases if not re.search(rf"_\{{[^}}]*{case[0]} ?{re.escape(case[1])}", text)]
        cases = cases or _CASE.findall(" ".join(formulas_in(self.lead)))
        if cases or " ".join(prose).strip():
            self.case = "".join(sorted({"=" if sign == "=" else "!" for _, sign, _ in cases}))

    def _assume_conventions(self, text: str, inline: list[str]) -> None:
        known, notation = self.known, self.known.notation
        notation.may_be_fixed = bool(_MIXTURE.search(self.words))
        known.on_simplex = {"gamma", "r", "z", "w", "tau"} & {
            a for a, count in notation.usual if count == 2 and notation.may_be_fixed
        }
        known.on_simplex |= {"y", "t", "x"} - {a for a, _ in notation.vectors} if _ONE_HOT.search(self.words) else set()
        known.on_simplex |= (
            {"pi", "theta", "p", "phi"} - {a for a, _ in notation.vectors} if _SIMPLEX.search(self.words) else set()
        )
        scores = re.search(r"\\partial ?\{?([zoa])_", text)
        for letter in (r"\hat y", "p", "s", "a", "q") if scores and re.search(r"(?i)softmax", self.words) else ():
            if (
                scores
                and scores[1] != letter
                and (letter[-1], 1) in notation.usual
                and (scores[1], 1) not in notation.definitions
            ):
                self._learn(rf"{letter}_k = \frac{{e^{{{scores[1]}_k}}}}{{\sum_j e^{{{scores[1]}_j}}}}", redefine=False)
        if scores and re.search(r"(?i)entropy", self.words) and re.search(r"\\partial L", text):
            share = next(
                (each for each in (r"\hat y", "p", "s", "a", "q") if re.search(rf"{each[-1]}\}}?_", text)), "p"
            )
            self._learn(rf"L = -\sum_k y_k \log {share}_k", redefine=False)
        if ways := re.search(r"\\frac\{([nN])!\} ?\{(?:\\prod\S*? ?)?([a-zN])_\{?\w\}?!", text):
            self._learn(rf"\sum_k {ways[2]}_k = {ways[1]}", redefine=False)
            if chance := re.search(rf"(p|theta|pi|mu)_\{{?\w\}}?\}}?\^\{{{ways[2]}_", text):
                notation.counts = ways[2], ways[1], chance[1]
        ragged = next((last for last in notation.ranges.values() if last.sub), None)
        for total in ("N", "n") if ragged else ():
            if ragged and ragged.sub and total not in notation.sizes:
                self._learn(rf"{total} = \sum_{ragged.sub.label()} {ragged.text}_{ragged.sub.label()}", redefine=False)
        for latex in (*inline, text):
            for statement in statements_in(latex):
                spelled = " ~ ".join(map(spelling_of, statement.sides))
                law = re.fullmatch(r"(\w) ~ Mult\w* \( (\w) ; (\w+) \)", spelled.replace(",", ";"))
                if law and statement.signs[0].text == "~":
                    y, n, p = (name if len(name) == 1 else f"\\{name} " for name in law.groups())
                    notation.study(terms := rf"\sum_j {y}_j \log {p}_j")
                    known.objective, notation.counts = side_from_latex(terms), (law[1], law[2], law[3])
                    for equation in (rf"\sum_j {y}_j = {n}", rf"\sum_j {p}_j = 1"):
                        self._learn(equation, redefine=False)
                    self._learn(rf"p({y} | {p}) = \mathrm{{Mult}}({y}; {n}, {p})", redefine=False)
                    self._learn(rf"\ell = \log p({y} | {p})", redefine=False)

    def _note_laws(self, formulas: list[str]) -> None:
        """Of independent observations, for their moments. A density that goes with no such law ends the last one."""
        notation, is_declared = self.known.notation, False
        for latex, statement in ((own, each) for own in formulas for each in statements_in(own)):
            signs = [sign.text for sign in statement.signs]
            spelled = f" {signs[0]} ".join(map(spelling_of, statement.sides)) if len(signs) == 1 else ""
            classes, normal = _CLASS_LAW.fullmatch(spelled), _NORMAL_LAW.fullmatch(spelled)
            if (classes or normal) and _INDEPENDENT.search(self.words):
                notation.classes, is_declared = None, True
                if classes:
                    letter, share = filter(None, classes.groups())
                    notation.classes = letter.lower(), share
                elif arguments := normal_arguments(statement.sides[1]):
                    with suppress(ReadError):
                        if member := member_of(side_of(statement.sides[0], latex).tree.core):
                            notation.response = member.key, Definition(member.indices, side_of(arguments[0], latex))
                            self.has_stated_law = True
            elif _ANOTHER_LAW.match(spelled) and (signs == ["~"] or not is_declared):
                notation.classes, notation.response = None, None if self.has_stated_law else notation.response
                self.has_stated_law = False

    def _learn(self, latex: str, redefine: bool) -> None:
        """Running text is not reported on, but it may define a letter or constrain one."""
        for statement in statements_in(latex):
            if statement.signs and statement.signs[0].text in ("=", ":=") and all(statement.sides):
                with suppress(ReadError):
                    sides = [side_of(side, latex) for side in statement.sides]
                    name = self._name(sides[0])
                    self._note_estimate(name, sides[-1])
                    is_listed = "…" in spelling_of(statement.sides[1]) and "+" not in spelling_of(statement.sides[1])
                    if self._is_about_indices(statement) or is_listed or self.take_constraint(statement, sides):
                        continue
                    if (
                        name
                        and (
                            self._is_new(name, sides[1])
                            or (redefine and _OBJECTIVE.match(name.key[0]) and "sum" in spelling_of(statement.sides[1]))
                        )
                        and not sides[1].tree.label().isdigit()
                    ):
                        self.define(name, sides[1:])
                    elif not name or name.key not in self.known.notation.definitions:
                        is_estimate = name and (name.is_estimate or self.is_sought(name, sides[1]))
                        has_derivative = any(token.text in ("partial", "nabla") for token in statement.sides[0])
                        self.unread |= (
                            set() if is_estimate or has_derivative else {m.letter for m in members_in(sides[0].tree)}
                        )

    def _note_estimate(self, name: LeftName | None, value: Side) -> None:
        if name and name.is_estimate:
            self.known.notation.estimates[name.key] = name.definition._replace(value=value)

    def _note_lagrangian(self, value: Expr, side: Side) -> None:
        """Its derivative by the constrained letter may be set to 0 without a word."""
        penalties = [term for term in Add.make_args(value) if "lambda" in entry_letters(term)]
        for entry in sorted(Tuple(*penalties).atoms(Entry), key=str):
            if len(entry.indices) == 1 and entry.letter in _PARAMETERS:
                self.known.notation.definitions["lagrangian", 0] = Definition((), side)
                letter = "\\" * (len(entry.letter) > 1) + entry.letter
                index = self.known.notation.usual.get((entry.letter, 1), ("k",))[0]
                derivative = side_from_latex(rf"\frac{{\partial \mathrm{{lagrangian}}}}{{\partial {letter}_{index}}}")
                self.derivatives_at_zero[entry.letter] = WrittenEquation(derivative, side_from_latex("0"))

    def _learn_ahead(self, latex: str, text: str) -> None:
        """The definitions that finish a display's sentence, of letters that it uses."""
        used = {token.text for each in statements_in(text) for side in each.sides[1:] for token in side}
        for statement in statements_in(latex):
            if statement.signs and statement.sides[0] and statement.sides[0][0].text in used - _PARAMETERS:
                self._learn_statement(statement, latex)

    def _is_about_indices(self, statement: Statement) -> bool:
        spelled = spelling_of(statement.sides[0]).removeprefix("forall ").removeprefix("( ")
        is_index = re.fullmatch(r"[a-z]", spelled) and any(
            spelled in each for each in self.known.notation.usual.values()
        )
        return bool(is_index and self.known.notation.sizes.get(spelled) != 0) or not statement.signs

    def take_constraint(self, statement: Statement, sides: Sequence[Side]) -> bool:
        """A sum of one family that is set to a number."""
        spelled = " = ".join(map(spelling_of, statement.sides[:2]))
        if not _CONSTRAINT.fullmatch(spelled) or statement.arrow:
            return False
        trial = SizedTrial(self.known, WrittenEquation(*sides[:2]), Reading(), 0, False)
        total = trial.right if trial.left.is_number else trial.left
        if len(entry_letters(total)) != 1 or not total.is_Add or total.has(Named, Partial) or not total.is_polynomial():
            return False
        self.known.constraints[spelled] = WrittenEquation(*sides[:2])
        return True

    def _name(self, side: Side) -> LeftName | None:
        pieces = [strip_braces(piece) for piece in side.tree.pieces]
        is_logarithm = len(pieces) > 1 and (pieces[0].kind, pieces[0].text) == ("operator", "log")
        first, *rest = pieces[is_logarithm:]
        rest = [first.parts[0]] if first.kind == "call" else rest
        is_call = len(rest) == 1 and rest[0].text in ("()", "[]") and bool(rest[0].parts) and not rest[0].scripted
        if first.text in DENSITIES and is_call and not first.scripted:
            text, indices, _ = self.known.notation.signature(first.text, rest[0])
            return LeftName((text, len(indices)), "log" * is_logarithm, Definition(indices, side), False)
        member = member_of(first)
        if rest and (rest[0].text == "[]" or first.text in ("bbE", "I", "V", "bbV", "calI")):
            return None
        arguments = argument_letters(rest[0]) if is_call else None
        if member is None or (rest and arguments is None) or member.scripts.primes:
            return None
        power = member.scripts.sup_label
        if (
            power not in ("", "2")
            or not all(map(str.isalpha, member.indices))
            or (is_logarithm and member.key[0] not in ("L", "calL"))
        ):
            return None
        own = Definition(member.indices, side, arguments or frozenset(), power == "2")
        is_estimate = member.mark == "hat" and member.letter not in DATA
        return LeftName(member.key, "log" if is_logarithm else member.letter, own, is_estimate)

    @property
    def has_prior(self) -> bool:
        return bool(re.search(r"(?i)prior|posterior|dirichlet|事[前後]", self.words))

    def unknowns(self) -> set[str]:
        return {*self.known.conditions, *self.derivatives_at_zero}

    def is_sought(self, name: LeftName, value: Side) -> bool:
        """Whether it is an equation's unknown, or an objective's parameter that is given by its other letters."""
        if name.letter in self.unknowns() or (name.letter in ("lambda", "nu") and self.unknowns()):
            return name.key not in self.known.notation.definitions
        if (
            self.known.objective is None
            or name.key[0] not in _PARAMETERS
            or name.key in self.known.notation.definitions
        ):
            return False
        with suppress(ReadError):
            trial = SizedTrial(self.known, WrittenEquation(self.known.objective, value), Reading(), 0, False)
            own, is_a_value = entry_letters(trial.right), isinstance(trial.right, Entry) or trial.right.is_number
            return name.letter in entry_letters(trial.left) and (
                is_a_value or (bool(own - _PARAMETERS) and own <= entry_letters(trial.left))
            )
        return False

    def _is_new(self, name: LeftName, value: Side) -> bool:
        notation, (label, count) = self.known.notation, name.key
        is_size = label + ("_" if count else "") in notation.sizes and not (count and "sum" in value.tree.label())
        has_formula = (label, ("L", 0) in notation.definitions) == ("ell", True) or notation.is_posterior(label)
        has_formula |= label == "MLL" and ("ell", 0) in notation.definitions
        is_mean = label.startswith("bar_") and any(a == name.letter and more > count for a, more in notation.usual)
        is_taken = name.key in notation.definitions or is_size or has_formula or is_mean or name.is_estimate
        return not (is_taken or self.is_sought(name, value))

    def define(self, name: LeftName, sides: Sequence[Side]) -> int:
        """By the first side that can be read. Return its place. In `y = mean + error`, it is the error that is new."""
        definitions, first_error = self.known.notation.definitions, None
        for place, side in enumerate(sides):
            last = side.tree.core.parts[-1] if side.tree.core.kind == "sum" else None
            error = member_of(last.parts[0].core) if last and last.text == "+" else None
            if last and error and error.letter in ("epsilon", "e") and error.indices == name.definition.indices != ():
                return self._define_error(name, side, error.key)
            try:
                value = IndexedReader(self.known.notation, Reading(), 0).read(side)
            except ReadError as unread:
                first_error = first_error or unread
                continue
            if name.key[0] in entry_letters(value) and name.key[1] and not name.definition.arguments:
                raise ReadError("this gives a letter a new value, which symlik cannot check", side.tree.start)
            if name.letter == "log":
                side = Side(Syntax("name", "e", side.tree.start, side.tree.end, sup=side.tree), side.source)
            definitions[name.key] = name.definition._replace(value=side)
            self._note_lagrangian(value, side)
            weight = side.tree.core
            if (
                self.known.notation.may_be_fixed
                and name.key[1] == 2
                and weight.kind == "frac"
                and self._lacks_weights()
            ):
                self._take_expected_log_likelihood(name, Side(weight.parts[0], side.source))
            elif _OBJECTIVE.match(name.key[0]) and not name.key[1] and "lambda" not in entry_letters(value):
                self.known.objective = (
                    sides[place] if name.letter == "log" or not value.is_Mul else self._logarithm(side)
                )
            elif name.letter == "log" and not name.key[1]:
                self.known.objective = sides[place]
            return place
        self.unread.add(name.key[0])
        assert first_error is not None
        raise first_error

    def _lacks_weights(self) -> bool:
        return ("Q", 0) not in self.known.notation.definitions

    def _take_expected_log_likelihood(self, weight: LeftName, numerator: Side) -> None:
        """The objective of the M step, which the responsibilities imply."""
        first, second = weight.definition.indices
        self.known.notation.definitions["joint", 2] = Definition((first, second), numerator)
        letter, at = "\\" * (len(weight.letter) > 1) + weight.letter, f"_{{{first}{second}}}"
        self.known.objective = side_from_latex(rf"\sum_{first} \sum_{second} {letter}{at} \log(\mathrm{{joint}}{at})")

    def _logarithm(self, side: Side) -> Side:
        """That of a product, whose own derivatives are too small to solve for."""
        self.known.notation.definitions["likelihood", 0] = Definition((), side)
        return side_from_latex(r"\log |\mathrm{likelihood}|")

    def _define_error(self, name: LeftName, side: Side, key: tuple[str, int]) -> int:
        tree, left = side.tree.core, name.definition.value.tree
        mean = replace(tree, parts=tree.parts[:-1]) if len(tree.parts) > 2 else tree.parts[0]
        mean = replace(left, kind="group", text="()", parts=(mean,), sub=None, sup=None, primes=0)
        self.known.notation.response = name.key, Definition(name.definition.indices, Side(mean, side.source))
        gap = replace(tree, parts=(left, replace(tree.parts[-1], text="-", parts=(mean,))))
        self.known.notation.definitions[key] = Definition(name.definition.indices, Side(gap, side.source))
        sums, letter = " ".join(rf"\sum_{index}" for index in name.definition.indices), key[0].replace("ep", r"\ep")
        self.known.objective = side_from_latex(f"{sums} {letter}_{{{''.join(name.definition.indices)}}}^2")
        return 0

    def _learn_statement(self, statement: Statement, text: str) -> None:
        with suppress(ReadError):
            sides = [side_of(side, text) for side in statement.sides]
            if sides[1:] and (name := self._name(sides[0])) and self._is_new(name, sides[1]):
                self.define(name, sides[1:])

    def is_readable(self, side: Side) -> bool:
        with suppress(ReadError):
            return IndexedReader(self.known.notation, Reading(), 0).read(side) is not None
        return False


def side_from_latex(latex: str) -> Side:
    return side_of(statements_in(latex)[0].sides[0], latex)
