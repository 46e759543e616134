"""Turn a law in text that speaks of vectors, matrices or families into a density with its sets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sympy import Expr, Identity, Indexed, IndexedBase, Interval, MatrixSymbol, Range, S, Symbol, ZeroMatrix

from symlik.errors import ModelError
from symlik.laws import multivariate
from symlik.proof.declaration import Declaration
from symlik.proof.declare import Sets, declared_domain, declared_name, implied_dimensions, internal_symbol
from symlik.proof.domain import REALS, PositiveDefinite, Simplex
from symlik.proof.matrices import Eye, shape_of, shape_text
from symlik.proof.translate import to_public
from symlik.reader.errors import ReadError
from symlik.reader.law_statements import WrittenLaw, letters_in
from symlik.reader.matrices.text import MatrixText
from symlik.reader.matrices.vocabulary import MatrixVocabulary

_POSITIVE = Interval.open(0, S.Infinity)
_COVARIANCES = ("Sigma", "Omega", "Lambda", "Psi", "I")
_NORMAL = re.compile(r"n|normal|gaussian", re.IGNORECASE)


class WrittenVectorLaw(NamedTuple):
    density: Expr
    variable: Any
    values: Any
    """The variable's set."""
    implied: dict[Any, Any]
    """The sets of the letters that were not declared."""
    over: dict[Symbol, Any]


class LawLetters:
    """The keys that are declared, by name, and a reader of formulas in them."""

    def __init__(self, sets: Iterable[Sets], over: Sets) -> None:
        self.sets = {key: values for own in sets for key, values in own.items()}
        self.over = dict(over)
        self.implied: dict[Any, Any] = {}

    def key(self, name: str) -> Any:
        return next((key for key in (*self.sets, *self.implied) if declared_name(key) == name), None)

    @property
    def names(self) -> set[str]:
        return {declared_name(key) for key in (*self.sets, *self.implied, *self.over)}

    def scalar(self, text: str) -> Expr | None:
        """None unless a vector or a matrix stands in the text."""
        has_matrices = any(isinstance(self.key(name), MatrixSymbol) for name in letters_in(text, self.names))
        return self.formula(text) if has_matrices else None

    def formula(self, text: str, size: Expr | None = None) -> Any:
        """With `size`, an identity matrix has that many rows. A letter that is not declared is a number."""
        free = [name for name in letters_in(text, self.names) if name.partition("_")[0] not in (*self.names, "I", "T")]
        model = self._model({Symbol(name): S.Reals for name in free if name not in self.names})
        parsed = MatrixText(MatrixVocabulary(model), text)
        try:
            value = parsed.formula(parsed.only_side())
        except ReadError as error:
            raise ModelError(f"in the law's argument {text.strip()}, {error.summary}") from None
        value = value.xreplace({eye: Eye(size) for eye in value.atoms(Eye) if size is not None})
        if size is None and (shape := shape_of(value)):
            raise ModelError(f"the law's argument {text.strip()} must be a number, and it is {shape_text(shape)}")
        return to_public(model, value)

    def _model(self, others: Sets) -> Declaration:
        """Each letter is a constant in it, so that a variable is written with no index."""
        sets = {**self.sets, **self.implied, **others}
        sets = {**implied_dimensions({"sets": sets, "over": self.over}, []), **sets}
        ranges = {internal_symbol(k): declared_domain(k, values, {}) for k, values in self.over.items()}
        originals = {internal_symbol(key, values, ranges): key for key, values in sets.items()}
        fixed = dict.fromkeys(originals, REALS)
        position, seen = Symbol("no index"), {Symbol("no variable"): REALS}
        return Declaration(S.One, seen, fixed, {}, {}, {}, position, S.One, originals, over=ranges)


def vector_law(written: WrittenLaw, letters: LawLetters, is_prior: bool = False) -> WrittenVectorLaw | None:
    """None for a law of one number."""
    name = multivariate.multivariate_law_named(written.name)
    variable = next(iter(letters_in(written.variable, letters.names)), "")
    variable = variable if is_prior or variable in letters.names else variable.lower()
    if name is None and _NORMAL.fullmatch(written.name) and _speaks_of_vectors(written, variable, letters):
        name = "multivariate normal"
    if name is None:
        return None
    if name.endswith("Wishart"):
        return _wishart(written, variable, letters, name, is_prior)
    wanted = 2 if name == "multivariate normal" else 1
    if len(written.arguments) != wanted:
        takes = "a mean and a covariance matrix" if wanted == 2 else "one argument, the letter of a family"
        raise ModelError(f"the {name} law takes {takes}, and is given {len(written.arguments)} arguments")
    if (name == "Dirichlet") != is_prior and wanted == 1:
        raise ModelError(f"the {name} law can be {'that of the observations' if is_prior else 'a prior'} only")
    return {"categorical": _categorical, "Dirichlet": _dirichlet}.get(name, _normal)(written, variable, letters)


def _speaks_of_vectors(written: WrittenLaw, variable: str, letters: LawLetters) -> bool:
    if (key := letters.key(variable)) is not None:
        return isinstance(key, MatrixSymbol)
    mean, spread = (letters_in(text, letters.names) for text in [*written.arguments, "", ""][:2])
    shapes = (letters.key(name) for name in (*spread, *(mean if len(mean) == 1 else ())))
    unnamed = (name.partition("_")[0] in _COVARIANCES and name not in letters.names for name in spread)
    return any(unnamed) or any(isinstance(key, MatrixSymbol) for key in shapes)


