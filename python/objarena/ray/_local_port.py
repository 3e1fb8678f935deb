# SPDX-License-Identifier: LGPL-2.1-or-later
"""A queue as its own node sees it: the kernel's queue, and no actor."""

import asyncio
import contextlib
import errno
import operator
import os
import queue
from typing import Any, NoReturn, TypeAlias

from ray.util.queue import Empty, Full

import objarena
from objarena import _native
from objarena._message import Outgoing, load_queued
from objarena.ray import _messages
from objarena.ray._errors import EndOfStream
from objarena.ray._places import Link
from objarena.ray._waits import (
    FIRST_PAUSE,
    LONGEST_DEPOT_WAIT,
    LONGEST_PAUSE,
    Deadline,
    no_item,
    room_may_come,
)

# An item that goes back to the front of its queue with its last reference, unless it is committed.
Taken: TypeAlias = "_native.Pending[Any]"


def put_back(items: list[Taken]) -> None:
    """The newest goes first, so that they keep their order."""
    while items:
        items.pop()


class ShutDown:
    """In place of the kernel's queue, once that has gone."""

    def __init__(self, name: str) -> None:
        self._name = name

    def begin_send(self, *message: object) -> NoReturn:
        raise BrokenPipeError(errno.EPIPE, f"cannot put: queue {self._name!r} was shut down")

    def begin_receive(self, wait_ms: int) -> NoReturn:
        raise EOFError(f"cannot get: queue {self._name!r} was shut down")

    def info(self) -> tuple[Any, ...]:
        return (0,) * 9 + (False, True)

    def end(self) -> None:
        pass


class LocalPort:
    def __init__(self, arena: objarena.Arena, name: str) -> None:
        self.name = name
        self._arena = arena
        self._handle = arena._open_handle()
        self._queue: _native.Queue | ShutDown = ShutDown(name)
        try:
            self._queue = arena.queue(name, create=False)._opened()[1]
        except objarena.ArenaError as error:
            if error.errno != errno.ENOENT:
                raise

    def info(self) -> objarena.QueueInfo:
        return objarena.QueueInfo(*self._queue.info())

    def dump(self, item: object) -> Outgoing:
        return _messages.dump(item, self._handle)

    def send(self, message: Outgoing, wait_ms: int) -> None:
        try:
            return self._queue.begin_send(*message, wait_ms).committed
        except queue.Full as error:
            raise Full(*error.args) from None

    def _try_send(self, message: Outgoing, wait_ms: int, deadline: Deadline) -> bool:
        try:
            self.send(message, wait_ms)
        except Full:
            return False
        except objarena.ArenaFull:
            if not room_may_come(self._arena, message, deadline):
                raise
            return False
        return True

    def _send_if_room(self, message: Outgoing, deadline: Deadline) -> bool:
        """A send that fails has copied the item for nothing."""
        return self._has_room([message]) and self._try_send(message, 0, deadline)

    def send_from_task(self, message: Outgoing, wait_ms: int, depot: Link) -> None:
        """Only a wait inside Ray gives a task's CPU back, which the other side may need."""
        deadline = Deadline(wait_ms)
        if self._try_send(message, deadline.brief_ms(), deadline):
            return
        while seconds := deadline.pause(LONGEST_PAUSE):
            depot.call("pause", seconds)
            if self._send_if_room(message, deadline):
                return
        self.send(message, 0)

    async def send_async(self, message: Outgoing, wait_ms: int) -> None:
        deadline, pause = Deadline(wait_ms), FIRST_PAUSE
        while seconds := deadline.pause(pause):
            if self._send_if_room(message, deadline):
                return
            await asyncio.sleep(seconds)
            pause = min(2 * pause, LONGEST_PAUSE)
        self.send(message, 0)

    def send_batch(self, messages: list[Outgoing]) -> None:
        if not self._has_room(messages):
            raise Full(f"queue {self.name!r} has no room for these {len(messages)} items")
        for sent, message in enumerate(messages):
            try:
                self.send(message, 0)
            except (Full, objarena.ArenaFull) as error:
                raise type(error)(f"{error}; the first {sent} items were put") from None

    def _has_room(self, messages: list[Outgoing]) -> bool:
        info = self.info()
        if info.ended or not messages or info.items + len(messages) == 1:
            return True
        if 0 < info.max_items < info.items + len(messages):
            return False
        needed = sum(self._handle.bytes_in_queue(*message) for message in messages)
        return info.bytes + needed <= info.max_bytes

    def _take(self, wait_ms: int) -> Taken:
        try:
            return self._queue.begin_receive(wait_ms)
        except queue.Empty as error:
            raise Empty(*error.args) from None
        except EOFError as error:
            raise EndOfStream(*error.args) from None

    def _take_from_task(self, wait_ms: int, depot: Link) -> Taken:
        """See `send_from_task`."""
        deadline = Deadline(wait_ms)
        while True:
            try:
                return self._take(deadline.brief_ms())
            except Empty:
                if not (seconds := deadline.pause(LONGEST_DEPOT_WAIT)):
                    raise
            depot.call("await_item", self.name, seconds)

    async def _take_async(self, wait_ms: int) -> Taken:
        deadline = Deadline(wait_ms)
        while seconds := deadline.pause(3600):
            with contextlib.suppress(Empty):
                return self._take(0)
            await self.await_item(seconds)
        return self._take(0)

    def take_batch(self, count: int) -> list[Taken]:
        """Takes nothing if there are too few, also when another consumer has been quicker."""
        info = self.info()
        if info.items < count and (info.items or not info.ended):
            return []
        items: list[Taken] = []
        try:
            while len(items) < count:
                items.append(self._take(0))
        except BaseException as error:
            too_few = isinstance(error, Empty) or (isinstance(error, EndOfStream) and bool(items))
            put_back(items)
            if not too_few:
                raise
        return items

    def get(self, wait_ms: int) -> Any:
        return self._take(wait_ms).then(load_queued).committed

    def get_from_task(self, wait_ms: int, depot: Link) -> Any:
        return self._take_from_task(wait_ms, depot).then(load_queued).committed

    async def get_async(self, wait_ms: int) -> Any:
        return (await self._take_async(wait_ms)).then(load_queued).committed

    def get_batch(self, count: int) -> list[Any]:
        items = self.take_batch(count)
        try:
            if not items:
                raise no_item(self.name, count)
            for index in range(count):
                items[index].then(load_queued)
            # No signal's handler can run in the middle of this, as it could in a loop.
            return [*map(operator.attrgetter("committed"), items)]
        except BaseException:
            put_back(items)
            raise

    async def await_item(self, seconds: float) -> None:
        """Returns when there may be an item, or the stream has ended. It takes nothing."""
        if isinstance(self._queue, ShutDown):
            return
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        # A loop has one reader for each descriptor.
        descriptor = os.dup(self._queue.fileno())
        loop.add_reader(descriptor, ready.set)
        timer = loop.call_later(seconds, ready.set)
        try:
            await ready.wait()
        finally:
            timer.cancel()
            loop.remove_reader(descriptor)
            os.close(descriptor)

    def end(self) -> None:
        self._queue.end()

    def discard_all(self) -> None:
        self.end()
        with contextlib.suppress(EOFError):
            while True:
                _ = self._take(0).committed
