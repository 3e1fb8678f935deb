# SPDX-License-Identifier: LGPL-2.1-or-later
"""The arenas that have shared storages, and how long they stay open."""

import weakref
from typing import Any

import numpy

import objarena
from objarena import _arena


class _Open:
    """One open of an arena, which ends with the last reference to this."""

    def __init__(self, arena_id: int) -> None:
        self.arena = objarena.open(id=arena_id)
        weakref.finalize(self, self.arena.close).atexit = False  # type: ignore[misc]


class _Memory(numpy.ndarray[Any, Any]):
    """A storage's bytes. They keep their arena open, so that they can be sent after uninstall()."""

    opened: _Open


_opens: weakref.WeakValueDictionary[int, _Open] = weakref.WeakValueDictionary()
_used_ids: set[int] = set()

# New storages go to the first. The others were installed earlier, or are those of other processes,
# and stay open for the tickets that may be on their way.
_installed: list[_Open] = []


def _open(arena: objarena.Arena) -> _Open:
    opened = _opens.get(arena.id)
    if opened is None:
        opened = _opens[arena.id] = _Open(arena.id)
        _used_ids.add(arena.id)
    if _installed and opened not in _installed:
        _installed.append(opened)
    return opened


def install(arena: objarena.Arena) -> objarena.Arena:
    opened = _open(arena)
    _installed[:] = [opened, *(other for other in _installed if other is not opened)]
    return opened.arena


def installed() -> objarena.Arena | None:
    return _installed[0].arena if _installed else None


def uninstall() -> None:
    _installed.clear()


def in_use() -> list[objarena.Arena]:
    """Those that are open, and are or were installed or received from."""
    return [arena for arena in list(_arena._registry.arenas.values()) if arena.id in _used_ids]


def memory(arena: objarena.Arena, block: Any, offset: int, size: int) -> _Memory:
    result = _Memory((size,), "u1", block, offset)
    result.opened = _open(arena)
    return result
