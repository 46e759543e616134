"""What a text shows of its indexed letters: their ranges, which are vectors, and which it has defined."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from symlik.reader.brackets import pair_brackets
from symlik.reader.cursor import arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.lexer import lex
from symlik.reader.matrices.tokens import respelled, with_sigma_named
from symlik.reader.products import strip_braces
from symlik.reader.statements import Statement, split_statements
from symlik.reader.syntax import Syntax, parse
from symlik.reader.tokens import Token, tokenize

DOT = "."
"""In y_{i.}, the place of an index that is summed over."""
DENSITIES = ("p", "P", "f", "q", "Pr", "bbP")
_DOTTED = re.compile(r"_\{(?:[a-z,+ .]|\\cdot|\\bullet)*\}|_\.")
_WEIGHT = re.compile(r"(\\gamma|\\tau|r) ?(?:\\left)?\( ?z_\{([a-z], ?[a-z]|[a-z]{2})\} ?(?:\\right)?\)")
"""A responsibility that is written as a function of the latent indicator."""
_INDEX = re.compile(r"[a-zKCNMJ]|\d+|ell|\.|[a-z]_[a-z]")
_ESTIMATE = re.compile(r"(?i)mle?|new|star|\*|ols|(?:\(\))?\(?[tmr]1\)?|\(\)\(new\)")
_ITERATE = re.compile(r"(?:\(\))?\(?(?:t|old)\)?")
_SAME_NAME = {"LL": "ell", "l": "ell", "Pr": "p", "P": "p", "bbP": "p", "f": "p"}


class Side(NamedTuple):
    tree: Syntax
    source: str


class WrittenMember(NamedTuple):
    """A letter as it is written, such as the \\hat\\mu_{k,ML}^2 of a formula."""

    letter: str
    mark: str
    """`bar` or `tilde`, or `hat` for any mark of an estimate."""
    label: str
    indices: tuple[str, ...]
    scripts: Syntax
    """Holds the superscript and the primes that are left."""

    @property
    def key(self) -> tuple[str, int]:
        letter = _SAME_NAME[self.letter] if self.letter in ("LL", "l") else self.letter
        return "_".join(filter(None, [self.mark, letter, self.label])), len(self.indices)


class Definition(NamedTuple):
    indices: tuple[str, ...]
    value: Side
    arguments: frozenset[str] = frozenset()
    is_square: bool = False


@lru_cache(maxsize=2048)
def statements_in(latex: str) -> tuple[Statement, ...]:
    """None, if the text cannot be lexed."""

    def as_letters(found: re.Match[str]) -> str:
        return re.sub(r"\\cdot|\\bullet|\.|(?<![a-z])\+|\+(?!\d)", lambda dot: "o".ljust(len(dot[0])), found[0])

    latex = _DOTTED.sub(as_letters, latex)
    latex = _WEIGHT.sub(lambda found: f"{found[1]}_{{{found[2]}}}".ljust(len(found[0])), latex)
    try:
        return tuple(split_statements(with_sigma_named(lex(respelled(tokenize(latex), latex, True), _is_a_word))))
    except ReadError:
        return ()


def _is_a_word(word: str) -> bool:
    return word in ("softmax", "Softmax", "LL")


def side_of(tokens: Sequence[Token], source: str) -> Side:
    return Side(parse(pair_brackets(tokens)), source)


def member_of(node: Syntax) -> WrittenMember | None:
    node = strip_braces(node)
    under = strip_braces(node.parts[0].core) if node.kind == "accent" else node
    if under.kind != "name":
        return None
    mark, sub, sup = node.text * (under is not node), node.sub or under.sub, node.sup or under.sup
    words = [_word(piece) for item in sub.items for piece in item.pieces] if sub else []
    words = [DOT if word == "o" else word for word in words]
    if len(words) > 1 and _ESTIMATE.fullmatch("".join(words)):
        words = ["".join(words)]
    indices = [word for word in words if _INDEX.fullmatch(word)]
    labels = [word for word in words if not _INDEX.fullmatch(word)]
    if sub and (len(indices) > 3 or under.text in ("SS", "MS")):
        indices, labels = [], ["".join(words)]
    is_hyperparameter = under.text in ("alpha", "beta", "a", "b") and indices[:1] in (["0"], ["n"], ["N"])
    if is_hyperparameter and (under.text == "alpha" or len(indices) > 1):
        indices, labels = indices[1:], [indices[0], *labels]
    first, *rest = sup.pieces if sup else (None,)
    if sup and (_ESTIMATE.fullmatch(sup.label()) or _is_next(sup)):
        labels, sup = [*labels, "new"], None
    elif sup and _ITERATE.fullmatch(sup.label()) and sup.label() != "t":
        sup = None
    elif first and first.text == "()" and first.parts and first.parts[0].core.is_name(*"ijnm") and len(rest) < 2:
        indices, sup = [first.parts[0].core.text, *indices], rest[0] if rest else first.sup
    if any(map(_ESTIMATE.fullmatch, labels)):
        mark, labels = "hat", [label for label in labels if not _ESTIMATE.fullmatch(label)]
    scripts = replace(node, sub=None, sup=sup, primes=node.primes or under.primes)
    return WrittenMember(under.text, mark, "".join(labels), tuple(indices), scripts)


def _word(piece: Syntax) -> str:
    """An observation's label, as in mu_{g_i}, keeps its own index."""
    return f"{piece.text}_{piece.sub.label()}" if piece.kind == "name" and piece.sub else piece.label()


