"""From a density to checked lecture notes."""

from symlik.checking import Verdict, assert_formula, assert_steps, check, check_document, check_steps
from symlik.derivation import Derivation
from symlik.errors import DataError, ModelError, NoResultError, OutputError, SymlikError
from symlik.limits import time_limit
from symlik.model import Model
from symlik.proof.steps import Outcome
from symlik.reader.errors import ReadError

__all__ = [
    "DataError",
    "Derivation",
    "Model",
    "ModelError",
    "NoResultError",
    "Outcome",
    "OutputError",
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
