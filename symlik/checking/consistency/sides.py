"""Read the sides of a statement, each in all the ways that its notation allows."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from symlik.checking.consistency import quantities
from symlik.checking.consistency.grouping import UNBRACKETED, Notation, TermReader
from symlik.checking.consistency.terms import DATA, Term, has
from symlik.reader import ReadError
from symlik.reader.ambiguous_readings import Reading
from symlik.reader.brackets import pair_brackets
from symlik.reader.errors import UnknownNameError
from symlik.reader.lexer import lex
from symlik.reader.syntax import Syntax, parse
from symlik.reader.tokens import Token, tokenize

MOST_READINGS = 4
_MOST_UNKNOWN_COMMANDS = 5
_WORD_AT_THE_HEAD = re.compile(r"(?:^|\\\\|\})[\s&]*([A-Z][A-Za-z]{2,}|[A-Z]{2}(?=\())\s*(?:\([^()=]*\))?[\s&]*:?=")
_PI_AS_A_LETTER = re.compile(r"1\s*-\s*\\pi(?![A-Za-z(])|\\hat\W{0,2}\\pi")


class Side(NamedTuple):
    readings: tuple[Term, ...]
    excuses: tuple[Term, ...] = ()
    """The readings that need brackets which the author left out."""
    is_a_guess: bool = False
    general: Term | None = None
    """With its densities as the margins of any joint law."""

    @property
    def term(self) -> Term:
        return self.readings[0]


class SideReader:
    """Its methods give None for what they cannot read."""

    def __init__(self) -> None:
        self.notation = Notation()
        self.words: set[str] = set()
        """The names of several letters."""

    def tokens(self, text: str) -> list[Token]:
        """A command that symlik lacks spoils only its own side."""
        self.words |= set(_WORD_AT_THE_HEAD.findall(text))
        self.notation.has_pi_as_a_letter |= bool(_PI_AS_A_LETTER.search(text))
        for _ in range(_MOST_UNKNOWN_COMMANDS):
            try:
                return _with_the_data_named(_parted_at_and(lex(tokenize(text), self.words.__contains__)))
            except UnknownNameError as error:
                if not (command := re.match(r"\\[A-Za-z]+", text[error.position :])):
                    raise
                text = re.sub(rf"{re.escape(command[0])}(?![A-Za-z])", "⊤".ljust(len(command[0])), text)
        raise ReadError("it has too many unknown commands")

    def formula(self, tokens: Sequence[Token], text: str) -> Side | None:
        return self._side(tokens, text, TermReader.term)

    def subject(self, tokens: Sequence[Token], text: str) -> Side | None:
        """What stands before a `~`, as its density."""

        def read(reader: TermReader, tree: Syntax) -> Term:
            is_a_density = len(tree.pieces) > 1 and tree.pieces[0].text in ("p", "pi", "f", "P")
            return reader.term(tree) if is_a_density else quantities.call(reader, Syntax("name", "f", 0, 0), tree.core)

        return self._side(tokens, text, read)

    def law(self, tokens: Sequence[Token], text: str, point: Term) -> Side | None:
        """A law's name with its arguments, as its density at a point."""

        def read(reader: TermReader, tree: Syntax) -> Term:
            name, *rest = tree.pieces
            group = name.parts[0] if name.kind == "call" else rest[0] if len(rest) == 1 else None
            family = quantities.law_named(name.core.text)
            if not (family and group and group.parts) or group.scripted or set(group.parts[0].core.joints) - {","}:
                raise ReadError("this is no law", tree.start)
            return quantities.law_density(reader, family, point, group.parts[0].items)

        return self._side(tokens, text, read)

    def _side(self, tokens: Sequence[Token], text: str, read: Callable[[TermReader, Syntax], Term]) -> Side | None:
        usual, excuses, general = Reading(), list[Term](), None
        try:
            tree = parse(pair_brackets(tokens))
            readings = [read(TermReader(self.notation, text, usual), tree)]
        except ReadError:
            return None
        for other in usual.others():
            with suppress(ReadError):
                is_plain = other.taken.get(UNBRACKETED) in (None, *usual.offered.get(UNBRACKETED, ())[:1])
                (readings if is_plain else excuses).append(read(TermReader(self.notation, text, other), tree))
        if has(readings[0], "call", "moment"):
            with suppress(ReadError):
                general = read(TermReader(self.notation, text, Reading(), is_general=True), tree)
        kept = tuple(dict.fromkeys(readings))
        is_a_guess = any(each.kind == "guess" for each in usual.offered) or len(kept) > MOST_READINGS
        general = general if general and has(general, "margin") else None
        return Side(kept[: 2 * MOST_READINGS], tuple(excuses), is_a_guess, general)


def _parted_at_and(tokens: list[Token]) -> list[Token]:
    depth = 0
    for place, token in enumerate(tokens):
        depth += token.nesting
        if (token.kind, token.text) == ("SEPARATOR", "and") and not depth:
            tokens[place] = token._replace(text=",")
    return tokens


def _with_the_data_named(tokens: list[Token]) -> list[Token]:
    """What is given before a `~` may hold commas and signs, which would part the statement."""
    for place in reversed([k for k, token in enumerate(tokens) if token.text == "~"]):
        start = place - 1
        while start > 0 and tokens[start].text != "|" and tokens[start].kind not in ("BREAK", "ARROW", "REMARK"):
            start -= 1
        given = tokens[start + 1 : place]
        is_whole = sum(token.nesting for token in given) == 0
        is_parted = any(token.kind == "DOTS" or token.text == "=" for token in given)
        if tokens[start].text == "|" and is_whole and is_parted and given[0].text.lower() in DATA:
            tokens[start + 1 : place] = [given[0]._replace(text="data")]
    return tokens
