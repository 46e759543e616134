"""Read the side conditions and definitions beside a formula: "for n > 2", "where t = ...", "i = 1, ..., n"."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile, zip_longest
from typing import NamedTuple

from sympy import And

from symlik.checking.assumptions import Assumptions
from symlik.checking.named_quantities import has_named_quantity, resolve_named
from symlik.checking.verdict import Status, Verdict, undecided
from symlik.proof.claims import Relation, as_relation
from symlik.proof.nodes import symbols_in
from symlik.reader import ReadError
from symlik.reader.free_letters import subscript_at
from symlik.reader.parsed_text import ParsedText
from symlik.reader.statements import Statement, split_statements
from symlik.reader.tokens import Token
from symlik.reader.vocabulary import FreeLetter

INEQUALITIES = frozenset(["<", "<=", ">", ">=", "!="])
_IF = re.compile(r"\b(iff?|when|whenever)\b|とき|場合")
_CASE = re.compile(rf"{_IF.pattern}|\b(for|at|on|under|given|provided|assuming|where|with)\b|ただし")
_REASON = re.compile(r"\b(since|because|as|by|using|from|recall|unless|let|put|set(ting)?|substitut\w+)\b|より")
_CONSEQUENCE = re.compile(r"\b(so|hence|thus|therefore|then|gives|yields|implies)\b|よって|ゆえに|したがって")
_CONDITION_IN_WORDS = re.compile(r"[ ,(]*(if|when|whenever|provided|assuming) +\S|.+(のとき|の場合)")
_FOR_ALL = re.compile(r",? ?for (all|every|each|any)( \$?[a-z]\$?)?")
_JOINING = re.compile(r"[ ,&]*(and|or|but|while)?[ ,]*")


class Assertion(NamedTuple):
    statement: Statement
    assumed: Assumptions


@dataclass
class _Chain:
    """A statement with those that continue it, and what the text assumes of them."""

    statements: list[Statement]
    inequalities: list[Relation] = field(default_factory=list)
    equations: list[Relation] = field(default_factory=list)
    is_one_case: bool = False
    incomplete: bool = False
    """Whether it has a condition that could not be read."""


def attach_side_conditions(parsed: ParsedText, assumed: Assumptions) -> list[Assertion]:
    """The statements that assert something, each where it is to hold. Definitions go into the vocabulary.

    A chain's side conditions are assumed in it. If only one chain has inequalities, they are meant for the others too.
    """
    chains = _group_chains(parsed, _without_lists(parsed))
    limited = [chain for chain in chains if chain.inequalities]
    common = limited[0].inequalities if len(limited) == 1 and not limited[0].is_one_case else []
    # Words at the end of a row are in no statement.
    in_words = any(map(_ends_with_a_condition, parsed.terminals, [*parsed.terminals[1:], None]))
    found = []
    for chain in chains:
        there = assumed.stating(*(chain.inequalities or common)).with_equations(*chain.equations)
        there = replace(there, incomplete=there.incomplete or chain.incomplete or in_words)
        found += [Assertion(statement, there) for statement in chain.statements]
    return found


def with_premises(parsed: ParsedText, assumed: Assumptions) -> Assumptions:
    """Assume the inequalities of the prose that are about this text's letters."""
    vocabulary = parsed.vocabulary
    tokens = parsed.terminals
    names = [(token.text, subscript_at(tokens, k)) for k, token in enumerate(tokens) if token.kind == "NAME"]
    found = (vocabulary.find(name, sub) for name, script in names for sub in ("", "".join(script)))
    used = {symbol for value in found if value is not None for symbol in symbols_in(value)}
    # A density depends on the parameters without showing them.
    hidden = {*vocabulary.model.params} if any(name in ("f", "F") for name, _ in names) else set()
    has_free_letters = any(isinstance(symbol, FreeLetter) for symbol in used)
    for text in vocabulary.premises:
        with suppress(ReadError):
            premise = ParsedText(vocabulary, text)
            statements = [each for each in _without_lists(premise, first=0) if each.signs]
            for relation in (relation for each in statements for relation in _relations(premise, each)):
                if (
                    relation.op == "="
                    or has_named_quantity(relation.left - relation.right)
                    or not relation.symbols & (used | hidden)
                ):
                    continue
                # Beside E[exp(tX)], "lambda > 0" only recalls the model, and is no range for the formula.
                recalls = has_free_letters and not any(isinstance(symbol, FreeLetter) for symbol in relation.symbols)
                recalls |= not relation.symbols & used
                assumed = assumed.assuming(relation) if recalls else assumed.stating(relation)
    return assumed


