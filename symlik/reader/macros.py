"""An author's own commands, expanded as text and never run."""

from __future__ import annotations

from dataclasses import dataclass, field

from symlik.reader.errors import ReadError
from symlik.reader.limits import MOST_CHARACTERS, MOST_DEPTH
from symlik.reader.scan import Stream, Tok, joined, scan

DEFINERS = frozenset(
    rf"\{name}"
    for name in ("newcommand", "renewcommand", "providecommand", "def", "DeclareMathOperator", "DeclarePairedDelimiter")
)


@dataclass(frozen=True)
class Macro:
    body: list[Tok]
    arguments: int = 0
    default: list[Tok] | None = None
    """The first argument's value, where that one is optional."""
    starred: bool = False
    """Whether a star may follow the name."""


@dataclass
class Macros:
    known: dict[str, Macro] = field(default_factory=dict)

    def expanded(self, tokens: list[Tok]) -> list[Tok]:
        """Learn the definitions among the tokens, and replace each use. What a macro gives stands at its place."""
        if not any(token.text in self.known or token.text in DEFINERS for token in tokens):
            return tokens
        done: list[Tok] = []
        work = 0

        def expand(stream: Stream, depth: int) -> None:
            nonlocal work
            while stream:
                token = stream.take()
                work += 1
                if depth > MOST_DEPTH or work > 2 * MOST_CHARACTERS:
                    raise ReadError("the macros expand without end, or beyond the limit on length", token.start)
                if token.text in DEFINERS:
                    self.define(token, stream)
                elif token.text in self.known:
                    expand(Stream(_applied(self.known[token.text], token, stream)), depth + 1)
                else:
                    done.append(token)

        expand(Stream(tokens), 0)
        return done

    def define(self, definer: Tok, stream: Stream) -> None:
        """Read the definition that follows `definer`."""
        stream.accept("*")
        name = joined(stream.argument(definer))
        if not name.startswith("\\"):
            raise ReadError(f"{definer.text} must be followed by a command's name", definer.start)
        if definer.text == r"\DeclareMathOperator":
            macro = Macro([*scan(r"\operatorname{"), *stream.argument(definer), *scan("}")])
        elif definer.text == r"\DeclarePairedDelimiter":
            left, right = stream.argument(definer), stream.argument(definer)
            macro = Macro([*scan(r"\left"), *left, *scan(r"#1\right"), *right], 1, starred=True)
        elif definer.text == r"\def":
            count = 0
            while stream.accept("#") and stream.accept(str(count + 1)):
                count += 1
            macro = Macro(stream.argument(definer), count)
        else:
            stated, default = joined(stream.optional() or []) or "0", stream.optional()
            if stated not in set("0123456789"):
                raise ReadError("a macro takes from 0 to 9 arguments", definer.start)
            macro = Macro(stream.argument(definer), int(stated), default)
        if definer.text != r"\providecommand" or name not in self.known:
            self.known[name] = macro


def _applied(macro: Macro, use: Tok, stream: Stream) -> list[Tok]:
    def here(tokens: list[Tok]) -> list[Tok]:
        return [Tok(token.text, use.start, use.end) for token in tokens]

    if macro.starred:
        stream.accept("*")
    arguments = [] if macro.default is None else [stream.optional() or here(macro.default)]
    arguments += [stream.argument(use) for _ in range(macro.arguments - len(arguments))]
    by_number = {str(number): argument for number, argument in enumerate(arguments, 1)}
    body, result = Stream(here(macro.body)), list[Tok]()
    while body and len(result) <= 2 * MOST_CHARACTERS:
        token = body.take()
        result += by_number[body.take().text] if token.text == "#" and body.ahead() in by_number else [token]
    return result
