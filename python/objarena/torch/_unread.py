# SPDX-License-Identifier: LGPL-2.1-or-later
"""Revokes the tickets that are left in a multiprocessing queue which no process can read.

A ticket outlives its sender, so nothing else would end them. The process that makes a queue keeps a
write end of its pipe. That keeps the pipe's contents, and tells when the last read end has closed.
"""

import contextlib
import functools
import multiprocessing.queues
import os
import select
import weakref
from collections.abc import Callable
from typing import Any

from objarena.torch import _tickets

_LARGEST_PIPE = 1 << 20

# The keys are unique, as descriptors are reused. Whoever pops one has it alone, without a lock,
# which a finalizer could not take.
_write_ends: dict[object, int] = {}


def _forget_in_child() -> None:
    while _write_ends:
        os.close(_write_ends.popitem()[1])


os.register_at_fork(after_in_child=_forget_in_child)


def _contents(write_end: int) -> bytes:
    with contextlib.suppress(OSError):
        read_end = os.open(f"/proc/self/fd/{write_end}", os.O_RDONLY | os.O_NONBLOCK)
        try:
            return os.read(read_end, _LARGEST_PIPE)
        finally:
            os.close(read_end)
    return b""


def revoke() -> bool:
    """Returns whether there was anything unread."""
    keys = {write_end: key for key, write_end in _write_ends.copy().items()}
    poll = select.poll()
    for write_end in keys:
        poll.register(write_end, select.POLLERR)
    found = False
    for write_end, events in poll.poll(0):
        if _write_ends.pop(keys[write_end], None) is not None and events & select.POLLERR:
            unread = _contents(write_end)
            os.close(write_end)
            _tickets.revoke_all_in(unread)
            found |= bool(unread)
    return found


def _watching(original: Callable[..., None]) -> Any:
    @functools.wraps(original)
    def __init__(queue: Any, *args: Any, **kwargs: Any) -> None:
        revoke()
        original(queue, *args, **kwargs)
        _write_ends[object()] = os.dup(queue._writer.fileno())
        weakref.finalize(queue._reader, revoke).atexit = False  # type: ignore[misc]

    return __init__


def hook() -> None:
    kinds: tuple[Any, ...] = (multiprocessing.queues.Queue, multiprocessing.queues.SimpleQueue)
    for kind in kinds:
        kind.__init__ = _watching(kind.__init__)