def unless_conditional(assumed: Assumptions, verdict: Verdict) -> Verdict:
    """A counterexample may break a condition that was not read."""
    if not (assumed.incomplete and verdict.status is Status.REFUTED):
        return verdict
    reason = "it does not always hold, and symlik cannot read its condition"
    return undecided(verdict.model, reason, verdict.reading)


def _ends_with_a_condition(token: Token, following: Token | None) -> bool:
    at_the_end = following is None or following.kind in ("STOP", "BREAK", "CLOSE")
    return token.kind == "REMARK" and at_the_end and bool(_CONDITION_IN_WORDS.match(token.text))


def _group_chains(parsed: ParsedText, found: list[Statement]) -> list[_Chain]:
    model, chains, words = parsed.vocabulary.model, list[_Chain](), ""
    for statement, following in zip_longest(found, found[1:]):
        if not (statement.is_side_remark and chains):
            if statement.sides[0] or not chains:
                chains.append(_Chain([]))
            chains[-1].statements.append(statement)
            words = ""
            continue
        statement = _without_quantifier(statement)
        inner = _strip_brackets(statement)
        if _merge_equal_indices(inner, chains[-1]) or _defines(parsed, inner):
            continue
        relations, signs = _relations(parsed, inner), {sign.text for sign in inner.signs}
        named = any(has_named_quantity(r.left) or has_named_quantity(r.right) for r in relations)
        plain = [
            Relation(resolve_named(model, r.left).expr, r.op, resolve_named(model, r.right).expr) for r in relations
        ]
        # In "for n > 2 and p < 1/2", the first word governs both.
        joined = _JOINING.fullmatch(statement.words.lower())
        words = words if joined and not named else statement.words.lower()
        mid_chain = following is not None and not following.sides[0] and (not joined or statement.words == "&")
        remark = inner is not statement or mid_chain or _CASE.search(words) or _REASON.search(words)
        chains[-1].incomplete |= bool(_IF.search(words)) and not relations
        follows = _CONSEQUENCE.search(words)
        last = chains[-1].statements[-1]
        is_alternative = statement.words.strip(" ,") == "or" and signs and signs <= INEQUALITIES
        if is_alternative and not chains[-1].inequalities and any(sign.text in INEQUALITIES for sign in last.signs):
            raise ReadError('symlik does not check inequalities joined by "or"', statement.start, text=parsed.text)
        if signs and signs <= INEQUALITIES | {"in"} and (remark or not (named or follows)):
            chains[-1].inequalities += plain
            chains[-1].is_one_case |= bool(_IF.search(words))
        elif not remark and (joined or relations or (signs and follows)):
            chains.append(_Chain([statement]))
        elif _CASE.search(words) or (inner is not statement and not words):
            chains[-1].equations += [r for r in plain if r.left.is_Symbol or r.right.is_number]
    return chains


def _without_quantifier(statement: Statement) -> Statement:
    """A condition on x_i is one on every observation, so "for all i" adds nothing."""
    last = statement.sides[-1]
    cut = next((k for k, token in enumerate(last) if token.kind == "REMARK" and _FOR_ALL.fullmatch(token.text)), 0)
    return replace(statement, sides=[*statement.sides[:-1], last[:cut]]) if 0 < cut >= len(last) - 2 else statement


