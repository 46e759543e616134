"""Tell whether a law that a sentence names declares the data's model, a prior, or neither."""

from __future__ import annotations

import re
from dataclasses import replace

from symlik.checking import prose
from symlik.checking.prose import formulas_in, words_of
from symlik.checking.scopes import statements
from symlik.checking.scopes.formulas import (
    DOTS,
    NAME,
    SQUARE,
)
from symlik.checking.scopes.law_mentions import (
    LawMention,
    Parametrisation,
    counted_by_i,
    law_mentions,
)
from symlik.checking.scopes.members import members_of
from symlik.checking.scopes.nearby_sentences import about_the_size
from symlik.checking.scopes.recent_text import MARGINAL, NEW_SAMPLE, TWO_SAMPLES, RecentText
from symlik.checking.scopes.specification import (
    Specification,
    letter_names_in,
    letters_of_law,
    letters_of_model,
)
from symlik.checking.scopes.stack import GUESSED, MOVED_ON, NEW_DENSITY, NEW_SECTION, PARTIAL
from symlik.checking.scopes.statements import Subject

_HAS_LAW = re.compile(r"(?i)\b(?:is|are|be|has|have|follows?|from|distributed)\b|従")
_PARAMETER_HAS = re.compile(
    rf"(?:\$({NAME}{SQUARE}?)\$ (?:has|have|follows?) (?:an?|the)"
    rf"|(?:\\pi|\bp)\s*\(\s*({NAME}{SQUARE}?)\s*\)[\s&]*~)[ $]*$"
)
_FORMULA_HAS = re.compile(r"\$([^$]+)\$ (?:is|are|has|have|follows?)(?: \w+){0,3}[ $]*$")
_CONVENTION = re.compile(
    r"(?i)throughout|denotes?|write|convention|paramet(?:e?r)i[sz]|^\W*here\b|\blaws are|distributions are"
)
_ROLES = re.compile(r"(?i)\b(?:shape|rate|scale)\b")
_SUM = re.compile(r"\s*[A-Za-z]\s*=\s*\\sum")
_SECOND_SAMPLE = re.compile(r"(?i)independent(?:ly)? of|second|another|also|other|と独立|もう一")
_INDEPENDENT = re.compile(
    r"(?i)independent(?:ly)? (?:of|from)|independent (?:random )?samples|(?:all|mutually|samples are) independent"
    r"|(?:are|be) independent(?: random variables| with|\W*$)|independently\W*$|互いに独立|と独立"
)
_CHOICE = re.compile(r"(?i)\b(?:i\.e|that is|or|versus|against|under)\b")
_GIVEN = re.compile(r"(?i:given|condition\w* on) \$([^$]*=[^$]*)\$, ")
_INSTANCE = re.compile(r"(?i)\b(?:for|case of) (?:the|an?)\W*$")
_OBSERVATIONS = re.compile(r"(?i)\b(?:observations|data)\b|データ")
_IS_A_LAW = re.compile(r"(?i)[\])* -]*(?:distribut|model|data|sample|random|case|likelihood|population|law)|分布")
_PROCESS = re.compile(r"(?i)[- ]*(?:point )?process|過程")


