"""Pictures of posteriors and estimators' laws, for Jupyter and for the notes."""

from symlik.pictures.picture import Picture

__all__ = ["Picture"]
