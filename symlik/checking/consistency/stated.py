"""The formulas that a text has given for its names, and the putting of them in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from symlik.checking.consistency.moments import Moments
from symlik.checking.consistency.quantities import GIVEN_THE_DATA, LIKELIHOOD, LOG_LIKELIHOOD, points_of
from symlik.checking.consistency.terms import (
    BINDERS,
    CONSTANT,
    DATA,
    INDEX,
    ONE,
    TWO,
    Term,
    add,
    at,
    base_of,
    free_letters,
    function,
    has,
    is_parameter,
    letter,
    multiply,
    negative,
    power,
    reciprocal,
    rewritten,
    walk,
    without_hat,
)
from symlik.numeric.errors import NotEvaluable
from symlik.reader.ambiguous_readings import Ambiguity, Reading

_DEEPEST, _MOST_WORK = 8, 4000
Letters = Literal["defined", "free", "unhatted"]
"""Whether letters take their formulas, and if not, whether a hat is dropped too."""

_CONSTANTS = frozenset("abcghmqrs")


class Place(NamedTuple):
    """Where in the text something was said."""

    line: int = 0
    display: int = 0
    section: int = 0
    topic: int = 0
    """It grows wherever the text may have turned to another example."""


class Stated(NamedTuple):
    parameters: tuple[Term, ...]
    formulas: tuple[Term, ...]
    """The readings of one formula, or equal formulas."""
    place: Place
    is_checked: bool
    is_of_a_law: bool = False
    """Whether it comes from a law's name, and not from a formula."""


def key_of(name: Term) -> Term | None:
    """What a formula for this name is kept under. None if it is no name."""
    if name.kind == "letter":
        is_general = all(index.kind == "letter" for index in name.parts)
        return None if name == CONSTANT else name._replace(parts=(INDEX,) * len(name.parts)) if is_general else name
    if name.kind == "call":
        return name._replace(parts=()) if all(map(_is_a_variable, name.parts)) else name
    if name.kind == "function" and name.name == "log" and (inner := name.parts[0]).kind == "call":
        return Term("call", LOG_LIKELIHOOD) if key_of(inner) == Term("call", LIKELIHOOD) else name
    if name.kind == "derivative" and (body := key_of(name.parts[0])):
        return name._replace(parts=(body, name.parts[1]))
    return name if name.kind == "moment" else None


def _is_a_variable(term: Term) -> bool:
    base = base_of(term)
    return base.kind == "letter" and " " not in base.name and all(index.kind == "letter" for index in base.parts)


@dataclass
class StatedFormulas:
    formulas: dict[Term, Stated] = field(default_factory=dict)
    numbers: dict[Term, Term] = field(default_factory=dict)
    """The values of a worked example."""
    parameters: tuple[Term, ...] = ()
    """The latest arguments of a likelihood or a density."""
    density: Term = field(default_factory=lambda: Term("call", "density x", (letter("x"),)))
    """That of the observations."""
    size: Term = field(default_factory=lambda: letter("n"))
    is_independent: bool = False

    def note_arguments(self, term: Term) -> None:
        for call in (each for each in walk(term) if each.kind == "call"):
            point, points = call.name.split()[1:2], points_of(call)
            is_of_data = len(points) == 1 and (point[0] in DATA or (points[0].parts == (INDEX,) and len(point[0]) == 1))
            if (
                is_of_data
                and not call.name.endswith("data")
                and (call.parts[0].parts or not call.name.endswith("alone"))
            ):
                self.density = call._replace(parts=(letter(point[0]),))
            if is_of_data or call.name in (LIKELIHOOD, LOG_LIKELIHOOD):
                own = [
                    each for each in call.parts[bool(is_of_data) :] if _is_a_variable(each) and each.name not in DATA
                ]
                self.parameters = tuple(each for each in own if each != self.size) or self.parameters

    def forget(self, names: Sequence[Term]) -> None:
        for name in names:
            self.formulas.pop(key_of(name) or name, None)

    def record(
        self, name: Term, formulas: Sequence[Term], place: Place, is_checked: bool, is_of_a_law: bool = False
    ) -> None:
        if (key := key_of(name)) is None:
            return
        head = name.parts[0] if name.kind == "function" and key.kind == "call" else name
        parameters = head.parts if head.kind in ("letter", "call") and (key != name or not head.parts) else ()
        parameters = head.parts if head.kind == "letter" and key.parts[:1] == (INDEX,) else parameters
        own = [
            each for each in formulas if not any(key_of(part) == key for part in walk(each) if part.kind == key.kind)
        ]
        if key.kind == "call" and key.name.startswith("density") and own and not is_checked:
            self.formulas = {old: each for old, each in self.formulas.items() if old.kind != "moment"}
        if key.kind == "call" and not is_checked:
            self.formulas = {old: each for old, each in self.formulas.items() if old == key or key not in walk(old)}
        self.formulas.pop(key, None)
        if own:
            self.formulas[key] = Stated(parameters, tuple(dict.fromkeys(own)), place, is_checked, is_of_a_law)


