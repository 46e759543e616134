"""Shorten proofs: omit minor steps, and replace steps that an earlier proof had by a reference to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Any

from symlik.proof.claims import AllOf, Claim, HasDistribution, Relation
from symlik.proof.steps import Phrase, Proof, Step, phrase, signpost, steps_shown
from symlik.render.document import Style
from symlik.render.phrases import SENTENCE_ENDS

_BEFORE_ROWS = ("information.its_mean", "gathered.one_observation", "gathered.next")
_FEWEST_SHARED = 4
_ON_THE_ROOT = {f"maximum.{key}" for key in ("same_sign", "rises_then_falls", "touches", "at_root", "at_that_root")}
_CONDITIONAL_DENSITY = ("distribution.one_given_sum", "distribution.given_condition")


class ProofShortener:
    def __init__(self, style: Style) -> None:
        self.words, self.in_full = style.words, style.detail == "full"
        self._printed: dict[Step, Proof | None] = {}
        """The steps so far, each with the proof that first had it."""
        self._rules: set[str] = set()
        self._arguments: dict[Proof, list[Step]] = {}

    def abridge(self, steps: Sequence[Step], source: Proof | None) -> list[Step]:
        """The steps to print, with each run that repeats an earlier proof replaced by a reference."""
        steps = steps_shown(steps, self.in_full)
        steps = (
            steps
            if self.in_full
            else _without_minor([self._minor_if_copied(step, steps[:k]) for k, step in enumerate(steps)])
        )
        if not self.in_full:
            steps = [step for before, step in pairwise([None, *steps]) if step and not _recalls(before, step)]
            steps = self._without_recalled_score(_once_for_two_samples(steps, source))
            steps = [_hence(before, step) for before, step in pairwise([None, *steps]) if step]
            steps = self._after_shared_opening(self._with_likewise(steps), source)
        runs: list[list[Step]] = []
        for step in steps:
            if runs and self._are_repeated(runs[-1][-1], step):
                runs[-1].append(step)
            else:
                runs.append([step])
        fresh = [self._shorten_repeat(run[0]) if len(run) == 1 else self._reference(run) for run in runs]
        self._printed = dict.fromkeys(steps, source) | self._printed
        # A mean that is recalled in a sentence is not computed.
        return [
            step
            for step, following in pairwise([*fresh, None])
            if step and not (step.reason.key in _BEFORE_ROWS and following and not following.in_chain)
        ]

    def _without_recalled_score(self, steps: list[Step]) -> list[Step]:
        """A proof need not copy a displayed score, if an entry `KEY_of_score` goes on from it."""
        for k, (step, following) in enumerate(pairwise(steps)):
            words = Phrase(f"{following.reason.key}_of_score", following.reason.terms)
            if (
                step.reason.key == "maximum.recall_score"
                and self.words.get(words.key)
                and self._was_displayed(step, ())
            ):
                return [*steps[:k], replace(following, reason=words), *steps[k + 2 :]]
        return steps

    def _with_likewise(self, steps: list[Step]) -> list[Step]:
        """A rule that this proof has just explained uses the entry `KEY_likewise`, if there is one."""
        keys = [step.reason.key for step in steps]
        return [
            replace(step, reason=Phrase(f"{key}_likewise", step.reason.terms))
            if key in keys[:position] and self.words.get(f"{key}_likewise")
            else step
            for position, (key, step) in enumerate(zip(keys, steps, strict=True))
        ]

    def _after_shared_opening(self, steps: list[Step], source: Proof | None) -> list[Step]:
        """Replace whole sentences with which an earlier proof began by a reference to that proof."""
        if source is None:
            return steps
        self._arguments.setdefault(source, steps)
        for earlier, own in self._arguments.items():
            same = len(list(takewhile(lambda pair: _read_alike(*pair), zip(steps, own, strict=False))))
            ends = (k for k in range(min(same, len(steps) - 1), _FEWEST_SHARED - 1, -1) if self._is_break(steps, k))
            if earlier is not source and (end := next(ends, None)):
                return [signpost("notes.same_opening", result=earlier), *steps[end:]]
        return steps

    def _is_break(self, steps: Sequence[Step], position: int) -> bool:
        """Whether a new sentence starts here."""
        before, step = steps[position - 1], steps[position]
        ended = before.in_chain or self.words[before.reason.key].endswith(SENTENCE_ENDS)
        return ended and not step.in_chain and not self.words[step.reason.key][:1].islower()

    def _minor_if_copied(self, step: Step, before: Sequence[Step]) -> Step:
        """A row that goes on from the displayed score need not copy it first, nor a proof restate a cited law."""
        if step.reason.key == "law.relative" and step in self._printed:
            return replace(step, minor=True)
        copied = step.reason.key == "maximum.the_score" and step.in_chain and self._was_displayed(step, before)
        return replace(step, minor=True) if copied else step

    def _was_displayed(self, step: Step, before: Sequence[Step]) -> bool:
        """Whether the step's right side has been printed as that of an equation."""
        claims = (
            one for earlier in (*self._printed, *before) for one in getattr(earlier.claim, "claims", [earlier.claim])
        )
        printed = (claim.right for claim in claims if isinstance(claim, Relation))
        return isinstance(step.claim, Relation) and step.claim.right in printed

    def _shorten_repeat(self, step: Step) -> Step:
        """A repeated sentence uses the entry `KEY_again`, and a repeated rule `KEY_briefly`, if there is one."""
        brief = f"{step.reason.key}_briefly"
        if step.reason.key in self._rules and self.words.get(brief):
            return replace(step, reason=Phrase(brief, step.reason.terms), theorem=None)
        if step.reason.key == "likelihood.log_opening" and "likelihood.opening" not in self._rules:
            return signpost("likelihood.log_alone")
        self._rules.add(step.reason.key)
        if step.only == "brief" and step in self._printed and _is_formula(step.claim):
            return replace(step, reason=phrase("notes.as_before"), theorem=None)
        if (
            not self.in_full
            and isinstance(step.claim, HasDistribution)
            and step.reason.key == "distribution.jacobian"
            and any(step.claim == earlier.claim for earlier in self._printed)
        ):
            return replace(step, reason=phrase("notes.as_before"))
        key = f"{step.reason.key}_again"
        met = not step.in_chain and step in self._printed and self.words.get(key)
        return replace(step, reason=Phrase(key, step.reason.terms), theorem=None) if met else step

    def _are_repeated(self, first: Step, second: Step) -> bool:
        """Whether one reference can replace both steps. It cannot say which case a step was about."""
        if any(step not in self._printed or step.given for step in (first, second)):
            return False
        if first.in_chain and second.in_chain:
            same_source = self._printed[first] is self._printed[second] is not None
            return same_source and not self.in_full and _continues(first, second, "=")
        return self._is_whole_sentence(first) and self._is_whole_sentence(second)

    def _is_whole_sentence(self, step: Step) -> bool:
        whole = not step.in_chain and self.words[step.reason.key].endswith(SENTENCE_ENDS)
        return whole and step.theorem is None and _is_formula(step.claim)

    def _reference(self, run: Sequence[Step]) -> Step:
        first, last = run[0], run[-1]
        if not last.in_chain:
            return replace(last, reason=phrase("notes.as_before"))
        merged, source = merge_rows(first, last), self._printed[last]
        is_lemma = source is not None and source.kind == "lemma" and merged.claim == source.conclusion
        if is_lemma:
            return replace(merged, reason=phrase("notes.as_before"), in_chain=False)
        return replace(merged, reason=phrase("notes.as_in", result=source))


