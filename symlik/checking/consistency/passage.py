"""Follow a text's statements in order: judge each link, and keep what it says of a name or an unknown."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal, NamedTuple

from symlik.checking.consistency import quantities
from symlik.checking.consistency.equations import Equation, consequence, likelihood_equation
from symlik.checking.consistency.links import Finding, Link
from symlik.checking.consistency.quantities import GIVEN_THE_DATA, LIKELIHOOD, points_of
from symlik.checking.consistency.sides import MOST_READINGS, Side, SideReader
from symlik.checking.consistency.stated import Place, Stated, StatedFormulas, key_of
from symlik.checking.consistency.terms import (
    CONSTANT,
    DATA,
    TWO,
    ZERO,
    Term,
    add,
    base_of,
    free_letters,
    function,
    has,
    is_parameter,
    letter,
    multiply,
    negative,
    walk,
)
from symlik.checking.consistency.unusual_ranges import UnusualRanges
from symlik.checking.scopes.law_mentions import Parametrisation
from symlik.reader import ReadError
from symlik.reader.statements import Statement, split_statements

_EQUALITIES, _INEQUALITIES = ("=", "≈", "∝"), ("<", ">", "<=", ">=")
_DROPS = re.compile(r"(?i)\b(?:drop|ignor|omit|discard|neglect)|up to an? |not depend|定数")
_SOLVES = re.compile(r"(?i)\bsolv|\brearrang|解くと|解いて")
_REDEFINES = re.compile(r"(?i)\b(?:define|consider|instead|now|new|if|when|for|under|case|negative|average)")
_REASON = re.compile(r"(?:\\because|(?i:since|because|where|let)\W*)[\s&]*$")
_QUANTITIES = re.compile(
    r"(?i:hat |tilde |density|evidence|mle?|map|cr|clr|lrt?|score|inf|lik|var|exp|post|prior|est|dens|deriv|hess|bound"
    r"|mean|mode|bias|power|eff)|(?:ell|[FGHIJKLMRSUhms]|mu|sigma)(?:$|[_'])|(?:theta|lambda|p|alpha|beta)$"
)
"""Names that have a meaning under a law, so that a formula for one is a claim."""
_MOST_EQUATIONS, _LONGEST_SOLVING = 4, 3

Premise = Literal["label", "quantity", "equation", "law", "condition"]
"""What a link may only state: the author's own name, a quantity's formula, an equation to solve, the model, a range."""


class Opinion(NamedTuple):
    row: int
    position: int
    found: Finding | Premise | None


@dataclass
class Chain:
    """What a statement that opens with a sign goes on from."""

    head: Side | None = None
    last: Side | None = None
    formulas: list[Term] = field(default_factory=list)
    """Those that it has given for its head, the latest first."""
    is_loose: bool = False
    """Whether it has dropped a factor, after which authors drop more without saying so."""
    is_checked: bool = False
    is_tied: bool = True
    """Whether the last side still equals the head."""
    length: int = 0


class Setting(NamedTuple):
    """Where a link stands in its statement."""

    is_first: bool
    is_solving: bool
    ends_in_zero: bool
    follows_arrow: bool
    leads_to_arrow: bool


class Passage:
    def __init__(self) -> None:
        self.stated, self.sides, self.place, self.chain = StatedFormulas(), SideReader(), Place(), Chain()
        self.equations: deque[Equation] = deque(maxlen=_MOST_EQUATIONS)
        self.seen: set[str] = set()
        """The names that formulas have used."""
        self.lead = ""
        """The words before the display."""
        self.refutes = True
        self.ranges = UnusualRanges()

    def learn(self, formula: str) -> None:
        """Running text is not reported on, but it may give a name its formula."""
        chain, self.chain, self.refutes = self.chain, Chain(), False
        try:
            self.check(formula, {}, "")
        finally:
            self.chain, self.refutes = chain, True

    def declare(self, subject: str, laws: Sequence[Parametrisation], is_new: bool) -> None:
        """Take a variable's density from the model, unless the text has written it out since."""
        if (side := self._noted(self.sides.subject(self.sides.tokens(subject), subject))) is None:
            return
        if is_new or not (known := self._known(side.term)) or known.is_of_a_law:
            densities = []
            for law in laws:
                arguments = [self.sides.formula(self.sides.tokens(text), text) for _, text in law.arguments]
                if terms := [each.term for each in arguments if each and all(arguments)]:
                    densities.append(quantities.stated_density(law, side.term.parts[0], terms))
                    if side.term.name == self.stated.density.name:
                        self.stated.parameters = tuple(filter(is_parameter, terms)) or self.stated.parameters
            self.stated.record(side.term, densities, self.place, is_checked=True, is_of_a_law=True)

    def check(self, text: str, results: Mapping[int, str], lead: str) -> list[Opinion]:
        """`results` has those that links have already, by the positions of their signs."""
        try:
            statements = split_statements(self.sides.tokens(text))
        except ReadError:
            self.chain, self.place = Chain(), self.place._replace(topic=self.place.topic + 1)
            return []
        opinions, main, self.lead = list[Opinion](), self.chain, lead
        for statement in (each for each in statements if each.is_side_remark and re.search("where|with", each.words)):
            self.chain = Chain()
            list(self._statement(statement, None, text, {}))
        for statement, following in zip_longest(statements, statements[1:]):
            self.chain = Chain() if statement.sides[0] else main
            if not (statement.signs or statement.is_side_remark or (following and not following.sides[0])):
                opinions.append(Opinion(0, statement.start, None))
            opinions += self._statement(statement, following, text, results)
            is_aside = statement.is_side_remark or _REASON.search(text, max(0, statement.start - 30), statement.start)
            main = main if is_aside and not statement.arrow and main.last else self.chain
        self.chain = main
        return opinions

    def _statement(
        self, statement: Statement, following: Statement | None, text: str, results: Mapping[int, str]
    ) -> Iterator[Opinion]:
        chain, signs = self.chain, [sign.text for sign in statement.signs]
        if statement.sides[0]:
            read = self.sides.subject if signs[:1] == ["~"] else self.sides.formula
            chain.head = chain.last = self._noted(read(statement.sides[0], text))
        head = chain.head.term if chain.head else None
        for place, (sign, row, tokens) in enumerate(
            zip(statement.signs, statement.rows, statement.sides[1:], strict=True)
        ):
            kind, result = sign.text.replace(":=", "="), results.get(sign.start, "skipped")
            points = points_of(head) if head and kind in ("~", *_EQUALITIES) else ()
            law = self.sides.law(tokens, text, points[0]) if points else None
            kind = kind if not (law and head) else "∝" if GIVEN_THE_DATA in head.name else "="
            right, found = law or self._noted(self.sides.formula(tokens, text)), None
            chain.is_loose |= kind == "∝"
            setting = Setting(
                is_first=not chain.length,
                is_solving=bool(statement.arrow or _SOLVES.search(self.lead) or statement.rows[0] > 1 or not self.lead),
                ends_in_zero=[token.text for token in statement.sides[-1]] == ["0"],
                follows_arrow=bool(statement.arrow),
                leads_to_arrow=bool(following and following.arrow) and place == len(signs) - 1,
            )
            if chain.last and right and kind in (*_EQUALITIES, *_INEQUALITIES):
                is_loose = chain.is_loose or bool(head and has(head, "call") and _DROPS.search(self.lead))
                counts = frozenset(self.sides.notation.counts)
                link = Link(self.stated, counts, self.place, chain.last, right, kind, head, is_loose)
                if result == "skipped":
                    found = self._judge(link, setting, sign.text == ":=", bool(law))
                elif result == "defined" and sign.text == "=" and setting.is_solving and setting.is_first:
                    found = self._solution(link, setting) if link.left.term.kind == "letter" else None
                if isinstance(found, Finding) and self._may_depend_on_a_range(link, found):
                    found = None
                if isinstance(found, Finding):
                    result = "verified" if found.holds else "refuted"
                    if found.holds and found.instance:
                        link.right = right = right._replace(readings=(found.instance.written[1],))
                self._keep(link, result, found, bool(law))
            elif head and kind in _EQUALITIES and not chain.formulas:
                self.stated.record(head, [], self.place, is_checked=False)  # It has a new formula, which is unread.
            self.seen |= {each.name for side in (chain.last, right) if side for each in walk(side.term)}
            chain.last, chain.length, chain.is_tied = right, chain.length + 1, chain.is_tied and kind in _EQUALITIES
            yield Opinion(row, sign.start, "condition" if _is_a_condition(statement, found) else found)

    def _may_depend_on_a_range(self, link: Link, found: Finding) -> bool:
        instances = [found.instance] if found.instance else link.instances[:1]
        sides = [link.left.term, link.right.term, *(side for each in instances for side in (each.left, each.right))]
        return self.ranges.bear_on(sides, link.sign in _INEQUALITIES)

    def _noted(self, side: Side | None) -> Side | None:
        if side:
            self.stated.size = self.sides.notation.size
            self.stated.note_arguments(side.term)
        return side

    def _known(self, name: Term | None) -> Stated | None:
        return self.stated.formulas.get(key) if name and (key := key_of(name)) else None

    def _judge(self, link: Link, setting: Setting, defines: bool, is_law: bool) -> Finding | Premise | None:
        left, right = link.left.term, link.right.term
        name = _name_in(left)
        known = self._known(name)
        if link.sign in _INEQUALITIES:
            return None if setting.is_first else link.bound()
        if is_law and link.sign == "=":
            return "law" if known and known.is_of_a_law and link.identity() else None
        if defines and setting.is_first:
            return "label" if name else None
        if found := link.identity():
            # To say again what could not be checked proves nothing.
            is_repeated = (
                known and not known.is_checked and found.instance and found.instance.written[1] in known.formulas
            )
            return "quantity" if is_repeated else found
        if link.sign == "∝":
            found = link.refutation(may_scale=False) if self.refutes else None
            return found or ("quantity" if name and _is_unknown(link) else None)
        if ZERO in (left, right) and has(add(link.head or ZERO, left, right), "derivative"):
            return "equation"
        may_solve = setting.is_first or (link.head and link.head.kind == "letter")
        if may_solve and (found := self._solution(link, setting)):
            return found
        is_a_step = self._is_a_step(left, setting)
        may_scale = setting.ends_in_zero or (left.kind == "call" and not known)
        if self.refutes and is_a_step and link.sign == "=" and (found := link.refutation(may_scale)):
            return found
        return self._premise(link, setting, bool(known and not is_a_step))

    def _solution(self, link: Link, setting: Setting) -> Finding | None:
        left = link.left.term
        is_inverted = left.kind == "letter" and left not in walk(link.right.term) and setting.is_first
        if is_inverted and any(left in free_letters(each.right) for each in link.instances[:1]):
            # It solves the definition of another letter for this one, and so is an identity.
            return link.identity() or (
                link.refutation(may_scale=False) if self.refutes and setting.is_solving else None
            )
        held = [each for each in self.equations if self.place.display - each.place.display <= _LONGEST_SOLVING]
        may_refute = self.refutes and setting.is_solving and setting.is_first and bool(held)
        return consequence(
            link, [*held, *likelihood_equation(self.stated, left, self.place)], may_refute, setting.follows_arrow
        )

    def _is_a_step(self, left: Term, setting: Setting) -> bool:
        """Whether the link is written as an identity, and not as an equation or a new meaning of its name."""
        name = _name_in(left)
        if name and name.kind != "derivative" and (known := self._known(name)):
            is_near = known.place.section == self.place.section and known.place.display >= self.place.display - 1
            return is_near and name.kind != "letter" and not _REDEFINES.search(self.lead)
        if not setting.is_first:
            return not setting.leads_to_arrow
        if name and name.kind == "moment":
            return not (setting.leads_to_arrow or _REDEFINES.search(self.lead))
        return has(left, "derivative", "integral") or bool(name and has(name, "call"))

    def _premise(self, link: Link, setting: Setting, is_redefined: bool) -> Premise | None:
        left, right = link.left.term, link.right.term
        name, label = _name_in(left), _name_in(right)
        is_named = name and right != ZERO and name not in free_letters(right)
        if name and is_named and setting.is_first and (name.kind == "letter" or is_redefined or _is_unknown(link)):
            # A mean that is equated to moments or to an integral may be a wrong general formula.
            is_a_mean = name.name == "E" and name.parts[0] in map(letter, "xy") and has(right, "integral")
            return None if name.kind == "moment" and (is_a_mean or has(right, "moment")) else _kind_of(name)
        if label and self._is_new(label):
            return _kind_of(label) if label.kind == "call" else "quantity"
        if setting.leads_to_arrow and (setting.is_first or right == ZERO):
            return "equation"
        is_of_densities = has(left, "call") and not has(left, "add", "moment", "negative")
        gives_them = (name or is_of_densities) and not setting.is_first and not has(right, "call", "moment")
        return "quantity" if gives_them and _is_unknown(link) else None

    def _is_new(self, name: Term) -> bool:
        if known := self._known(name):
            return name.kind == "call" and known.place.section != self.place.section and _kind_of(name) == "label"
        return name.kind in ("letter", "call") and name.name not in self.seen

    def _keep(self, link: Link, result: str, found: Finding | Premise | None, is_law: bool) -> None:
        chain, left, right = self.chain, link.left.term, link.right.term
        head, is_first = _name_in(link.head) if link.head else None, not chain.length
        instance = found.instance if isinstance(found, Finding) else None
        if link.sign in _INEQUALITIES:
            return
        if result == "refuted":
            # What rests on a slip is neither right nor a new slip.
            chain.is_tied = False
            self.stated.forget([*(instance.used if instance else ()), *([head] if head else ())])
            return
        if link.sign == "=" and (ZERO in (left, right) or not instance or left.kind in ("letter", "derivative")):
            self._keep_equation(left, right, is_first)
        if (label := _name_in(right)) and found in ("label", "quantity") and not (is_first and head):
            self._record(label, right, link.left.readings, False)
        if is_first and left.kind in ("letter", "sum", "multiply") and not has(right, "letter", "call", "moment"):
            self.stated.numbers[left] = right
            return
        if not is_first and (name := _name_in(left)) and name.kind == "call" and found == "quantity":
            self._record(name, left, link.right.readings, False)
        is_identity = result == "verified" and (found is None or instance is not None or has(right, "call"))
        is_posed = chain.formulas and not (is_identity or found == "quantity" or has(left, "call", "moment"))
        chain.is_tied &= not is_posed and right != ZERO
        if head and link.head and chain.is_tied and (free_letters(right) or not chain.formulas):
            chain.is_checked = result == "verified" and (is_first or chain.is_checked)
            new = [multiply(CONSTANT, each) if chain.is_loose else each for each in link.right.readings]
            chain.formulas = [*new, *(chain.formulas if not is_identity or has(right, "call") else ())][:MOST_READINGS]
            self._record(head, link.head, chain.formulas, chain.is_checked, is_law)

    def _keep_equation(self, left: Term, right: Term, is_first: bool) -> None:
        """A first derivative is there to be set to 0."""
        is_a_slope = is_first and left.kind == "derivative" and left.parts[0].kind != "derivative" and key_of(left)
        if ZERO in (left, right) or is_a_slope:
            self.equations.appendleft(Equation(left if right == ZERO else right, self.place))
        elif left.kind == "letter" or not has(left, "call", "moment", "derivative"):
            self.equations.appendleft(Equation(add(left, negative(right)), self.place, left))

    def _record(
        self, name: Term, written: Term, formulas: Sequence[Term], is_checked: bool, is_law: bool = False
    ) -> None:
        formulas = [function("sqrt", each) for each in formulas] if written.kind == "power" else formulas
        letters = free_letters(add(*formulas))
        if name.kind == "letter" and " " not in name.name and self._is_solved_for(name, letters):
            name = name._replace(name=f"hat {name.name}")
        if name.name.removesuffix(" alone") == self.stated.density.name and not name.parts[0].parts:
            observed = [each for each in letters if each.name == name.parts[0].name]
            if observed and all(each.parts for each in observed):  # Its x is the whole sample.
                name = Term("call", "evidence" if name.name.endswith("alone") else LIKELIHOOD, name.parts[1:])
        if name.kind == "call" and not points_of(name):
            self.sides.notation.functions.add(name.name.partition("_")[0])
        self.stated.record(name, formulas, self.place, is_checked, is_law)

    def _is_solved_for(self, name: Term, letters: set[Term]) -> bool:
        """A parameter's solution is its estimate. As its definition, it would make false identities true."""
        earlier = (each for each in list(self.equations)[1:] if each.place.display >= self.place.display - 1)
        is_estimated = name in map(base_of, self.stated.parameters) and any(each.name in DATA for each in letters)
        return is_estimated or (is_parameter(name) and any(name in free_letters(each.gap) for each in earlier))


