# SPDX-License-Identifier: LGPL-2.1-or-later
"""Allocating in an arena that may be full."""

import os
import time
from collections.abc import Callable

import objarena
from objarena.torch import _arenas, _unread

# A worker that waits for room looks at its loader this often.
LOOK_SECONDS = 1.0

# Where nothing can be spilled, other users of the arena get this long to make room.
PATIENCE_SECONDS = 60.0

_loader_is_waiting: Callable[[], bool] | None = None


def serve_loader(is_waiting: Callable[[], bool]) -> None:
    """A DataLoader worker calls this before each batch, as `arenactl set` may change the arena."""
    global _loader_is_waiting
    arena = _arenas.installed()
    _loader_is_waiting = is_waiting if arena and _waits_for_ever(arena) else None


def _forget_loader() -> None:
    global _loader_is_waiting
    _loader_is_waiting = None


os.register_at_fork(after_in_child=_forget_loader)


def _allocate_for_loader(
    arena: objarena.Arena, size: int, is_waiting: Callable[[], bool]
) -> objarena.Block:
    """A loader that waits frees nothing, and later batches may have the room for its next."""
    give_up = time.monotonic() + PATIENCE_SECONDS
    while True:
        looked = time.monotonic()
        try:
            return arena.allocate(size, timeout=LOOK_SECONDS)
        except objarena.ArenaFull:
            # What can never fit is refused without a wait.
            if time.monotonic() - looked < LOOK_SECONDS / 2:
                raise
        if not is_waiting():
            give_up = time.monotonic() + PATIENCE_SECONDS
            continue
        try:
            return arena.allocate(size, when_full="spill", timeout=PATIENCE_SECONDS)
        except objarena.ArenaFull:
            if time.monotonic() >= give_up:
                raise


def _waits_for_ever(arena: objarena.Arena) -> bool:
    info = arena.info()
    return info.when_full == "wait" and info.timeout is None


def allocate(arena: objarena.Arena, size: int) -> objarena.Block:
    if _loader_is_waiting:
        return _allocate_for_loader(arena, size, _loader_is_waiting)
    try:
        return arena.allocate(size)
    except objarena.ArenaFull:
        if not _unread.revoke():
            raise
    return arena.allocate(size)
