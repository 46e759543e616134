"""Open and revise scopes, as the sentences and the displays of a document declare models and priors."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import product, starmap

from symlik.checking import prose
from symlik.checking.prose import Sentence, as_inline, formulas_in, words_of
from symlik.checking.scopes import statements
from symlik.checking.scopes.censoring import indicator_in, time_in, with_bound
from symlik.checking.scopes.chains import keeping
from symlik.checking.scopes.formulas import (
    DOTS,
    INDEX,
    NAME,
    SQUARE,
    as_latex,
    indexed_names,
    split_outside_brackets,
    symbol_name,
)
from symlik.checking.scopes.hypotheses import null_hypothesis_in, restricted
from symlik.checking.scopes.law_mentions import (
    LawMention,
    Parametrisation,
    counted_by_i,
    families_in,
    law_mentions,
    qualified_families,
)
from symlik.checking.scopes.likelihoods import Likelihood, stated_likelihood
from symlik.checking.scopes.members import label_ranges, members_of
from symlik.checking.scopes.nearby_sentences import NEARBY, about_sets, about_the_size, conditions_near, until_a_break
from symlik.checking.scopes.priors import PriorReader
from symlik.checking.scopes.ranges import Condition, conditions_in
from symlik.checking.scopes.scope import Scope, is_same_model
from symlik.checking.scopes.specification import (
    Density,
    Law,
    Specification,
    letter_names_in,
    letters_of_law,
    letters_of_model,
)
from symlik.checking.scopes.stack import GUESSED, MOVED_ON, NEW_DENSITY, NEW_SECTION, PARTIAL, ScopeStack
from symlik.checking.scopes.statements import StatedDensity, Subject, normalised
from symlik.checking.scopes.units import as_unit
from symlik.checking.scopes.usual_laws import (
    any_sample,
    population_moments,
    straight_line,
    usual_parametrisations,
    with_indices,
)
from symlik.checking.scopes.worked_examples import successes_in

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
_DENSITY = re.compile(r"(?i)densit|\bp\.?[dm]\.?f|mass function|probability function|distribution|密度|確率関数|分布")
_HAS_A_DENSITY = re.compile(r"(?i)\b(?:has|have|with|from) (?:an? |the )?(?:probability )?(?:densit|p\.?[dm]\.?f)")
_NOT_A_CONTINUOUS_OBSERVATION = re.compile(
    r"(?i)number of|\b(?:counts?|discrete|integers?|maximum(?![- ]lik)|minimum|largest|smallest|statistic|estimator)\b"
)
_NEW_SAMPLE = re.compile(r"(?i)\b(?:let|suppose|assume|consider)\b|random sample|とする|考える")
_OF_A_STATISTIC = re.compile(
    r"\^\W*T|\\(?:prod|sum|int|bar|frac\{d|frac\{\\partial)|(?<![A-Za-z\\])[FPL](?:_\S+)?\s*['(]"
)
_OF_THE_LAW = re.compile(r"(?:[FLEVM]|Var|\\(?:ell|log|ln|mathbb|hat))(?![a-z])|=")
_SUM = re.compile(r"\s*[A-Za-z]\s*=\s*\\sum")
_REMARK = re.compile(r"&&\s*,.*?(?=\\\\|$)")
_CONCLUDED_LAW = re.compile(r"\\(?:implies|Rightarrow|Longrightarrow|therefore)[^~]*\|[^~]*~")
_LISTED_SAMPLE = re.compile(r"(?:\\[a-z]+\s*)?\{?[A-Za-z]\}?\s*=\s*(?:\(|\[|\\\{)\s*[A-Za-z]_\{?1\}?\s*,")
_OF_A_MODEL = re.compile(
    r"(?<![A-Za-z\\])(?:[LlEVIfpP]|LL|Var|\\ell)\}?\s*(?:_\S+?)?'*\s*[(\[=]|\\(?:wide)?hat|\\partial"
)
_VALUES = r"\s*(?:(?:\d+|[a-z](?:_\S+?)?)?\s*(?:,|$)|\\begin|\\text|(?:\\left\s*)?(?:\(|\[|\\\{|\\lbrace)[^()]*,)"
_SECOND_SAMPLE = re.compile(r"(?i)independent(?:ly)? of|second|another|also|other|と独立|もう一")
_TWO_SAMPLES = re.compile(r"(?i)(?:two|second|both) (?:independent )?(?:random )?(?:samples?|groups)")
_INDEPENDENT = re.compile(
    r"(?i)independent(?:ly)? (?:of|from)|independent (?:random )?samples|(?:all|mutually|samples are) independent"
    r"|(?:are|be) independent(?: random variables| with|\W*$)|independently\W*$|互いに独立|と独立"
)
_CHOICE = re.compile(r"(?i)\b(?:i\.e|that is|or|versus|against|under)\b")
_GIVEN = re.compile(r"(?i:given|condition\w* on) \$([^$]*=[^$]*)\$, ")
_SAME_LAW = re.compile(
    r"(?i)\b(?:this|that|the same|such an?) (?:\w+ )?(?:distribution|law|density|model|population)|この"
)
_INSTANCE = re.compile(r"(?i)\b(?:for|case of) (?:the|an?)\W*$")
_OBSERVATIONS = re.compile(r"(?i)\b(?:observations|data)\b|データ")
_CASE = re.compile(r"(?i)\b(?:when|(?<!only )if(?! and only)|under|case)\b|^\W*for\b|場合|とき")
_ONE_CASE = re.compile(rf"\b(?:[Ii]f|[Ww]hen) \$\s*{NAME}\s*=\s*{NAME}\s*\$")
_UNDER_THE_NULL = re.compile(r"(?i)under (?:the (?:null|restric|constrain)|\$H)|restricted|帰無仮説の(?:もと|下)")
_TESTED = re.compile(r"\b[Tt]est(?:ing)?(?: of| whether| that| the| null| hypothesis)* \$([^$=:]+=[^$=]+)\$")
_INSTEAD = re.compile(r"(?i)\b(?:instead|another|by contrast)\b|代わりに|別の")
_SOLUTION = re.compile(r"(?i)\W*(?:begin\W+|noindent\W+|bf\W+)*(?:solution|sol|answer|proof|解答?)\b")
_MARGINAL = re.compile(r"(?i)\b(?:marginal|predictive|integrated out)\b|周辺|予測分布")
_PROPOSES_A_HAT = re.compile(r"(?i)\b(?:let|consider|define|propose|use)\b[^$.]{0,40}\$\\(?:wide)?hat[^$=]{1,20}=")
_IS_A_LAW = re.compile(r"(?i)[\])* -]*(?:distribut|model|data|sample|random|case|likelihood|population|law)|分布")
_PROCESS = re.compile(r"(?i)[- ]*(?:point )?process|過程")
_ALONE = re.compile(
    r"(?i)\b(?:at|consider|take|have|observe|with) (?:one \w+ alone|(?:a single|just one|only one) observation)"
)


class DeclarationReader:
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

    def read(self, sentences: list[Sentence], display: str, after: list[Sentence]) -> str | None:
        """Follow the prose before a display, and the display. Return what it asserts besides, if it is a premise."""
        shown = normalised(as_inline(display))
        texts = [normalised(sentence.text) for sentence in sentences]
        later = [normalised(sentence.text) for sentence in until_a_break(after)]
        self.priors.start_passage()
        for place, (sentence, text) in enumerate(zip(sentences, texts, strict=True)):
            self.names_a_likelihood |= bool(re.search(r"(?i)likelihood|\b(?:MLE|MAP)|posterior|尤度|最尤", text))
            self.names_a_regression |= bool(re.search(r"(?i)regression|least[- ]squares|\bOLS|回帰|最小二乗", text))
            self.families.extend(sorted(families_in(text) - {*self.families}))
            self.names_censoring |= bool(re.search(r"(?i)censor|surviv|打ち?切", text))
            if sentence.level or sentence.environment:
                is_solved = place + 1 < len(texts) and _SOLUTION.match(texts[place + 1])
                if not (sentence.environment == "/example" and is_solved):
                    self._follow(sentence)
                continue
            rest = until_a_break(sentences[place + 1 : place + 1 + NEARBY])
            ahead = texts[place + 1 : place + 1 + len(rest)]
            ahead += [shown, *later] if place + 1 + len(rest) == len(sentences) else []
            if not self.stack.is_pinned:
                was_in_doubt = self.stack.top.doubt == MOVED_ON
                self._sentence(text, ahead)
                if not was_in_doubt:
                    self.stack.top.turn = sentence.text if self.stack.top.doubt == MOVED_ON else ""
            self._note_formulas(sentence.text)
            self.recent = [*self.recent[1 - NEARBY :], text]
        if self.stack.is_pinned:
            return "" if self._restates_the_model(shown) else None
        self._note_sample(shown)
        if re.search(r"_\{[\s,]*M[oO]?ME?[\s,]*\}", shown):
            self.stack.top.qualifications.add("moments")
        before, claims = self.stack.top, self._display(display, shown, texts[-1], later)
        if (top := self.stack.top) is not before and top.family in qualified_families(texts[-1]):
            top.doubt = PARTIAL
        return claims

    def _follow(self, sentence: Sentence) -> None:
        self.stack.follow(sentence)
        if sentence.level or sentence.environment == "/example":
            self.recent, self.priors.stated, self.expects_density, self.of_two_samples = [], {}, False, ""
            self._note_estimator(sentence.text)
            self.spoken_of = law_mentions(normalised(sentence.text), "")
            for mention in self.spoken_of:
                self._doubt_unless_own(mention.family)
        elif sentence.environment.startswith("defin") and self.stack.top.stated:
            self.stack.top.doubt = MOVED_ON

    def _note_estimator(self, text: str) -> None:
        top, is_other = self.stack.top, prose.names_another_estimator(words_of(text))
        if is_other is not None or _PROPOSES_A_HAT.search(text):
            top.has_other_estimator = is_other is not False
        if prose.MATCHES_MOMENTS.search(words_of(text)):
            self.matches_moments = True
        if self.matches_moments:
            top.qualifications.add("moments")

    def _note_formulas(self, sentence: str) -> None:
        sentence = _ONE_CASE.sub(" ", sentence)
        for scope in (self.stack.top, *self.stack.rivals):
            scope.definitions += [each for each in formulas_in(sentence) if "=" in each or r"\coloneqq" in each]

    def _sentence(self, text: str, ahead: list[str]) -> None:
        words, scope = words_of(text), self.stack.top
        self.of_two_samples = text if _TWO_SAMPLES.search(words) else self.of_two_samples
        declares = self._named_laws(text, ahead)
        for formula in formulas_in(text):
            declares |= self._regression(formula, [text, *ahead]) or self._density(formula, text, ahead, inline=True)
        declares |= self._successes_in_trials(text, ahead)
        declares = declares or self._population(text)
        if self.stack.top is scope and not declares:
            supposes = _NEW_SAMPLE.search(words) and not prose.NAMES_A_PRIOR.search(words)
            is_sample = any(s.size and not self._is_defined(s.name) for s in statements.subjects_in(text))
            if scope.stated and (not scope.readings or _SAME_LAW.search(words)):
                # The sample is from the law that has just been given.
                supposes = supposes and not is_sample
            has_density = _DENSITY.search(words) and "=" not in text and not prose.CONCLUDES.search(words)
            self.expects_density |= bool(supposes and (is_sample or has_density))
            if (prose.changes_the_model(text) and not prose.NAMES_A_PRIOR.search(words)) or (
                scope.stated and supposes and (is_sample or self._fixes_a_parameter(text))
            ):
                scope.doubt = MOVED_ON
        self._note_estimator(text)
        if prose.NAMES_A_PRIOR.search(words):
            self.priors.read_words(text, ahead, declares)
        if self.stack.top.stated:
            is_a_case = _CASE.search(words) and self._fixes_a_parameter(_TESTED.sub("", text))
            if bounded := with_bound(self.stack.top.stated, text):
                self.stack.top.stated = bounded
            if prose.ALTERS_THE_SAMPLE.search(_TWO_SAMPLES.sub("", words) if self.stack.top.stated.earlier else words):
                self.stack.top.doubt = PARTIAL
            elif not declares and (is_a_case or _UNDER_THE_NULL.search(text) or prose.IS_GENERAL.search(words)):
                self.stack.top.doubt = PARTIAL if self.stack.top.doubt == PARTIAL else MOVED_ON
            self._note_known(text)
            self._note_ranges(text)
            if sides := null_hypothesis_in(text, self.stack.top.stated):
                self.null = self.stack.top, sides
                self.stack.revise(null=tuple(sides) if members_of(self.stack.top.stated) else ())
            if tested := _TESTED.search(text):
                self.stack.top.hypothesis = tested[1]
            if _ALONE.search(words) and "nformation" not in words:
                self.stack.revise(size="1")
            self._note_sample(text)

    def _display(self, display: str, shown: str, lead: str, later: list[str]) -> str | None:
        formula = shown.strip("$")
        is_complete = "~" in formula and not re.search(r"~[\s&]*(?:$|\\\\)", formula)
        declares = is_complete and self._named_laws(lead + shown, later, start=len(lead))
        declares |= self._regression(formula, [shown, *later])
        is_density = not declares and self._density(formula, lead + shown, later, inline=False)
        if not (declares or is_density):
            self._take_parameters_from(formula, [shown, *later])
            self._take_law_from(formula)
        if (stated := self.stack.top.stated) and not isinstance(stated.laws[0], Likelihood) and not stated.is_censored:
            self.named = stated
        if not (declares or is_density):
            self._censor(formula)
        self.recent = [*self.recent[1 - NEARBY :], shown]
        self.expects_density &= not is_density and not re.search(r"\\(?:ell|hat)|L", formula)
        parts = split_outside_brackets(_REMARK.sub("", formula))
        if declares and _CONCLUDED_LAW.search(formula):
            return display
        links = dict(self.stack.top.stated.links) if self.stack.top.stated else {}

        def is_a_claim(part: str) -> bool:
            return bool(
                re.search(r"=|\\propto", part)
                and "~" not in part
                and not re.match(r"[a-z]\s*=\s*\d", part)
                and not _LISTED_SAMPLE.match(part)
                and not statements.regression_in(part)
                and not any(links.get(name) == value for name, value in statements.links_in(f"${part}$"))
            )

        claims = list(filter(is_a_claim, parts))
        if is_density:
            is_chain = any(len(split_outside_brackets(part, "=")) > 2 for part in parts)
            return display if is_chain or any(map(_OF_THE_LAW.match, claims[1:])) else ""
        if declares or (not claims and any(links.get(name) == value for name, value in statements.links_in(shown))):
            return keeping(display, is_a_claim) if claims else ""
        return None

    def _successes_in_trials(self, text: str, ahead: list[str]) -> bool:
        """Counts alone imply Bernoulli trials. The stopping rule is a guess, so it refutes nothing at first."""
        if self.stack.top.stated or self.stack.given or not successes_in(text):
            return False
        around = " ".join([text, *ahead, *self.recent])
        letter = re.search(r"\\theta|(?<![A-Za-z\\])(?:p|\\pi)(?![A-Za-z]|\s*\()", " ".join(formulas_in(around)))
        if letter is None:
            return False
        if re.search(r"\\binom|\\choose", around):
            stated = Specification("x", (Parametrisation("binomial", (("trials", "n"), ("p", letter[0]))),), "1")
        else:
            stated = Specification("x", (Parametrisation("Bernoulli", (("p", letter[0]),)),), "n")
        scope = self.stack.open_scope(stated)
        scope.doubt, scope.qualifications = GUESSED, {"counts"}
        return True

    def _take_parameters_from(self, formula: str, ahead: list[str]) -> None:
        """After "a sample from a Poisson law", L(λ) shows the letter. Being a guess, it refutes nothing at first."""
        top, around = self.stack.top, " ".join([*self.recent, *ahead])
        family = top.mentioned or top.family
        if (top.stated and not (top.doubt and top.mentioned)) or self.stack.given or not _OF_A_MODEL.search(formula):
            return
        laws = next((each.meanings for each in self.spoken_of if each.family == family), ())
        if not (laws := laws or usual_parametrisations(family, formula, " ".join(formulas_in(around)))):
            return
        subject = self._subject(" ".join(self.recent))
        variable = subject.name.lower() if subject and subject.size else self._usual_variable(ahead[0] + around)
        size = self._size(variable, subject, ahead[0], around)
        size = "" if size == "1" and family != "binomial" and re.search(r"\bn\b|\\hat", formula) else size
        if family == "binomial" and size in ("", "1", dict(laws[0].arguments)["trials"]):
            count = re.search(r"[nN]\s*-\s*([a-zA-Z])(?![a-zA-Z_])", " ".join(formulas_in(" ".join(ahead))))
            variable, size = count[1].lower() if count else variable, "1"
        stated = Specification(variable, laws, size)
        self._open_guess(self._completed(stated, "", ahead), family)

    def _take_law_from(self, formula: str) -> None:
        """With no model, the sum or integral that an expectation is equated to shows the density."""
        is_declared = self.stack.top.stated and not (self.stack.top.is_carried_over and self.stack.top.doubt)
        for found in () if is_declared or self.stack.given else statements.densities_in_expectation(formula):
            stated = _of_one(found.variable, found)
            if self.stack.builder.readings(stated)[0]:
                self._open_guess(stated)
                return

    def _restricted(self) -> Specification | None:
        top = self.stack.top
        return restricted(top.stated, self.null[1]) if self.null and self.null[0] is top and top.stated else None

    def null_model_after(self, lead: str) -> Specification | None:
        """The model under the null hypothesis, if the sentence that leads to a display invokes it."""
        return self._restricted() if _UNDER_THE_NULL.search(lead) else None

    def other_models(self, display: str) -> Iterator[Specification]:
        """The censored model, that under the null, each sample alone, and the laws lately spoken of."""
        yield from filter(None, [self.censored])
        yield from filter(None, [self._restricted()])
        yield from stated.samples if (stated := self.stack.top.stated) and stated.earlier else ()
        formula = normalised(as_inline(display)).strip("$")
        for family in (
            reversed(self.families) if not self.stack.top.readings[0].name and _OF_A_MODEL.search(formula) else ()
        ):
            if laws := usual_parametrisations(family, formula, ""):
                variable = self._usual_variable(formula)
                yield Specification(variable, laws, self._size(variable, None, formula, formula))

    def _censor(self, formula: str) -> None:
        """An event indicator turns the lifetimes' law into a censored one. Only a true likelihood confirms that."""
        before, stated = self.stack.top, self.named
        if not (self.names_censoring and stated) or (before.stated and before.stated.is_censored):
            return
        around = " ".join([formula, *self.recent[::-1]])
        if indicator := indicator_in(around if re.search(r"\\(?:ell|hat)|L", formula) else formula):
            variable = time_in(around, indicator) or stated.variable
            size = statements.sample_size(variable, around) or ""
            censored = replace(stated, variable=variable, size=size, indicator=indicator)
            if isinstance(stated.laws[0], Density) and not self.stack.builder.readings(censored)[0]:
                return  # The density may already be that of the time and the indicator.
            self.censored = censored
            scope = self.stack.open_scope(self.censored, before.family, is_aside=True)
            scope.doubt, before.doubt, scope.is_aside = PARTIAL, PARTIAL, False
            scope.definitions += [each for text in self.recent for each in formulas_in(text) if "=" in each]

    def _open_guess(self, stated: Specification, family: str = "") -> None:
        """What the text has said of its estimator, and the letters that it has defined, come along."""
        before = self.stack.top
        scope = self.stack.open_scope(stated, family, is_aside=bool(before.stated))
        scope.doubt, scope.has_other_estimator = GUESSED, before.has_other_estimator
        scope.definitions += [each for text in self.recent for each in formulas_in(text) if "=" in each]
        scope.qualifications |= before.qualifications - {"counts"}
        before.mentioned = ""

    def take_likelihood(self, display: str, is_logarithm: bool) -> bool:
        """Take a displayed likelihood, which no model in play explains, as the model."""
        found = stated_likelihood(display, is_logarithm) if self.names_a_likelihood and not self.stack.given else None
        if found is None:
            return False
        stated = self._completed(Specification(found.variable.name, (found,), found.size), "", [])
        if not self.stack.builder.readings(stated)[0]:
            return False
        self._open_guess(stated)
        return True

    def _population(self, text: str) -> bool:
        top, moments = self.stack.top, population_moments(text)
        if moments is None or law_mentions(text, "") or self.stack.given or (top.stated and not top.doubt):
            return False
        subject = self._subject(text)
        variable = subject.name.lower() if subject else "x"
        size = statements.sample_size(variable, text) or ""
        self._open_guess(any_sample(variable, size, *moments))
        self.stack.top.doubt = PARTIAL if prose.ALTERS_THE_SAMPLE.search(words_of(text)) else ""
        if not re.search(r"(?i)\bi\.?i\.?d|random sample|independent|独立|無作為", text):
            self.stack.top.doubt = self.stack.top.doubt or GUESSED
        return True

    def _restates_the_model(self, shown: str) -> bool:
        subject = statements.subject_before_tilde(shown.partition("~")[0] + "~")
        observed = {x.name for each in self.stack.top.readings for x in each.vocabulary.model.support}
        return subject is not None and "~" in shown and subject.name.lower() in observed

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
            clause = _NEW_SAMPLE.split(words_of(before if mention.meanings else text))[-1]
            given = _GIVEN.search(before)
            is_conditional = given and self._variable() and self._variable().upper() in re.findall("[A-Z]", given[1])
            is_concluded = prose.CONCLUDES.search(clause) or _MARGINAL.search(text) or is_conditional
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
        if not mention.meanings and (samples or (is_own and not _NEW_SAMPLE.search(words))):
            return False
        if top.stated and not (mention.meanings or subject):
            top.doubt, self.expects_density = MOVED_ON, bool(_NEW_SAMPLE.search(words))
            return False
        around = " ".join([*self.recent, text, *ahead])
        listed = next((each for each in statements.subjects_in(text) if each.size), None)
        # In a proof, "the excesses are exponential" is a step, and no new model.
        is_in_passing = bool(top.stated and not (subject or listed or _NEW_SAMPLE.search(words)))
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
        is_next = self.recent and (not top.readings or any(map(_TWO_SAMPLES.search, said)) or _INDEPENDENT.search(text))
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
        is_altered = any(prose.ALTERS_THE_SAMPLE.search(_TWO_SAMPLES.sub("", words)) for words in said)
        scope.doubt = "" if is_independent and not is_altered else PARTIAL
        return True

    def _note_ranges(self, text: str) -> None:
        """The range of a label or of a bound may come some sentences after the law."""
        stated, new = self.stack.top.stated, list[Condition]()
        if stated and stated.bound:
            new = [each for each in conditions_near("", [text]) if each.name != stated.variable]
        elif stated and members_of(stated):
            new = [each for formula in formulas_in(text) for each in conditions_in(formula) if label_ranges([each])]
        if stated and new:
            self.stack.revise(conditions=tuple(dict.fromkeys([*stated.conditions, *new])))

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

    def _fixes_a_parameter(self, text: str) -> bool:
        equations = (re.match(rf"({NAME})(?:\^\{{?2\}}?)?\s*=", formula) for formula in formulas_in(text))
        return any(found and symbol_name(found[1]) in self._parameters() for found in equations)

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

    def _regression(self, formula: str, around: list[str]) -> bool:
        found = statements.regression_in(formula)
        if found is None or found[0] in "eu":
            if (line := straight_line(formula)) and self.names_a_regression and self._variable() != line[0]:
                self._least_squares(*line, around)
            return False
        variable, mean, error = found[0].lower(), with_indices(found[1]), found[2]
        whole = " ".join([*self.recent, *around])
        if error in "eu" and not re.search(r"(?i)error|noise|誤差|~", whole):
            return False
        laws: list[Law] = []
        for text in [*around, *self.recent]:
            for mention in law_mentions(text, text):
                subject = statements.subject_before_tilde(text[: mention.start])
                if not laws and mention.family in ("normal", "Laplace") and (subject is None or subject.name == error):
                    centred = [law for law in mention.meanings if law.arguments[0][1] == "0"]
                    laws = [
                        law._replace(arguments=((law.arguments[0][0], mean), *law.arguments[1:])) for law in centred
                    ]
        stated = None
        if laws:
            size = statements.sample_size(variable, whole)
            stated = self._completed(Specification(variable, tuple(laws), size or ""), around[0], around[1:])
        if not (laws or self.stack.given or any(law_mentions(text, "") for text in around)):
            self._least_squares(variable, mean, around)
        elif stated or not self.stack.given:
            scope = self.stack.open_scope(stated, "normal" if laws else "")
            scope.obstacle = "the text does not give the law of the errors"
        if error != "e" and re.fullmatch(r"[a-z]", variable):
            self.stack.top.definitions.append(rf"{as_latex(error)}_i = {variable}_i - ({mean})")
        return True

    def _least_squares(self, variable: str, mean: str, around: list[str]) -> None:
        if not self.stack.given:
            size = statements.sample_size(variable, " ".join([*self.recent, *around])) or ""
            self._open_guess(self._completed(any_sample(variable, size, mean), around[0], around[1:]))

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
            _MARGINAL.search(words)
            or not found.density.is_exact
            or self._is_defined(found.variable or point.upper(), text)
        ):
            return False
        has_several = top.stated and (top.stated.is_censored or members_of(top.stated))
        if has_several and top.doubt in ("", PARTIAL) and not self.expects_density:
            return False  # It may be that of the true values, of what is recorded, or of one class.
        is_introduced = bool(self.expects_density or (_NEW_SAMPLE.search(words) and inline) or _INSTEAD.search(words))
        is_marked = (
            found.given
            or found.variable
            or found.conditions
            or _DENSITY.search(words_of(" ".join([*self.recent[-1:], text])))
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
            is_called_so = _DENSITY.search(words_of(" ".join([*self.recent, text]))) or found.given or found.variable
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
        stated = self._completed(_of_one(law.point, found), "", ahead)
        if any(len(name) > 1 for name in letters_of_law(law)) and self.stack.builder.readings(stated)[0]:
            self._open_guess(stated)
        return self.stack.top is not top

    def _is_the_named_law(self, found: StatedDensity) -> bool:
        named, builder = self.stack.top.stated, self.stack.builder
        if named is None or not isinstance(named.laws[0], Parametrisation):
            return False
        stated = _of_one(found.density.point, found)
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
        stated = _of_one(found.density.point, found)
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

    def _note_known(self, text: str) -> None:
        top = self.stack.top
        if top.stated is None:
            return
        said, unknown = statements.known_letters(text)
        letters = set(letters_of_model(top.stated))
        known = (top.stated.known | said & letters) - unknown
        if known == top.stated.known or known >= letters:
            return
        if re.search(r"(?i)\b(?:if|when|were)\b|場合|とき", words_of(text)):
            self.stack.open_scope(top.stated, top.family, is_aside=True)
        self.stack.revise(known=known)

    def _note_sample(self, text: str) -> None:
        """A law that was given to one variable becomes that of a sample, once the text shows one."""
        top = self.stack.top
        listed = next((each for each in statements.subjects_in(text) if each.size and len(each.name) == 1), None)
        if top.stated and listed and not top.has_own_letter and listed.name not in letters_of_model(top.stated):
            self.stack.revise(variable=listed.name.lower())
        top.has_own_letter |= bool(listed or (top.stated and re.search(rf"(?i)\b{top.stated.variable}_", text)))
        stated = top.stated
        size = (
            statements.sample_size(stated.variable, text)
            if stated and stated.size in ("", "1") and not stated.is_unit
            else None
        )
        if stated and size is not None and size not in (letters := letters_of_model(stated)):
            if "theta" not in letters and re.search(r"f\(x_i\s*(?:[|;]|\\mid)\s*\\theta", text):
                return  # A general formula shows no sample of this model.
            self.stack.revise(size=size)


def _of_one(variable: str, found: StatedDensity) -> Specification:
    """The model of one observation with this density."""
    return Specification(variable.lower(), (found.density,), "1", tuple(found.conditions))
