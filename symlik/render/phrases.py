"""Fill the catalogue's templates: from a `Phrase` to the words and formulas of a sentence."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from sympy import Basic, MatrixBase, Mod, Rational, S, Symbol

from symlik.errors import OutputError
from symlik.laws import Distribution
from symlik.laws.family import Family
from symlik.proof.claims import AllOf, Claim, HasDistribution, Relation, Stationary
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain
from symlik.proof.families import Member
from symlik.proof.nodes import Estimate, Named
from symlik.proof.steps import Phrase, Proof, phrase
from symlik.render.catalogue import GAP
from symlik.render.characters import escaped
from symlik.render.document import Display, Emphasis, Inline, Latex, Math, Piece, Reference, Row, Style
from symlik.render.formula.algebra import PrintContext
from symlik.render.formula.laws import law_of
from symlik.render.formula.numbers import number_latex
from symlik.render.formula.printer import Printer
from symlik.render.formula.relations import Sides, range_of, set_of, sides_of
from symlik.render.formula.width import TEXT, formula_width, is_wider

_PART = re.compile(rf"(?P<apart>\$)?\$(?P<math>[^$]+)\$(?(apart)\$)|\*(?P<emphasis>[^*]+)\*|{GAP.pattern}")
SENTENCE_ENDS = (".", "。", "?", "!")
_RANDOM_TERMS = ("estimator", "statistic", "statistics")
_DISPLAY_PUNCTUATION = {".": ".", ",": ",", ";": ";", "。": ".", "、": ",", "．": ".", "，": ","}
_WIDEST_INLINE = 0.55
_WIDEST_BRIEF = 10.5
_MOST_SLASHES = 3
_MOST_COLUMNS_SHOWN = 5
# What a row needs beside its widest unbreakable part: an indent, a sign, brackets and a full stop.
_ROW_MARGIN = 7.0

# Entries that quote a general identity, and the letters in them that stand for anything.
_IDENTITIES = {"law.gamma_moments", "law.chi_squared_moments"} | frozenset(
    f"integral.{name}"
    for name in (
        "gamma", "beta", "beta_prime", "gaussian", "exponential_integral", "bessel_i", "bessel_generating",
        "negative_binomial_series",
    )
)  # fmt: skip
_DUMMY_LETTER = re.compile(r"\\[A-Za-z]+|(?P<letter>[cjrsvz])")
_EQUATION = re.compile(r"@(\w+) = @(\w+)")

Cite = Callable[[Sequence[Proof]], Sequence[Phrase]]


class _Terms(dict[str, Any]):
    """What may fill an entry's gaps."""

    def __init__(self, key: str, terms: Mapping[str, Any]) -> None:
        super().__init__(terms)
        self.key = key

    def __missing__(self, name: str) -> Any:
        raise OutputError(f"the catalogue's entry {self.key} has the gap @{name}, for which there is no term")


