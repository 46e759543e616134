"""A bounded cache of a model's results, whose evictions cannot be observed."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator, MutableMapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

CAPACITY = 4096
_MISSING = object()


@dataclass(eq=False)
class _Entry:
    value: Any


class DeadEnd(Exception):
    """A failure that asking again would only repeat."""


class ComparedByIdentity:
    """A proof or a model. A copy would be printed as a second result, so none is computed while this one is in use."""

    __slots__ = ("_entries",)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def _keep_alive(self, entry: _Entry) -> None:
        object.__setattr__(self, "_entries", (*getattr(self, "_entries", ()), entry))


class Memo:
    """Keeps the newest `CAPACITY` values. An older one stays only while a proof or a model inside it is in use."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._newest: deque[Hashable] = deque()
        self._older: MutableMapping[Hashable, _Entry] = {}

    def __len__(self) -> int:
        return len(self._values) + len(self._older)

    def __contains__(self, key: Hashable) -> bool:
        return self.get(key, _MISSING) is not _MISSING

    def __getitem__(self, key: Hashable) -> Any:
        if (value := self.get(key, _MISSING)) is _MISSING:
            raise KeyError(key)
        return value

    def __setitem__(self, key: Hashable, value: Any) -> None:
        self.setdefault(key, value)

    def get(self, key: Hashable, default: Any = None) -> Any:
        value = self._values.get(key, _MISSING)
        if value is not _MISSING:
            return value
        return entry.value if self._older and (entry := self._older.get(key)) else default

    def setdefault(self, key: Hashable, value: Any, *, permanent: bool = False) -> Any:
        """The first value stored under a key stands. `permanent` is for keys whose number the source code fixes."""
        if self._older and (entry := self._older.get(key)):
            return entry.value
        count = len(self._values)
        value = self._values.setdefault(key, value)
        if len(self._values) > count and not permanent:
            self._newest.append(key)
            if len(self._newest) > CAPACITY:
                self._evict(self._newest.popleft())
        return value

    def _evict(self, key: Hashable) -> None:
        oldest = _Entry(self._values.get(key))
        for part in _compared_by_identity(oldest.value):
            if getattr(part, "memo", None) is not self:  # the owner is always in use
                part._keep_alive(oldest)
                self._older = self._older or WeakValueDictionary()
                self._older[key] = oldest
        self._values.pop(key, None)


def _compared_by_identity(value: Any) -> Iterator[ComparedByIdentity]:
    """The outermost proofs and models in nested collections and the package's own objects."""
    waiting, seen = [value], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, ComparedByIdentity):
            yield part
        elif isinstance(part, tuple | list):
            waiting += part
        elif isinstance(part, dict):
            waiting += part.values()
        elif type(part).__module__.startswith("symlik."):
            waiting += getattr(part, "__dict__", {}).values()
