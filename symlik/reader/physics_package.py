"""Respell the commands of LaTeX's physics package in standard LaTeX."""

from __future__ import annotations

from symlik.reader.tokens import Token, TokenStream, tokenize

_DERIVATIVES = {r"\pdv": r"\partial ", r"\dv": "d "}
_BRACKETS = {r"\qty": (r"\{", r"\}"), r"\pqty": ("(", ")"), r"\bqty": ("[", "]"), r"\Bqty": (r"\{", r"\}")}


def expand_command(command: Token, stream: TokenStream) -> list[Token] | None:
    """What the command and its arguments stand for, or None if it is not one of these."""

    def spelled(text: str) -> list[Token]:
        return [Token(token.text, command.start, command.end) for token in tokenize(text)]

    if command.text in _BRACKETS:
        if stream.peek() != "{":
            return []
        left, right = _BRACKETS[command.text]
        return [*spelled(left), *stream.argument(command), *spelled(right)]
    if command.text in (r"\dd", r"\d"):  # The second is a text accent, which authors redefine.
        return [*spelled(r"\, d "), *(stream.argument(command) if stream.peek() == "{" else [])]
    if command.text not in _DERIVATIVES:
        return None
    d, order, arguments = spelled(_DERIVATIVES[command.text]), stream.optional(), [stream.argument(command)]
    while stream.peek() == "{" and len(arguments) < (3 if command.text == r"\pdv" and not order else 2):
        arguments.append(stream.argument(command))
    function, *variables = arguments if len(arguments) > 1 else [[], *arguments]
    power = [*spelled("^{"), *order, *spelled("}")] if order else []
    top = [*d, *(spelled("^2") if len(variables) == 2 else power), *function]
    bottom = [token for variable in variables for token in (*d, *variable, *power)]
    return [*spelled(r"\frac{"), *top, *spelled("}{"), *bottom, *spelled("}")]
