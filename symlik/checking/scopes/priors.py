"""Give the current model the priors that the text states: by name, in words or by a density."""

from __future__ import annotations

import re

from symlik.checking import prose
from symlik.checking.prose import words_of
from symlik.checking.scopes import statements
from symlik.checking.scopes.formulas import (
    INDEX,
    LETTER,
    as_latex,
    symbol_name,
)
from symlik.checking.scopes.law_mentions import LawMention, law_mentions
from symlik.checking.scopes.members import members_of
from symlik.checking.scopes.nearby_sentences import conditions_near
from symlik.checking.scopes.ranges import Condition
from symlik.checking.scopes.specification import (
    Density,
    Law,
    letter_names_in,
    letters_of_law,
    letters_of_model,
)
from symlik.checking.scopes.stack import GUESSED, ScopeStack
from symlik.checking.scopes.statements import StatedDensity, Subject
from symlik.checking.scopes.units import as_unit

_CHOOSES = re.compile(
    r"(?i)\b(?:use|using|choose|place|put|under|with|now|instead|take|adopt|assum\w+|suppose|let)\b|仮定|とする"
)
_DIRICHLET = re.compile(rf"[ ,]*Dir(?:ichlet)?[ ,]*\(({LETTER})(?:\)|_\{{?1)")
_NEW_PRIOR = "it is false for this prior, but the text seems to have turned to another"
_SAME_PRIOR = re.compile(r"(?i)\b(?:this|that|same|our|its) (?:\w+ )?prior|この事前")
_VAGUE = r"(?:non-?|un)informative|improper|vague|diffuse|reference prior|haldane|無情報"
_VAGUE_PRIOR = re.compile(f"(?i){_VAGUE}")
_OTHER_PRIOR = re.compile(rf"(?i)\b(?:now|instead|another|different|other|alternative)\b|次に|代わりに|別の|{_VAGUE}")


def _named_by(density: Density, context: str) -> tuple[Law, ...]:
    """The meanings of a density that is written `Gamma(θ; a, b)`."""
    call = re.fullmatch(r"([A-Za-z]+)\s*\(([^;|()]+)[;|](.*)\)", density.formula)
    if call is None or symbol_name(call[2]) != density.point:
        return ()
    written = f"$~ {call[1]}({call[3]})$"
    return next((each.meanings for each in law_mentions(written, context) if each.end == len(written) - 1), ())


