# SPDX-License-Identifier: LGPL-2.1-or-later
"""Objects that any task can read until they are released."""

import dataclasses
import functools
from typing import Any, Self

from objarena import TicketError, _message
from objarena.ray import _messages, _node
from objarena.ray._errors import HandleReleased, NodeLost
from objarena.ray._origin import Origin
from objarena.ray._places import Place

_REMEMBERED_COPIES = 4096


@dataclasses.dataclass(slots=True, unsafe_hash=True, repr=False)
class Handle:
    """Names an object from `put`. It is small: pass it to tasks as any other argument."""

    __module__ = "objarena.ray"

    _home: Place
    _ticket: bytes
    _origin: Origin = dataclasses.field(compare=False)

    @property
    def node_id(self) -> str:
        """The node on which the object was put."""
        return self._home.node_id

    def release(self) -> None:
        """Frees the object on every node. What was read stays valid, and a repeat does nothing."""
        node = _node.current()
        if self._home == node.place:
            # The depot revokes it too, and finishes even if this process is killed meanwhile.
            if self._ticket not in node.marks:
                try:  # noqa: SIM105 (suppress costs as much as the call)
                    node.handle.revoke(self._ticket)
                except TicketError:
                    pass
            if self._ticket in node.marks:
                node.depot.insist("release", self._ticket)
            return
        node.copies.pop(self._ticket, None)
        try:
            node.links[self._home].insist("release", self._ticket)
        except NodeLost:
            node.depot.insist("drop_everywhere", self._ticket)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def __repr__(self) -> str:
        return f"<objarena.ray.Handle from {self._origin.site} on node {self.node_id[:8]}>"


def put(obj: object) -> Handle:
    """Stores an object in this node's arena, until the handle is released or the job ends."""
    node = _node.current()
    kind, chunks, buffers = _messages.dump(obj, node.handle)
    stored = functools.partial(Handle, node.place, _origin=Origin.here())
    return node.handle.begin_put(kind, chunks, buffers, False).then(stored).committed


def get(handle: Handle | list[Handle]) -> Any:
    """The object of a handle, or a list for a list. Arrays are read-only, tensors copy-on-write."""
    if isinstance(handle, list):
        return [get(one) for one in handle]
    node = _node.current()
    try:
        ticket = _known_ticket(node, handle) or _remember(
            node, handle, node.depot.finish(_start_copy(node, handle))
        )
        message = node.handle.get(ticket)
    except TicketError:
        raise _released(handle) from None
    return _message.load(*message)


async def get_async(handle: Handle) -> Any:
    """As `get`, but the event loop runs while the object comes from another node."""
    node = _node.current()
    if not _known_ticket(node, handle):
        try:
            _remember(node, handle, await node.depot.finish_async(_start_copy(node, handle)))
        except TicketError:
            raise _released(handle) from None
    return get(handle)


def _known_ticket(node: _node.Node, handle: Handle) -> bytes | None:
    if not isinstance(handle, Handle):
        raise TypeError(
            f"cannot get from a {type(handle).__name__}: it is not a handle from objarena.ray.put"
            " (ray.get reads an ObjectRef)"
        )
    return handle._ticket if handle._home == node.place else node.copies.get(handle._ticket)


def _start_copy(node: _node.Node, handle: Handle) -> Any:
    return node.depot.start("copy", handle._home, handle._ticket, handle._origin)


def _remember(node: _node.Node, handle: Handle, ticket: bytes) -> bytes:
    if len(node.copies) >= _REMEMBERED_COPIES:
        node.copies.clear()
    node.copies[handle._ticket] = ticket
    return ticket


def _released(handle: Handle) -> HandleReleased:
    return HandleReleased(
        f"cannot get the object that was put at {handle._origin.site}: its handle was released"
        " (release it only when every task that reads it, or may be retried, has finished)"
    )
