"""Read the members of a family, the counts and means of its groups, and sums over its index."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Basic, Eq, Expr, Integer, Mul, Product, S, Sum, Symbol

from symlik.algebra.family_sums import count_of, selectors_of
from symlik.proof.declaration import Declaration
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import (
    NamedMember,
    declared_indices,
    equals,
    estimate_of,
    free_indices,
    has_member_per_observation,
    is_count,
    named_member,
    over_range,
    reindexed,
    split_selectors,
)
from symlik.proof.matrices import is_matrix
from symlik.proof.nodes import Aggregate, Estimate, Node, Nth, Total, expand_names, outermost
from symlik.reader.cursor import Cursor
from symlik.reader.errors import ReadError, UnknownSymbolError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.indices import BoundIndex, observation, range_aggregate, without_position
from symlik.reader.margins import SUMMED_OUT
from symlik.reader.syntax import Syntax

_COUNTS = ("N", "n", "O", "o")


class ForeignIndexError(ReadError):
    """A free index that the model spells otherwise."""

    renaming: dict[str, str]

    def with_text(self, text: str) -> ReadError:
        error = super().with_text(text)
        vars(error)["renaming"] = self.renaming
        return error


class InGroup(Node):
    """`InGroup(observation, *indices)`: the y_{ki} of a sum over group k, until that sum is read."""

    shaped_by = slice(1)


def read_member(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    if "families" not in reader.model.structure:
        return None
    node = cursor.pieces[cursor.at]
    while node.text == "{}" and node.parts and node.parts[0].core.kind in ("name", "accent"):
        node = _with_scripts_of(node.parts[0].core, node)
    accent = node.text if node.kind == "accent" else ""
    name = _with_scripts_of(node.parts[0].core, node) if accent else node
    if name.kind != "name" or name.sub is None:
        return None
    parts = name.sub.indices
    value = (_estimate if accent == "hat" else _mean if accent == "bar" else _none if accent else _plain)(
        reader, name, parts
    )
    if value is None:
        return None
    if name.primes and not is_matrix(value):
        raise ReadError(f"a prime on {name.text} is not something that symlik reads", name.start)
    cursor.take()
    return getattr(reader, "with_scripts", reader.apply_power)(value, name)


def _with_scripts_of(inner: Syntax, outer: Syntax) -> Syntax:
    if (inner.sub and outer.sub) or (inner.sup and outer.sup):
        return replace(outer, kind="group", text="")
    return inner.with_scripts_of(outer)


def _none(*_: object) -> None:
    return None


def _family(reader: FormulaReader, letter: str) -> Expr | None:
    """Its letter, or the root of it, in either case if the other is free."""
    found = reader.vocabulary.find(letter)
    found = reader.vocabulary.find(letter.swapcase()) if found is None and len(letter) == 1 else found
    return found if found is not None and isinstance(found.as_base_exp()[0], FamilyLetter) else None


def _indices(reader: FormulaReader, parts: Sequence[Syntax], declared: Sequence[Symbol]) -> list[Expr]:
    """In p_{12}, each digit is an index."""
    if (
        len(parts) == 1
        and parts[0].kind == "number"
        and parts[0].text.isdigit()
        and len(parts[0].text) == len(declared)
    ):
        return [Integer(digit) for digit in parts[0].text]
    if len(parts) != len(declared):
        raise ReadError(f"this has {len(parts)} indices, where {len(declared)} are needed", parts[0].start)
    found = [_index(reader, part, own) for part, own in zip(parts, declared, strict=True)]
    for index, own, part in zip(found, declared, parts, strict=True):
        if isinstance(index, BoundIndex) and index.name not in reader.bound and own != reader.model.index:
            error = ForeignIndexError(f"{index} is not the model's index, which is {own}", part.start)
            error.renaming = {str(a): b.name for a, b in zip(found, declared, strict=True) if a.is_Symbol}
            raise error
    return found


def _index(reader: FormulaReader, part: Syntax, declared: Symbol) -> Expr:
    model = reader.model
    if part.is_name(SUMMED_OUT):
        return Symbol(SUMMED_OUT)
    if part.kind == "name" and not part.scripted and part.text not in reader.bound:
        own = reader.vocabulary.find(part.text)
        if own is not None and (own in model.over or own in model.dimensions or own in model.varying - {model.index}):
            return own
    with reader.nested(part, subscript=True):
        index = reader.value(part)
    if any(gap.is_number and gap < 0 for gap in _gaps(model, index, declared)):
        raise ReadError(f"there is no member {index}", part.start)
    return index


def _gaps(model: Declaration, index: Expr, declared: Symbol) -> tuple[Expr, Expr]:
    return index - model.domains[declared].low, model.domains[declared].high - index


def _member(reader: FormulaReader, letter: FamilyLetter, parts: Sequence[Syntax]) -> Member:
    return Member(letter, *_indices(reader, parts, declared_indices(reader.model, letter)))


def _plain(reader: FormulaReader, name: Syntax, parts: list[Syntax]) -> Expr | None:
    model, find = reader.model, reader.vocabulary.find
    assert name.sub is not None
    own = find(name.text, name.sub.label())
    if own is not None and not free_indices(model, own):
        return None
    if (family := _family(reader, name.text)) is not None:
        letter = family.as_base_exp()[0]
        return family.xreplace({letter: _member(reader, letter, parts)})
    letters = ("", *(a.name + b for a in model.over for b in ("", *map(str, model.over))))
    spellings = (name.text, "r") if name.text == "gamma" and model.complete else (name.text,)
    for named in (find(spelling, sub) for spelling in spellings for sub in letters):
        if named is not None and named not in model.over and (indices := free_indices(model, named)):
            return _at_indices(reader, named, indices, parts)
    if name.text in _COUNTS and find(name.text) in (None, model.n):
        group = _group(reader, parts)
        return count_of(model, group) if group else None
    column = reader.vocabulary.column(name.text)
    if (
        column is not None
        and len(parts) == 2
        and len(selectors_of(model)) == 1
        and all(p.kind == "name" for p in parts)
    ):
        return _in_group(reader, column, parts)
    return None


def _at_indices(reader: FormulaReader, named: Expr, indices: Sequence[Symbol], parts: list[Syntax]) -> Expr:
    """A name that differs by observation, as r_ik does, has the observation's index besides."""
    model, position = reader.model, None
    if model.varies(named) and len(parts) == len(indices) + 1:
        position = parts.pop(
            -1 if Symbol(parts[0].text) in model.over and Symbol(parts[-1].text) not in model.over else 0
        )
    value = reindexed(named, dict(zip(indices, _indices(reader, parts, indices), strict=True)))
    return value if position is None else observation(model, value, _index(reader, position, model.index))


