"""Check a written confidence interval against the exact one, under each convention that its symbols allow."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from sympy import Abs, Expr, ImmutableMatrix, S, sqrt

from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.verdict import Status, Verdict, plain_text, weakest
from symlik.proof.claims import Covers, HasCoverage
from symlik.proof.nodes import Estimate, Mean, Named, Total
from symlik.proof.steps import Proof
from symlik.reader import ReadError
from symlik.reader.ambiguous_readings import Reading
from symlik.reader.formula_reader import PLUS_OR_MINUS
from symlik.reader.parsed_text import ParsedText
from symlik.reader.statements import Statement
from symlik.reader.vocabulary import Vocabulary, name_key
from symlik.verify.proofs import check_claim
from symlik.verify.report import ClaimStatus

_FEWEST_ROUNDED_DIGITS = 3
_DIFFERS = "it is not the equal-tailed interval that was asked for"


def check_interval(
    text: str, proof: Proof, truth: Covers, assumed: Assumptions, notation: Mapping[str, str] | None
) -> Verdict:
    """It is refuted only if it is false under every reading."""
    assumed, readings = assumed.assuming(*proof.conditions), []
    verdicts = []
    for ends in _readings(text, proof, truth, notation):
        if ends not in readings:
            readings.append(ends)
            verdicts.append(_compare_ends(assumed, ends, truth))
            if verdicts[-1]:
                return verdicts[-1]
    decimals = [Decimal(number) for number in re.findall(r"\d*\.\d+", text)]
    for ends, verdict in zip(readings, verdicts, strict=True):
        if decimals and _agrees_when_rounded(assumed, ends, truth, decimals):
            return Verdict(Status.AGREES, proof.model, ends, verdict.expected, reason="to the digits that are written")
    for verdict in verdicts:
        if verdict.status is Status.UNDECIDED:
            return verdict
    for ends, verdict in zip(readings, verdicts, strict=True):
        if (found := _coverage(proof, ends, truth)) is not ClaimStatus.FAILED:
            coverage = "is right where it was tried" if found is ClaimStatus.PASSED else "could not be measured"
            reason = f"{_DIFFERS}, but its coverage {coverage}"
            return Verdict(Status.UNDECIDED, proof.model, ends, verdict.expected, reason=reason)
    return replace(verdicts[0], reason=_DIFFERS)


def _coverage(proof: Proof, ends: ImmutableMatrix, truth: Covers) -> ClaimStatus:
    """Ends that hold a parameter, or that are only numbers, make no rule whose coverage could excuse them."""
    if any(map(proof.model.depends_on_parameters, ends)) or all(end.is_number for end in ends):
        return ClaimStatus.FAILED
    written = Covers(ends[0], truth.target, ends[1], truth.level, truth.exactly)
    return check_claim(proof.model, HasCoverage(written), proof.conditions).status


def _compare_ends(assumed: Assumptions, ends: ImmutableMatrix, truth: Covers) -> Verdict:
    verdict = compare(assumed, ends[0], truth.low)
    if verdict.status is not Status.REFUTED:
        verdict = weakest([verdict, compare(assumed, ends[1], truth.high)])
    return replace(verdict, reading=ends, expected=ImmutableMatrix([truth.low, truth.high]))


def _agrees_when_rounded(assumed: Assumptions, ends: ImmutableMatrix, truth: Covers, decimals: list[Decimal]) -> bool:
    """Ends that are numbers may be out by a unit in the last place, and a factor such as 1.96 by half of one."""
    if all(end.is_Rational for end in ends):
        unit = max(S(10) ** int(number.as_tuple().exponent) for number in decimals)
        pairs = zip(ends, (truth.low, truth.high), strict=True)
        return all(compare(assumed, Abs(end - right, evaluate=False), unit, "<=") for end, right in pairs)
    error = relative_precision(" ".join(map(str, decimals)))
    return bool(error and _compare_ends(replace(assumed, rounding=error), ends, truth))


def relative_precision(text: str) -> float:
    """The largest relative error of its decimals, if they have three digits or more."""
    digits = (Decimal(number).as_tuple().digits for number in re.findall(r"\d*\.\d+", text))
    return max((0.5 / int("".join(map(str, own))) for own in digits if len(own) >= _FEWEST_ROUNDED_DIGITS), default=0.0)


def _readings(text: str, proof: Proof, truth: Covers, notation: Mapping[str, str] | None) -> Iterator[ImmutableMatrix]:
    for variance in _sample_variances(proof) or [None]:
        vocabulary = Vocabulary(proof.model, notation)
        vocabulary.conventions["quantiles"] = "tabulated"
        if vocabulary.find("alpha") is None:
            vocabulary.defined["alpha", ""] = 1 - truth.level
        parsed = ParsedText(vocabulary, text)
        claims = [statement for statement in parsed.statements if not _defines(parsed, statement)]
        if len(claims) != 1:
            raise ReadError("one interval is needed", text=text)
        if variance is not None and vocabulary.find("S") is None and vocabulary.find("s") is None:
            vocabulary.defined["S", ""] = sqrt(variance)
        for name in (truth.low.atoms(Named) | truth.high.atoms(Named)) - truth.low.atoms(Estimate):
            if name.label.startswith("S_"):
                vocabulary.defined.setdefault(name_key(name.label), name)
        usual = parsed.reading = Reading()
        yield from _ends(parsed, claims[0], truth.target)
        for parsed.reading in usual.others():
            yield from _ends(parsed, claims[0], truth.target)


def _defines(parsed: ParsedText, statement: Statement) -> bool:
    """Whether it gives a meaning to a letter, as `S^2 = ...` beside the interval does."""
    if len(parsed.statements) == 1 or [sign.text for sign in statement.signs] not in (["="], [":="]):
        return False
    with suppress(ReadError):
        value = parsed.formula(statement.sides[1])
        return not value.has(PLUS_OR_MINUS) and parsed.define(statement.sides[0], value)
    return False


def _sample_variances(proof: Proof) -> list[Expr]:
    """What S^2 may mean: the proof's own, and the sample variance with either divisor."""
    model = proof.model
    found = [name for name in proof.value.atoms(Named) if name.label == "S^2"] if proof.value is not None else []
    if model.identical and len(model.support) == 1 and model.n != 1:
        (x,) = model.support
        found += [Total((x - Mean(x)) ** 2) / divisor for divisor in (model.n - 1, model.n)]
    return found


