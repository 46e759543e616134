"""Tell whether a density or a distribution function declares a model, or is a claim about the present one."""

from __future__ import annotations

import re
from itertools import product, starmap

from symlik.checking import prose
from symlik.checking.prose import words_of
from symlik.checking.scopes import statements
from symlik.checking.scopes.formulas import (
    symbol_name,
)
from symlik.checking.scopes.law_mentions import (
    Parametrisation,
    law_mentions,
)
from symlik.checking.scopes.members import members_of
from symlik.checking.scopes.nearby_sentences import about_the_size
from symlik.checking.scopes.recent_text import DENSITY, MARGINAL, NEW_SAMPLE, RecentText, one_observation
from symlik.checking.scopes.scope import is_same_model
from symlik.checking.scopes.specification import (
    Density,
    Specification,
    letters_of_law,
)
from symlik.checking.scopes.stack import MOVED_ON, NEW_SECTION, PARTIAL
from symlik.checking.scopes.statements import StatedDensity, Subject

_HAS_A_DENSITY = re.compile(r"(?i)\b(?:has|have|with|from) (?:an? |the )?(?:probability )?(?:densit|p\.?[dm]\.?f)")
_NOT_A_CONTINUOUS_OBSERVATION = re.compile(
    r"(?i)number of|\b(?:counts?|discrete|integers?|maximum(?![- ]lik)|minimum|largest|smallest|statistic|estimator)\b"
)
_OF_A_STATISTIC = re.compile(
    r"\^\W*T|\\(?:prod|sum|int|bar|frac\{d|frac\{\\partial)|(?<![A-Za-z\\])[FPL](?:_\S+)?\s*['(]"
)
_INSTEAD = re.compile(r"(?i)\b(?:instead|another|by contrast)\b|代わりに|別の")


