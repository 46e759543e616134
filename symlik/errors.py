"""Every error that a user can cause."""


class SymlikError(Exception):
    """The base of all errors that name a cause the user can mend."""


class ModelError(SymlikError):
    """The declaration, or a question about it, does not make sense."""


class DataError(SymlikError):
    """The given values are missing, malformed, outside their sets, or break a result's condition."""


class NoResultError(SymlikError):
    """A formula was asked of a derivation whose outcome has none."""


class OutputError(SymlikError):
    """A document could not be written or compiled."""
