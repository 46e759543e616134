"""From a density to checked lecture notes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symlik.checking import Verdict, assert_formula, assert_steps, check, check_document, check_steps
from symlik.derivation import Derivation
from symlik.errors import DataError, ModelError, NoResultError, OutputError, SymlikError
from symlik.estimator import Estimator
from symlik.limits import time_limit
from symlik.model import Model
from symlik.null_hypothesis import NullHypothesis
from symlik.posterior import Hierarchy, Posterior
from symlik.proof.steps import Outcome
from symlik.pseudo_likelihood import PseudoLikelihood
from symlik.reader.errors import ReadError

if TYPE_CHECKING:
    from symlik.fitting import Fit
    from symlik.notes import Exercises, Latex, Notation, Notes

__all__ = [
    "DataError",
    "Derivation",
    "Estimator",
    "Exercises",
    "Fit",
    "Hierarchy",
    "Latex",
    "Model",
    "ModelError",
    "NoResultError",
    "Notation",
    "Notes",
    "NullHypothesis",
    "Outcome",
    "OutputError",
    "Posterior",
    "PseudoLikelihood",
    "ReadError",
    "SymlikError",
    "Verdict",
    "assert_formula",
    "assert_steps",
    "check",
    "check_document",
    "check_steps",
    "time_limit",
]

# A program that only derives should not wait for the writers or for SciPy.
_LOADED_LATE = {"Exercises": "notes", "Latex": "notes", "Notation": "notes", "Notes": "notes", "Fit": "fitting"}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"symlik.{_LOADED_LATE[name]}"), name)
