"""Parse terminals into a syntax tree, with Lark's LALR parser and `grammar.lark`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

from symlik.reader.errors import ReadError
from symlik.reader.tokens import Token


# Never changed, but not frozen, which would take four times as long to build.
@dataclass(slots=True, unsafe_hash=True)
class Syntax:
    kind: str
    """A terminal's name in lower case, or the name of a rule in `grammar.lark`."""
    text: str
    start: int
    end: int
    parts: tuple[Syntax, ...] = ()
    joints: tuple[str, ...] = ()
    """The signs between the parts of a list or a relation."""
    sub: Syntax | None = None
    sup: Syntax | None = None
    primes: int = 0

    @property
    def scripted(self) -> bool:
        return bool(self.sub or self.sup or self.primes)

    @property
    def bare(self) -> Syntax:
        """Without its scripts."""
        return Syntax(self.kind, self.text, self.start, self.end, self.parts, self.joints) if self.scripted else self

    @property
    def sub_label(self) -> str:
        return self.sub.label() if self.sub else ""

    @property
    def sup_label(self) -> str:
        return self.sup.label() if self.sup else ""

    @property
    def unsigned(self) -> Syntax:
        """As a term of a sum: without its sign."""
        return self.parts[0] if self.kind == "signed" else self

    def with_scripts(self, end: int, sub: Syntax | None, sup: Syntax | None, primes: int) -> Syntax:
        return Syntax(self.kind, self.text, self.start, end, self.parts, self.joints, sub, sup, primes)

    @property
    def core(self) -> Syntax:
        """Without the braces around it."""
        node = self
        while len(node.parts) == 1 and not node.scripted and (node.kind == "term" or node.text == "{}"):
            node = node.parts[0]
        return node

    @property
    def pieces(self) -> tuple[Syntax, ...]:
        """What stands side by side in it."""
        return self.core.parts if self.core.kind == "term" else (self.core,)

    @property
    def items(self) -> tuple[Syntax, ...]:
        """The items of a list, or the node alone."""
        return self.core.parts if self.core.kind == "list" else (self.core,)

    @property
    def indices(self) -> list[Syntax]:
        """As a subscript: the i and j of `ij` and of `i,j`."""
        return [part.core for part in (self.items if len(self.items) > 1 else self.pieces)]

    @property
    def rows(self) -> list[list[Syntax]]:
        """As the inside of an array: its cells."""
        found = [[self.items[0]]]
        for joint, cell in zip(self.joints, self.items[1:], strict=False):
            if joint == "row":
                found.append([])
            found[-1].append(cell)
        return found

    def is_name(self, *names: str) -> bool:
        return self.kind == "name" and self.text in names

    def is_operator(self, *names: str) -> bool:
        return self.kind == "operator" and self.text in names

    def with_scripts_of(self, outer: Syntax) -> Syntax:
        return replace(self, sub=self.sub or outer.sub, sup=self.sup or outer.sup, primes=self.primes + outer.primes)

    def walk(self) -> Iterator[Syntax]:
        """It and all its parts, but for the scripts."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def names(self) -> Iterator[str]:
        return (node.text for node in self.walk() if node.kind == "name")

    def all_names(self) -> Iterator[str]:
        """Those in its powers too."""
        if self.kind == "name":
            yield self.text
        yield from (name for part in (*self.parts, self.sup) if part for name in part.all_names())

    def label(self) -> str:
        """Its letters and digits, run together: how a subscript such as `0` or `xy` is part of a name."""
        if self.kind in ("name", "number", "operator"):
            return self.text + "".join(script.label() for script in (self.sub, self.sup) if script)
        inside = "".join(part.label() for part in self.parts)
        return inside if self.kind in ("term", "list") or self.text == "{}" else f"{self.text}({inside})"


def term_of(pieces: Sequence[Syntax]) -> Syntax:
    return Syntax("term", "", pieces[0].start, pieces[-1].end, tuple(pieces))


def parse(tokens: Sequence[Token]) -> Syntax:
    """The tokens' brackets must be paired already."""
    import lark

    if not tokens:
        raise ReadError("there is no formula to read")
    parser = _parser().parse_interactive()
    for token in tokens:
        try:
            parser.feed_token(lark.Token(token.kind, token))
        except lark.UnexpectedInput:
            shown = {"REMARK": "a remark", "BREAK": "a break"}.get(token.kind, f"'{token.text}'")
            raise ReadError(f"{shown} cannot stand here", token.start) from None
    try:
        return parser.feed_eof()
    except lark.UnexpectedInput:
        raise ReadError("the formula stops short", tokens[-1].end) from None


