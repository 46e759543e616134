"""From a density to checked lecture notes."""

from symlik.derivation import Derivation
from symlik.errors import DataError, ModelError, NoResultError, OutputError, SymlikError
from symlik.limits import time_limit
from symlik.model import Model
from symlik.proof.steps import Outcome

__all__ = [
    "DataError",
    "Derivation",
    "Model",
    "ModelError",
    "NoResultError",
    "Outcome",
    "OutputError",
    "SymlikError",
    "time_limit",
]