class Expansion:
    """One way to put them in. Where a name may mean several formulas, the reading picks one."""

    def __init__(self, stated: StatedFormulas, reading: Reading, letters: Letters = "defined") -> None:
        self.stated, self.reading, self.letters = stated, reading, letters
        self.used: dict[Term, Stated] = {}
        self._open: list[Term] = []
        self._work = 0

    def of(self, term: Term, is_head: bool = False) -> Term:
        self._work += 1
        if self._work > _MOST_WORK or len(self._open) > _DEEPEST:
            raise NotEvaluable("so long a formula")
        if term.kind == "letter":
            return self._letter(term, is_head)
        if term.kind == "call":
            return self._call(term)
        if term.kind in BINDERS:
            body, variable, *ends = term.parts
            return term._replace(parts=(self.of(body), variable, *map(self.of, ends)))
        key = key_of(term)
        known = self._known(key) if key else None
        if term.kind == "moment":
            return self._put_in(term, known) if known and self._choose(term, [True, False]) else self._moment(term)
        if term.kind == "derivative":
            plain = self._derivative(term)
        else:
            plain = term._replace(parts=tuple(map(self.of, term.parts)))
        if key and known and key.kind != "call" and (has(plain, "unknown") or self._choose(key, [False, True])):
            return self._put_in(key, known)
        return plain

    def _moment(self, term: Term) -> Term:
        variable = term.parts[0]
        if term.name in ("E|", "Var|") and is_parameter(variable) and variable.kind == "letter":
            posterior = self.of(Term("call", f"density {variable.name}{GIVEN_THE_DATA}", (variable,)))
            if not has(posterior, "unknown"):
                return _by_integration(term.name[:-1], variable, posterior, variable, "kernel")
        found = Moments(self._simplest, self.stated.is_independent).of(term.name, [*map(self.of, term.parts)])
        return found or _unknown(term)

    def _simplest(self, name: str, of: Term) -> Term:
        """What is said of X is said of X_i and the reverse. But X may be their sum, so that refutes nothing."""
        observed = {each for each in free_letters(of) if each.parts in ((), (INDEX,)) and each.name in DATA}
        bare, indexed = (rewritten(of, {x: letter(x.name, *index) for x in observed}.get) for index in ((), (INDEX,)))
        for subject in dict.fromkeys([of, bare, indexed]):
            key, square = Term("moment", name, (subject,)), Term("moment", "E", (power(subject, TWO),))
            key = key if self._known(key) or name != "Var" else square
            if known := self._known(key):
                formula = self._put_in(
                    key, known if subject == of else known._replace(place=known.place._replace(topic=-1))
                )
                return formula if key.name == name else add(formula, negative(power(self._simplest("E", of), TWO)))
        (variable,) = self.stated.density.parts
        is_of_one = {each for each in free_letters(bare) if each.name in DATA} == {variable} and not has(of, "unknown")
        if is_of_one and self._known(self.stated.density._replace(parts=())):
            return _by_integration(name, bare, self.of(self.stated.density), variable, "density")
        return _unknown(Term("moment", name, (bare,)))

    def _known(self, key: Term) -> Stated | None:
        return None if key in self._open else self.stated.formulas.get(key)

    def _choose(self, key: Term, options: Sequence[object]) -> object:
        return self.reading.choose(Ambiguity("range", repr(key)), options)

    def _put_in(self, key: Term, known: Stated) -> Term:
        self.used[key] = known
        return self._within(
            key, known.formulas[self.reading.choose(Ambiguity("range", f"{key} as"), range(len(known.formulas)))]
        )

    def _within(self, key: Term, formula: Term) -> Term:
        self._open.append(key)
        try:
            return self.of(formula)
        finally:
            self._open.pop()

    def _letter(self, term: Term, is_head: bool) -> Term:
        if self.letters == "unhatted":
            term = term._replace(name=without_hat(term.name))
        general = term._replace(parts=(INDEX,) * len(term.parts))
        for key in (term, general) if self.letters == "defined" or is_head else ():
            if known := self._known(key):
                formula = self._put_in(key, known)
                for index, value in zip(known.parameters, term.parts, strict=False):
                    formula = at(formula, index, value)
                return Term("defined", "", (term, formula))
        return term

    def _derivative(self, term: Term) -> Term:
        body, variable = self.of(term.parts[0], is_head=True), term.parts[1]
        base = base_of(variable)
        if self.letters == "unhatted" and base.kind == "letter":
            variable = rewritten(variable, {base: (base := base._replace(name=without_hat(base.name)))}.get)
        if not any(each.kind == "unknown" or (each.kind, each.name) == ("letter", base.name) for each in walk(body)):
            # Its letters may be functions of the variable.
            body = Term("unknown", repr(body)) if free_letters(body) else body
        return term._replace(parts=(body, self.of(variable) if variable.kind == "letter" else variable))

    def _call(self, term: Term) -> Term:
        if term.name.startswith("extreme "):
            values = (letter(term.name[-1], index) for index in (ONE, Term("number", "2"), Term("number", "3")))
            return function("min" if term.parts == (ONE,) else "max", *values, letter(term.name[-1], self.stated.size))
        key, arguments = term._replace(parts=()), [*map(self.of, term.parts)]
        if term != key and (known := self._known(term)):
            return self._put_in(term, known)
        known, customs = self._known(key), [] if key in self._open else list(self._customary(term))
        if known:
            customs = [each for each in customs if self._rests_on_the_text(each)]
        options = [*([None] if known else []), *customs]
        if not options:
            is_of_data = term.name == self.stated.density.name
            unknown = Term(
                "unknown", term.name, (arguments[0], *self.stated.parameters) if is_of_data else tuple(arguments)
            )
            return self._bound(unknown, self.stated.parameters, arguments[1:], term) if is_of_data else unknown
        custom = options[self.reading.choose(Ambiguity("range", term.name), range(len(options)))]
        points = len(points_of(term))
        if custom is not None:
            return self._bound(self._within(key, custom), self.stated.parameters, arguments[points:], term)
        assert known is not None
        formula = self._put_in(key, known)
        for own, argument in zip(known.parameters[:points], arguments, strict=False):
            formula = at(formula, own, argument)
        return self._bound(formula, known.parameters[points:] or self.stated.parameters, arguments[points:], term)

    def _bound(self, formula: Term, parameters: Sequence[Term], arguments: Sequence[Term], call: Term) -> Term:
        """Plain letters in another order or number than the definition's are only recalled."""
        written = [each.parts[0] if each.kind == "defined" else each for each in arguments]
        if len(parameters) != len(arguments):
            parameters = [each for each in parameters if each.name not in DATA]
            pairs = [pair for pair in zip(written, arguments, strict=True) if pair[0].name not in DATA]
            written, arguments = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        if len(parameters) == 1 < len(arguments) == len(self.stated.parameters):
            parameters = self.stated.parameters  # Its one letter stands for them all.
        if len(parameters) != len(arguments) or set(parameters) == set(written):
            parameters = [rewritten(each, _unhatted) for each in written]
            if not all(map(_is_a_variable, parameters)):
                return Term("unknown", call.name, tuple(arguments))
        for own, plain, argument in zip(parameters, written, arguments, strict=True):
            formula = formula if own == plain else at(formula, own, argument)
        return formula

    def _has_a_prior(self) -> bool:
        return any(self._known(Term("call", f"density {each.name}")) for each in self.stated.parameters)

    def _rests_on_the_text(self, custom: Term) -> bool:
        return any(self._known(each._replace(parts=())) for each in walk(custom) if each.kind == "call")

    def _customary(self, call: Term) -> Iterator[Term]:
        """What a quantity is in terms of the others."""
        name, density, likelihood = call.name, self.stated.density, Term("call", LIKELIHOOD)
        if name == LOG_LIKELIHOOD:
            yield function("log", likelihood)
        elif name == LIKELIHOOD:
            if self._known(Term("call", LOG_LIKELIHOOD)):
                yield function("exp", Term("call", LOG_LIKELIHOOD))
            others = (Term("call", f"density {name}", (letter(name),)) for name in "xy")
            for each in dict.fromkeys([density, *filter(self._rests_on_the_text, others)]):
                indexed = each._replace(parts=(each.parts[0]._replace(parts=(INDEX,)),))
                yield Term("product", "", (indexed, INDEX, ONE, self.stated.size))
                yield each
        elif GIVEN_THE_DATA in name and name.split()[1] not in DATA:
            joint = likelihood, Term("call", name.partition(" | ")[0], call.parts)
            yield multiply(CONSTANT, *joint)
            for evidence in (Term("call", "evidence"), density._replace(name=f"{density.name} alone")):
                yield multiply(*joint, reciprocal(evidence))
        elif name.startswith("density") and "," in name and "|" not in name:
            for point in (each for each in call.parts if is_parameter(each)):
                yield multiply(likelihood, Term("call", f"density {point.name}", (point,)))
        elif name == "evidence" or (name.endswith(" alone") and self._has_a_prior()):
            for variable in self.stated.parameters[:1]:
                prior = Term("call", f"density {variable.name}", (variable,))
                yield Term("mean", "mass", (likelihood, variable, prior))
        elif name.startswith("density"):
            other = name.removesuffix(" alone") if name.endswith(" alone") else f"{name} alone"
            usual = ("density x", "density x alone") if name == density.name and name.split()[1] not in DATA else ()
            yield from (
                Term("call", each, call.parts[:1]) for each in (other, *usual) if self._known(Term("call", each))
            )
            if name == density.name and call.parts[0] == density.parts[0] and self._known(likelihood):
                yield likelihood


def _unknown(moment: Term) -> Term:
    """It varies with the letters that are not random, so that r(a) = E[(X - a)^2] differs from r(b)."""
    letters = free_letters(moment)
    constants = {each for each in letters if not each.parts and each.name in _CONSTANTS}
    return Term("unknown", repr(moment), tuple(sorted({*filter(is_parameter, letters), *constants})))


def _by_integration(name: str, of: Term, weight: Term, variable: Term, kind: str) -> Term:
    mean = Term("mean", kind, (of, variable, weight))
    return (
        mean if name == "E" else add(Term("mean", kind, (power(of, TWO), variable, weight)), negative(power(mean, TWO)))
    )


def _unhatted(term: Term) -> Term | None:
    return term._replace(name=without_hat(term.name)) if term.kind == "letter" else None
