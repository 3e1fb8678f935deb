# SPDX-License-Identifier: LGPL-2.1-or-later
"""Waits that are made in pieces."""

import math
import time

from ray.util.queue import Empty

import objarena
from objarena import _values
from objarena._message import Outgoing

# The descriptor tells whether a queue is under its bounds, but not whether a given item fits.
FIRST_PAUSE, LONGEST_PAUSE = 0.001, 0.05

# The depot does not learn that a consumer has died, so no wait there is longer than this.
LONGEST_DEPOT_WAIT = 10


class Deadline:
    def __init__(self, wait_ms: int) -> None:
        self._start = time.monotonic()
        self._end = math.inf if wait_ms == _values.FOREVER else self._start + wait_ms / 1e3

    def waited(self) -> float:
        return time.monotonic() - self._start

    def left(self) -> float | None:
        """In seconds, or None if it never passes."""
        return None if self._end == math.inf else self.pause(math.inf)

    def brief_ms(self) -> int:
        return math.ceil(self.pause(LONGEST_PAUSE) * 1e3)

    def pause(self, longest: float) -> float:
        """How long to wait now, in seconds: 0 once it has passed."""
        return max(0, min(longest, self._end - time.monotonic()))


def room_may_come(arena: objarena.Arena, message: Outgoing, deadline: Deadline) -> bool:
    """After ArenaFull from a brief try: whether the arena's settings ask for a longer wait."""
    info = arena.info()
    return (
        info.when_full == "wait"
        and deadline.waited() < (info.timeout or math.inf)
        and arena._open_handle().bytes_in_queue(*message) <= info.budget_bytes
    )


def no_item(name: str, count: int = 1) -> Empty:
    return Empty(f"queue {name!r} has " + ("no item" if count == 1 else f"not {count} items"))
