r"""Read the points of statistical tables: `z_{\alpha/2}`, `t_{n-1}(\alpha/2)`, `\chi^2_{\alpha, \nu}` and the like."""

from __future__ import annotations

from sympy import Expr

from symlik.proof import distribution_functions as tabulated
from symlik.proof.nodes import symbols_in
from symlik.reader.ambiguous_readings import Ambiguity
from symlik.reader.cursor import Cursor, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.syntax import Syntax
from symlik.reader.vocabulary import FreeLetter

_QUANTILES: dict[str, tuple[type[tabulated.QuantileFunction], int]] = {
    "z": (tabulated.NormalQuantile, 1),
    "Z": (tabulated.NormalQuantile, 1),
    "Phi": (tabulated.NormalQuantile, 1),
    "t": (tabulated.TQuantile, 2),
    "chi": (tabulated.ChiSquaredQuantile, 2),
    "F": (tabulated.FQuantile, 3),
    "Beta": (tabulated.BetaQuantile, 3),
}
"""By letter, the function and how many arguments it has with the level."""
_SUPERSCRIPTS = {"chi": 2, "Phi": -1}


def read_quantile(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    """The level and the degrees of freedom come in any order, in the subscript or in brackets after it.

    Authors differ on whether the level is the probability above the point or below it, so both are offered.
    """
    node = cursor.pieces[cursor.at]
    # The inverse of Phi has one meaning, so it needs no convention.
    inverse = node.text == "Phi" and not node.sub and node.sup_label.startswith("-")
    offered = "quantiles" in reader.vocabulary.conventions or (inverse and reader.vocabulary.find("Phi") is None)
    if not offered or node.text not in _QUANTILES or node.primes:
        return None
    function, count = _QUANTILES[node.text]
    written, group = list(node.sub.items if node.sub else ()), None
    if len(written) < count and (group := node.parts[0] if node.kind == "call" else cursor.brackets(1)):
        written += arguments_in(group).items if group.parts else ()
    if len(written) != count or not _has_own_superscript(reader, node) or (group and (group.sub or group.primes)):
        return None
    try:
        arguments = [reader.value(part) for part in written]
    except ReadError:
        return None
    levels = [argument for argument in arguments if _is_a_level(reader, argument)]
    if len(levels) != 1:
        return None
    cursor.at += 2 if group and node.kind != "call" else 1
    arguments.remove(level := levels[0])
    points = ["lower"] if node.text == "Phi" else ["upper", "lower"]
    points = ["upper"] if node.text in reader.vocabulary.conventions.get("upper points", "").split() else points
    point = reader.reading.choose(Ambiguity("quantile", function.letter), points)
    return reader.apply_power(function(1 - level if point == "upper" else level, *arguments), group)


def _has_own_superscript(reader: FormulaReader, node: Syntax) -> bool:
    """The 2 of chi-squared, the -1 of an inverse, and otherwise none."""
    if node.sup is None or node.text not in _SUPERSCRIPTS:
        return node.sup is None and node.text not in _SUPERSCRIPTS
    return bool(reader.value(node.sup) == _SUPERSCRIPTS[node.text])


def _is_a_level(reader: FormulaReader, argument: Expr) -> bool:
    """A number between 0 and 1, or a formula in constants that lie there, as an undeclared alpha does."""
    if argument.is_number:
        return bool(argument.is_positive and (1 - argument).is_positive)
    if symbols_in(argument) == {FreeLetter("alpha")}:
        return True
    sets = [reader.model.known.get(symbol) for symbol in symbols_in(argument)]
    return all(values and values.low.is_nonnegative and (1 - values.high).is_nonnegative for values in sets)
