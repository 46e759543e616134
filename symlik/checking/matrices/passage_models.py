"""Infer the regression or the normal sample that a passage is about, from its formulas, shapes and words."""

from __future__ import annotations

import re
from dataclasses import replace

from symlik.checking.matrices import statements
from symlik.checking.matrices.context import PassageContext
from symlik.checking.matrices.models import VectorSpecification, is_a_spread
from symlik.checking.matrices.statements import Formula
from symlik.checking.scopes.statements import known_letters, normalised

NO_LAW = "it is false if the data are as symlik guessed, but the text does not give their law"
LAWS_IN_WORDS = {
    "Bernoulli": re.compile(r"(?i)logistic|logit|sigmoid|bernoulli|log[- ]odds|ロジスティック|ロジット"),
    "Poisson": re.compile(r"(?i)poisson|log-linear|ポ[アワ]ソン"),
}
_GAUSSIAN = re.compile(
    r"(?i)(?:multivariate|multi-?dimensional|variate)[- ](?:normal|gauss)|gaussian|\bMVN|多変量正規|ガウス"
)
_RANDOM_VECTOR = re.compile(r"\$(?:\\[a-z]+[{ ])?([xXyYzZ])\}?\$ (?:be|is) an? (?:\$[^$]*\$\S* )?random vector")
_MORE_IS_RANDOM = re.compile(r"random (?:vectors|matri|variable)")
LINEAR_MODEL = re.compile(r"(?i)linear (?:regression|model)|least[- ]squares|ridge|\bOLS\b|線形回帰|最小[二2]乗")


