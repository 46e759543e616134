r"""Read the density of a named law, such as `\mathrm{Gamma}(r; a, b)`, in each parametrisation that is still open."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr, Integral, Interval, Range, Rel, S, Sum

from symlik.laws import Distribution, Family, family_named
from symlik.laws.family import keyword_of
from symlik.laws.table import AMBIGUOUS, is_a_law
from symlik.proof.nodes import Indicator, Square, symbols_in
from symlik.reader import arithmetic
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.cursor import Cursor, argument_groups, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.indices import BoundIndex
from symlik.reader.size_limits import LARGEST_FACTORIAL
from symlik.reader.syntax import Syntax

# Besides the table's own order. "failures" counts from 0 where the table counts trials, and "trials" the reverse.
_OTHER_CONVENTIONS: dict[str, list[tuple[str, ...]]] = {
    "normal": [("mean", "sd"), ("mean", "precision")],
    "lognormal": [("location", "sd")],
    "exponential": [("mean",)],
    "gamma": [("shape", "scale"), ("rate", "shape")],
    "inverse gamma": [("shape", "1/scale")],
    "Laplace": [("location", "rate")],
    "Weibull": [("scale", "shape"), ("shape", "1/scale")],
    "Pareto": [("scale", "shape")],
    "binomial": [("p", "trials")],
    "geometric": [("p", "from 0")],
    "negative binomial": [("successes", "1-p"), ("successes", "p", "trials in all")],
}
_OVER_THE_LINE = re.compile(r"\\int(?:\\limits)?\s*_\s*\{?\s*(?:-|\\mathbb)")
UNSETTLED = frozenset(["Weibull", "Pareto", "Rayleigh", "negative binomial", "Pascal", "Gumbel", "inverse Gaussian"])
"""Laws with more parametrisations in use than are tried here, so that a formula for one is never refuted."""


def law_named(reader: FormulaReader, node: Syntax) -> Family | None:
    """Of the single letters, only N and a script U are read as laws: the others have meanings of their own."""
    name = "N" if node.is_name("bbN") else node.text
    if name == "U" and reader.source[: node.start].rstrip("{ ").endswith(r"\mathcal"):
        name = "Uniform"
    if node.kind not in ("name", "operator", "call") or (len(name) == 1 and name != "N") or name.lower() in AMBIGUOUS:
        return None
    return family_named(name) if is_a_law(name) and not reader.vocabulary.knows(name) else None


def read_named_density(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    """Read `Law(point; arguments)`, if it starts at the cursor."""
    node = cursor.pieces[cursor.at]
    group = node.parts[0] if node.kind == "call" else cursor.brackets(1)
    if (
        group
        and group.parts
        and node.text[:1] == "d"
        and len(node.text) > 3
        and arguments_in(group).joints[:1] == (",",)
    ):
        # R's dgamma(x, a, b).
        inside = replace(arguments_in(group), joints=(";", *arguments_in(group).joints[1:]))
        node, group = replace(node, text=node.text[1:]), replace(group, parts=(inside,))
    if group is None or not group.parts or arguments_in(group).joints[:1] not in ((";",), ("|",)):
        return None
    family, sections = law_named(reader, node), argument_groups(arguments_in(group))
    if family is None or node.scripted or group.sub or group.primes or len(sections) != 2:
        return None
    if len(sections[1]) != len(family.parameters) or (node.text == "gamma" and len(sections[1]) == 1):
        raise ReadError(f"{family.notation} takes {', '.join(map(keyword_of, family.parameters))}", group.start)
    cursor.at += 1 if node.kind == "call" else 2
    point = reader.value(sections[0][0])
    law, shift = read_law(reader, family, sections[1])
    _require_small([point], group)
    ends = _on_support(law, point, everywhere=bool(_OVER_THE_LINE.search(reader.source)))
    value = arithmetic.require_real(law.density(point + shift) * ends, node.start)
    return reader.apply_power(value, group)


def has_a_law_below(reader: FormulaReader, node: Syntax, group: Syntax) -> bool:
    """Whether the subscript of a function, or of its brackets, names a law with its arguments."""
    sub = node.sub or group.sub
    if sub is None or (node.sub and group.sub):
        return False
    law = sub.core.parts[1] if sub.core.joints == ("~",) else sub
    return any(each.kind == "group" for each in law.walk()) and bool(law_named(reader, law.pieces[0].bare.core))


def read_moment_under_a_law(reader: FormulaReader, node: Syntax, group: Syntax) -> Expr | None:
    r"""Read a mean or variance whose subscript is a law: `E_{z \sim N(0, 1)}[z^2]`, or `E[x]_{Bin(n, p)}`."""
    sub = node.sub or group.sub
    if not (sub and group.parts and has_a_law_below(reader, node, group)) or node.sup or group.sup or group.primes:
        return None
    inside, sub = arguments_in(group), sub.core
    if sub.joints == ("~",):
        own, written = (part.core for part in sub.parts)
        letters = {own.text} if own.kind == "name" and not own.scripted else set()
    else:
        letters, written = {"x", "X"} & set(inside.all_names()), sub
    if len(letters) != 1 or letters & set(written.all_names()):
        return None
    (law, shift), letter = read_bare_law(reader, written), BoundIndex(letters.pop())
    if any(each.kind == "accent" or (each.is_name(letter.name) and each.sub) for each in inside.walk()):
        return None  # It may be about a sample from that law.
    with reader.nested(node, letter.name):
        body = reader.value(inside)
    if reader.model.varies(body) or any(each != letter and str(each) == letter.name for each in symbols_in(body)):
        raise ReadError(f"more than {letter.name} may be random in this moment", group.start)
    support = law.family.support
    low, high = (support.start, support.stop - 1) if isinstance(support, Range) else (support.inf, support.sup)
    ends = (letter, law.substituted(low), law.substituted(high))
    total = Integral if isinstance(support, Interval) else Sum
    mean, square = (total(body.xreplace({letter: letter - shift}) ** k * law.density(letter), ends) for k in (1, 2))
    return mean if node.text == "E" else square - mean**2


def read_bare_law(reader: FormulaReader, tree: Syntax) -> tuple[Distribution, Expr]:
    r"""What stands after a `\sim`: `N(0, 1)`, `t_{n-1}` or `\chi^2(n)`."""
    node, *rest = tree.pieces
    node, group = (
        (node, node.parts[0])
        if node.kind == "call"
        else (node.bare.core if not node.scripted else node, next(iter(rest), None))
    )
    name = "chi^2" if node.is_name("chi") and node.sup_label == "2" else node.text
    inside = node.sub or (arguments_in(group) if group and group.parts and not group.scripted else None)
    is_whole = len(rest) == (0 if node.sub or node.kind == "call" else 1) and (name == "chi^2" or not node.sup)
    if not (inside and is_whole and is_a_law(name)) or set(inside.core.joints) - {","}:
        raise ReadError("a law that symlik knows is needed here, such as N(0, 1)", tree.start)
    family = family_named(name)
    if len(inside.items) != len(family.parameters):
        raise ReadError(f"{family.notation} takes {', '.join(map(keyword_of, family.parameters))}", inside.start)
    return read_law(reader, family, inside.items)


def read_law(reader: FormulaReader, family: Family, written: Sequence[Syntax]) -> tuple[Distribution, Expr]:
    """The law, and what to add to the author's variable to make it the table's."""
    values = [reader.value(item) for item in written]
    _require_small(values, written[0])
    own = tuple(map(keyword_of, family.parameters))
    options = [own, *_OTHER_CONVENTIONS.get(family.name, [])]
    # Keywords do not say where a count of trials starts.
    if family.name in reader.vocabulary.law_conventions and family.name != "geometric":
        options = [reader.vocabulary.law_conventions[family.name]]
    elif own[-1] == "variance" and (isinstance(values[1], Square) or set("^²") & set(reader.written(written[1]))):
        options = [own]
    if family.name in UNSETTLED:
        reader.reading.offered[Ambiguity("law", family.name)] = options
    keywords = reader.reading.choose(Ambiguity("law", family.name), options)
    given = dict(zip(keywords, values, strict=False))
    if "1/scale" in given:
        given["scale"] = 1 / given.pop("1/scale")
    if "1-p" in given:
        given["p"] = 1 - given.pop("1-p")
    shift = S.One if "from 0" in keywords else -values[0] if "trials in all" in keywords else S.Zero
    return family(**given), shift


def _require_small(values: Sequence[Expr], node: Syntax) -> None:
    if any(value.is_Number and not abs(value) <= LARGEST_FACTORIAL for value in values):
        raise ReadError(f"the argument is too large: the limit is {LARGEST_FACTORIAL}", node.start)


def _on_support(law: Distribution, point: Expr, everywhere: bool) -> Expr:
    """An indicator. A formula is understood between fixed ends, unless it is read `everywhere` on the line."""
    support, found = law.family.support, S.One
    for end, sign in ((support.start, ">="), (support.end, "<=")) if isinstance(support, Interval) else ():
        if (not end.is_number or (everywhere and end.is_finite)) and not (point - law.substituted(end)).is_number:
            found *= Indicator(Rel(point, law.substituted(end), sign, evaluate=False))
    return found