def range_of_list(head: Statement, rest: list[Statement]) -> Statement | None:
    """`k = 0, 1, ..., m` as `0 <= k <= m`, if it goes up by ones."""
    items = [head.sides[1], *(each.sides[0] for each in rest)]
    texts = ["".join(token.text for token in item) for item in items]
    before = texts[: texts.index("…")] if "…" in texts else texts
    if not before or not all(re.fullmatch(r"-?\d{1,9}", text) for text in before):
        return None
    if any(int(text) != int(before[0]) + k for k, text in enumerate(before)):
        return None
    sides = [items[0], head.sides[0], *([] if texts[-1] in ("…", "oo") else items[-1:])]
    signs = [head.signs[0]._replace(text="<=")] * (len(sides) - 1)
    return replace(head, sides=sides, signs=signs, rows=head.rows * len(signs))


def _without_lists(parsed: ParsedText, first: int = 1) -> list[Statement]:
    """Join `k = 0, 1, ...` and `x = 0 or 1`, which have been cut into pieces. A list of indices is dropped."""
    kept: list[Statement] = []
    found, in_list = parsed.statements, False
    indices = {"i", "j", parsed.vocabulary.model.index.name}
    indices |= {b.text for a, b in zip(parsed.terminals, parsed.terminals[2:], strict=False) if a.kind == "SUB"} - {"n"}
    for place, statement in enumerate(found):
        bare = _is_list_item(statement)
        if bare and not in_list and statement.sides[0][-1].kind in ("NUMBER", "DOTS"):
            in_list = (
                len(kept) > first
                and (kept[-1].is_side_remark or not first)
                and [sign.text for sign in kept[-1].signs] == ["="]
            )
            if in_list:
                head = kept.pop()
                bounds = range_of_list(head, list(takewhile(_is_list_item, found[place:])))
                kept += [bounds] if bounds and head.sides[0][0].text not in indices else []
        in_list = in_list and bool(bare)
        if not in_list:
            kept.append(statement)
    return kept


def _is_list_item(statement: Statement) -> bool:
    return statement.is_side_remark and not statement.signs and bool(_JOINING.fullmatch(statement.words))


def _strip_brackets(statement: Statement) -> Statement:
    """What `(n > 2)` holds. A list of indices says nothing."""
    side = statement.sides[0]
    if statement.signs or len(side) < 5 or (side[0].text, side[-1].text) != ("(", ")"):
        return statement
    first, *others = split_statements(side[1:-1]) or [statement]
    if not first.signs:
        return statement
    if first.signs[0].text != "=" or not others or others[0].signs:
        return first
    return (first.sides[0][0].text not in ("i", "j", "t") and range_of_list(first, others)) or Statement()


def _merge_equal_indices(aside: Statement, chain: _Chain) -> bool:
    """Two free indices stand for different observations, so `i = j` has to make them one letter."""
    tokens = [token for statement in chain.statements for side in statement.sides for token in side]
    indices = {token.text for mark, token in zip(tokens, tokens[2:], strict=False) if mark.kind == "SUB"}
    letters = [side[0].text for side in aside.sides if len(side) == 1 and side[0].kind == "NAME"]
    if [sign.text for sign in aside.signs] != ["="] or len(indices.intersection(letters)) != 2:
        return False
    if any(token.text in ("sum", "prod") for token in tokens):
        return False

    def joined(side: list[Token]) -> list[Token]:
        return [token._replace(text=letters[0]) if token.text == letters[1] else token for token in side]

    chain.statements = [replace(each, sides=[*map(joined, each.sides)]) for each in chain.statements]
    return True


def _relations(parsed: ParsedText, statement: Statement) -> list[Relation]:
    """What cannot be read is left out, so that the formula is held to more, not less."""
    with suppress(ReadError):
        parts = And.make_args(parsed.condition(statement))
        return [as_relation(r) for r in parts if r.is_Relational]
    return []


def _defines(parsed: ParsedText, statement: Statement) -> bool:
    if len(statement.signs) != 1 or statement.signs[0].text not in ("=", ":="):
        return False
    with suppress(ReadError):
        return parsed.define(statement.sides[0], parsed.formula(statement.sides[1]))
    return False
