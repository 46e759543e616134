"""Respell the letters that stand for any value or for every observation, such as the k of P(X = k)."""

from __future__ import annotations

import re
from itertools import pairwise

from symlik.reader.tokens import Token, spaced
from symlik.reader.vocabulary import FreeLetter, Vocabulary

# These match the first terminals, joined by spaces.
_DENSITY = re.compile(r"[fF] \( (?P<letter>[xytk]) [;|] (?P<parameter>\w+) ")
_PROBABILITY = re.compile(
    r"(P|bbP|Prob) [(\[] (?P<variable>[A-Z]) (_ \{ (\w|\( \w \)) \} )?(=|<=?|>=?) (?P<letter>[xytk]) [)\];|] "
)
_EVERY_OBSERVATION = re.compile(r"(?<=[<≤])(?P<first>(\w)_\{1\}),(?:\2_\{2\},)?…,(?P<last>\2_\{n\})(?=[<≤])")
_LONGEST = 16


def rename_dummy_variable(vocabulary: Vocabulary, tokens: list[Token]) -> list[Token]:
    """Respell the letter as the observed variable, where the text opens with such a formula for every value of it."""
    model, start = vocabulary.model, "".join(f"{token.text} " for token in tokens[:_LONGEST])
    found = _DENSITY.match(start) or _PROBABILITY.match(start)
    if found is None or len(model.support) != 1 or vocabulary.find(found["letter"]) is not None:
        return tokens
    observed, letter, names = next(iter(model.support)), found["letter"], found.groupdict()
    meant = vocabulary.find(names.get("parameter") or names["variable"])
    if meant is None or not (vocabulary.parameter(meant) if "parameter" in names else meant == observed):
        return tokens
    texts = [token.text for token in tokens]
    indexed = any(name == letter and mark == "_" for name, mark in pairwise(texts))
    # A row that ends in a number, as P(X > k) = 0.05 does, asks for one value of the letter.
    solved = texts.count(letter) < 2 or (tokens[-1].kind == "NUMBER" and texts[-2] == "=")
    # Under a product over the sample, the observed letter would run with the index.
    indexed |= (
        "variable" in names and model.n != 1 and f"{names['variable']} _ {{ i" in " ".join(texts) and "prod" in texts
    )
    if indexed or solved or observed.name in texts or not observed.name.islower():
        return tokens
    return [token._replace(text=observed.name) if token.text == letter else token for token in tokens]


def without_primed_dummies(tokens: list[Token]) -> list[Token]:
    """Drop the primes of an integral's own variable t', where no plain t stands inside the integral."""
    texts = [token.text for token in tokens]
    for end in (k for k in range(len(texts) - 2) if (texts[k], texts[k + 2]) == ("d", "'") and "int" in texts[:k]):
        start = end - texts[end::-1].index("int")
        uses = [k for k in range(start, end + 2) if texts[k] == texts[end + 1]]
        if all(texts[k + 1] == "'" for k in uses):
            return without_primed_dummies([token for k, token in enumerate(tokens) if k - 1 not in uses])
    return tokens


def with_extremes(tokens: list[Token]) -> list[Token]:
    """Respell `a <= x_1, ..., x_n <= b` as `a <= x_(1), x_(n) <= b`."""
    text = "".join(token.text if len(token.text) == 1 else "≤" if token.text == "<=" else "?" for token in tokens)
    for found in reversed(list(_EVERY_OBSERVATION.finditer(text))):
        first, last = (tokens[slice(*found.span(group))] for group in ("first", "last"))
        opener, closer = first[2]._replace(text="("), first[-1]._replace(text=")")
        first, last = ([*each[:3], opener, each[3], closer, each[4]] for each in (first, last))
        tokens = [*tokens[: found.start()], *first, tokens[found.end("first")], *last, *tokens[found.end() :]]
    return tokens


def with_a_free_threshold(vocabulary: Vocabulary, tokens: list[Token]) -> list[Token]:
    """Under a product over the sample, the x of P(X_i <= x) and F(x) is one number, and gets a letter of its own."""
    text, model = spaced(tokens), vocabulary.model
    spare = next(
        (s for s in "tuvw" if isinstance(vocabulary.find(s), FreeLetter | None) and s not in text.split()), None
    )
    for x in (each.name for each in model.support if spare and model.n != 1 and len(each.name) == 1):
        runs = re.search(
            rf"(?:prod|sum) [^=]*(?:= 1 [^=]*)?(?:_ \{{ \w \}} [<>]=? {x}|F (?:_ \{{ .+? \}} )?\( {x}) [)\]]", text
        )
        if runs and f"{x} _" not in text:
            return [token._replace(text=spare) if spare and token.text == x else token for token in tokens]
    return tokens
