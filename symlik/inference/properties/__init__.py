"""Properties of estimators at every sample size: moments, bias, error, consistency and efficiency."""

from symlik.inference.properties.consistency import consistency
from symlik.inference.properties.efficiency import efficiency
from symlik.inference.properties.error import bias, comparison, correction, mse
from symlik.inference.properties.subject import Subject, estimator_moment, moment

__all__ = [
    "Subject",
    "bias",
    "comparison",
    "consistency",
    "correction",
    "efficiency",
    "estimator_moment",
    "moment",
    "mse",
]
