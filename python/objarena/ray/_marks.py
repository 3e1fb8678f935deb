# SPDX-License-Identifier: LGPL-2.1-or-later
"""Tells a node's clients, without a call, which handles other nodes may have copied.

The depot marks a ticket before it reads it, and a client looks after it has revoked one. So a
release never misses a copy, and calls the depot only if there may be one.
"""

import collections
import contextlib
import mmap
import os

from objarena.ray import _adapter
from objarena.ray._places import Place

_SLOTS = 1 << 16


def _slot(ticket: bytes) -> int:
    return ticket[-2] << 8 | ticket[-1]


class Marks:
    def __init__(self, place: Place) -> None:
        self._path = os.path.join(_adapter.session_directory(), f"{place.arena_name}.marks")
        self._counts = collections.Counter[int]()
        self._inherited: set[int] = set()
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            os.posix_fallocate(descriptor, 0, _SLOTS)
            self._slots = mmap.mmap(descriptor, _SLOTS)
        finally:
            os.close(descriptor)

    def take_over(self) -> None:
        """For a depot that starts. If one was killed before it, those marks stay for good."""
        self._inherited = {slot for slot, marked in enumerate(self._slots[:]) if marked}
        self._counts.update(self._inherited)

    def is_inherited(self, ticket: bytes) -> bool:
        return _slot(ticket) in self._inherited

    def __contains__(self, ticket: bytes) -> bool:
        return self._slots[_slot(ticket)] != 0

    def add(self, ticket: bytes) -> None:
        self._counts[_slot(ticket)] += 1
        self._slots[_slot(ticket)] = 1

    def remove(self, ticket: bytes) -> None:
        self._counts[_slot(ticket)] -= 1
        self._slots[_slot(ticket)] = self._counts[_slot(ticket)] > 0

    def delete(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self._path)
