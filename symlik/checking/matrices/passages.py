"""Follow the vector models and the shapes that a document declares, and check the displays that are about them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from sympy import Expr, S

from symlik.checking import prose
from symlik.checking.assumptions import Assumptions
from symlik.checking.matrices import statements
from symlik.checking.matrices.compare import compare
from symlik.checking.matrices.context import PassageContext
from symlik.checking.matrices.displays import DisplayChecker
from symlik.checking.matrices.mistakes import has_plain_slip
from symlik.checking.matrices.models import customary_definitions, mean_of, vocabulary_for
from symlik.checking.matrices.passage_models import LAWS_IN_WORDS, LINEAR_MODEL, NO_LAW, PassageModel
from symlik.checking.matrices.special import INTERCEPT, factors_in, is_a_fact
from symlik.checking.matrices.statements import latex_of_statement, spelled_formulas
from symlik.checking.matrices.steps import Found, Progress
from symlik.checking.prose import Sentence, as_inline, formulas_in, words_of
from symlik.checking.scopes.conventions import definitions_after
from symlik.checking.scopes.formulas import as_latex
from symlik.checking.scopes.statements import links_in, normalised
from symlik.checking.sources import Fragment
from symlik.checking.step_checker import StepResult
from symlik.checking.trials import result_of
from symlik.checking.verdict import Verdict, undecided, undecided_on_error
from symlik.errors import ModelError, internal_error
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import is_matrix
from symlik.reader import ReadError
from symlik.reader.matrices.letters import usual_matrix
from symlik.reader.matrices.text import MatrixText
from symlik.reader.matrices.vocabulary import MatrixVocabulary
from symlik.reader.vocabulary import FreeLetter, NameKey
from symlik.time_limits import OutOfTimeError, bounded

_MOVED_ON = "it is false for this model, but the text may have turned to another"
_CHANGES_THE_LAW = re.compile(
    r"(?i)heteros[ck]ed|autocorrel|serial|random effect|mixed model|mixture|latent|missing|censor"
    r"|misspecif|omitted|endogen|probit|softmax|multinomial|混合"
)
_IS_SYMMETRIC = re.compile(
    r"\$([^$]+)\$ (?:is|be|being|denotes?|は) ?(?:(?!not|non)[\w-]+,? |\$[^$]+\$ ){0,5}"
    r"(?:symmetric|positive[- ](?:semi-?)?definite|covariance|対称)"
)
_SYMMETRIC_MATRIX = re.compile(
    r"(?<!non-)(?<!not )(?:symmetric|definite|covariance)(?: \$[^$]+\$(?= matri))?(?: matrix)? \$([^$]+)\$"
)
_DIAGONAL = re.compile(
    r"(?:\$([^$=]+)\$[^.$]{0,40}(?:\$[^$=]+\$[^.$]{0,20})?diagonal|diagonal[^.$]{0,20}\$([^$=]+)\$)"
    r"(?:[^.$]|\$\W*i\W*(?:th)?\$){0,70}\$(?:[^$]*=)?([^$=]*[_^][^$=]*)\$"
)
_SYMMETRIC = re.compile(r"(?i)symmetric|definite|covariance|hermitian|diagonal|precision|対称|正定値|共分散")
_LEADS_TO_DEFINITIONS = re.compile(r"(?i)\W*(?:where|with|and the(?= posterior)|ここで|ただし)(?:,? [\w-]+){0,8}\W*")
_NULL = r"H_\{?[0o]\}?"
_UNDER_NULL = re.compile(
    rf"(?i:under|if|when|assuming)\s+(?:the\s+(?:null\s+)?)?(?:hypothesis\s+(?=\$))?(?:null|\${_NULL})"
    r"(?![^,.]*\b(?:not|false|fails)\b)|\\(?:overset|stackrel|underset)\s*\{H_\{?0|帰無仮説の(?:下|もと)"
)
_UPPER_POINT = re.compile(r"upper\s+(?:point|quantile|critical\s+value)\}?\s+\$\\?(z|t|F|chi)(?![A-Za-z])")
_PASSES_A_POINT = re.compile(r"(?:P|bbP|Prob) [(\[](?=.*[<>]).*(?<!\S)(?:[ztF]|chi(?: \^ 2)?) _ ")
_MOST_INLINE, _MOST_FACTS = 12, 4
_MOST_FORMULAS = 200
_LONGEST_PASSAGE = 4000


class Verdicts(NamedTuple):
    model: str
    outcomes: list[StepResult]


def best_of(found: list[Verdicts]) -> Verdicts | None:
    """Among several given models, a display is refuted only if none reads as much of it and finds it true."""

    def rank(verdicts: Verdicts) -> tuple[int, int]:
        results = [result_of(outcome) for outcome in verdicts.outcomes]
        return -results.count("verified"), results.count("refuted")

    return min(found, key=rank, default=None)


class Passages(PassageModel):
    """A passage runs from one heading to the next. Its model holds until another is declared."""

    def __init__(self, name: str, given: Declaration | None, notation: Mapping[str, str] | None) -> None:
        super().__init__()
        self.name, self.given, self.notation = name, given, notation
        self.vocabulary: MatrixVocabulary | None = None
        self.kinds: dict[str, str] = {}
        self.bold: set[str] = set()
        self.inline: list[str] = []
        """The equations in the prose that have yet to be learnt."""
        self.inherited: list[str] = []
        """The definitions from before the heading."""
        self.last = ""
        """The formula that ended the display before."""
        self.topic = ""
        """The kind of regression that a heading last named. It lasts through those of no higher rank that name none."""
        self.level = self.topic_level = 0
        self.scalar_models = 0
        self.priors: dict[Expr, Expr] = {}
        """They outlast a revision of the model."""

    def start_file(self) -> None:
        """The next file may be another document."""
        self.formulas, self.context.passage = [], ""
        self.context.doubt = self.context.doubt or (_MOVED_ON if self.stated else "")

    def check(
        self, fragment: Fragment, before: list[Sentence], after: list[Sentence], later: list[Fragment], at: Any,
        scalar_models: int, has_scalar_model: bool,
    ) -> Verdicts | None:  # fmt: skip
        """None if the display is left to the checker of scalars. `scalar_models` counts those declared so far."""
        shown = spelled_formulas(fragment.text)
        is_theorem = len(shown) > 1 and statements.normal_law_in(shown[0]) and shown[1].statement.arrow
        earlier = (each.text for sentence in before for f in formulas_in(sentence.text) for each in spelled_formulas(f))
        if is_theorem and (self.stated or statements.design_in(" ; ".join(earlier))):
            # A theorem that is quoted with its hypothesis has letters of its own.
            self._read(before, replace(fragment, text=""), after, later)
            alone, self.scalar_models = prose.sentences(""), scalar_models
            return Passages("", None, self.notation).check(fragment, alone, alone, [], at, 0, False)
        is_declared = self._read(before, fragment, after, later)
        if not is_declared and scalar_models > self.scalar_models and not self.given:
            self.stated = self.vocabulary = None
            self.formulas, self.context = self.formulas[-1:], PassageContext(passage=self.context.passage)
        self.scalar_models = scalar_models
        has_model = bool(self.stated or self.given)
        spelled = " ".join(formula.text for formula in spelled_formulas(fragment.text))
        has_matrices = statements.has_matrix_notation(fragment.text)
        if (
            not has_model
            and not has_matrices
            and (has_scalar_model or not self._is_about_matrices(set(spelled.split())))
        ):
            is_function = re.match(r"\w+ (?:_ \w+ )?\( [a-z] \) :?=", spelled)
            self.inline = [*self.inline, *([fragment.text] if is_function else [])][-_MOST_INLINE:]
            return None
        outcomes = self._outcomes(fragment, before, after, later, at)
        results = {result_of(outcome) for outcome in outcomes}
        if has_scalar_model and not self.stated and results != {"verified"} and not (self.given and has_matrices):
            return None
        return Verdicts(self.name, outcomes)

    def _is_about_matrices(self, names: set[str]) -> bool:
        defined = {key[0].removesuffix("()") for key in self.vocabulary.defined} if self.vocabulary else set()
        return any(self.kinds.get(name, "scalar") != "scalar" or name in defined for name in names)

    def _read(self, before: list[Sentence], fragment: Fragment, after: list[Sentence], later: list[Fragment]) -> bool:
        """Take in the prose and the display. Return whether they declare a vector model."""
        context, count = self.context, 0
        for sentence in before:
            if sentence.level or sentence.environment == "/example":
                self.formulas, context.passage, context.fresh, count = [], "", set(), 0
                context.constrained &= {key[0] for key in self.vocabulary.defined} if self.vocabulary else set()
                context.cases, context.data, context.symmetric, context.transposed = {}, {}, set(), set()
                context.progress.solving, self.inherited = 0, list(context.definitions)
                # An example's numbers end with it.
                self.inline, context.hypothesis = [each for each in self.inline if not _lists_numbers(each)], ""
                context.confirmed, context.equations = set(), context.equations[-2:]
            context.passage = f"{context.passage} {words_of(sentence.text)}"[-_LONGEST_PASSAGE:]
            count += self._note(sentence.text)
            topics = [
                found for words in (*LAWS_IN_WORDS.values(), LINEAR_MODEL) for found in words.finditer(sentence.text)
            ]
            self.level = sentence.level or self.level
            self.topic = "" if 0 < sentence.level < self.topic_level else self.topic
            if topics and (sentence.level or not self.topic):
                self.topic_level = self.level
                self.topic = max(topics, key=lambda found: found.start())[0]
            self.inline += [
                each for each in formulas_in(sentence.text) if re.search(r"=|\\coloneqq|\\sim|\\neq?\b", each)
            ]
            self.inline += [
                *_diagonal_matrices(sentence.text),
                *_links(sentence.text),
                *self._precisions(sentence.text),
            ]
        count += self._note(as_inline(fragment.text))
        ahead = [sentence.text for sentence in _until_a_heading(after)]
        if len(ahead) == len(after):
            for each in later:
                rest = prose.sentences(each.prose)
                if len(_until_a_heading(rest)) < len(rest):
                    break
                ahead += [*(sentence.text for sentence in rest), as_inline(each.text)]
        for text in ahead:
            self._note_shapes(text, is_ahead=True)
        coming = [formula for text in ahead for latex in formulas_in(text) for formula in spelled_formulas(latex)]
        finishing = (
            after[0].text
            if not prose.ends_a_sentence(fragment.text) and not after[0].text.lstrip()[:1].isupper()
            else ""
        )
        leading = before[-2:] if len(words_of(before[-1].text)) < 25 else before[-1:]
        context.lead = " ".join(words_of(text) for text in (*(each.text for each in leading), finishing))
        context.is_under_null = _UNDER_NULL.search(f"{before[-1].text} {fragment.text} {finishing}") is not None
        if self.given:
            return False
        words = " ".join([self.topic, context.passage, *map(words_of, ahead[:3])])
        stated, doubt = self._specification(coming, words, " ".join([*(each.text for each in before), *ahead[:3]]))
        if stated is not None and stated != self.stated:
            self.vocabulary, context.doubt = None, doubt
            context.fitted = set()
            if self.stated and (self.stated.law, bool(self.stated.design)) != (stated.law, bool(stated.design)):
                # Another model keeps only the definitions of its own passage.
                context.definitions = [each for each in context.definitions if each not in self.inherited]
        elif stated is not None and not doubt:
            context.doubt = ""
        self.stated = stated or self.stated
        if self.stated and _CHANGES_THE_LAW.search(" ".join(words_of(each.text) for each in before)):
            context.doubt = context.doubt or _MOVED_ON
        recent = " ".join(formula.text for formula in [*self.formulas[len(self.formulas) - count :], *coming[:4]])
        return stated is not None and (
            statements.design_in(recent) is not None
            or bool((not stated.design or stated.responses) and stated.covariance in recent)
            or bool(stated.design and re.search(rf"(?<!\S){stated.design.coefficient} (?:\| [^~=]*)?~", recent))
        )

    def _precisions(self, sentence: str) -> list[str]:
        """The definition in "the precision matrix P"."""
        covariance = self.stated.covariance.split()[-1:] if self.stated else []
        named = re.findall(r"precision matrix\W{1,3}\$([^$=_^]+)\$", sentence)
        return [f"{name} = {as_latex(own)}^{{-1}}" for name in named for own in covariance if own in ("V", "Sigma")]

    def _note(self, text: str) -> int:
        found = [formula for latex in formulas_in(text) for formula in spelled_formulas(latex)]
        self.formulas = [*self.formulas, *found][-_MOST_FORMULAS:]
        self._note_shapes(text, is_ahead=False)
        context = self.context
        facts = [*(formula.text for formula in found if is_a_fact(formula.text)), *_facts_in_words(text)]
        context.facts = [*(fact for fact in context.facts if fact not in facts), *facts][-_MOST_FACTS:]
        context.transposed |= {name for formula in found for name in statements.transposed_letters(formula.text)}
        context.hypothesis = _null_hypothesis(text) or context.hypothesis
        context.upper_points |= set(_UPPER_POINT.findall(text))
        if _SYMMETRIC.search(words_of(text)):
            context.symmetric |= {formula.sides[0] for formula in found}
        return len(found)

    def _note_shapes(self, text: str, is_ahead: bool) -> None:
        for name, shape in statements.shapes_in(text):
            if not (is_ahead and name in self.shapes):
                self.shapes[name] = shape
                letter = name.split()[0]
                kind = "scalar" if shape is None else "column" if shape[1] == "1" else "matrix"
                self.kinds[letter] = (
                    self.kinds[letter] if self.kinds.get(letter) == "symmetric" and kind == "matrix" else kind
                )
        for latex in formulas_in(text):
            self.bold |= (bold := statements.bold_letters(latex))
            marked = bold.union(*(statements.transposed_letters(formula.text) for formula in spelled_formulas(latex)))
            for law in filter(None, map(statements.normal_law_in, spelled_formulas(latex))):
                spread = re.search(r"(?<!\S)([A-HJ-Z](?: _ \w)?)(?: \^ - 1)?$", law.covariance)
                is_alone = spread and not re.search("[A-Z]", law.covariance[: spread.start()])
                if spread and is_alone:
                    self.kinds |= {spread[1].replace(" ", ""): "symmetric"}
                    self.kinds |= (
                        {law.mean.replace(" ", ""): "column"} if re.fullmatch(r"m(?: _ \w)?", law.mean) else {}
                    )
            is_matrix_l = re.search(r"L\}* ?\^ ?\{? ?(?:T|\\top)|LL'", latex)
            for letter in marked - {"I", "E", "f", "ell", "l", *(() if is_matrix_l else "L")}:
                self.kinds.setdefault(letter, usual_matrix(letter) if letter[0].isupper() else "column")
        for latex in (*_IS_SYMMETRIC.findall(text), *_SYMMETRIC_MATRIX.findall(text)):
            for name in (formula.sides[0] for formula in spelled_formulas(latex)):
                self.kinds |= {name: "symmetric"} if re.fullmatch(r"[A-Z][a-z]*", name) else {}

    def _outcomes(
        self, fragment: Fragment, before: list[Sentence], after: list[Sentence], later: list[Fragment], at: Any
    ) -> list[StepResult]:
        context, text = self.context, fragment.text
        vocabulary = self._vocabulary()
        inline, self.inline = self.inline, []
        leading = [latex for latex in inline if latex in before[-1].text]
        # A formula that the last sentence repeats is also learnt where it first stood.
        for latex in (each for k, each in enumerate(inline) if each not in leading or each in inline[k + 1 :]):
            _learn(vocabulary, latex, context, redefine=True)
        # A parameter's value holds only for the display that its sentence leads to.
        context.cases = {letter: value for letter, value in context.cases.items() if letter in vocabulary.model.known}
        for latex in leading:
            _learn(vocabulary, latex, context, redefine=True)
        linked = _links(f"{as_inline(text)} {after[0].text}")
        for latex in (*definitions_after(after), *_diagonal_matrices(after[0].text), *linked):
            _learn(vocabulary, latex, self.context, redefine=False)
        if later and len(after) == 1 and _LEADS_TO_DEFINITIONS.fullmatch(words_of(after[0].text)):
            for _ in range(2):
                _learn(vocabulary, later[0].text, context, redefine=False)
        self._confirm_the_link()
        vocabulary.conventions.pop("quantiles", None)
        if any(_PASSES_A_POINT.search(formula.text) for formula in spelled_formulas(text)):
            vocabulary.conventions |= {"quantiles": "tabulated", "upper points": " ".join(context.upper_points)}
        first = next(iter(spelled_formulas(text)), None)
        prefix = f"{self.last} " if first and first.signs and not first.sides[0] and self.last else ""
        start, constrained, progress = dict(vocabulary.defined), set(context.constrained), copy(context.progress)
        earlier = list(context.definitions)
        outcomes = _results(vocabulary, prefix + text, context, at)
        results = [*map(result_of, outcomes)]
        is_redefined = any(vocabulary.defined.get(key) != value for key, value in start.items())
        if (
            "skipped" in results
            or "refuted" in results
            or is_redefined
            or ("defined" in results and re.search("ML|LS|[Rr]idge", text))
        ):
            for defined in (start, *self._without_old_meanings(start, text, results)):
                again = earlier if defined is start else []
                guessed = self._with_later_definitions(defined, progress, again, prefix + text, after, later, at)
                if guessed and len(guessed) == len(outcomes) and all(map(_is_settled, outcomes, guessed)):
                    outcomes, context.constrained = guessed, constrained
                    break
        if set(map(result_of, outcomes)) == {"defined"} and re.search(r"(?i)posterior|事後|后验", context.lead):
            outcomes[-1] = outcomes[-1]._replace(found=_as_a_posterior(vocabulary, text))
        last = next((each for each in reversed(spelled_formulas(text)) if not each.statement.is_side_remark), None)
        side = last.statement.sides[-1] if last else []
        self.priors = vocabulary.priors
        self.last = statements.latex_of_side(text, statements.terminals_of(text), side) if side else ""
        return [each._replace(position=max(each.position - len(prefix), 0)) for each in outcomes]

    def _without_old_meanings(
        self, defined: dict[NameKey, Expr], text: str, results: Sequence[str]
    ) -> Iterator[dict[NameKey, Expr]]:
        """A letter of another section, or one that is now a vector, may have taken a new meaning without a word."""
        written = {token.text for token in statements.terminals_of(text)}
        written -= {letter for letter in self.context.fresh if letter not in self.context.transposed}
        own = vocabulary_for(self.stated, self.notation).defined
        kept = {key: value for key, value in defined.items() if key in own or key[0].removesuffix("()") not in written}
        if "skipped" in results and "refuted" not in results and not self.given and len(kept) < len(defined):
            yield kept

    def _confirm_the_link(self) -> None:
        """A law such as Bernoulli(p_i) is the one that symlik took if p_i is that model's mean."""
        assert self.vocabulary is not None
        stated, context = self.stated, self.context
        for formula in self.formulas if stated and context.doubt == NO_LAW else ():
            if stated and statements.count_law_in(formula) == stated.law:
                law = formula.statement.sides[1]
                parsed = MatrixText(self.vocabulary, formula.source)
                with suppress(ReadError):
                    mean = parsed.formula(law[next(k for k, token in enumerate(law) if token.text in "([") :])
                    model = self.vocabulary.model
                    if compare(Assumptions(model), mean, mean_of(stated)):
                        context.doubt = ""

    def _with_later_definitions(
        self,
        defined: dict[NameKey, Expr],
        progress: Progress,
        earlier: list[str],
        text: str,
        after: list[Sentence],
        later: list[Fragment],
        at: Any,
    ) -> list[StepResult]:
        """A text may use letters that it defines later, or that custom does. Such a guess refutes only plain slips."""
        assert self.vocabulary is not None
        vocabulary = copy(self.vocabulary)
        vocabulary.defined = dict(defined)
        inline = [latex for sentence in after for latex in formulas_in(sentence.text) if "=" in latex]
        own = [latex_of_statement(text, each.statement) for each in spelled_formulas(text)[1:]]
        for latex in (*own, *inline[:6], *(each.text for each in later)):
            _learn(vocabulary, latex, PassageContext(), redefine=False)
        written = {token.text for latex in (text, *earlier[-_MOST_INLINE:]) for token in statements.terminals_of(latex)}
        for latex in customary_definitions(self.stated, text):
            if {token.text for token in statements.terminals_of(latex.partition("=")[0])} - set("{}(),x") <= written:
                authors = dict(vocabulary.defined)
                _learn(vocabulary, latex, PassageContext(), redefine=False, is_known="_{" in latex.partition("=")[0])
                vocabulary.defined |= authors
        if vocabulary.defined.keys() == defined.keys() >= self.vocabulary.defined.keys():
            return []
        for latex in [each for each in earlier[-_MOST_INLINE:] if each not in self.inherited] * 2:
            _learn(vocabulary, latex, PassageContext(), redefine=True, is_known=True)
        outcomes = _results(
            vocabulary,
            text,
            replace(self.context, progress=progress, constrained=set(), definitions=[]),
            at,
        )
        return outcomes if {"verified", "refuted"} & set(map(result_of, outcomes)) else []

    def _vocabulary(self) -> MatrixVocabulary:
        """That of the model at hand, in which the definitions are read anew if it has changed."""
        is_new = self.vocabulary is None
        if self.vocabulary is None and self.given:
            self.vocabulary = MatrixVocabulary(self.given, self.notation)
            self.vocabulary.in_document = self.context.has_stated_shapes = True
        elif self.vocabulary is None:
            self.vocabulary, self.name = vocabulary_for(self.stated, self.notation), str(self.stated or "")
        vocabulary = self.vocabulary
        uses_bold = any(letter.islower() for letter in self.bold)
        vocabulary.free_shapes = dict.fromkeys("abcgmpqrstuvwxy" * uses_bold, "scalar") | self.kinds
        vocabulary.free_sizes = {
            name.replace(" ", ""): (self._size(shape[0]), self._size(shape[1]))
            for name, shape in self.shapes.items()
            if shape and shape != ("1", "1")
        }
        vocabulary.factors = factors_in(self.context.facts)
        if not self.stated and not self.given:
            self.context.has_stated_shapes = bool(vocabulary.free_sizes)
        if is_new:
            vocabulary.priors = {p: prior for p, prior in self.priors.items() if p in vocabulary.model.params}
            self.context.progress.equations, definitions, self.context.definitions = [], self.context.definitions, []
            for latex in dict.fromkeys(definitions[-30:]):
                _learn(vocabulary, latex, self.context, redefine=True, is_known=True)
        return vocabulary

    def _size(self, written: str) -> Expr:
        assert self.vocabulary is not None
        letter, shift = re.fullmatch(r"([A-Za-z]*)([-+]?\d*)", written).groups()  # type: ignore[union-attr]
        own = self.vocabulary.find(letter) if letter else S.Zero
        return (FreeLetter(letter) if own is None else own) + int(shift or 0)


