"""A hierarchy in which each unit has a parameter of its own, as the model of one unit with its prior."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from symlik.checking.scopes.formulas import INDEX, indexed_names
from symlik.checking.scopes.law_mentions import Parametrisation
from symlik.checking.scopes.specification import Law, Specification

_OF_ALL_UNITS = re.compile(r"\\(?:sum|prod|bar|overline|[lc]?dots)")


def as_unit(stated: Specification, priors: Mapping[str, tuple[Law, ...]]) -> Specification | None:
    """None unless a parameter of the law has the observation's index, and a prior."""
    own = stated.indexed_letters - dict(stated.links).keys()
    drawn = [(re.sub(INDEX, "", name), laws) for name, laws in priors.items() if indexed_names(name) & own]
    laws = [law for law in stated.laws if isinstance(law, Parametrisation)]
    if not (drawn and laws) or stated.links or stated.earlier:
        return None
    plain = tuple(law._replace(arguments=tuple((role, of_one_unit(v)) for role, v in law.arguments)) for law in laws)
    return replace(stated, laws=plain, priors=tuple(drawn), size="1", index="", is_unit=True)


def of_one_unit(formula: str) -> str:
    """With blanks for the unit's index. A formula about all the units keeps it, and so has no meaning."""
    return formula if _OF_ALL_UNITS.search(formula) else re.sub(INDEX, lambda found: " " * len(found[0]), formula)
