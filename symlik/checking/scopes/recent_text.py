"""What the latest sentences have said of a model's letters, by which a declaration is completed."""

from __future__ import annotations

import re
from collections import deque
from dataclasses import replace

from symlik.checking import prose
from symlik.checking.prose import formulas_in, words_of
from symlik.checking.scopes import statements
from symlik.checking.scopes.formulas import (
    INDEX,
    indexed_names,
    symbol_name,
)
from symlik.checking.scopes.law_mentions import (
    LawMention,
    Parametrisation,
)
from symlik.checking.scopes.nearby_sentences import NEARBY, about_sets, conditions_near
from symlik.checking.scopes.priors import PriorReader
from symlik.checking.scopes.scope import Scope
from symlik.checking.scopes.specification import (
    Specification,
    letters_of_model,
)
from symlik.checking.scopes.stack import GUESSED, MOVED_ON, ScopeStack
from symlik.checking.scopes.statements import StatedDensity, Subject
from symlik.checking.scopes.units import as_unit

DENSITY = re.compile(r"(?i)densit|\bp\.?[dm]\.?f|mass function|probability function|distribution|密度|確率関数|分布")
NEW_SAMPLE = re.compile(r"(?i)\b(?:let|suppose|assume|consider)\b|random sample|とする|考える")
_VALUES = r"\s*(?:(?:\d+|[a-z](?:_\S+?)?)?\s*(?:,|$)|\\begin|\\text|(?:\\left\s*)?(?:\(|\[|\\\{|\\lbrace)[^()]*,)"
TWO_SAMPLES = re.compile(r"(?i)(?:two|second|both) (?:independent )?(?:random )?(?:samples?|groups)")
MARGINAL = re.compile(r"(?i)\b(?:marginal|predictive|integrated out)\b|周辺|予測分布")


