"""Open and revise scopes, as the sentences and the displays of a document declare models and priors."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from symlik.checking import prose
from symlik.checking.prose import Sentence, as_inline, formulas_in, words_of
from symlik.checking.scopes import statements
from symlik.checking.scopes.censoring import indicator_in, time_in, with_bound
from symlik.checking.scopes.chains import keeping
from symlik.checking.scopes.declared_densities import DensityReader
from symlik.checking.scopes.declared_laws import NamedLawReader
from symlik.checking.scopes.formulas import (
    NAME,
    as_latex,
    split_outside_brackets,
    symbol_name,
)
from symlik.checking.scopes.hypotheses import null_hypothesis_in, restricted
from symlik.checking.scopes.law_mentions import (
    Parametrisation,
    families_in,
    law_mentions,
    qualified_families,
)
from symlik.checking.scopes.likelihoods import Likelihood, stated_likelihood
from symlik.checking.scopes.members import label_ranges, members_of
from symlik.checking.scopes.nearby_sentences import NEARBY, conditions_near, until_a_break
from symlik.checking.scopes.ranges import Condition, conditions_in
from symlik.checking.scopes.recent_text import DENSITY, NEW_SAMPLE, TWO_SAMPLES, one_observation
from symlik.checking.scopes.specification import (
    Density,
    Law,
    Specification,
    letters_of_model,
)
from symlik.checking.scopes.stack import GUESSED, MOVED_ON, PARTIAL
from symlik.checking.scopes.statements import normalised
from symlik.checking.scopes.usual_laws import (
    any_sample,
    population_moments,
    straight_line,
    usual_parametrisations,
    with_indices,
)
from symlik.checking.scopes.worked_examples import successes_in

_OF_THE_LAW = re.compile(r"(?:[FLEVM]|Var|\\(?:ell|log|ln|mathbb|hat))(?![a-z])|=")
_REMARK = re.compile(r"&&\s*,.*?(?=\\\\|$)")
_CONCLUDED_LAW = re.compile(r"\\(?:implies|Rightarrow|Longrightarrow|therefore)[^~]*\|[^~]*~")
_LISTED_SAMPLE = re.compile(r"(?:\\[a-z]+\s*)?\{?[A-Za-z]\}?\s*=\s*(?:\(|\[|\\\{)\s*[A-Za-z]_\{?1\}?\s*,")
_OF_A_MODEL = re.compile(
    r"(?<![A-Za-z\\])(?:[LlEVIfpP]|LL|Var|\\ell)\}?\s*(?:_\S+?)?'*\s*[(\[=]|\\(?:wide)?hat|\\partial"
)
_SAME_LAW = re.compile(
    r"(?i)\b(?:this|that|the same|such an?) (?:\w+ )?(?:distribution|law|density|model|population)|この"
)
_CASE = re.compile(r"(?i)\b(?:when|(?<!only )if(?! and only)|under|case)\b|^\W*for\b|場合|とき")
_ONE_CASE = re.compile(rf"\b(?:[Ii]f|[Ww]hen) \$\s*{NAME}\s*=\s*{NAME}\s*\$")
_UNDER_THE_NULL = re.compile(r"(?i)under (?:the (?:null|restric|constrain)|\$H)|restricted|帰無仮説の(?:もと|下)")
_TESTED = re.compile(r"\b[Tt]est(?:ing)?(?: of| whether| that| the| null| hypothesis)* \$([^$=:]+=[^$=]+)\$")
_SOLUTION = re.compile(r"(?i)\W*(?:begin\W+|noindent\W+|bf\W+)*(?:solution|sol|answer|proof|解答?)\b")
_PROPOSES_A_HAT = re.compile(r"(?i)\b(?:let|consider|define|propose|use)\b[^$.]{0,40}\$\\(?:wide)?hat[^$=]{1,20}=")
_ALONE = re.compile(
    r"(?i)\b(?:at|consider|take|have|observe|with) (?:one \w+ alone|(?:a single|just one|only one) observation)"
)


class DeclarationReader(NamedLawReader, DensityReader):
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
        self.of_two_samples = text if TWO_SAMPLES.search(words) else self.of_two_samples
        declares = self._named_laws(text, ahead)
        for formula in formulas_in(text):
            declares |= self._regression(formula, [text, *ahead]) or self._density(formula, text, ahead, inline=True)
        declares |= self._successes_in_trials(text, ahead)
        declares = declares or self._population(text)
        if self.stack.top is scope and not declares:
            supposes = NEW_SAMPLE.search(words) and not prose.NAMES_A_PRIOR.search(words)
            is_sample = any(s.size and not self._is_defined(s.name) for s in statements.subjects_in(text))
            if scope.stated and (not scope.readings or _SAME_LAW.search(words)):
                # The sample is from the law that has just been given.
                supposes = supposes and not is_sample
            has_density = DENSITY.search(words) and "=" not in text and not prose.CONCLUDES.search(words)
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
            if prose.ALTERS_THE_SAMPLE.search(TWO_SAMPLES.sub("", words) if self.stack.top.stated.earlier else words):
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
            stated = one_observation(found.variable, found)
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

    def _note_ranges(self, text: str) -> None:
        """The range of a label or of a bound may come some sentences after the law."""
        stated, new = self.stack.top.stated, list[Condition]()
        if stated and stated.bound:
            new = [each for each in conditions_near("", [text]) if each.name != stated.variable]
        elif stated and members_of(stated):
            new = [each for formula in formulas_in(text) for each in conditions_in(formula) if label_ranges([each])]
        if stated and new:
            self.stack.revise(conditions=tuple(dict.fromkeys([*stated.conditions, *new])))

    def _fixes_a_parameter(self, text: str) -> bool:
        equations = (re.match(rf"({NAME})(?:\^\{{?2\}}?)?\s*=", formula) for formula in formulas_in(text))
        return any(found and symbol_name(found[1]) in self._parameters() for found in equations)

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
