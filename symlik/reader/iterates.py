"""Read the notation of an EM step: old and new parameters, and the names that the E-step gives."""

from __future__ import annotations

import re
from collections.abc import Mapping

from sympy import Expr, ordered, sqrt

from symlik.proof.named_functions import is_named_function
from symlik.proof.nodes import Estimate, Named, root_name
from symlik.proof.steps import Proof
from symlik.reader.tokens import Token
from symlik.reader.vocabulary import Vocabulary, name_key

_MARK = re.compile(r"(?P<kept>\w*?),?(?:\(?(?P<word>old|new)\)?|[(\[](?P<counter>[a-hj-z])(?P<shift>[-+]1)?[)\]])")


class IterationVocabulary(Vocabulary):
    """In an update, a new parameter stands for its own update.

    A parameter with no mark is the current one, except in a Q that marks none as new.
    """

    def __init__(self, proof: Proof, notation: Mapping[str, str] | None = None) -> None:
        super().__init__(proof.model, notation)
        formulas = [part for lemma in proof.with_lemmas() for part in (lemma.quantity, lemma.value) if part is not None]
        names = [name for formula in formulas for name in ordered(formula.atoms(Named)) if not is_named_function(name)]
        updates = {name.label: name for name in names if isinstance(name, Estimate)}
        for name in (name for name in names if not isinstance(name, Estimate)):
            base, sub = name_key(name.label)
            # Authors know the responsibilities as gamma too.
            for letter in (base, "gamma") if base == "r" and sub else (base,):
                if (letter, sub) not in self.declared:
                    self.defined[letter, sub] = name
        self._is_objective = proof.kind == "em_q"
        self._letters = {name_key(root_name(s))[0] for s in proof.model.current.values()}
        # A constant may share its letter with a parameter, and is the same at every step.
        self.defined |= {(base, "new" + sub): v for (base, sub), v in self.declared.items() if base in self._letters}
        for free, current in proof.model.current.items():
            value: Expr = updates.get(free.name, free)
            root = root_name(current)
            base, sub = name_key(root)
            self.defined[base, "new" + sub] = value if root == current.name else sqrt(value)

    def terminals(self, text: str) -> list[Token]:
        tokens, out, place = super().terminals(text), list[Token](), 0
        scripts = {start: found for start in range(len(tokens)) if (found := _mark_at(tokens, start))}
        from_previous = any(mark["shift"] == "-1" for mark, _ in scripts.values())
        marked: dict[int, bool] = {}
        while place < len(tokens):
            letter = (
                next((k for k in reversed(range(len(out))) if _bears_scripts(out, k)), None)
                if place in scripts
                else None
            )
            if letter is None:
                out.append(tokens[place])
                place += 1
                continue
            mark, end = scripts[place]
            is_plain_count = not (mark["shift"] or mark["word"])
            marked[letter] = mark["word"] == "new" or mark["shift"] == "+1" or (from_previous and is_plain_count)
            kept = tokens[place + 2 : place + 2 + len(mark["kept"])]
            out += [*tokens[place : place + 2], *kept, tokens[end - 1]] if kept else []
            place = end
        plain_is_new = self._is_objective and not any(marked.values())
        return [self._as_new(token) if marked.get(k, plain_is_new) else token for k, token in enumerate(out)]

    def _as_new(self, letter: Token) -> Token:
        """A weight that is marked as new belongs to the same step, so only a parameter changes."""
        base = name_key(letter.text)[0]
        return letter._replace(text=f"{base}_new") if letter.kind == "NAME" and base in self._letters else letter


def _bears_scripts(tokens: list[Token], place: int) -> bool:
    """Whether a letter stands here, and not in a script of another."""
    depth = sum((token.text == "{") - (token.text == "}") for token in tokens[place:])
    return tokens[place].kind == "NAME" and depth == 0


def _mark_at(tokens: list[Token], start: int) -> tuple[re.Match[str], int] | None:
    """A script such as ^{(t+1)} or _{1,old}, and where it ends."""
    if tokens[start].kind not in ("SUP", "SUB") or [token.text for token in tokens[start + 1 : start + 2]] != ["{"]:
        return None
    depth = 0
    for end, token in enumerate(tokens[start + 1 :], start + 2):
        depth += (token.text == "{") - (token.text == "}")
        if not depth:
            text = "".join(part.text for part in tokens[start + 2 : end - 1] if part.text not in ("{", "}"))
            return (mark, end) if (mark := _MARK.fullmatch(text)) else None
    return None