def _group(reader: FormulaReader, parts: Sequence[Syntax]) -> dict[Expr, Expr]:
    """Each selector with its value. One index of a table's two is that of the selector which has its range."""
    model, selectors = reader.model, selectors_of(reader.model)
    choices = [[k for k, own in model.over.items() if own == model.domains.get(s)] for s in selectors]
    if not selectors or not all(choices):
        return {}
    declared = [own[min(place, len(own) - 1)] for place, own in enumerate(choices)]
    if len(selectors) == 1 and len(parts) == 2 and any(part.is_name(SUMMED_OUT) for part in parts):
        parts = [part for part in parts if not part.is_name(SUMMED_OUT)]
    if len(parts) == 1 < len(selectors) and parts[0].kind == "name":
        fitting = [place for place, k in enumerate(declared) if k.name == parts[0].text]
        if len(fitting) != 1 or len(choices[fitting[0]]) > 1:
            raise ReadError(
                "this may be the total of a row or of a column: write a dot for the other index", parts[0].start
            )
        selectors, declared = (selectors[fitting[0]],), [declared[fitting[0]]]
    pairs = zip(selectors, _indices(reader, parts, declared), strict=True)
    return {selector: index for selector, index in pairs if index != Symbol(SUMMED_OUT)}


def _in_group(reader: FormulaReader, column: Expr, parts: list[Syntax]) -> Expr | None:
    """The index of the innermost sum counts within the group."""
    places = [place for place, part in enumerate(parts) if reader.bound[-1:] == [part.text]]
    if len(places) != 1 or not (group := _group(reader, [parts[1 - places[0]]])):
        return None
    return InGroup(observation(reader.model, column, BoundIndex(reader.bound[-1])), *group.values())


def _mean(reader: FormulaReader, name: Syntax, parts: list[Syntax]) -> Expr | None:
    model, column = reader.model, reader.vocabulary.column(name.text)
    if column is None or not column.is_Symbol or parts[0].label() == str(model.n):
        return None
    if (weight := reader.vocabulary.find("r")) is not None and model.current and isinstance(weight, NamedMember):
        weight = _at_indices(reader, weight, weight.indices, parts)
        return named_member(column.name, Total(weight * column) / Total(weight), weight.indices, "bar")
    if all(part.is_name(SUMMED_OUT) for part in parts):
        return Total(column) / model.n
    if not (group := _group(reader, parts)):
        return None
    if any(index in model.varying for index in group.values()):
        raise ReadError("the label needs its observation's index here", parts[0].start)
    mean = Total(Mul(*map(equals, group, group.values())) * column) / count_of(model, group)
    return named_member(column.name, mean, group.values(), "bar")