def _ends(parsed: ParsedText, statement: Statement, target: Expr) -> list[ImmutableMatrix]:
    """From `a ± b`, `[a, b]` or `a < target < b`. The first two may follow a name and `=`, or the target and `in`."""
    sides, signs = statement.sides, [sign.text for sign in statement.signs]
    between = len(signs) == 2 and (set(signs) <= {"<", "<="} or set(signs) <= {">", ">="})
    if (between or signs == ["in"]) and parsed.formula(sides[int(between)]) != target:
        raise ReadError(f"the interval is for {plain_text(parsed.vocabulary.model, target)}", text=parsed.text)
    if between:
        ends = [parsed.formula(sides[0]), parsed.formula(sides[2])]
        return [ImmutableMatrix(ends if "<" in signs[0] else ends[::-1])]
    written = parsed.formula(sides[-1]) if signs in ([], ["="], [":="], ["in"]) else S.NaN
    if written.is_Matrix and len(written) == 2:
        return [ImmutableMatrix(list(written))]
    if written.is_Matrix or not written.has(PLUS_OR_MINUS):
        raise ReadError(r"an interval is written as [a, b], as a \pm b, or by two inequalities", text=parsed.text)
    ends = [written.xreplace({PLUS_OR_MINUS: sign}) for sign in (S.NegativeOne, S.One)]
    return [ImmutableMatrix(ends), ImmutableMatrix(ends[::-1])]