class PassageModel:
    def __init__(self) -> None:
        self.context = PassageContext()
        self.stated: VectorSpecification | None = None
        self.formulas: list[Formula] = []
        """Those since the heading."""
        self.shapes: dict[str, tuple[str, str] | None] = {}

    def _specification(
        self, coming: list[Formula], words: str, sentences: str
    ) -> tuple[VectorSpecification | None, str]:
        """The model of the passage, with the doubt about it. The latest statement wins, and then the next one."""
        formulas = [*reversed(self.formulas), *coming]
        text = " ; ".join(formula.text for formula in [*self.formulas, *coming])
        normals = [(formula, law) for formula in formulas if (law := statements.normal_law_in(formula))]
        design, old = statements.design_in(text), self.stated
        design = (
            None if design and design.coefficient in statements.RARE_COEFFICIENTS and old and old.design else design
        )
        known = frozenset(known_letters(normalised(re.sub(r"\\(?:mathbf|boldsymbol|bm)\b", "", sentences)))[0])
        known |= old.known if old else frozenset()
        if (
            design is None
            and not any(law.mean in ("mu", "0", "m", "theta") for _, law in normals)
            and old
            and old.design
        ):
            design = old.design if re.search(rf"\b(?:{old.design.coefficient}|{old.design.letter})\b", text) else None
        stated: VectorSpecification | None
        if stated := self._several_responses(formulas):
            # A factor sigma^2 beside Sigma is not identified, and the model leaves it out.
            return stated, NO_LAW if "MN ( 0 , sigma" in text else ""
        if old and old.responses and old.design and f"{old.variable} - X {old.design.coefficient}" in text:
            return old, self.context.doubt
        has_response = re.search(r"(?<!\S)[yYt](?!\S)", text) or re.search(r"(?i)regression|logistic|回帰", words)
        if design and (has_response or (old and old.design)):
            stated, doubt = self._regression(design, formulas, text, words)
        else:
            stated, doubt = self._normal_sample(formulas, text, words)
        vectors = set(_RANDOM_VECTOR.findall(sentences))
        if not stated and len(vectors) == 1 and not _MORE_IS_RANDOM.search(words) and not normals:
            stated, doubt = VectorSpecification(vectors.pop(), "normal", None, "mu", "Sigma", size=""), NO_LAW
        return (stated and replace(stated, known=known & set(stated.covariance.split()))), doubt

    def _several_responses(self, formulas: list[Formula]) -> VectorSpecification | None:
        """`Y = X B + E`, where E has a matrix-normal law."""
        means = (re.fullmatch(r"(?:\w+ : )?Y = X ([A-Z]|Theta) \+ ([EU])", formula.text) for formula in formulas)
        laws = (
            re.fullmatch(r"[EU] ~ MN \( 0 , (?:sigma \^ 2 (?=I))?(I _ n|I|[A-Z]) , (\w+) \)", formula.text)
            for formula in formulas
        )
        mean, law = next(filter(None, means), None), next(filter(None, laws), None)
        if not (mean and law):
            return None
        self.context.premises = [*self.context.premises[-20:], mean[0], law[0]]
        self.context.has_stated_shapes, self.context.is_least_squares = True, law[1].startswith("I")
        (size, count), dimension = self.shapes.get("Y") or ("n", "v"), (self.shapes.get("X") or "np")[1]
        if len({size, dimension, count}) < 3 or not all(map(str.isalpha, (size, dimension, count))):
            size, dimension, count = "n", "p", "v"
        design = statements.StatedDesign("X", mean[1])
        return VectorSpecification(
            "Y", "normal", design, "", law[1], mean[2], "", size, dimension, frozenset(), count, law[2]
        )

    def _regression(
        self, design: statements.StatedDesign, formulas: list[Formula], text: str, words: str
    ) -> tuple[VectorSpecification, str]:
        old = self.stated if self.stated and self.stated.design and self.stated.design[:2] == design[:2] else None
        if old and old.design:
            is_open = len(design.covariate_shapes) > 1
            design = design._replace(covariate_shapes=old.design.covariate_shapes) if is_open else design
            design = design._replace(has_capital=design.has_capital or (old.design.has_capital and "W X" not in text))
        response = re.search(r"(?<!\S)[yY](?!\S| \( [xw] ,)", text) or re.search(r"(?<!\S)t(?!\S)", text)
        stated = old or VectorSpecification(response[0] if response else "y", "normal", covariance="sigma ^ 2")
        if response and response[0] == "t" and design.letter == "Phi":
            stated = replace(stated, variable="t")
        stated, doubt = replace(stated, design=design), self.context.doubt if old else NO_LAW
        for formula in reversed(formulas):
            if found := statements.regression_equation_in(formula):
                stated = replace(stated, variable=found[0], error=found[1], truth=found[2], law="normal")
                self._take_as_premise(formula)
        named = [(formula, law) for formula in formulas if (law := statements.count_law_in(formula))]
        last = {law: [*words_for.finditer(words)][-1:] for law, words_for in LAWS_IN_WORDS.items()}
        law = named[0][1] if named else max(last, key=lambda name: last[name][0].start() if last[name] else -1)
        if (named or last[law]) and not any(map(statements.regression_equation_in, formulas)):
            for formula, _ in named:
                self._take_as_premise(formula)
            doubt = doubt if old and old.law == law else NO_LAW
            stated = replace(stated, law=law, covariance="", error="")
        else:
            if stated.law != "normal" and LINEAR_MODEL.search(words):
                stated, doubt = replace(stated, law="normal", covariance="sigma ^ 2"), NO_LAW
            stated, doubt = self._with_errors(stated, formulas, doubt)
            if not stated.error and "epsilon" in text.split() and not self._is_defined("epsilon"):
                stated = replace(stated, error="epsilon")
        matrix = self.shapes.get(design.letter)
        rows, cols = (matrix[::-1] if design.has_columns else matrix) if matrix else ("", "")
        vector = self.shapes.get(design.coefficient) or self.shapes.get(f"{design.letter.lower()} _ i") or ("", "")
        size = rows if rows.isalpha() else _sample_size(text) or (old.size if old else "n")
        # Where p is a probability, it is not also the dimension.
        dimension = "" if (cols or vector[0]) == "p" and stated.law == "Bernoulli" else cols or vector[0]
        self.context.has_stated_shapes = bool(matrix) or any(
            statements.regression_equation_in(formula) and "_" not in formula.text for formula in formulas
        )
        self.context.is_least_squares = (
            stated.law == "normal" and not stated.is_correlated and "_ i" not in stated.covariance
        )
        return replace(
            stated, size=size, dimension=dimension if dimension != size and not dimension.isdigit() else ""
        ), doubt

    def _with_errors(
        self, stated: VectorSpecification, formulas: list[Formula], doubt: str
    ) -> tuple[VectorSpecification, str]:
        """With the latest law or covariance that the text gives to the errors or to the response."""
        assert stated.design is not None
        errors = (stated.error,) if stated.error else ("epsilon",)
        for formula in formulas:
            law, moment = statements.normal_law_in(formula), statements.covariance_in(formula)
            is_centred = law and law.subject in errors and law.mean in ("0", "0 _ n")
            is_response = law and law.subject.lower() == stated.variable.lower() and _is_linear(law.mean, formulas)
            covariance = law.covariance if law and (is_centred or is_response) else ""
            if moment and moment[0] in (*errors, stated.variable) and not any(map(statements.normal_law_in, formulas)):
                covariance = moment[2]
            if not covariance:
                continue
            if not is_a_spread(covariance):
                return stated, NO_LAW
            self._take_as_premise(formula)
            for other in formulas:
                if re.fullmatch(rf"(?:E|bbE) [(\[] {errors[0]}(?: _ i)?(?: \| \w+)? [)\]] = 0", other.text):
                    self._take_as_premise(other)
            return replace(stated, covariance=covariance, error=stated.error or (errors[0] if is_centred else "")), ""
        return stated, doubt

    def _normal_sample(self, formulas: list[Formula], text: str, words: str) -> tuple[VectorSpecification | None, str]:
        stated, doubt, premise = None, "", None
        for formula in formulas:
            law = statements.normal_law_in(formula)
            has_matrix = law and is_a_spread(law.covariance) and re.search(r"(?<!\S)(?:bb)?[A-Z]", law.covariance)
            is_data = (
                law
                and len(law.subject) == 1
                and re.fullmatch(r"\w+", law.mean)
                and (law.mean, law.covariance[0]) != ("0", "I")
            )
            if law and has_matrix and is_data and not self._is_defined(law.subject):
                stated, premise = VectorSpecification(law.subject, "normal", None, law.mean, law.covariance), formula
        has_moments = "mu" in text.split() and "Sigma" in text.split()
        deviation = re.search(r"\( ([xXyYz])(?: _ \w| \^ \( \w \))? - mu \)", text)
        if stated is None and has_moments and (deviation or re.search(r"(?i)random vector|確率ベクトル", words)):
            subject = deviation or re.search(r"(?:E|bbE|Var|Cov) [(\[] ([xXyYz])(?!\S)", text)
            stated = VectorSpecification(subject[1], "normal", None, "mu", "Sigma") if subject else None
            doubt = "" if _GAUSSIAN.search(words) or "random vector" in words else NO_LAW
        if stated is None:
            return None, ""
        if premise:
            self._take_as_premise(premise)
        letter = f"[{stated.variable.lower()}{stated.variable.upper()}]"
        is_indexed = re.search(rf"(?<!\S){letter} (?:_ [ijnt1N]|\^ \( [ijnt1] \))|bar {letter}", text)
        is_sample = is_indexed and not re.search(r"mu _ [12ijab]|Sigma _ (?:1|i j|a)", text)
        old = self.stated if self.stated and not self.stated.design else None
        size = (_sample_size(text) or (old and old.size) or "n") if is_sample or (old and old.size) else ""
        shapes = (
            self.shapes.get(name)
            for name in (
                stated.mean,
                stated.covariance,
                stated.variable,
                *(f"{stated.variable} _ {index}" for index in "inN"),
            )
        )
        marked = re.search(r"N _ ([a-zA-Z]) \(|\( 2 pi \) \^ (?:- )?(?:frac )?([a-zA-Z])(?: / 2| 2|(?! [a-z]))", text)
        dimension = next(
            (shape[0] for shape in shapes if shape),
            (marked[1] or marked[2]) if marked else old.dimension if old else "",
        )
        has_rows = re.search(r"mu \) Sigma \^ - 1 \([^()]*\) '", text) and "mu ) ' Sigma" not in text
        self.context.has_stated_shapes, self.context.is_least_squares = bool(premise) and not has_rows, False
        return replace(
            stated, size=size, dimension=dimension if dimension != size and not dimension.isdigit() else ""
        ), doubt

    def _is_defined(self, letter: str) -> bool:
        return any(
            formula.sides[0] == letter and formula.signs[:1] == ("=",) and "…" not in formula.text
            for formula in self.formulas
        )

    def _take_as_premise(self, formula: Formula) -> None:
        if not formula.sides[-1].startswith("prod"):
            self.context.premises = [*self.context.premises[-20:], formula.text]


def _is_linear(mean: str, formulas: list[Formula]) -> bool:
    """Whether it is a linear predictor, or a name that the text gives to one."""
    meanings = [
        mean,
        *(formula.sides[-1] for formula in formulas if formula.signs == ("=",) and formula.sides[0] == mean),
    ]
    return any(map(statements.is_linear_predictor, meanings))


def _sample_size(text: str) -> str:
    """The letter that the sums over the observations run to."""
    ends = re.findall(r"(?:sum|prod) _ [in] = 1 \^ ([nmNMT])(?!\S)|i = 1 ; (?:2 ; )?… ; ([nmN])(?!\S)", text)
    ends += re.findall(r"(?:sum|prod) \^ ([nmNM]) _ [in] = 1|… [;,] [xy] _ ([nmN])(?!\S)", text)
    letters = [first or second for first, second in ends] or ["N"] * bool(re.search(r"sum _ n(?! =)", text))
    return max(letters, key=letters.count) if letters else ""