def _estimate(reader: FormulaReader, name: Syntax, parts: list[Syntax]) -> Expr | None:
    assert name.sub is not None
    if (family := _family(reader, name.text)) is None or reader.vocabulary.find(
        name.text, name.sub.label()
    ) is not None:
        return None
    letter = family.as_base_exp()[0]
    if letter not in reader.model.params:
        raise UnknownSymbolError(f"{name.text} is known, so a hat on it has no meaning", name.start)
    member = _member(reader, letter, parts)
    if has_member_per_observation(reader.model, letter):
        return family.xreplace({letter: Nth(estimate_of(Member(letter, reader.model.index)), member.indices[0])})
    return family.xreplace({letter: estimate_of(member)})


def over_classes(
    model: Declaration, kind: type[Aggregate], body: Expr, letters: Sequence[str], ends: tuple[Expr, Expr] | None
) -> Expr | None:
    """A sum or a product over the index of a family, or over one group. None for one over the sample."""
    operator = Sum if kind is Total else Product
    if ends is not None and ends[0] == 1 and is_count(model, ends[1]) and len(letters) == 1:
        return _over_group(model, kind, body, BoundIndex(letters[0]), ends[1])
    if not letters and not model.varies(body) and not body.has(Nth) and (free := free_indices(model, body)):
        letters = [k.name for k in free] if len(free) == 1 else ()
        if not letters:
            raise ReadError("the index of this sum is not clear")
    ranges = {letter: range_of(model, body, letter) for letter in letters}
    if not ranges or None in ranges.values():
        return None
    for letter, own in reversed(ranges.items()):
        index, span = BoundIndex(letter), ends or own
        assert span is not None
        inner = reindexed(body, {Symbol(letter): index}) if Symbol(letter) in model.over else body
        body = over_range(operator, inner, [(index, *span)])
    return body


def free_in_condition(reader: FormulaReader, body: Expr, letters: Sequence[str], node: Syntax) -> dict[Expr, Expr]:
    """In a sum over j != k of classes, the k as a free index. Where the terms hold k, the sum may run over it too."""
    model, (first, second) = reader.model, letters
    if (ends := range_of(model, body, first)) is None:
        return {}
    if range_of(model, body, second) is not None:
        error = ReadError(f"this may run over {first} alone, or over {second} too: write a sum for each", node.start)
        if Symbol(second) not in model.over or reader.reading.either(f"pairs {node.start}", range(2), error) == 0:
            return {}
    elif Symbol(second) not in model.over:
        own = next(k for k, values in model.over.items() if (values.low, values.high) == ends)
        foreign = ForeignIndexError(f"{second} is not the model's index, which is {own}", node.start)
        foreign.renaming = {second: own.name}
        raise foreign
    return {BoundIndex(second): Symbol(second)}


def range_of(model: Declaration, body: Basic, letter: str) -> tuple[Expr, Expr] | None:
    """That of the family or the label for which the letter stands as an index."""
    spellings = (BoundIndex(letter), Symbol(letter))
    for member in body.atoms(Member):
        for index, ends in zip(member.indices, member.letter.ranges, strict=True):
            if index in spellings and not has_member_per_observation(model, member.letter):
                return ends
    for name in body.atoms(Estimate):
        family = next((p for p in model.params if p.name == name.label), None)
        for index, ends in zip(name.args[3:], getattr(family, "ranges", ()), strict=False):
            if index in spellings and not has_member_per_observation(model, family):
                return ends
    for test in (part for part in body.atoms(Eq) if not set(spellings).isdisjoint(part.args)):
        for side in test.args:
            own = model.domains.get(without_position(side))
            if own is not None and own in model.over.values():
                return own.low, own.high
    return None


def _over_group(model: Declaration, kind: type[Aggregate], body: Expr, letter: BoundIndex, size: Expr) -> Expr:
    group = split_selectors(model, expand_names(size).body)[0]
    marked = {node: node.body for node in outermost(body, InGroup) if node.args[1:] == tuple(group.values())}
    mark = Mul(*(equals(observation(model, selector, letter), index) for selector, index in group.items()))
    body = body.xreplace(marked)
    return range_aggregate(model, kind, mark * body if kind is Total else body**mark, letter, S.One, model.n)