def _normal(written: WrittenLaw, variable: str, letters: LawLetters) -> WrittenVectorLaw:
    mean, spread = (letters_in(text, letters.names) for text in written.arguments)
    keys = (letters.key(name) for name in (variable, *spread, *mean))
    subscript = re.sub(r"[\\{}]", "", written.name.partition("_")[2]) or "d"
    named_size = S(int(subscript)) if subscript.isdigit() else Symbol(subscript)
    size = next((key.rows for key in keys if isinstance(key, MatrixSymbol)), named_size)
    if len(mean) == 1 and mean[0] not in letters.names:
        letters.implied[MatrixSymbol(mean[0], size, 1)] = S.Reals
    for name in (name for name in spread if name not in letters.names and name.partition("_")[0] != "I"):
        if name[0].isupper():
            letters.implied[MatrixSymbol(name, size, size)] = PositiveDefinite
        else:
            is_squared = re.search(rf"{re.escape(name.rpartition('_')[2])}\}}?\s*(\^|\*\*)\{{?2", written.arguments[1])
            letters.implied[Symbol(name) ** (2 if is_squared else 1)] = _POSITIVE
    centre, covariance = (letters.formula(text, size) for text in written.arguments)
    centre = ZeroMatrix(size, 1) if centre == 0 else centre
    covariance = covariance if covariance.is_Matrix else covariance * Identity(size)
    shapes = [part.shape if part.is_Matrix else None for part in (centre, covariance)]
    point = MatrixSymbol(variable, size, 1)
    if shapes != [point.shape, (size, size)]:
        found = " and ".join(map(shape_text, shapes))
        raise ModelError(f"the mean must be {size} × 1 and the covariance {size} × {size}, and they are {found}")
    return WrittenVectorLaw(multivariate.normal_density(point, centre, covariance), point, S.Reals, letters.implied, {})


def _wishart(written: WrittenLaw, variable: str, letters: LawLetters, name: str, is_prior: bool) -> WrittenVectorLaw:
    point = letters.key(variable)
    if not is_prior or not isinstance(point, MatrixSymbol) or letters.sets.get(point) is not PositiveDefinite:
        raise ModelError(
            f"the {name} law can be only the prior of a positive definite matrix, and {variable} is not one"
        )
    if len(written.arguments) != 2:
        given = len(written.arguments)
        raise ModelError(f"the {name} law takes degrees of freedom and a scale matrix, and is given {given} arguments")
    for place, text in enumerate(written.arguments):
        for new in letters_in(text, letters.names):
            if new not in letters.names and new.partition("_")[0] != "I":
                is_scale = place == 1 and new[0].isupper()
                key = MatrixSymbol(new, *point.shape) if is_scale else Symbol(new)
                letters.implied[key] = PositiveDefinite if is_scale else _POSITIVE
    degrees, scale = letters.formula(written.arguments[0]), letters.formula(written.arguments[1], point.rows)
    if (shape := scale.shape if scale.is_Matrix else None) != point.shape:
        raise ModelError(f"the scale matrix must be {shape_text(point.shape)}, and it is {shape_text(shape)}")
    kernel = multivariate.wishart_kernel(point, degrees, scale, inverted=name != "Wishart")
    return WrittenVectorLaw(kernel, point, PositiveDefinite, letters.implied, {})


def _family(text: str, letters: LawLetters, index: Symbol, values: Any) -> Any:
    """The key that a lone letter has, or else a new family."""
    names = letters_in(text, letters.names)
    if len(names) != 1 or re.search(r"[-+*/^ ]", text.strip()):
        return letters.formula(text)
    if letters.key(names[0]) is None:
        letters.implied[IndexedBase(names[0])[index]] = values
    return letters.key(names[0])


def _categorical(written: WrittenLaw, variable: str, letters: LawLetters) -> WrittenVectorLaw:
    over = letters.over or {Symbol("k"): Range(1, Symbol("K") + 1)}
    letters.over = over
    share = _family(written.arguments[0], letters, next(iter(over)), Simplex)
    if not isinstance(share, Indexed) or len(share.indices) != 1 or share.indices[0] not in over:
        raise ModelError(
            f"the categorical law takes the letter of a family with one index, as in Categorical(p), not {share}"
        )
    label = Symbol(variable)
    return WrittenVectorLaw(share.base[label], label, over[share.indices[0]], letters.implied, over)


def _dirichlet(written: WrittenLaw, variable: str, letters: LawLetters) -> WrittenVectorLaw:
    share = letters.key(variable)
    if not isinstance(share, Indexed) or letters.sets[share] is not Simplex or len(share.indices) != 1:
        raise ModelError(f"a Dirichlet prior is for a family with one index on a simplex, and {variable} is not one")
    (index,) = share.indices
    shape, classes = _family(written.arguments[0], letters, index, _POSITIVE), letters.over[index]
    density = multivariate.dirichlet_density(share, shape, (index, classes.start, classes.stop - 1))
    return WrittenVectorLaw(density, share, Simplex, letters.implied, {})


def law_letters(model: Declaration, known: Mapping[Any, Any]) -> LawLetters:
    """Those of a model, for its prior. Only whether a set ties its entries together is kept of it."""
    tied = {"simplex": Simplex, "positive_definite": PositiveDefinite}
    keys = {key: s for s, key in model.originals.items() if s not in model.over and s != model.index}
    sets = {key: tied.get(model.domains[s].constraint or "", S.Reals) for key, s in keys.items()}
    over = {k: Range(to_public(model, own.low), to_public(model, own.high) + 1) for k, own in model.over.items()}
    return LawLetters([sets, known], over)