def _is_next(sup: Syntax) -> bool:
    inside = sup.core.parts[0].core if sup.core.text == "()" and sup.core.parts else sup.core
    is_counter = inside.kind == "sum" and inside.parts[0].core.is_name("t", *"mrs" * (inside is not sup.core))
    return is_counter and inside.parts[-1].text == "+" and inside.parts[-1].parts[0].label() == "1"


def nodes_in(node: Syntax) -> Iterator[Syntax]:
    """It and all its parts, with exponents, but not what stands under an accent."""
    node = strip_braces(node)
    yield node
    for part in (*(() if node.kind == "accent" else node.parts), *filter(None, [node.sup])):
        yield from nodes_in(part)


def members_in(node: Syntax) -> list[WrittenMember]:
    return [member for part in nodes_in(node) if (member := member_of(part))]


def limits_of(operator: Syntax) -> tuple[list[str], Syntax | None, Syntax | None]:
    """The letters of a sum, its lower limit, and any other condition on them."""
    letters, low, condition = list[str](), None, None
    for item in (item.core for item in operator.sub.items) if operator.sub else ():
        first = item.parts[0] if item.kind == "relation" else item
        is_plain = all(piece.kind == "name" and not piece.scripted for piece in first.pieces)
        if item.kind != "relation" or (is_plain and not (letters and item.joints != ("=",))):
            letters += [piece.label() for piece in first.pieces]
        if item.joints == ("=",) and is_plain and item.kind == "relation":
            low = item.parts[1]
        elif item.kind == "relation":
            condition = item
    return letters, low, condition


