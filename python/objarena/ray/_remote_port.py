# SPDX-License-Identifier: LGPL-2.1-or-later
"""A queue as other nodes see it: calls to the depot of its node."""

import contextlib
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeAlias

import objarena
from objarena import _errors, _message
from objarena._message import Outgoing, Received
from objarena.ray import _messages
from objarena.ray._errors import EndOfStream, NodeLost
from objarena.ray._origin import Origin
from objarena.ray._places import Link
from objarena.ray._waits import LONGEST_DEPOT_WAIT, LONGEST_PAUSE, Deadline, no_item, room_may_come

# The items of a consumer that is killed as it copies them are back in their queue after this long.
RESERVED_SECONDS = 10.0

# Gives the result of a call to the depot.
_Finish: TypeAlias = Callable[[Any], Awaitable[Any]]


def _run(coroutine: Coroutine[Any, Any, list[Any]]) -> list[Any]:
    """Runs one that never suspends, so that `get` and `get_async` can share their code."""
    try:
        coroutine.send(None)
    except StopIteration as returned:
        items: list[Any] = returned.value
        return items
    raise AssertionError("a blocking call was suspended")


class RemotePort:
    """It keeps no item between calls, so none can be lost with it. See `_reservations`."""

    def __init__(self, arena: objarena.Arena, name: str, link: Link) -> None:
        self._arena = arena
        self._name = name
        self._link = link

    def info(self) -> objarena.QueueInfo:
        info: objarena.QueueInfo = self._link.call("queue_info", self._name)
        return info

    def dump(self, item: object) -> Outgoing:
        return _messages.dump_for_transfer(item)

    def send(self, message: Outgoing, wait_ms: int) -> None:
        self._link.call("send", self._name, message, wait_ms, Origin.here())

    async def send_async(self, message: Outgoing, wait_ms: int) -> None:
        await self._link.call_async("send", self._name, message, wait_ms, Origin.here())

    def send_batch(self, messages: list[Outgoing]) -> None:
        self._link.call("send_batch", self._name, messages, Origin.here())

    def get(self, wait_ms: int) -> Any:
        return _run(self._get(self._finish_blocking, 1, wait_ms))[0]

    async def get_async(self, wait_ms: int) -> Any:
        return (await self._get(self._link.finish_async, 1, wait_ms))[0]

    def get_batch(self, count: int) -> list[Any]:
        return _run(self._get(self._finish_blocking, count, 0))

    def end(self) -> None:
        self._link.call("end_queue", self._name)

    async def _finish_blocking(self, call: Any) -> Any:
        return self._link.finish(call)

    async def _get(self, finish: _Finish, count: int, wait_ms: int) -> list[Any]:
        deadline, reserved = Deadline(wait_ms), RESERVED_SECONDS
        while not (items := await self._take(finish, count, reserved, deadline)):
            if items is None:
                reserved *= 2
            elif seconds := deadline.pause(LONGEST_DEPOT_WAIT):
                await finish(self._link.start("await_item", self._name, seconds))
            else:
                raise no_item(self._name, count)
        return items

    async def _take(
        self, finish: _Finish, count: int, seconds: float, deadline: Deadline
    ) -> list[Any] | None:
        """Returns no items if there are too few, and None if copying them took over `seconds`."""
        link, token = self._link, secrets.token_bytes(16)
        items: list[Any] = []
        unreadable = None
        try:
            depot_id, messages = await finish(
                link.start("reserve", self._name, token, count, seconds)
            )
            if not messages:
                return []
            for message in messages:
                items.append(await self._copy_in(finish, message, deadline))
                try:
                    items[-1] = _message.load_queued(items[-1])
                except Exception as error:
                    if _errors.is_the_objects(error, error.__traceback__):
                        unreadable = len(items) - 1
                    raise
            # If the queue's node is lost by now, this is the only copy.
            with contextlib.suppress(NodeLost):
                if not await finish(link.start_insisting("confirm", token, depot_id)):
                    return None
            link.start("commit", token)
            return items
        except (EndOfStream, NodeLost):
            raise
        except BaseException as error:
            items.clear()
            withdrawal = link.start("withdraw", token, seconds, unreadable)
            # This process may end next. But a coroutine that is being closed cannot wait.
            if not isinstance(error, GeneratorExit):
                with contextlib.suppress(NodeLost):
                    await finish(withdrawal)
            raise

    async def _copy_in(self, finish: _Finish, message: Outgoing, deadline: Deadline) -> Received:
        """Copies an item from Ray's store to the arena, where it has a site and can be written."""
        while True:
            try:
                return self._copy_in_now(message)
            except objarena.ArenaFull:
                seconds = deadline.pause(LONGEST_PAUSE)
                if not (seconds and room_may_come(self._arena, message, deadline)):
                    raise
            await finish(self._link.start("pause", seconds))

    def _copy_in_now(self, message: Outgoing) -> Received:
        """By a queue of its own, since only a send can be told not to wait for room."""
        with self._arena.queue(f"copying-{secrets.token_hex(8)}") as scratch:
            queue = scratch._opened()[1]
            try:
                queue.send(*message, 0)
                return queue.receive(0)
            except BaseException:
                if scratch.qsize():
                    queue.receive(0)
                raise
