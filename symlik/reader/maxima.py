"""Read the likelihood's supremum over the parameters, and its maximiser."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import accumulate, groupby

from sympy import Expr, log

from symlik.proof.nodes import mle_of
from symlik.reader import arguments
from symlik.reader.cursor import Cursor, multiply_factors
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.syntax import Syntax
from symlik.reader.tokens import Token


def read_maximum(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    r"""\sup_\theta L(\theta) and \arg\max_\theta \ell(\theta), over the whole parameter set."""
    model, first, second = reader.model, cursor.pieces[cursor.at], cursor.peek(1)
    if not first.is_operator("arg", "argmax", "max"):
        return None
    is_split = first.text == "arg" and second is not None and second.is_operator("max")
    node = second if is_split and second else first
    is_whole = node.sub is not None and _is_the_parameter_set(reader, node.sub)
    if first.text == "max" and not is_whole:
        return None
    if node.text == "arg" or node.sup or (node.sub and not is_whole) or not cursor.peek(1 + is_split):
        raise ReadError("symlik reads a maximiser only over the whole parameter set", first.start)
    cursor.at += 1 + is_split
    body = multiply_factors(reader.factors(cursor))
    quantity = body.args[0] if isinstance(body, log) and body.args[0] == model.lik else body
    has_more_terms = re.match(r"(?:[\s&]|\\[,;!\\])*[-+−]", reader.source[cursor.last.end :])
    if quantity not in (model.lik, model.log_lik) or (has_more_terms and first.text != "max"):
        raise ReadError("symlik maximises only L or its logarithm over the parameters", first.start)
    estimates = list(map(mle_of, model.params))
    if first.text == "max":
        return body.xreplace({quantity: quantity.func(*estimates)})
    if len(estimates) != 1:
        raise ReadError("this maximiser is a vector, which symlik does not read", first.start)
    return estimates[0]


def split_maximiser(side: Sequence[Token]) -> tuple[int, list[Sequence[Token]], Sequence[Token]] | None:
    """1 for argmax or -1 for argmin, the letters below it, and the rest of the side. None if it has a constraint."""
    start = next((k for k, token in enumerate(side) if token.text != "{"), 0)
    words = [token.text for token in side[start : start + 2]]
    name = "".join(words) if words[:1] == ["arg"] else "".join(words[:1])
    if name not in ("argmax", "argmin"):
        return None
    rest = side[2 * start + 1 + (words[0] == "arg") :]
    depths = accumulate(token.nesting for token in rest[1:])
    end = next((k + 2 for k, depth in enumerate(depths) if not depth), 0) if rest and rest[0].kind == "SUB" else 0
    below = list(rest[2 : end - 1]) if end else []
    below = below[:-2] if [token.text for token in below[-2:]] in (["in", "Theta"], ["in", "bbR"]) else below
    if any(token.kind == "RELATION" for token in below):
        return None
    letters = [list(group) for is_comma, group in groupby(below, lambda token: token.text == ",") if not is_comma]
    return 1 if name == "argmax" else -1, [*letters], rest[end:]


def _without_own_range(reader: FormulaReader, node: Syntax) -> Syntax:
    """The letter of `t > 0`, `0 < t < 1` or `t in [0, 1]`, where those are the ends of the parameter's set."""
    if node.kind != "relation" or not set(node.joints) <= {"<", "<=", ">", ">=", "in"}:
        return node
    letter = node.parts[len(node.parts) == 3].core
    domain = reader.model.params.get(reader.vocabulary.find(letter.text)) if letter.kind == "name" else None
    if domain is None:
        return node
    others = [part.core for part in node.parts if part.core is not letter]
    if node.joints == ("in",):
        others = list(others[0].parts[0].items) if others[0].kind == "group" and others[0].parts else []
    ends = {reader.value(end) for end in others}
    is_whole = ends and ends <= {domain.low, domain.high} and node.joints not in (("<",), ("<=",))
    return letter if is_whole and all(end in ends or end.is_infinite for end in (domain.low, domain.high)) else node


def _is_the_parameter_set(reader: FormulaReader, sub: Syntax) -> bool:
    """Every parameter is named, with no restriction other than a plain Theta."""
    names = [item.core for item in sub.items]
    if names[-1].joints == ("in",) and (space := names[-1].parts[1].core).is_name("Theta") and not space.scripted:
        names[-1] = names[-1].parts[0].core
    names = [_without_own_range(reader, name) for name in names]
    if not reader.model.params or any(name.kind != "name" for name in names):
        return False
    if len(names) == 1 and arguments.is_every_parameter(reader, names[0]):
        return True
    found = {reader.vocabulary.find(name.text, name.sub_label) for name in names}
    return None not in found and {reader.vocabulary.parameter(each) for each in found if each is not None} == set(
        reader.model.params
    )
