# SPDX-License-Identifier: LGPL-2.1-or-later
"""A depot's part in a get from another node: it keeps each item until the consumer has it.

The consumer reserves items, copies them, confirms that, and commits just before its get returns. Up
to then it can have them put back, at the front of their queue. If it is not heard from again, they
go back unless it has confirmed, so an item is never delivered twice.
"""

import asyncio
import dataclasses
import secrets

from objarena._message import Outgoing
from objarena.ray import _messages
from objarena.ray._errors import EndOfStream
from objarena.ray._local_port import LocalPort, Taken, put_back

# A consumer's event loop may be busy for long between the confirmation and its cancellation.
_CONFIRMED_SECONDS = 3600


@dataclasses.dataclass
class _Reservation:
    queue: str
    items: list[Taken]
    timer: asyncio.TimerHandle
    confirmed: bool = False


class Reservations:
    """Runs in the depot's event loop. The consumer chooses the token of each."""

    def __init__(self) -> None:
        self.depot_id = secrets.token_bytes(8)
        self._open: dict[bytes, _Reservation] = {}

    def _add(self, token: bytes, queue: str, items: list[Taken], seconds: float) -> None:
        timer = asyncio.get_running_loop().call_later(seconds, self.put_back, token)
        self._open[token] = _Reservation(queue, items, timer)

    def _remove(self, token: bytes) -> list[Taken]:
        reservation = self._open.pop(token, None)
        if reservation is None:
            return []
        reservation.timer.cancel()
        return reservation.items

    def may_come_back(self, queue: str) -> bool:
        return any(each.queue == queue and not each.confirmed for each in self._open.values())

    def reserve(self, token: bytes, port: LocalPort, count: int, seconds: float) -> list[Outgoing]:
        """Takes nothing if there are too few: an exception costs Ray far more than a result."""
        if token in self._open:
            return []
        try:
            items = port.take_batch(count)
        except EndOfStream:
            if not self.may_come_back(port.name):
                raise
            return []
        messages: list[Outgoing] = []
        if items:
            self._add(token, port.name, items, seconds)
        for item in items:
            item.then(lambda message: messages.append(_messages.for_transfer(message)))
        return messages

    def confirm(self, token: bytes, depot_id: bytes) -> bool:
        """Whether the consumer may keep the items. If their depot was killed, nobody else can."""
        reservation = self._open.get(token)
        if reservation is None or not reservation.items:
            return depot_id != self.depot_id
        reservation.timer.cancel()
        reservation.timer = asyncio.get_running_loop().call_later(
            _CONFIRMED_SECONDS, self.commit, token
        )
        reservation.confirmed = True
        return True

    def commit(self, token: bytes) -> None:
        for item in self._remove(token):
            _ = item.committed

    def put_back(self, token: bytes) -> None:
        put_back(self._remove(token))

    def withdraw(self, token: bytes, seconds: float, unreadable: int | None) -> None:
        """Puts the items back, but for one that cannot be unpickled and would block the queue."""
        items = self._remove(token)
        if not items:
            # Calls can overtake each other, so the reservation may be still to come.
            self._add(token, "", [], seconds)
        elif unreadable is not None:
            _ = items.pop(unreadable).committed
        put_back(items)

    def discard(self, queue: str) -> None:
        for token in [token for token, each in self._open.items() if each.queue == queue]:
            self.commit(token)