def _is_unknown(link: Link) -> bool:
    """Whether the text has given nothing to compare the link with."""
    usual = (each for each in link.instances if each.written == (link.left.term, link.right.term))
    return all(has(each.left, "unknown") and not has(each.right, "unknown") for each in usual)


def _is_a_condition(statement: Statement, found: Finding | Premise | None) -> bool:
    """Such as `x > 0` or the `k = 0` of `k = 0, 1, ...`, beside a formula."""
    signs = {sign.text for sign in statement.signs}
    is_short = all(len(side) < 9 for side in statement.sides[: 1 if "in" in signs else None])
    is_listed = signs == {"="} and [token.kind for side in statement.sides for token in side] == ["NAME", "NUMBER"]
    is_a_range = is_listed or signs <= {*_INEQUALITIES, "!=", "in"}
    return statement.is_side_remark and is_short and is_a_range and not isinstance(found, Finding)


def _name_in(side: Term) -> Term | None:
    """The side, if it is a name that a formula can be given to. A squared letter is one too."""
    base = side.parts[0] if side.kind == "power" and side.parts[1] == TWO and side.parts[0].kind == "letter" else side
    return base if key_of(base) else None


def _kind_of(name: Term) -> Premise:
    return "label" if name.kind in ("letter", "call") and not _QUANTITIES.match(name.name) else "quantity"
