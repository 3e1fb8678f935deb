# SPDX-License-Identifier: LGPL-2.1-or-later
"""Shared storages: each is a writable block, and passes to another process by a ticket."""

import ctypes
import functools
import os
import threading
from collections.abc import Callable
from typing import Any

import torch

import objarena
from objarena.torch import _adapter, _arenas, _room, _sending, _tickets, _unread
from objarena.torch._adapter import Storage

Reduced = tuple[Any, ...]

_moving = threading.Lock()


def _reset_lock() -> None:
    global _moving
    _moving = threading.Lock()


os.register_at_fork(after_in_child=_reset_lock)


def _locate(storage: Storage) -> tuple[objarena.Arena, objarena.Block] | None:
    """A read-only or copy-on-write view does not count: others would not see writes to it."""
    for arena in _arenas.in_use():
        block = arena.find(storage.data_ptr())
        if block is not None and block.writable:
            return arena, block
    return None


def _left_to_pytorch(storage: Storage) -> bool:
    return storage.device.type != "cpu" or not storage.nbytes() or _adapter.is_mapped_file(storage)


def _storage_over(arena: objarena.Arena, block: objarena.Block, offset: int, size: int) -> Storage:
    return _adapter.storage_over(_arenas.memory(arena, block, offset, size))


def _share(storage: Storage) -> tuple[objarena.Arena, objarena.Block] | None:
    """Moves the storage to the installed arena, unless it is in one. None leaves it to PyTorch."""
    if _left_to_pytorch(storage):
        return None
    place, arena, size = _locate(storage), _arenas.installed(), storage.nbytes()
    if place or arena is None:
        return place
    block = _room.allocate(arena, size)
    # A queue pickles on a thread of its own, so two threads can get here with one storage.
    with _moving:
        if place := _locate(storage):
            return place
        ctypes.memmove(block.address, storage.data_ptr(), size)
        _adapter.swap_contents(storage, _storage_over(arena, block, 0, size))
    return arena, block


def reduce(
    original: Callable[[Storage], Reduced], storage: Storage, tethered: bool = False
) -> Reduced:
    """Like PyTorch's own, this moves the sender's storage, so that both sides see all writes."""
    if storage.device.type == "cpu" and not storage.nbytes():
        return Storage, ()
    place = _share(storage)
    if place is None:
        return original(storage)
    arena, block = place
    address, size = storage.data_ptr(), storage.nbytes()
    _adapter.remember((address, size), storage)
    return _rebuild, (arena, _tickets.make(arena, block, tethered), address - block.address, size)


def _rebuild(arena: objarena.Arena, ticket: bytes, offset: int, size: int) -> Storage:
    block = _tickets.claim(arena, ticket)
    hook()
    # Views of one storage arrive as views of one storage, also in separate messages.
    address = block.address + offset
    storage = _adapter.recall((address, size))
    if storage is None or storage.data_ptr() != address:
        storage = _storage_over(arena, block, offset, size)
        _adapter.remember((address, size), storage)
    return storage


def _new_shared(original: Callable[..., Storage]) -> Any:
    """default_collate() stacks a worker's samples straight into this."""

    def new_shared(size: int, *, device: Any = "cpu") -> Storage:
        arena = _arenas.installed()
        if arena is None or not size or torch.device(device).type != "cpu":
            return original(size, device=device)
        return _storage_over(arena, _room.allocate(arena, size), 0, size)

    return staticmethod(new_shared)


def _share_memory(original: Callable[[Storage], Storage]) -> Any:
    @functools.wraps(original)
    def share_memory_(storage: Storage) -> Storage:
        return storage if _share(storage) else original(storage)

    return share_memory_


def _is_shared(original: Callable[[Storage], bool]) -> Any:
    @functools.wraps(original)
    def is_shared(storage: Storage) -> bool:
        return original(storage) or (not _left_to_pytorch(storage) and bool(_locate(storage)))

    return is_shared


@functools.cache
def hook() -> None:
    """This is never undone: PyTorch alone would take a shared storage for private, and move it.

    With no arena installed, all other storages are left to PyTorch.
    """
    _sending.hook()
    _unread.hook()
    hooks = _adapter.Hooks()
    hooks.replace("new_shared", _new_shared)
    hooks.replace("share_memory", _share_memory)
    hooks.replace("is_shared", _is_shared)
    _adapter.replace_reducer(lambda original: functools.partial(reduce, original))
