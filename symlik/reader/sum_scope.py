r"""Decide how many terms a sum with no brackets covers, as in `\sum_i a_i + b_i` and `\sum_i -a_i + c`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from symlik.reader.ambiguous_readings import Ambiguity, Reading
from symlik.reader.syntax import Syntax, term_of

_BINDERS = frozenset(["sum", "prod", "max", "min", "int", "E", "bbE", "Var", "Cov"])


def with_brackets(
    terms: Sequence[Syntax], bound: Collection[str], reading: Reading, in_document: bool = False
) -> list[Syntax]:
    """The terms, with those that a sum covers put in brackets after it."""
    done: list[Syntax] = []
    place, terms = 0, _with_bars(_with_integrands(terms), reading, in_document)
    while place < len(terms):
        pieces = terms[place].unsigned.pieces
        at = next((k for k, piece in enumerate(pieces) if piece.is_operator("sum")), None)
        later = terms[place + 1 :]
        count = _covered(pieces[at], pieces[at + 1 :], later, bound, reading) if at is not None and later else 0
        if not count and later and in_document and _opens_with_a_derivative(pieces, later):
            at, count = 0, reading.choose(Ambiguity("range", str(pieces[0].start)), (0, len(later)))
        done.append(_bracketed(terms[place], at + 1, later[:count]) if at is not None and count else terms[place])
        place += 1 + count
    return done


def _opens_with_a_derivative(pieces: Sequence[Syntax], later: Sequence[Syntax]) -> bool:
    """Whether a lone d/dt stands before an unbracketed term, and no later term has a derivative of its own."""
    top = pieces[0].parts[0].pieces if pieces[0].kind == "frac" else ()
    is_operator = len(top) == 1 and top[0].text in ("d", "partial") and _has(pieces[0].parts[1], ("d", "partial"))
    is_bare = len(pieces) > 2 or pieces[-1].kind != "group"
    return is_operator and len(pieces) > 1 and is_bare and not any(_has(term, ("d", "partial")) for term in later)


def _with_integrands(terms: Sequence[Syntax]) -> Sequence[Syntax]:
    """An integral reaches to its differential, however many terms come before that."""
    for place, term in enumerate(terms):
        pieces = term.unsigned.pieces
        starts = [k for k, piece in enumerate(pieces) if piece.is_operator("int")]
        if not starts or _has(term, ("d",)):
            continue
        last = next((k for k in range(place + 1, len(terms)) if _has(terms[k], ("d", "int"))), place)
        ending = terms[last].unsigned.pieces
        if not (cut := _differential(ending)) or _has(terms[last], ("int",)):
            continue
        closing = Syntax("term", "", ending[0].start, ending[cut - 1].end, ending[:cut])
        whole = _bracketed(term, starts[-1] + 1, [*terms[place + 1 : last], replace(terms[last], parts=(closing,))])
        joined = replace(whole.unsigned, parts=(*whole.unsigned.parts, *ending[cut:]), end=terms[last].end)
        joined = replace(whole, parts=(joined,), end=joined.end) if whole.kind == "signed" else joined
        return [*terms[:place], joined, *_with_integrands(terms[last + 1 :])]
    return terms


def _with_bars(terms: Sequence[Syntax], reading: Reading, widest_first: bool) -> Sequence[Syntax]:
    """An evaluation bar may cover the terms before its own, back to another bar or an integral."""
    done: list[Syntax] = []
    for term in terms:
        *body, bar = term.unsigned.pieces
        if bar.is_name("at") and body and done:
            plain = len(list(takewhile(lambda each: not _has(each, ("at", "int")), reversed(done))))
            counts = range(plain + 1)[:: -1 if widest_first and bar.sup else 1]
            if count := reading.choose(Ambiguity("range", str(bar.start)), counts):
                own = replace(term, parts=(term_of(body),))
                inside = Syntax("sum", "", done[-count].start, bar.start, (*done[-count:], own))
                group = Syntax("group", "()", inside.start, inside.end, (inside,))
                done, term = done[:-count], Syntax("term", "", inside.start, bar.end, (group, bar))
        done.append(term)
    return done


def _differential(pieces: Sequence[Syntax]) -> int | None:
    return next((k for k, (d, x) in enumerate(pairwise(pieces)) if d.core.is_name("d") and x.kind == "name"), None)


def _covered(
    operator: Syntax, body: Sequence[Syntax], later: Sequence[Syntax], bound: Collection[str], reading: Reading
) -> int:
    """A sum reaches at least to the last term that has its index, and at most to the next sum."""
    letter = next(operator.sub.names(), "i") if operator.sub else "i"
    free = next((k for k, term in enumerate(later) if _has(term, ("sum", "…"))), len(later))
    indexed = [k + 1 for k, term in enumerate(later[:free]) if letter not in bound and _has_index(term, letter)]
    needed = max(indexed, default=0 if body else 1)
    # A term about the whole sample, with n or a mean in it, was meant to stand outside.
    last = next((k for k in range(needed, free) if _has(later[k], ("n", "bar"))), free)
    counts = range(needed, max(needed, last) + 1)
    return reading.choose(Ambiguity("range" if needed else "brackets", str(operator.start)), counts)


def _bracketed(term: Syntax, start: int, covered: Sequence[Syntax]) -> Syntax:
    pieces, end = term.unsigned.pieces, covered[-1].end
    own = [Syntax("term", "", pieces[start].start, term.end, pieces[start:])] if pieces[start:] else []
    inside = Syntax("sum", "", (own or covered)[0].start, end, (*own, *covered))
    whole = Syntax(
        "term", "", pieces[0].start, end, (*pieces[:start], Syntax("group", "()", inside.start, end, (inside,)))
    )
    return replace(term, parts=(whole,), end=end) if term.kind == "signed" else whole


def _has(node: Syntax, texts: Collection[str]) -> bool:
    return node.text in texts or any(_has(part, texts) for part in node.parts)


def _has_index(node: Syntax, letter: str) -> bool:
    if any(part.text in _BINDERS for part in node.parts):
        return False
    if node.sub and letter in node.sub.names():
        return True
    return any(_has_index(part, letter) for part in (*node.parts, *([node.sup] if node.sup else [])))