class PhraseFormatter:
    """Formats the phrases about one model."""

    def __init__(
        self, model: Declaration, style: Style, cite: Cite | None = None, known: dict[Any, Any] | None = None
    ) -> None:
        """`known` holds what each sign means by now, and is shared by all the models of a document."""
        self.known = {} if known is None else known
        self.style, self.words = style, style.words
        self.printer = Printer(model, style.notation, style.width - _ROW_MARGIN)
        self.printer.otherwise = escaped(self.words["language.otherwise"])
        self.printer.either = escaped(self.words["language.or"])
        self.printer.shows_limits = not style.slashes
        self.cite = cite or (lambda proofs: [phrase("notes.result_above")] if proofs else [])
        self.stated: list[Named] = []
        """The names that the words so far have defined by an equation."""
        self.new_laws: list[Family] = []
        """Those that the glossary has yet to define."""
        self.shown = PrintContext(inline=style.slashes)

    def sentence(self, words: Phrase, claim: Claim | None = None, **more: Any) -> list[Piece]:
        """Each display takes in the punctuation that follows it."""
        pieces: list[Piece] = []
        for piece in self._fill_template(words, {"claim": claim, **more}, may_display=True):
            if isinstance(piece, str) and pieces and isinstance(last := pieces[-1], Display):
                if piece[:1] in _DISPLAY_PUNCTUATION:
                    row = last.rows[-1]._replace(punctuation=_DISPLAY_PUNCTUATION[piece[0]])
                    pieces[-1], piece = Display((*last.rows[:-1], row)), piece[1:]
                piece = piece.lstrip()
            pieces += [piece] if piece else []
        if self.words[words.key].startswith("@") and pieces and isinstance(pieces[0], str):
            pieces[0] = pieces[0][:1].upper() + pieces[0][1:]
        return pieces

    def line(self, term: Any, claim: Claim | None = None) -> tuple[Inline, ...]:
        """A reason, a caption or a cell: nothing in it is displayed."""
        pieces = (
            self._fill_template(term, {"claim": claim}, False)
            if isinstance(term, Phrase)
            else self._term(term, PrintContext(), False)
        )
        return tuple(piece for piece in pieces if not isinstance(piece, Display))

    def sides(self, term: Any, at: PrintContext) -> Sides | None:
        """The term as one formula, if it is one."""
        if _is_definition(term):
            self.stated.append(self.printer.with_named_sum(term.left))
            if self.printer.has_own_symbol(term.left):
                term = term.left
        law = term.law if isinstance(term, HasDistribution) else term
        if isinstance(law, Distribution) and law.family not in self.known:
            self.known[law.family] = law
            self.new_laws.append(law.family)
        if isinstance(term, HasDistribution) and (defined := self._with_definition(term, at)):
            return defined
        match term:
            case Sides():
                return term
            case Math(latex):
                return Sides("", "", latex)
            case Claim():
                return sides_of(self.printer, term, at)
            case Distribution():
                return Sides("", "", law_of(self.printer, term, at))
            case Domain():
                return Sides("", "", set_of(self.printer, term, at))
            case (Symbol() as symbol, Domain() as domain):
                return Sides("", "", range_of(self.printer, symbol, domain, at))
            case Basic() | int():
                return Sides("", "", self.printer.formula(S(term), at))
        return None

    def _with_definition(self, claim: HasDistribution, at: PrintContext) -> Sides | None:
        """A sum that gets its letter here is defined in the same formula: T = sum ~ law."""
        name = self.printer.with_named_sum(claim.statistic)
        is_the_sum = type(name) is Named and self.printer.with_named_sum(name.body) == name
        if not is_the_sum or self.known.get(name.label) == name.body:
            return None
        self.stated.append(name)
        at = at._replace(random=True)
        definition = sides_of(self.printer, Relation(name, "=", name.body), at)
        return Sides(str(definition), r"\sim", law_of(self.printer, claim.law, at))

    def _fill_template(self, words: Phrase, context: Mapping[str, Any], may_display: bool) -> list[Piece]:
        terms = _Terms(words.key, {"n": self.printer.model.n, **context, **dict(words.terms)})
        if self.printer.model.given and "@given_event" in self.words[words.key]:
            terms["given_event"] = Math(self.printer.given_event())
        # The words themselves say what these names mean.
        self.stated += terms.get("defined", ())
        for name in ("level", "tail", "complement"):
            if isinstance(chance := terms.get(name), Rational):
                terms[name] = Math(number_latex(self.printer, chance))
        template, pieces, end = self._entry(words.key, terms), list[Piece](), 0
        for part in _PART.finditer(template):
            pieces.append(template[end : part.start()])
            end = part.end()
            if part["emphasis"]:
                pieces.append(Emphasis(part["emphasis"]))
            elif part["math"]:
                formula = self._with_free_letters(part["math"]) if words.key in _IDENTITIES else part["math"]
                pieces.append(
                    self._fill_formula(self.style.notation.apply_to(formula), terms, may_display, part["apart"])
                )
            elif (name := part["braced"] or part["name"]) == "display":
                shown = terms.get("display", terms["claim"])
                apart = may_display and not ("display" not in terms and self.is_brief(shown))
                at = self.shown._replace(random=bool(part["random"]))
                pieces += (
                    [*self._display(shown, at), *self._convention(apart=True)]
                    if apart
                    else self._term(shown, at, False)
                )
            else:
                at = PrintContext(random=bool(part["random"]) or name in _RANDOM_TERMS)
                pieces += self._term(terms[name], at, may_display)
        return [piece for piece in (*pieces, template[end:]) if piece]

    def _entry(self, key: str, terms: dict[str, Any]) -> str:
        """The entry `KEY_summed` serves a discrete law, and `KEY_in_range` a single parameter, if there is one."""
        model = self.printer.model
        if len(model.params) == 1 and not model.structure and (entry := self.words.get(f"{key}_in_range")):
            ((parameter, values),) = model.params.items()
            terms["range"] = (parameter, replace(values, low_open=True, high_open=True))
            return entry
        return (model.discrete and self.words.get(f"{key}_summed")) or self.words[key]

    def _with_free_letters(self, identity: str) -> str:
        """Rename the dummy letters of an identity that the model uses for something else."""
        taken = self.printer.letters.taken
        spare = (letter for letter in "kwumhgab" if letter not in taken)
        clashes = sorted({found["letter"] for found in _DUMMY_LETTER.finditer(identity) if found["letter"] in taken})
        renamed = dict(zip(clashes, spare, strict=False))
        return _DUMMY_LETTER.sub(lambda found: renamed.get(found[0], found[0]), identity)

    def _fill_formula(self, template: str, terms: Mapping[str, Any], may_display: bool, apart: str | None) -> Piece:
        """Mathematics that the catalogue spells out, with terms in its gaps. Between $$ it is displayed."""
        if equation := _EQUATION.fullmatch(template):
            name, formula = (terms[gap] for gap in equation.groups())
            if isinstance(name, Named) and name.body == formula:
                self.stated.append(name)

        def filled(at: PrintContext) -> str:
            def gap(match: re.Match[str]) -> str:
                name = match["braced"] or match["name"]
                term, here = terms[name], at._replace(random=bool(match["random"]) or name in _RANDOM_TERMS)
                before, after = template[: match.start()].rstrip()[-1:], template[match.end() :].lstrip()[:1]
                if isinstance(term, Basic) and after == "^":
                    return self.printer.base(term, here)
                if isinstance(term, Basic) and (before in ("-", "/") or after == "/"):
                    return self.printer.factor(term, here)
                text = ", ".join(str(self.sides(part, here) or part) for part in _members(term))
                return (" " if re.search(r"\\[A-Za-z]+$", template[: match.start()]) else "") + text

            return GAP.sub(gap, template)

        latex = filled(PrintContext(inline=True))
        is_displayed = may_display and (apart or self.is_wide(latex))
        return Display((Row("", "", filled(self.shown)),)) if is_displayed else Math(latex)

    def is_brief(self, claim: Any) -> bool:
        """Whether a claim is short enough to be set inline."""
        formulas = [str(self.sides(member, PrintContext(inline=True)) or "\\begin") for member in _members(claim)]
        plain = not re.search(r"\\(sum|prod|int|frac|begin|lim)|/.*/|/.*\(.*\(", " ".join(formulas))
        return plain and len(formulas) <= 2 and max(formula_width(f, TEXT) for f in formulas) <= _WIDEST_BRIEF

    def is_wide(self, latex: str) -> bool:
        intricate = r"\begin" in latex or latex.count("/") > _MOST_SLASHES or latex.count(r"\prod") > 2
        return intricate or is_wider(latex, min(_WIDEST_INLINE * self.style.width, 26), TEXT)

    def _term(self, term: Any, at: PrintContext, may_display: bool) -> list[Piece]:
        if isinstance(term, str | Math | Reference | Latex):
            return [term]
        if isinstance(term, Phrase):
            return self._fill_template(term, {"claim": None}, may_display)
        if isinstance(term, Relation) and isinstance(term.left, Mod) and (term.left.args[1], term.op) == (2, "="):
            return self._fill_template(
                phrase("notes.odd" if term.right else "notes.even", number=term.left.args[0]), {}, False
            )
        if sides := self.sides(term, at.small):
            latex = self.printer.without_limits(str(sides)) if str(sides).count(r"\sum") > 1 else str(sides)
            wide = may_display and not self.style.slashes and (self.is_wide(latex) or _is_long_quotient(sides))
            if wide:
                return self._display(term, self.shown._replace(random=at.random))
            return [Math(latex), *(self._convention() if may_display else ())]
        if isinstance(term, Claim) and not isinstance(term, AllOf):
            return self._fill_template(_in_words(term), {"claim": term}, may_display)
        members = _members(term)
        if all(isinstance(member, Proof) for member in members):
            members = list(self.cite(members))
        members = self._with_ranges(members, at)
        parts = [self._term(member, at, may_display) for member in members]
        some_wide = any(isinstance(piece, Display) for part in parts for piece in part)
        if len(parts) > 1 and some_wide and all(self.sides(member, at) for member in members):
            return self._display(term, self.shown._replace(random=at.random))
        return self.listed(parts)

    def _convention(self, apart: bool = False) -> list[Piece]:
        """Books differ on the gamma law's second argument, so it is named at the first mention."""
        if [family.name for family in self.new_laws[-1:]] != ["gamma"]:
            return []
        self.new_laws.pop()
        return [self.words["law.shape_and_rate_apart" if apart else "law.shape_and_rate"]]

    def _with_ranges(self, members: Sequence[Any], at: PrintContext) -> list[Any]:
        """Write p > 0 and p < 1 as 0 < p < 1."""
        joined: list[Any] = []
        if all(isinstance(member, Relation) and member.op != "=" for member in members):
            sides = [member.left for member in members]
            members = sorted(members, key=lambda member: sides.index(member.left))
        for high in members:
            low = joined[-1] if joined else None
            if _bounds_below(high) and isinstance(low, Relation) and low.left == high.left and low.op in ("<", "<="):
                low, high = high, low
            bounds = isinstance(low, Relation) and isinstance(high, Relation) and low.left == high.left
            if isinstance(low, Relation) and bounds and _bounds_below(low) and high.op in ("<", "<="):
                start, sign = self.printer.formula(low.right, at.small), "<" if low.op == ">" else r"\le"
                joined[-1] = Sides(start, sign, str(self.sides(high, at.small)))
            else:
                joined.append(high)
        return joined

    def listed(self, parts: Sequence[Sequence[Piece]]) -> list[Piece]:
        pieces: list[Piece] = []
        for position, part in enumerate(parts):
            joint = "language.and" if position == len(parts) - 1 else "language.comma"
            pieces += [self.words[joint], *part] if position else part
        return pieces

    def _entry_by_entry(self, term: Any) -> list[Any]:
        """An equation between matrices that would not fit is one equation for each entry."""
        if not (isinstance(term, Relation) and all(isinstance(side, MatrixBase) for side in (term.left, term.right))):
            return [term]
        whole = Printer(self.printer.model, self.style.notation).formula(term.right)
        if formula_width(whole) <= self.printer.room and term.right.cols <= _MOST_COLUMNS_SHOWN:
            return [term]
        return list(
            dict.fromkeys(Relation(left, term.op, right) for left, right in zip(term.left, term.right, strict=True))
        )

    def _display(self, term: Any, at: PrintContext) -> list[Piece]:
        members = term.equations if isinstance(term, Stationary) else _members(term)
        rows = [self.sides(part, at) for member in members for part in self._entry_by_entry(member)]
        if not rows or not all(rows):
            return self._term(term, at, may_display=not self.sides(term, at) and len(rows) == 1)
        formulas = [Row(sides.left, sides.sign, sides.right, (), ",") for sides in rows if sides]
        # Side by side if they fit on one line, or else four of them on two.
        for count in [len(rows), *[2] * (len(rows) == 4)] if len(rows) > 1 and not self.style.slashes else ():
            lines = [r", \qquad ".join(map(str, rows[k : k + count])) for k in range(0, len(rows), count)]
            if not any(is_wider(line, min(self.style.width, 46) - _ROW_MARGIN) for line in lines):
                formulas = [Row("", "", line, (), ",") for line in lines]
                break
        return [Display((*formulas[:-1], formulas[-1]._replace(punctuation="")))]


