# SPDX-License-Identifier: LGPL-2.1-or-later
"""A queue of objects, bounded in bytes, with the methods of multiprocessing.Queue."""

import abc
import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from objarena import _message, _native, _values
from objarena._info import QueueInfo
from objarena._values import FOREVER, Size, Time

if TYPE_CHECKING:
    from objarena._arena import Arena


class QueueMethods(abc.ABC):
    """What this queue and Ray's have in common."""

    @abc.abstractmethod
    def info(self) -> QueueInfo: ...

    def qsize(self) -> int:
        return self.info().items

    def empty(self) -> bool:
        return not self.qsize()

    def full(self) -> bool:
        """Whether it has reached a bound. Below them, a large object may still have to wait."""
        info = self.info()
        return 0 < info.max_bytes <= info.bytes or 0 < info.max_items <= info.items


class Queue(QueueMethods):
    """A FIFO that the kernel keeps. `Arena.queue()` opens one.

    There is no feeder thread: when `put` returns, the object is in the queue, and outlives its
    sender.
    """

    __module__ = "objarena"

    def __init__(
        self,
        arena: "Arena",
        name: str,
        max_bytes: Size | None = None,
        *,
        maxsize: int = 0,
        drop_oldest: bool = False,
        need_peer: bool = False,
        create: bool = True,
    ) -> None:
        self.arena = arena
        self.name = name
        self._need_peer = need_peer
        handle = arena._open_handle()
        queue = handle.open_queue(
            _values.text("queue's name", name),
            _values.limit("max_bytes", max_bytes),
            max(maxsize, 0),
            not create,
            drop_oldest,
            need_peer,
        )
        self._open: tuple[_native.Handle, _native.Queue] | None = (handle, queue)

    def _opened(self) -> tuple[_native.Handle, _native.Queue]:
        opened = self._open
        if opened is None:
            raise ValueError(f"queue {self.name!r} is closed (open it again with Arena.queue)")
        return opened

    def put(self, obj: object, block: bool = True, timeout: Time | None = None) -> None:
        """Adds an object as `Arena.put` would. Raises `queue.Full` if no room comes in time."""
        handle, queue = self._opened()
        kind, chunks, buffers = _message.dump(obj, handle)
        return queue.begin_send(kind, chunks, buffers, _values.wait_ms(block, timeout)).committed

    def get(self, block: bool = True, timeout: Time | None = None) -> Any:
        """Takes the oldest object. Raises `queue.Empty`, or `EOFError` after `end()`."""
        wait_ms = _values.wait_ms(block, timeout)
        return self._opened()[1].begin_receive(wait_ms).then(_message.load_queued).committed

    def __iter__(self) -> Iterator[Any]:
        """Yields objects until the stream has ended and the queue is empty."""
        while True:
            try:
                yield (
                    self._opened()[1].begin_receive(FOREVER).then(_message.load_queued).committed
                )
            except EOFError as error:
                # One from a deeper frame is the unpickler's, and not the end of the stream.
                if error.__traceback__ and error.__traceback__.tb_next:
                    raise
                return

    def put_nowait(self, obj: object) -> None:
        self.put(obj, block=False)

    def get_nowait(self) -> Any:
        return self.get(block=False)

    def info(self) -> QueueInfo:
        return QueueInfo(*self._opened()[1].info())

    def end(self) -> None:
        """Ends the stream, for every client. What is queued can still be taken."""
        self._opened()[1].end()

    def fileno(self) -> int:
        """A descriptor that is readable while there is an object, for `select` or asyncio."""
        return self._opened()[1].fileno()

    def close(self) -> None:
        """Closes this handle. The queue ends when it is empty and nobody has it open."""
        self._open = None

    def join_thread(self) -> None:
        """Returns at once: nothing is buffered."""

    def cancel_join_thread(self) -> None:
        """Does nothing: a process never waits for a queue at its exit."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        # With its bounds, since it may have ended by the time that this is loaded.
        info = self.info()
        reopen = functools.partial(
            Queue, maxsize=info.max_items, drop_oldest=info.drop_oldest, need_peer=self._need_peer
        )
        return reopen, (self.arena, self.name, info.max_bytes)

    def __repr__(self) -> str:
        return f"<objarena.Queue {self.name!r} of arena {self.arena.name!r}>"