def _learn(
    vocabulary: MatrixVocabulary, latex: str, context: PassageContext, redefine: bool, is_known: bool = False
) -> None:
    """Mathematics in the running text is not reported on, but it may define a letter or constrain one."""
    checker = DisplayChecker(vocabulary, latex, context)
    with suppress(ReadError, OutOfTimeError):
        bounded(lambda: undecided_on_error(vocabulary.model, lambda: checker.learn(redefine, is_known)))


def _results(vocabulary: MatrixVocabulary, text: str, context: PassageContext, at: Any) -> list[StepResult]:
    try:
        return DisplayChecker(vocabulary, text, context, at).results()
    except ReadError as error:
        return [StepResult(0, error.position, error)]
    except (ArithmeticError, AttributeError, LookupError, ModelError, TypeError, ValueError) as error:
        return [StepResult(0, 0, ReadError(f"symlik failed on it, with {internal_error(error)}"))]


def _as_a_posterior(vocabulary: MatrixVocabulary, text: str) -> Found:
    """A posterior's mean and covariance, or precision, may be given with no law to hold them."""
    model, shown = vocabulary.model, [each.statement for each in spelled_formulas(text)]
    names = [
        re.sub(r"\^\{-1\}", "", statements.latex_of_side(text, statements.terminals_of(text), s.sides[0]))
        for s in shown
        if s.sides[0]
    ]
    letter = next((p for p in vocabulary.priors if is_matrix(p)), None)
    if letter is None or len(names) != 2:
        return None
    spreads = ("{}", "({})^{{-1}}", r"\sigma^2 {}", r"\sigma^2 ({})^{{-1}}")
    for (mean, spread), form in product((names, names[::-1]), spreads):
        law = rf"{as_latex(letter.name)} | {next(iter(model.support)).name} \sim N({mean}, {form.format(spread)})"
        for outcome in _results(vocabulary, law, PassageContext(), None):
            if isinstance(outcome.found, Verdict) and outcome.found:
                return replace(outcome.found, reason="these are the posterior's mean and spread")
    return undecided(model, "they are not the posterior's mean and spread as symlik reads them")


