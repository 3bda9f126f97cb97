"""Keeping what is slow to make, within a bound."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """Holds the latest version of each key's value. Of two threads that want the same one, one makes it."""

    def __init__(self, capacity: int, size: Callable[[Value], int] = lambda _: 1) -> None:
        self._entries: LRUCache[Hashable, tuple[Hashable, Value]] = LRUCache(
            capacity, lambda entry: min(capacity, size(entry[1]))
        )
        self._lock = threading.Lock()
        self._making: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()

    def get(self, key: Hashable, version: Hashable, make: Callable[[Value | None], Value]) -> Value:
        """`make` is given the value of another version, if one is held, to start from."""
        with self._lock:
            making = self._making.setdefault(key, threading.Lock())
        with making:
            with self._lock:
                held = self._entries.get(key)
            if held and held[0] == version:
                return held[1]
            value = make(held[1] if held else None)
            with self._lock:
                self._entries[key] = (version, value)
            return value