class RecentText:
    def __init__(self, stack: ScopeStack) -> None:
        self.stack = stack
        self.recent: list[str] = []
        """The latest sentences since a heading."""
        self.orders: dict[str, tuple[str, ...]] = {}
        """The parametrisations that the text has fixed for all that follows."""
        self.expects_density = self.matches_moments = self.names_a_likelihood = self.names_a_regression = False
        self.names_censoring = False
        self.null: tuple[Scope, list[str]] | None = None
        """The latest null hypothesis, with the scope that it is about."""
        self.of_two_samples = ""
        """The sentence since a heading that announces them."""
        self.spoken_of: list[LawMention] = []
        """The laws in the heading, and those since that were given to no variable, the latest first."""
        self.censored: Specification | None = None
        self.named: Specification | None = None
        """The latest model whose law the text has named."""
        self.families: deque[str] = deque(maxlen=2)
        """The latest laws that it has spoken of."""
        self.priors = PriorReader(stack)

    def _open_guess(self, stated: Specification, family: str = "") -> None:
        """What the text has said of its estimator, and the letters that it has defined, come along."""
        before = self.stack.top
        scope = self.stack.open_scope(stated, family, is_aside=bool(before.stated))
        scope.doubt, scope.has_other_estimator = GUESSED, before.has_other_estimator
        scope.definitions += [each for text in self.recent for each in formulas_in(text) if "=" in each]
        scope.qualifications |= before.qualifications - {"counts"}
        before.mentioned = ""

    def _completed(self, stated: Specification, text: str, ahead: list[str]) -> Specification:
        """With the ranges, the known constants and the links that the sentences around it give."""
        around = [text, *ahead[:NEARBY]]
        links: dict[str, str] = {}
        wanted = stated.indexed_letters - {stated.variable}
        for name, value in [*statements.links_in(" ".join([*around, *self.recent]))] * 2:
            if name in wanted and name not in links and stated.variable not in indexed_names(value):
                links[name] = value
                wanted |= indexed_names(value)
        stated = replace(
            stated,
            conditions=(*stated.conditions, *conditions_near(text, ahead), *conditions_near("", self.recent[-1:])),
            known=frozenset(statements.known_letters(" ".join([*self.recent[-1:], text, *about_sets(ahead)]))[0]),
            links=tuple(links.items()),
            index=statements.index_letter(stated.variable, text),
        )
        names = letters_of_model(stated)
        if unit := as_unit(stated, self.priors.stated):
            return unit
        return replace(stated, priors=tuple(p for p in self.priors.stated.items() if symbol_name(p[0]) in names))

    def _size(self, variable: str, subject: Subject | None, text: str, around: str) -> str:
        if subject and re.fullmatch(r"[A-Za-z](?:_\w)?|\d+", subject.size):
            return subject.size
        if subject and re.fullmatch(r"[xy]_\{?n\}?", subject.written):
            return "N"
        size = statements.sample_size(variable, text) or statements.sample_size(variable, around)
        return "1" if size is None else size

    def _subject(self, text: str) -> Subject | None:
        """The variable that a sentence is about: a sample, a letter with an index, or a capital."""
        found = [each for each in statements.subjects_in(text) if len(each.name) == 1 and each.name not in "HLI"]
        return next(
            (s for s in found if s.size or re.search(rf"{INDEX}|^[xy]_n", s.written) or s.name in "XYZTWK"), None
        )

    @staticmethod
    def _usual_variable(text: str) -> str:
        found = re.search(rf"(?<![A-Za-z\\])([xytzkXYTZ])(?:{INDEX}|_\{{?1)|\\(?:bar|overline) ?\{{?([A-Za-z])", text)
        point = re.search(r"(?<![A-Za-z\\])[fpP](?:_\{?[A-Z]\}?)?\s*\(\s*([xyz])\s*[;|,)]", text)
        return (found[1] or found[2]).lower() if found else point[1] if point else "x"

    def _variable(self) -> str:
        return self.stack.top.stated.variable if self.stack.top.stated else ""

    def _parameters(self) -> list[str]:
        top = self.stack.top
        if top.stated:
            return letters_of_model(top.stated)
        return [symbol_name(str(p).replace("**2", "")) for each in top.readings for p in each.vocabulary.model.params]

    def _is_parameter(self, subject: Subject) -> bool:
        is_greek = len(subject.name.partition("_")[0]) > 1
        return is_greek or subject.written == "p" or (subject.name in self._parameters() and not subject.size)

    def _is_defined(self, name: str, text: str = "") -> bool:
        top = self.stack.top
        nearby = [*([] if top.doubt else top.definitions), *formulas_in(" ".join([*self.recent, text]))]
        written = [each for each in nearby if not statements.regression_in(each)]
        is_pending = any(re.match(rf"\s*{re.escape(name[0])}(?:_\S+?)?\s*:?=(?!{_VALUES})", each) for each in written)
        is_new = top.doubt and (top.is_carried_over or not text or prose.SUPPOSES.search(words_of(text)))
        is_learnt = any(key[0] == name[0] for each in top.readings for key in each.vocabulary.defined)
        return len(name.partition("_")[0]) == 1 and (is_pending or (is_learnt and not is_new))

    def _is_derived(self, subject: Subject, text: str) -> bool:
        """Whether its law is a consequence, as that of a statistic or a posterior is."""
        if self._is_parameter(subject):
            return statements.names_the_data(subject.given, self._variable())
        is_ranked = re.search(r"_\{?(?:\(|\\?m[ai])|[A-Z]_\{?n", subject.written) or "^" in subject.written
        return bool(is_ranked) or (not subject.size and self._is_defined(subject.name, text))

    def _doubt_unless_own(self, family: str, is_a_law: bool = True) -> None:
        top = self.stack.top
        samples = [each.laws for each in top.stated.samples] if top.stated and top.stated.earlier else []
        others = [*samples, *(laws for _, laws in (top.stated.priors if top.stated else ()))]
        own = {law.family for laws in others for law in laws if isinstance(law, Parametrisation)}
        if family == top.family != "" or family in own:
            return
        top.mentioned = (family if is_a_law or not top.stated else "") or top.mentioned
        if top.stated or not any(each.family == family != "" for each in top.readings):
            is_bayesian = any(each.vocabulary.posterior for each in top.readings) or (top.stated and top.stated.priors)
            top.doubt = top.doubt if is_bayesian and family in ("beta", "gamma", "normal") else MOVED_ON


def one_observation(variable: str, found: StatedDensity) -> Specification:
    """The model of one observation with this density."""
    return Specification(variable.lower(), (found.density,), "1", tuple(found.conditions))