@cache
def _parser() -> Any:
    from lark import Lark

    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", transformer=_TreeBuilder())


def _spanning_node(kind: str, text: str, written: list[Any], joints: tuple[str, ...] = ()) -> Syntax:
    """A node that spans what is written, and whose parts are the nodes among it."""
    first, last = getattr(written[0], "value", written[0]), getattr(written[-1], "value", written[-1])
    return Syntax(kind, text, first.start, last.end, tuple([part for part in written if type(part) is Syntax]), joints)


class _TreeBuilder:
    """Lark calls the method that has a rule's name, with the rule's children. A token's value is its `Token`."""

    def leaf(self, children: Any) -> Syntax:
        token = children[0].value
        return Syntax(token.kind.lower(), token.text, token.start, token.end)

    joint = leaf

    def relation(self, children: Any, kind: str = "relation") -> Syntax:
        return _spanning_node(kind, "", children, tuple(sign.value.text for sign in children[1::2]))

    def sum(self, children: Any) -> Syntax:
        return _spanning_node("sum", "", children)

    def term(self, children: Any) -> Syntax:
        return _spanning_node("term", "", children)

    def signed(self, children: Any) -> Syntax:
        return _spanning_node("signed", children[0].value.text, children)

    def negated(self, children: Any) -> Syntax:
        return _spanning_node("negated", children[0].value.text, children)

    def call(self, children: Any) -> Syntax:
        return _spanning_node("call", children[0].value.text, children)

    def accent(self, children: Any) -> Syntax:
        return _spanning_node("accent", children[0].value.text, children)

    def fraction(self, children: Any) -> Syntax:
        return _spanning_node(children[0].value.text, "", children)

    def group(self, children: Any) -> Syntax:
        return _spanning_node("group", children[0].value.text + children[-1].value.text, children)

    def infix(self, children: Any) -> Syntax:
        if children[0].value.text + children[-1].value.text not in ("{}", "()"):
            raise ReadError(r"\choose and \over need braces around their two parts", children[2].value.start)
        return _spanning_node(children[2].value.text, "", children)

    def subscript(self, children: Any) -> Syntax:
        base, sign, script = children
        if base.sub:
            raise ReadError("a second subscript needs braces", sign.value.start)
        return base.with_scripts(script.end, script, base.sup, base.primes)

    def superscript(self, children: Any) -> Syntax:
        base, sign, script = children
        if base.sup:
            raise ReadError("a power of a power is ambiguous", sign.value.start, ("(a^b)^c", "a^{b^c}"))
        if base.kind == "call" and sign.value.text == "**":
            base = Syntax("group", "()", base.start, base.end, (base,))
        return base.with_scripts(script.end, base.sub, script, base.primes)

    def prime(self, children: Any) -> Syntax:
        base, prime = children
        return base.with_scripts(prime.value.end, base.sub, base.sup, base.primes + 1)

    def factorial(self, children: Any) -> Syntax:
        if children[0].kind == "factorial":
            raise ReadError("!! may be a double factorial, or a factorial taken twice", children[1].value.start)
        return _spanning_node("factorial", "", children)

    def list(self, children: Any) -> Syntax:
        return self.relation(children, "list")