def _is_settled(first: StepResult, guessed: StepResult) -> bool:
    """A row that was in doubt as a claim does not pass as a definition."""
    if isinstance(guessed.found, Verdict):
        return bool(guessed.found) or (result_of(guessed) == "refuted" and has_plain_slip(guessed.found))
    return guessed.found is None and not isinstance(first.found, Verdict)


def _lists_numbers(latex: str) -> bool:
    """Whether it gives a vector or a matrix by its entries, all of them numbers."""
    return any(
        re.fullmatch(r"(?:[(\[]|matrix) (?:matrix|row|[\W\d])+", each.sides[-1]) for each in spelled_formulas(latex)
    )


def _null_hypothesis(sentence: str) -> str:
    """The equation after "H_0:" or "the null hypothesis"."""
    opening = rf"{_NULL}\$?\s*(?::|\\colon)\s*\$?|null\s+hypothesis\s+(?:is\s+|that\s+)?\$(?!{_NULL})"
    found = re.search(rf"(?:{opening})([^$]+)\$", sentence)
    formulas = spelled_formulas(found[1]) if found else ()
    return found[1] if found and formulas and formulas[0].signs == ("=",) else ""


def _links(text: str) -> list[str]:
    """An equation for the logarithm or the log-odds of a mean, solved for that mean."""
    return [f"{as_latex(name)}_i = {value}" for name, value in links_in(normalised(text)) if "exp" in value[:10]]