@dataclass
class IndexedNotation:
    ranges: dict[str, Syntax] = field(default_factory=dict)
    """The last value of each index letter."""
    places: dict[tuple[str, int, int], Syntax] = field(default_factory=dict)
    """The last value at each place of a letter with so many indices."""
    usual: dict[tuple[str, int], tuple[str, ...]] = field(default_factory=dict)
    """The index letters with which a letter was first written."""
    sizes: dict[str, int] = field(default_factory=dict)
    """The letters that end a range, each with its number of indices."""
    vectors: set[tuple[str, int]] = field(default_factory=set)
    definitions: dict[tuple[str, int], Definition] = field(default_factory=dict)
    labels: set[str] = field(default_factory=set)
    """The letters that stand in a subscript for an observation's class."""
    counts: tuple[str, str, str] | None = None
    """The letters of multinomial counts, of their total and of their probabilities."""
    response: tuple[tuple[str, int], Definition] | None = None
    """The key of a letter that is a mean plus a normal error, and that mean."""
    classes: tuple[str, str] | None = None
    """The small letter of independent observations of a class, and that of the classes' probabilities."""
    estimates: dict[tuple[str, int], Definition] = field(default_factory=dict)
    """The formulas that the text has given to hats. Only a moment needs them."""
    may_be_fixed: bool = False
    """Whether a defined weight with two indices may be held at its value, as in EM."""

    def is_posterior(self, text: str) -> bool:
        return all(key in self.definitions for key in bayes_factors(text))

    def study(self, latex: str) -> None:
        for statement in statements_in(latex):
            trees = []
            for side in filter(None, statement.sides):
                try:
                    trees.append(side_of(side, latex).tree)
                except ReadError:
                    continue
                self._study_limits(trees[-1])
                self._study_vectors(trees[-1])
            for tree in trees:
                self._study_places(tree)
        listed = r"(?<![A-Za-z\\])([a-z]) ?= ?1, ?(?:2, ?)?(?:\\[lc]?dots|\.\.\.),? ?([A-Za-z](?:_[a-z]|_\{[a-z]\})?)"
        for letter, last in re.findall(listed, latex):
            self._set_range(letter, side_of(statements_in(last)[0].sides[0], last).tree)

    def _set_range(self, letter: str, last: Syntax) -> None:
        for member in members_in(last):
            self.sizes.setdefault(member.letter + ("_" if member.indices else ""), len(member.indices))
        if member_of(last.core):
            self.ranges[letter] = last.core

    def _study_limits(self, tree: Syntax) -> None:
        for node in nodes_in(tree):
            if node.is_operator("sum", "prod") and node.sup:
                for letter in limits_of(node)[0]:
                    self._set_range(letter, node.sup)

    def _study_places(self, tree: Syntax) -> None:
        for member in members_in(tree):
            count = len(member.indices)
            self.labels |= {index[0] for index in member.indices if "_" in index}
            if count and all(index.isalpha() for index in member.indices) and member.mark != "bar":
                self.usual.setdefault((member.letter, count), member.indices)
            for place, index in enumerate(member.indices):
                if index in self.ranges and member.mark != "bar":
                    self.places[member.letter, count, place] = self.ranges[index]

    def _study_vectors(self, tree: Syntax) -> None:
        """What is transposed, follows a transpose, has a norm, or is the point or mean beside a covariance matrix."""
        for node in nodes_in(tree):
            found = [node] if node.text == "‖‖" else []
            pieces = node.parts if node.kind == "term" else ()
            for place, piece in enumerate(map(strip_braces, pieces)):
                scripts = member.scripts if (member := member_of(piece)) else piece
                if scripts.sup and scripts.sup.core.is_name("T", "top"):
                    later = (each for each in pieces[place + 1 :] if not _holds(each, "Sigma"))
                    found += [piece, *[each for each in later if each.kind != "joint"][:1]]
                if piece.is_name("N", "bbN") and pieces[place + 1 :] and _holds(pieces[place + 1], "Sigma"):
                    found += arguments_in(pieces[place + 1]).items[:2] if pieces[place + 1].parts else ()
            for part in found:
                is_simple = all(len(each.parts) == 1 for each in nodes_in(part.bare) if each.kind == "term")
                is_simple &= not any(each.kind in ("list", "frac") for each in nodes_in(part.bare))
                own = members_in(part.bare if part.kind == "group" else part) if is_simple else []
                self.vectors |= {(m.letter, len(m.indices)) for m in own if m.letter not in ("T", "top", "Sigma")}

    def signature(self, name: str, group: Syntax) -> tuple[str, tuple[str, ...], frozenset[str]]:
        """Of a density such as p(x_i | z_i = k): its letters, its indices, and the letters that have the first."""
        letters, indices, indexed = list[str](), list[str](), set[str]()
        for item in arguments_in(group).items:
            for member in members_in(item):
                is_listed = any(index.isdigit() or index in self.sizes for index in member.indices)
                is_index = member.letter in self.ranges and not member.indices and item.core.kind == "relation"
                indices += [member.letter] if is_index else () if is_listed else member.indices
                is_sample = is_listed or (
                    member.letter in ("X", "Y", "Z") and item.core.kind == "name" and not member.indices
                )
                letters += [] if is_index else [member.letter.lower() + "s" * is_sample]
                indexed |= {member.letter} if member.indices else set()
        bar = next((k for k, joint in enumerate(arguments_in(group).joints) if joint in ("|", ";")), len(letters))
        subject = len({m.letter for item in arguments_in(group).items[: bar + 1] for m in members_in(item)})
        letters = list(dict.fromkeys(letters))
        text = f"{_SAME_NAME.get(name, name)}({', '.join(letters[:subject])} | {', '.join(letters[subject:])})"
        return text, tuple(dict.fromkeys(indices)), frozenset(indexed)


def bayes_factors(text: str) -> list[tuple[str, int]]:
    """The keys of the likelihood and the prior, of which this signature would be the posterior."""
    found = re.fullmatch(r"p\((\w+) \| (\w+)\)", text)
    return [(f"p({found[2]} | {found[1]})", 0), (f"p({found[1]} | )", 0)] if found else [("", 0)]


def _holds(node: Syntax, letter: str) -> bool:
    return any(member.letter == letter for member in members_in(node))
