# SPDX-License-Identifier: LGPL-2.1-or-later
"""Tickets in the pickles of multiprocessing. Those of a message that cannot arrive are revoked."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any

import objarena
from objarena.torch import _arenas

# It stands before each ticket, which can then be found without running the pickle.
_MARK = b"\xa7objarena.torch\xa7"
_MARKED_TICKET = re.compile(re.escape(_MARK) + b".{24}", re.DOTALL)

_of_message: ContextVar[list[bytes]] = ContextVar("tickets_of_message")


def make(arena: objarena.Arena, block: objarena.Block, tethered: bool) -> bytes:
    ticket = _MARK + arena.share(block, writable=True, tethered=tethered)
    _of_message.get([]).append(ticket)
    return ticket


def claim(arena: objarena.Arena, ticket: bytes) -> objarena.Block:
    return arena.claim(ticket.removeprefix(_MARK))


def _revoke(tickets: Iterable[bytes]) -> None:
    for ticket in tickets:
        for arena in _arenas.in_use():
            with contextlib.suppress(objarena.TicketError):
                arena.revoke(ticket.removeprefix(_MARK))


def revoke_all_in(pickled: Any) -> None:
    """Takes the bytes of any number of messages, whole or in part."""
    _revoke(_MARKED_TICKET.findall(pickled))


@contextlib.contextmanager
def revoked_on_error() -> Iterator[list[bytes]]:
    """A context in which one message is pickled. It yields the list of that message's tickets."""
    tickets: list[bytes] = []
    token = _of_message.set(tickets)
    try:
        yield tickets
    except BaseException:
        _revoke(tickets)
        raise
    finally:
        _of_message.reset(token)