def terms_in(words: Phrase) -> list[Any]:
    """What fills the gaps, with the items of a list one by one."""
    return [part for _, term in words.terms for part in (term if type(term) is tuple else [term])]


def _bounds_below(term: Any) -> bool:
    return isinstance(term, Relation) and term.op in (">", ">=")


def _is_long_quotient(sides: Sides) -> bool:
    """An equation for a long quotient is hard to read with a slash if it has a root, or brackets within brackets."""
    right = sides.right
    is_intricate = ("/" in right and r"\sqrt" in right) or r"/\bigl( (" in right
    return bool(sides.left) and is_intricate and formula_width(right, TEXT) > _WIDEST_BRIEF


def _is_definition(term: Any) -> bool:
    if not (isinstance(term, Relation) and term.op == "=" and isinstance(term.left, Named)):
        return False
    return isinstance(term.left, Estimate) or term.right == term.left.body


def _is_pair(term: Any, second: type) -> bool:
    return (
        isinstance(term, tuple)
        and len(term) == 2
        and isinstance(term[0], Symbol | Member)
        and isinstance(term[1], second)
    )


def _members(term: Any) -> list[Any]:
    """The items of a list. A pair inside one is a symbol with its value or its set."""
    if isinstance(term, AllOf):
        return [member for claim in term.claims for member in _members(claim)]
    if type(term) not in (tuple, list) or _is_pair(term, Domain):
        return [term]
    return [Relation(member[0], "=", member[1]) if _is_pair(member, Basic) else member for member in term]


def _in_words(claim: Any) -> Phrase:
    return Phrase(f"claim.{type(claim).__name__}", tuple((f.name, getattr(claim, f.name)) for f in fields(claim)))