class NamedLawReader(RecentText):
    def _named_laws(self, text: str, ahead: list[str], start: int = 0) -> bool:
        context, declared, samples = " ".join([text, *ahead[:2]]), False, set[str]()
        for mention in (each for each in law_mentions(text, context) if each.start >= start):
            before = text[: mention.start]
            subject = statements.subject_before_tilde(before) if mention.follows_tilde else None
            subject = subject or self._parameter_before(before)
            nearby = words_of(text)[max(len(words_of(before)) - 45, 0) : len(words_of(text[: mention.end])) + 25]
            # In "X_1, ..., X_n are Poisson(θ), with the prior ...", the first law is the sample's.
            is_of_a_sample = not samples and any(each.size for each in statements.subjects_in(before))
            own_words = re.split(r"\b(?:and|with)\b|[,;]", words_of(text[mention.end :]))[0]
            names_a_prior = prose.NAMES_A_PRIOR.search(nearby) and (
                not is_of_a_sample or prose.NAMES_A_PRIOR.search(f"{words_of(before)} {own_words}")
            )
            clause = NEW_SAMPLE.split(words_of(before if mention.meanings else text))[-1]
            given = _GIVEN.search(before)
            is_conditional = given and self._variable() and self._variable().upper() in re.findall("[A-Z]", given[1])
            is_concluded = prose.CONCLUDES.search(clause) or MARGINAL.search(text) or is_conditional
            if mention.follows_tilde and (subject is None or self._is_derived(subject, text)):
                continue
            if self._is_of_a_function(before):
                continue
            if (subject and re.match(r"(?:epsilon|[eu])$", subject.name) and subject.name != self._variable()) or (
                not subject and re.search(r"(?i)error|noise|誤差", nearby)
            ):
                # It is read with the equation that holds the error, which may come before or after.
                declared |= mention.follows_tilde
            elif self._is_parameter(subject) if subject else names_a_prior:
                if not re.search(r"(?i)posterior|事後", words_of(before)[-60:]):
                    declared |= self.priors.read_named(mention, subject, text, ahead)
            elif (
                (is_concluded and subject and self._counts_the_trials(mention, subject))
                or not is_concluded
                or (start and not self.stack.top.stated and not self.stack.given)
            ):
                declared |= self._data_law(mention, subject, text, ahead, samples)
        return declared

    def _is_of_a_function(self, before: str) -> bool:
        """In "since V^2 is exponential", the law is that of a formula in the observation."""
        found, variable = _FORMULA_HAS.search(before[-120:]), self._variable().upper()
        if not (found and variable and re.search(rf"(?<![A-Za-z\\]){re.escape(variable)}(?![A-Za-z])", found[1])):
            return False
        return not re.search(rf"[|=,]|{DOTS}|^\s*{NAME}(?:\s*\\in\b.*|'s)?\s*$", found[1])

    def _counts_the_trials(self, mention: LawMention, subject: Subject) -> bool:
        """A variable that was introduced by its Bernoulli trials may turn out to be their total."""
        is_own = (
            subject.name.lower() == self._variable() and self.stack.top.stated and self.stack.top.stated.size == "1"
        )
        return bool(is_own) and (self.stack.top.family, mention.family) == ("Bernoulli", "binomial")

    def _parameter_before(self, before: str) -> Subject | None:
        """The parameter of "let λ have a gamma distribution" and of `π(λ) ~ Gamma(a, b)`."""
        found = _PARAMETER_HAS.search(before[-80:])
        subject = Subject(found[1] or found[2]) if found else None
        return subject if subject and self.stack.top.stated and subject.name in self._parameters() else None

    def _data_law(
        self, mention: LawMention, subject: Subject | None, text: str, ahead: list[str], samples: set[str]
    ) -> bool:
        words, top = words_of(text), self.stack.top
        unused = (s for s in statements.subjects_in(text[: mention.start]) if s.size and s.name.lower() not in samples)
        subject = subject or (next(unused, None) if samples else None)
        subject = subject or self._subject(text[: mention.start] if text.isascii() else text)
        is_supposed = (
            prose.SUPPOSES.search(words)
            or _OBSERVATIONS.search(words)
            or (subject and (mention.follows_tilde or _HAS_LAW.search(words)))
        )
        is_instance = mention.meanings and _INSTANCE.search(words_of(text[: mention.start]))
        if not (is_supposed or is_instance) or (subject and self._is_derived(subject, text)):
            if not subject and _CONVENTION.search(words) and (mention.meanings or _ROLES.search(words)):
                for law in mention.meanings if len(mention.meanings) == 1 else ():
                    self.orders[mention.family] = tuple(dict(law.arguments))
            elif not subject:
                is_free = mention.meanings and (top.is_carried_over or not top.stated)
                self.spoken_of = [mention, *self.spoken_of] if is_free else self.spoken_of
                self._doubt_unless_own(mention.family, bool(_IS_A_LAW.match(text, mention.end) or mention.meanings))
            return False
        is_own = mention.family != "" and mention.family in (top.family, *(each.family for each in top.readings))
        if not mention.meanings and (samples or (is_own and not NEW_SAMPLE.search(words))):
            return False
        if top.stated and not (mention.meanings or subject):
            top.doubt, self.expects_density = MOVED_ON, bool(NEW_SAMPLE.search(words))
            return False
        around = " ".join([*self.recent, text, *ahead])
        listed = next((each for each in statements.subjects_in(text) if each.size), None)
        # In a proof, "the excesses are exponential" is a step, and no new model.
        is_in_passing = bool(top.stated and not (subject or listed or NEW_SAMPLE.search(words)))
        subject = subject or listed or self._subject(" ".join(self.recent[-2:]))
        variable = subject.name.lower() if subject else self._usual_variable(around)
        laws = [law for law in mention.meanings if tuple(dict(law.arguments)) == self.orders.get(mention.family)]
        is_constant = bool(mention.meanings) and not letters_of_law(mention.meanings[0])
        is_together = bool(samples - {variable})
        is_twice = variable in samples and bool(mention.meanings) and not top.readings and not _CHOICE.search(words)
        is_apart = top.stated and variable != top.stated.variable and self.recent and not is_together
        if is_constant and (not subject or is_apart):
            return mention.follows_tilde
        samples.add(f"another {variable}" if is_twice else variable)
        is_beside = bool(top.stated and self.recent and variable != top.stated.variable and not top.doubt)
        is_aside = (
            bool(prose.RECALLS.search(words_of(text[: mention.start]))) or is_beside or is_in_passing or not is_supposed
        )
        # "X ~ Beta(a, b) implies ..." quotes a fact.
        is_aside |= bool(re.search(r"\\(?:Rightarrow|implies)", text[mention.end :]))
        stated = None
        if mention.meanings:
            size = self._size(variable, subject, text, around)
            laws = [*map(counted_by_i, laws or mention.meanings)] if size == "N" else laws
            stated = self._completed(Specification(variable, tuple(laws or mention.meanings), size), text, ahead)
        if stated and subject and not is_twice and self._joins(stated, subject, is_together, text, ahead):
            return True
        if stated and len(partners := statements.partners_before(text[: mention.start])) > 1:
            *others, last = (replace(stated, variable=each) for each in dict.fromkeys(partners))
            scope = self.stack.open_scope(replace(last, earlier=tuple(others)), is_aside=is_aside)
            scope.doubt = "" if re.search(r"(?i)\bindependent|i\.?i\.?d|独立", around) else PARTIAL
            return True
        stated = stated if len(samples) == 1 else None
        if stated and top.stated and not top.is_carried_over:
            is_same = (stated.variable, stated.laws) == (top.stated.variable, top.stated.laws)
            if (
                is_same
                and not prose.SUPPOSES.search(words.replace("the model", ""))
                and stated.size in ("", top.stated.size)
            ):
                top.doubt = "" if top.doubt in (MOVED_ON, NEW_SECTION, NEW_DENSITY) else top.doubt
                return True  # The text only recalls its model.
        scope = self.stack.open_scope(stated, mention.family, is_aside or (not mention.meanings and not subject))
        scope.obstacle = (
            "the text declares several samples" if len(samples) > 1 else "the text's law is not one that symlik reads"
        )
        scope.premises, scope.has_own_letter = about_the_size([text, *ahead[:1]]), subject is not None
        if not top.stated:
            scope.definitions += [each for each in formulas_in(" ".join(self.recent[-1:])) if _SUM.match(each)]
        if is_beside and (_SECOND_SAMPLE.search(words) or not top.readings):
            scope.doubt = top.doubt = PARTIAL
        elif prose.ALTERS_THE_SAMPLE.search(words_of(around)) or (stated and members_of(stated)):
            scope.doubt = PARTIAL
        elif _PROCESS.match(text, mention.end) or (stated and stated.is_unit):
            scope.doubt = scope.doubt or GUESSED
        self.expects_density = stated is None
        return True

    def _joins(self, stated: Specification, subject: Subject, is_together: bool, text: str, ahead: list[str]) -> bool:
        """Take a second sample into the model. Unless it is said to be independent, only a likelihood confirms that."""
        top, nearby = self.stack.top, [self.of_two_samples, *self.recent, text, *ahead[:1]]
        first, said = top.stated, [words_of(each) for each in nearby]
        if first is None or self.stack.given or first.population or first.priors or top.is_carried_over:
            return False
        variables = {each.variable for each in first.samples}
        is_independent = any(map(_INDEPENDENT.search, said))
        is_next = self.recent and (not top.readings or any(map(TWO_SAMPLES.search, said)) or _INDEPENDENT.search(text))
        letters = {name.lower() for name in (*letter_names_in(subject.given), *letters_of_law(stated.laws[0]))}
        is_alike = isinstance(first.laws[0], Parametrisation) and first.laws[0].family == stated.laws[0][0]
        if not (is_together or (is_next and (is_alike or is_independent))) or variables & {stated.variable, *letters}:
            return False
        if stated.variable in map(str.lower, letters_of_model(first)):
            return False
        earlier = first.samples
        if re.fullmatch(rf"{earlier[0].variable[0]}_\d", stated.variable):
            # X_1 and X_2 have laws of their own, and so are no sample.
            earlier[0] = replace(earlier[0], variable=f"{stated.variable[0]}_1", size="1")
            stated = replace(stated, size="1")
        scope = self.stack.open_scope(replace(stated, earlier=tuple(earlier)), is_aside=top.is_aside)
        scope.definitions, scope.premises = top.definitions, [*top.premises, *about_the_size(nearby)]
        is_altered = any(prose.ALTERS_THE_SAMPLE.search(TWO_SAMPLES.sub("", words)) for words in said)
        scope.doubt = "" if is_independent and not is_altered else PARTIAL
        return True