class PriorReader:
    def __init__(self, stack: ScopeStack) -> None:
        self.stack = stack
        self.stated: dict[str, tuple[Law, ...]] = {}
        """Those that were stated since a heading, and may precede their model."""
        self.is_expected = False
        """Whether the prose has announced a prior that a formula is to give."""
        self.is_just_set = False

    def start_passage(self) -> None:
        self.is_expected = self.is_just_set = False

    def read_named(self, mention: LawMention, subject: Subject | None, text: str, ahead: list[str]) -> bool:
        written = subject.written if subject else self._parameter_in(text)
        if subject and re.search(INDEX, written):
            self.stated |= {written: mention.meanings} if mention.meanings else {}
            unit = self.stack.top.stated and as_unit(self.stack.top.stated, self.stated)
            scope = self.stack.open_scope(unit)
            scope.doubt, scope.obstacle = GUESSED, "symlik reads a hierarchy only with one observation for each unit"
        elif mention.meanings and written:
            self._set(written, mention.meanings, conditions_near(text, ahead))
        elif (dirichlet := _DIRICHLET.match(text, mention.start)) and written and self.stack.top.stated:
            self._set_dirichlet(written, dirichlet[1])
        elif mention.family == "uniform" and written and not subject:
            self._set(written, (Density("flat", is_exact=False),), [])
        elif subject and not mention.family:
            self.stack.revise(priors=())
            self.is_expected = True
        elif not _SAME_PRIOR.search(text):
            self._expect(words_of(text))
        return subject is not None or bool(mention.meanings)

    def _parameter_in(self, text: str) -> str:
        """The one that a prior is for: the only one, or the one that the sentence names."""
        stated = self.stack.top.stated
        if stated is None:
            return ""
        names = [name for name in letters_of_model(stated) if name not in stated.known and name not in "nmN"]
        said = [subject.written for subject in statements.subjects_in(text) if subject.name in names]
        return said[0] if said else as_latex(names[0]) if len(names) == 1 else ""

    def read_words(self, text: str, ahead: list[str], is_named: bool) -> None:
        words = words_of(text)
        if found := re.search(
            r"prior (?:density )?(?:is )?proportional to \$([^$]+)\$|\$([^$]+)\$ ?に比例する事前", text
        ):
            self._set("", (Density(found[1] or found[2], is_exact=False),), conditions_near("", ahead))
        elif found := re.search(r"(?i)(flat)\W*(?:improper )?prior|jeffrey\W*s\W*s? prior|ジェフリーズ", words):
            self._set("", (Density("flat" if found[1] else "jeffreys", is_exact=False),), [])
        elif _VAGUE_PRIOR.search(words) and not (is_named or self.is_just_set):
            self._expect(words)
        elif not is_named and _CHOOSES.search(words) and not _SAME_PRIOR.search(words):
            self._expect(words, is_next=not prose.CONCLUDES.search(words))

    def _expect(self, words: str, is_next: bool = True) -> None:
        """Until a formula gives the new prior, the old one refutes nothing."""
        top = self.stack.top
        self.is_expected = is_next and not self.is_just_set
        if top.stated and top.stated.priors and not self.is_just_set and _OTHER_PRIOR.search(words):
            top.doubt = top.doubt or _NEW_PRIOR

    def read_density(self, found: StatedDensity, text: str, ahead: list[str], inline: bool) -> bool:
        stated, point = self.stack.top.stated, re.escape(as_latex(found.density.point))
        kernel = re.search(rf"\\prod\S* ?{point}_(\w)\^\{{({LETTER})_\1 ?- ?1\}}", found.density.formula)
        if stated and kernel and found.density.point in members_of(stated) and not (found.given or stated.priors):
            return self._set_dirichlet(as_latex(found.density.point), kernel[2])
        given_data = statements.names_the_data(found.given, stated.variable if stated else "")
        if (
            stated is None
            or given_data
            or self.stack.given
            or stated.variable in letter_names_in(found.density.formula)
        ):
            return False
        own = next((laws for name, laws in stated.priors if not name or symbol_name(name) == found.density.point), ())
        is_restated = inline and own and isinstance(own[0], Density) and own[0].formula == found.density.formula
        if own and not (self.is_expected or is_restated):
            if inline and not self.is_just_set and prose.NAMES_A_PRIOR.search(words_of(text)):
                self.stack.top.doubt = self.stack.top.doubt or _NEW_PRIOR
            return False
        conditions = [*found.conditions, *conditions_near(text, ahead)]
        self._set(
            "" if is_restated else as_latex(found.density.point),
            _named_by(found.density, " ".join([text, *ahead[:1]])) or (found.density,),
            conditions,
        )
        return True

    def _set_dirichlet(self, written: str, weights: str) -> bool:
        self.stack.revise(priors=((written, (Density(f"Dirichlet({weights})"),)),))
        return True

    def _set(self, written: str, laws: tuple[Law, ...], conditions: list[Condition]) -> None:
        stated, name = self.stack.top.stated, symbol_name(written)
        self.is_expected, self.is_just_set = False, True
        if self.stack.top.doubt == _NEW_PRIOR:
            self.stack.top.doubt = ""
        if written:
            self.stated[written] = laws
        if stated is None or (written and name not in letters_of_model(stated)):
            if stated and any(name in letters_of_law(law) for _, earlier in stated.priors for law in earlier):
                self.stack.revise(priors=())
            return
        others = [p for p in stated.priors if written and p[0] and symbol_name(p[0]) != name]
        own = [each for each in conditions if each.name not in letters_of_model(stated) or isinstance(laws[0], Density)]
        kept = [each for each in stated.conditions if each.name in letters_of_model(stated) or others or not own]
        self.stack.revise(priors=(*others, (written, laws)), conditions=(*own, *kept))