def _once_for_two_samples(steps: list[Step], source: Proof | None) -> list[Step]:
    """Where two samples of one family have a parameter each, the second maximum is found as the first was."""
    keys = [step.reason.key for step in steps]
    if source is None or source.kind != "mle" or keys.count("maximum.profile") != 1:
        return steps
    model, cut = source.model, keys.index("maximum.profile")
    own = [sample.distribution_symbols & model.params.keys() for sample in model.samples]
    apart = len(own) == len(model.params) == 2 and all(len(one) == 1 for one in own) and own[0] != own[1]
    first, second = ([key for key in half if key in _ON_THE_ROOT] for half in (keys[:cut], keys[cut:]))
    if not (apart and first == second and keys[-1] in _ON_THE_ROOT):
        return steps
    return [*steps[:cut], replace(steps[-1], reason=Phrase("maximum.other_sample", steps[-1].reason.terms))]


def _hence(before: Step | None, step: Step) -> Step:
    """A chance that is read off the conditional law just found needs no reference to it."""
    follows = before is not None and before.reason.key in _CONDITIONAL_DENSITY
    return (
        replace(step, reason=phrase("statistic.hence"))
        if follows and step.reason.key == "distribution.from_laws"
        else step
    )


def _read_alike(one: Step, other: Step) -> bool:
    return (one.reason, one.claim, one.given) == (other.reason, other.claim, other.given)


def _recalls(before: Step | None, step: Step) -> bool:
    """Whether the step only restates the score, or the conditional density, that the one before it has reached."""
    if before is not None and (before.reason.key, step.reason.key) == _CONDITIONAL_DENSITY:
        return not isinstance(step.claim, HasDistribution)
    if before is None or step.reason.key != "maximum.recall_score":
        return False
    one, other = before.claim, step.claim
    return isinstance(one, Relation) and isinstance(other, Relation) and one.right == other.right


def _is_formula(claim: Claim | None) -> bool:
    return all(map(_is_formula, claim.claims)) if isinstance(claim, AllOf) else isinstance(claim, Relation)


def _without_minor(steps: Sequence[Step]) -> list[Step]:
    """Drop the minor steps. The next row takes over a dropped row's left side."""
    shown: list[Step] = []
    for step in steps:
        if shown and shown[-1].minor and _continues(shown[-1], step):
            shown[-1] = merge_rows(shown[-1], step)
        elif step.in_chain or not step.minor:
            shown.append(step)
    return shown


def _continues(first: Step, second: Step, *signs: str) -> bool:
    """Whether two rows are a = b and b ? c, with one of these signs if any are named."""
    one, other = first.claim, second.claim
    if not (first.in_chain and second.in_chain and isinstance(one, Relation) and isinstance(other, Relation)):
        return False
    return one.op == "=" and one.right == other.left and (not signs or other.op in signs)


def merge_rows(first: Any, last: Any) -> Step:
    return replace(last, claim=replace(last.claim, left=first.claim.left))
