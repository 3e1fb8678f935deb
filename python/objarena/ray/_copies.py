# SPDX-License-Identifier: LGPL-2.1-or-later
"""A depot's part in handles: a node fetches an object once, and its release reaches every copy."""

import asyncio
import contextlib

import objarena
from objarena._message import Outgoing
from objarena.ray import _messages, _places
from objarena.ray._errors import NodeLost
from objarena.ray._journal import Journal
from objarena.ray._marks import Marks
from objarena.ray._origin import Origin
from objarena.ray._places import Links, Place


class Copies:
    """Runs in the depot's event loop. A ticket is always the one at the object's home."""

    def __init__(self, place: Place, arena: objarena.Arena) -> None:
        self._place = place
        self._handle = arena._open_handle()
        self._marks = Marks(place)
        self._marks.take_over()
        self._journal = Journal(place, arena.id)
        self._links = Links()
        self._readers: dict[bytes, set[Place]] = {}
        self._copies: dict[bytes, asyncio.Task[bytes]] = {}

    async def export(self, ticket: bytes, reader: Place) -> Outgoing:
        """At home: the object, for a node that is going to keep a copy."""
        if ticket not in self._readers:
            self._marks.add(ticket)
        readers = self._readers.setdefault(ticket, set())
        readers.add(reader)
        try:
            return _messages.for_transfer(self._handle.get(ticket))
        except objarena.TicketError:
            readers.remove(reader)
            if not readers:
                self._forget(ticket)
            raise

    async def release(self, ticket: bytes) -> None:
        """At home: revokes the ticket, and waits until its copies have gone."""
        self._revoke(ticket)
        # Ray cancels this call with the task that made it.
        await asyncio.shield(self._drop_copies(ticket))

    async def _drop_copies(self, ticket: bytes) -> None:
        """The mark goes last, so that a depot that is killed in here leaves it to the next."""
        if self._marks.is_inherited(ticket):
            await self.drop_everywhere(ticket)
        else:
            readers = self._readers.get(ticket, ())
            await asyncio.gather(*(self._drop_at(reader, ticket) for reader in readers))
        self._forget(ticket)

    async def copy(self, home: Place, ticket: bytes, origin: Origin) -> bytes:
        """Elsewhere: the ticket of this node's copy."""
        if ticket not in self._copies:
            self._copies[ticket] = asyncio.create_task(self._fetch(home, ticket, origin))
        fetch = self._copies[ticket]
        try:
            return await asyncio.shield(fetch)
        except Exception:
            if self._copies.get(ticket) is fetch:
                del self._copies[ticket]
            raise

    async def drop(self, ticket: bytes) -> None:
        """Elsewhere: revokes this node's copy, or has that done when it arrives.

        One that is on its way may be waiting for the room that the caller's next release frees.
        """
        fetch = self._copies.pop(ticket, None)
        if fetch and not fetch.done():
            fetch.add_done_callback(lambda _: self._revoke_copy(ticket))
        else:
            self._revoke_copy(ticket)

    def _revoke_copy(self, ticket: bytes) -> None:
        if copy := self._journal.find(ticket):
            self._revoke(copy)
            self._journal.remove(ticket)

    async def drop_everywhere(self, ticket: bytes) -> None:
        """For an object whose list of readers was lost, with its home or with a depot."""
        places = await asyncio.to_thread(_places.of_job, self._place.job_id)
        await asyncio.gather(*(self._drop_at(place, ticket) for place in places))

    def delete_files(self) -> None:
        self._marks.delete()
        self._journal.delete()

    async def _fetch(self, home: Place, ticket: bytes, origin: Origin) -> bytes:
        if copy := self._journal.find(ticket):
            return copy
        message = await self._links[home].call_async("export", ticket, self._place)
        with origin.applied():
            return await asyncio.to_thread(self._store, ticket, message)

    def _store(self, ticket: bytes, message: Outgoing) -> bytes:
        copy = self._handle.begin_put(*message, False).committed
        try:
            self._journal.add(ticket, copy)
        except OSError:
            self._revoke(copy)
            raise
        return copy

    async def _drop_at(self, reader: Place, ticket: bytes) -> None:
        link = self._links[reader]
        with contextlib.suppress(NodeLost):
            await link.finish_async(link.start_insisting("drop", ticket))

    def _forget(self, ticket: bytes) -> None:
        if self._readers.pop(ticket, None) is not None:
            self._marks.remove(ticket)

    def _revoke(self, ticket: bytes) -> None:
        with contextlib.suppress(objarena.TicketError):
            self._handle.revoke(ticket)