class DensityReader(RecentText):
    def _density(self, formula: str, text: str, ahead: list[str], inline: bool) -> bool:
        found = statements.stated_density(formula) or self._distribution_function(formula, text)
        is_of_a_family = found and self.stack.top.stated and found.density.point in members_of(self.stack.top.stated)
        if found is None or (_OF_A_STATISTIC.search(found.density.formula) and not is_of_a_family):
            return False
        point, top, words = found.density.point, self.stack.top, words_of(text)
        is_pending = any(symbol_name(each.partition("=")[0].strip(": ")) == point for each in top.definitions)
        is_learnt = any((point, "") in each.vocabulary.defined for each in top.readings)
        if len(point) > 1 and (is_pending or is_learnt) and top.stated and point not in self._parameters():
            return False  # The density of a function of the parameter follows from the prior.
        if found.is_pi or self._is_parameter(Subject(point)):
            return self.priors.read_density(found, text, ahead, inline)
        if (
            MARGINAL.search(words)
            or not found.density.is_exact
            or self._is_defined(found.variable or point.upper(), text)
        ):
            return False
        has_several = top.stated and (top.stated.is_censored or members_of(top.stated))
        if has_several and top.doubt in ("", PARTIAL) and not self.expects_density:
            return False  # It may be that of the true values, of what is recorded, or of one class.
        is_introduced = bool(self.expects_density or (NEW_SAMPLE.search(words) and inline) or _INSTEAD.search(words))
        is_marked = (
            found.given
            or found.variable
            or found.conditions
            or DENSITY.search(words_of(" ".join([*self.recent[-1:], text])))
        )
        if (
            inline
            and not is_marked
            and not self.expects_density
            and not any(s.size for s in statements.subjects_in(text))
        ):
            return False  # "Let g(x) = x^2" gives a function.
        if inline and not (top.stated or self.stack.given):
            is_introduced |= any(each.size for each in statements.subjects_in(text))
        if self.stack.given:
            is_given = top.family and any(each.family == top.family for each in self.stack.given)
            is_new = is_introduced and not is_given and bool(top.doubt or inline or self.stack.level)
        else:
            is_called_so = DENSITY.search(words_of(" ".join([*self.recent, text]))) or found.given or found.variable
            is_new = bool(is_introduced) or bool(is_called_so and (not top.stated or (top.doubt and not inline)))
            is_new &= not (inline and top.stated and top.family and not top.readings and not self.expects_density)
            is_new |= bool(not inline and ":=" in formula and top.stated and isinstance(top.stated.laws[0], Density))
            is_new = is_new or (inline and self._gives_another_density(found, words))
            is_new = is_new or (not inline and self._is_of_another_family(found, [text, *ahead]))
        if is_new and not (inline or top.is_carried_over) and self._is_the_named_law(found):
            return False
        if is_new:
            self._declare_density(found, ahead, text, is_aside=not is_introduced and bool(self.recent))
        return bool(is_new) or (not inline and self._guess_density(found, ahead))

    def _guess_density(self, found: StatedDensity, ahead: list[str]) -> bool:
        """With no word about it, f(x) is a density if it has a Greek parameter and mass 1."""
        top, law = self.stack.top, found.density
        if self.stack.given or top.family or (top.stated and not top.is_carried_over) or law.point not in ("x", "y"):
            return False
        stated = self._completed(one_observation(law.point, found), "", ahead)
        if any(len(name) > 1 for name in letters_of_law(law)) and self.stack.builder.readings(stated)[0]:
            self._open_guess(stated)
        return self.stack.top is not top

    def _is_the_named_law(self, found: StatedDensity) -> bool:
        named, builder = self.stack.top.stated, self.stack.builder
        if named is None or not isinstance(named.laws[0], Parametrisation):
            return False
        stated = one_observation(found.density.point, found)
        models = ([each.vocabulary.model for each in builder.readings(own)[0]] for own in (stated, named))
        return any(starmap(is_same_model, product(*models)))

    def _gives_another_density(self, found: StatedDensity, words: str) -> bool:
        """Running text is not checked, so "the population has density ..." there can only be a declaration."""
        top = self.stack.top
        if not (top.stated and _HAS_A_DENSITY.search(words)) or prose.CONCLUDES.search(words):
            return False
        if not isinstance(law := top.stated.laws[0], Density) or law.is_cumulative:
            return top.doubt in (MOVED_ON, NEW_SECTION)
        return law.point == found.density.point and law.formula != found.density.formula

    def _distribution_function(self, formula: str, text: str) -> StatedDensity | None:
        """It declares a model only where the text has just named no law, whose own it would be."""
        top, lead = self.stack.top, " ".join([*self.recent[-1:], text])
        is_new = not (top.stated or top.family) or (self.expects_density and not law_mentions(lead, ""))
        is_new |= "common distribution" in lead and not law_mentions(lead, "")
        is_new &= not _NOT_A_CONTINUOUS_OBSERVATION.search(words_of(lead))
        is_called_so = re.search(r"(?i)distribution function|common distribution|\bc\.?d\.?f|分布関数", words_of(lead))
        return (
            statements.stated_distribution_function(formula)
            if is_new and is_called_so and not self.stack.given
            else None
        )

    def _is_of_another_family(self, found: StatedDensity, around: list[str]) -> bool:
        """A slip seldom makes a density of another family. Just after the law's name, it is a slip all the same."""
        top, lead = self.stack.top, " ".join([*self.recent[-1:], around[0]])
        if not (top.stated and top.readings and found.conditions) or law_mentions(lead, ""):
            return False
        if isinstance(law := top.stated.laws[0], Density) and law.is_cumulative:
            return False
        stated = one_observation(found.density.point, found)
        readings, _ = self.stack.builder.readings(stated)
        return any(each.family not in ("", top.readings[0].family) for each in readings)

    def _declare_density(self, found: StatedDensity, ahead: list[str], text: str = "", is_aside: bool = False) -> None:
        before = " ".join([*self.recent, text.rpartition("$")[0].rpartition("$")[0]])
        subject = self._subject(before)
        variable = (found.variable or (subject.name if subject and subject.size else found.density.point)).lower()
        size = self._size(variable, subject, before, " ".join([before, text, *ahead]))
        stated = Specification(variable, (found.density,), size, tuple(found.conditions))
        scope = self.stack.open_scope(self._completed(stated, text, ahead), is_aside=is_aside)
        scope.premises = about_the_size(self.recent)
        if prose.ALTERS_THE_SAMPLE.search(words_of(before)) and not (found.density.others or "-1}" in found.given):
            scope.doubt = MOVED_ON
        elif re.search(r"(?i)unobserved|latent|hidden|潜在", words_of(before)):
            scope.doubt = PARTIAL
        self.expects_density = False