def _diagonal_matrices(sentence: str) -> list[str]:
    """The definitions that words such as "W is diagonal, with entries w_i" give."""
    found = _DIAGONAL.findall(" ".join(sentence.split()))
    return [rf"{first or second} = \operatorname{{diag}}({entry})" for first, second, entry in found]


def _facts_in_words(sentence: str) -> list[str]:
    """The equations for "Q is orthogonal" and "an idempotent matrix M"."""
    found = []
    for word, equation in (("ortho(?:gonal|normal)", "{0} ' {0} = I"), ("idempotent", "{0} {0} = {0}")):
        said = rf"\$([^$=]+)\$ (?:is|be|has) (?:(?!not)[\w-]+,? ){{0,4}}{word}(?! to)|{word}(?: matrix)? \$([^$=]+)\$"
        for latex in map("".join, re.findall(said, sentence)):
            found += [equation.format(formula.sides[0]) for formula in spelled_formulas(latex)[:1]]
    has_intercept = re.search(r"(?i)(?<!no )(?<!without an )intercept|constant (?:regressor|term)|切片", sentence)
    return [*filter(is_a_fact, found), *([INTERCEPT] if has_intercept else [])]


def _until_a_heading(sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    return sentences[: next((k for k, sentence in enumerate(sentences) if sentence.level), len(sentences))]
