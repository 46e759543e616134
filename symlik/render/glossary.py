"""Define each name and symbol once, at its first use."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import groupby

from sympy import Symbol

from symlik.errors import OutputError
from symlik.laws import FAMILIES
from symlik.laws.family import Family
from symlik.proof.domain import support_of
from symlik.proof.nodes import Estimate, Maximiser, Named, expand_names
from symlik.proof.steps import phrase
from symlik.render.document import Math, Piece
from symlik.render.formula.functions import GlossaryEntry
from symlik.render.formula.relations import Sides
from symlik.render.phrases import PhraseFormatter

# Books agree on these. Any other law of the table, which holds those of one number, is given its density.
_FAMILIAR = (
    "normal", "chi-squared", "t", "F", "exponential", "beta", "uniform", "Bernoulli", "binomial", "Poisson"
)  # fmt: skip


class Glossary:
    def __init__(self, formatter: PhraseFormatter) -> None:
        self.formatter, self._known = formatter, formatter.known
        self._definitions: list[Sides] = []
        self._explanations: list[list[Piece]] = []
        self._withheld: Collection[tuple[str, str]] = ()
        self._named: dict[str, Named] = {}

    @contextmanager
    def withholding(self, estimators: Collection[tuple[str, str]]) -> Iterator[None]:
        """Leave undefined the estimators with these labels and marks, whose formulas are the reader's to find."""
        self._withheld = estimators
        try:
            yield
        finally:
            self._withheld = ()

    def before(self) -> list[list[Piece]]:
        """Sentences to precede the words that were just filled, on what is new in them."""
        return self._sentences("notes.write")

    def after(self) -> list[list[Piece]]:
        return self._sentences("notes.here")

    def skip(self) -> None:
        """Leave unexplained what was just printed."""
        self.formatter.printer.take_symbols()
        self.formatter.new_laws.clear()

    def collect(self) -> None:
        """Define each new sign, after those that its definition uses."""
        printer = self.formatter.printer
        laws, self.formatter.new_laws = self.formatter.new_laws, []
        self._explanations += [self._density(law) for law in laws if law.name in FAMILIES.keys() - _FAMILIAR]
        for sign in printer.take_symbols():
            self._check_own_name(sign)
            if not self._is_new(sign):
                continue
            if sign.node is None:
                if sign.latex.startswith(r"\chi") and self._needs_scaling_rule:
                    self._explanations.append(self.formatter.sentence(phrase("glossary.gamma_as_chi_squared")))
                self._explanations.append(self._explanation(sign))
                continue
            formula = Sides(sign.latex, "=", printer.definition(sign))
            if self.formatter.is_wide(str(formula)):
                formula = formula._replace(right=printer.definition(sign, self.formatter.style.slashes))
            self.collect()
            self._definitions.append(formula)

    @property
    def _needs_scaling_rule(self) -> bool:
        return FAMILIES["gamma"] in self._known and FAMILIES["chi-squared"] not in self._known

    def _density(self, family: Family) -> list[Piece]:
        """The table's definition, in letters that the model does not use."""
        letters: list[Symbol] = []
        for wanted in ["tvy", *["rcskuwh"] * len(family.parameters)]:
            letters.append(self.formatter.printer.model.unused(*wanted, besides=frozenset(map(str, letters))))
        point, law = letters[0], family(*letters[1:])
        support = support_of(law)
        key = "glossary.law_mass" if support.discrete else "glossary.law_density"
        if family.name == "negative binomial":  # its initials do not say it
            key = "glossary.negative_binomial"
        return self.formatter.sentence(phrase(key, law=law, density=law.density(point), range=(point, support)))

    def _explanation(self, sign: GlossaryEntry) -> list[Piece]:
        """A second sign of one kind uses the entry `KEY_again`, if there is one."""
        key = f"glossary.{sign.key}"
        if list(self._known.values()).count(sign.key) > 1 and self.formatter.words.get(f"{key}_again"):
            key = f"{key}_again"
        law = Math(sign.latex.removesuffix(r"(\alpha)"))
        return self.formatter.sentence(phrase(key, sign=Math(sign.latex), law=law))

    def _sentences(self, key: str) -> list[list[Piece]]:
        self.collect()
        self.formatter.stated.clear()
        runs = groupby(self._definitions, lambda formula: self.formatter.is_wide(str(formula)))
        sentences = [*self._explanations, *(self.formatter.sentence(phrase(key, names=tuple(run))) for _, run in runs)]
        self._definitions, self._explanations = [], []
        return sentences

    def _check_own_name(self, sign: GlossaryEntry) -> None:
        """Raise if the author's symbol for an estimator is one that these notes use for something else."""
        if not isinstance(sign.node, Named):
            return
        pair = self._named.setdefault(sign.latex, sign.node), sign.node
        own = [isinstance(node, Estimate) and node.mark == "own" for node in pair]
        if own[0] != own[1] and expand_names(pair[0]) != expand_names(pair[1]):
            raise OutputError(f"the estimator's name {sign.latex} has another meaning in these notes: choose another")

    def _is_new(self, sign: GlossaryEntry) -> bool:
        node = sign.node
        if isinstance(node, Estimate) and (isinstance(node.body, Maximiser) or node.body.is_Symbol):
            return False
        if isinstance(node, Estimate) and (node.label, node.mark) in self._withheld:
            return False
        # The capital of a bar or an order statistic needs no second definition, but the Q of a q does.
        name = sign.latex if isinstance(node, Named) or node is None else sign.latex.lower()
        # However its formula is spelled, a hat means the MLE of the model at hand.
        is_mle = isinstance(node, Estimate) and node.mark == "hat"
        formula = expand_names(node) if isinstance(node, Named) else node
        meaning = sign.key or (self.formatter.printer.model.density if is_mle else formula)
        new = self._known.get(name) != meaning and node not in self.formatter.stated
        self._known[name] = meaning
        return new
