"""Word the question of an exercise, without giving away the answer to an earlier one."""

from __future__ import annotations

from sympy import Basic

from symlik.proof.nodes import Estimate, contains_node, expand_names, outermost
from symlik.proof.steps import Outcome, Phrase, Proof, flatten_terms, phrase
from symlik.render.document import Paragraph
from symlik.render.gathering.posterior import is_kernel
from symlik.render.labels import subject_phrase
from symlik.render.paragraphs import ParagraphWriter

# The results that find an estimator. A question on such an estimator names its method, and never its formula.
_METHODS = ("mle", "method_of_moments", "least_squares", "correction", "umvue", "em_update")


class QuestionWriter:
    def __init__(self) -> None:
        self._introduced: set[tuple[object, ...]] = set()
        self._sufficiency_asked: set[object] = set()
        self._last_prior: tuple[object, ...] = ()
        self._last_sizes: tuple[object, ...] = ()

    def note_asked(self, proof: Proof) -> None:
        """A question for an estimator introduces its symbol."""
        if proof.kind in ("sufficient", "minimal_sufficient"):
            self._sufficiency_asked.add(proof.model.density)
        if proof.kind in _METHODS and proof.kind != "umvue":  # that question names only the target
            self._introduced.update(_identity(proof, node) for node in outermost(proof.quantity, Estimate))

    def prior(self, narrator: ParagraphWriter, proof: Proof) -> Paragraph:
        """The prior on which a question rests, unless the question before had the same."""
        terms = next((dict(one.statement.terms) for one in proof.with_lemmas() if is_kernel(one)), {})
        prior = (proof.model.density, terms.get("law") or terms.get("prior"))
        if prior[1] is None or prior == self._last_prior:
            return Paragraph(())
        self._last_prior = prior
        key = "exercise.named_prior" if "law" in terms else "exercise.flat_prior" if prior[1] == 1 else "exercise.prior"
        return narrator.paragraph(phrase(key, prior=prior[1], parameters=tuple(proof.model.params)))

    def question(self, narrator: ParagraphWriter, proof: Proof) -> Paragraph:
        """To find the result, or else to prove it, where no words would say what is to be found."""
        key = f"exercise.{proof.kind}"
        if proof.kind == "complete" and proof.model.density in self._sufficiency_asked and len(proof.uses) == 1:
            key = "exercise.complete_of_sufficient" if proof.uses[0].kind == "sufficient" else key
        if proof.kind == "law_density" and any(used.kind == "posterior_predictive" for used in proof.uses):
            key = "exercise.predictive_at"
        # A question allows that there may be no formula only where there is none.
        plain = proof.outcome is Outcome.CLOSED and narrator.words.get(f"{key}_closed")
        words = subject_phrase(narrator.words, f"{key}_closed" if plain else key, proof)
        if proof.kind == "correction" and not isinstance(proof.quantity, Estimate):
            words = None  # its formula is its only name
        if proof.kind in _METHODS and words:
            return narrator.without_definitions(words)
        words = words and _by_invariance(words, proof)
        origins = _origins(proof)
        with narrator.glossary.withholding(origins):
            if words is None:
                preface, statement = narrator.definitions_and_statement(proof)
                return narrator.joined([preface.pieces, [narrator.words["exercise.prove"]], statement.pieces])
            printed = {
                name: term for name, term in words.terms if f"@{name}" in narrator.words[words.key].replace("^", "")
            }
            nodes = [
                node
                for term in flatten_terms(list(printed.values()))
                if isinstance(term, Basic)
                for node in outermost(term, Estimate)
            ]
            introductions = [
                self._introduction(origins[node.label, node.mark], node)
                for node in nodes
                if (node.label, node.mark) in origins
            ]
            return narrator.paragraph(*filter(None, introductions), words, *self._least_size(proof))

    def _least_size(self, proof: Proof) -> list[Phrase]:
        """What the answer needs of the sample size, unless the question before needed the same."""
        needed = tuple(one for one in proof.conditions if one.left == proof.model.n and one.right.is_number)
        is_new, self._last_sizes = needed != self._last_sizes, needed
        return [phrase("exercise.assume", conditions=needed)] if needed and is_new else []

    def _introduction(self, origin: Proof, node: Estimate) -> Phrase | None:
        if _identity(origin, node) in self._introduced:
            return None
        self._introduced.add(_identity(origin, node))
        if origin.kind == "umvue":
            return phrase("exercise.let_umvue", estimator=node, target=dict(origin.statement.terms)["target"])
        if origin.kind != "correction":
            return phrase(f"exercise.let_{origin.kind}", estimator=node)
        return phrase("exercise.let_correction", estimator=node, statistic=origin.uses[0].quantity.body)


def _origins(proof: Proof) -> dict[tuple[str, str], Proof]:
    """By its label and mark, the result that finds each estimator. Of two that are compared, one has a new mark."""
    methods = (lemma for lemma in proof.with_lemmas() if lemma.kind in _METHODS)
    found = {node: lemma for lemma in methods for node in outermost(lemma.quantity, Estimate)}
    origins = {(node.label, node.mark): lemma for node, lemma in found.items()}
    by_formula = {(node.label, expand_names(node)): lemma for node, lemma in found.items()}
    for node in proof.quantity.atoms(Estimate) if proof.kind in ("comparison", "relative_efficiency") else ():
        origins.pop((node.label, node.mark), None)
        if origin := by_formula.get((node.label, expand_names(node))):
            origins[node.label, node.mark] = origin
    return origins


def _by_invariance(words: Phrase, proof: Proof) -> Phrase:
    """Write the MLE of a function of the parameters as that function of their MLEs, and not as its formula."""
    names = {
        lemma.value: lemma.quantity
        for lemma in proof.with_lemmas()
        if lemma.kind == "mle" and lemma.value is not None and contains_node(lemma.quantity, Estimate)
        if not (isinstance(lemma.quantity, Estimate) or lemma.quantity.is_Matrix)
    }
    terms = ((name, term.xreplace(names) if isinstance(term, Basic) else term) for name, term in words.terms)
    return Phrase(words.key, tuple(terms))


def _identity(origin: Proof, node: Estimate) -> tuple[object, ...]:
    return origin.model.density, origin.kind, node.label
