# SPDX-License-Identifier: LGPL-2.1-or-later
"""Opening an arena, and what a client does with it."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any, Self

from numpy.typing import ArrayLike, DTypeLike, NDArray

from objarena import _arrays, _message, _native, _values
from objarena._arrays import Order, Shape
from objarena._info import ArenaInfo
from objarena._native import Block
from objarena._queue import Queue
from objarena._values import Size, Time, WhenFull


class Arena:
    """This process as a client of an arena. `objarena.open()` gives one.

    It can be pickled, and so passed to any process of this host that may attach.
    """

    __module__ = "objarena"

    def __init__(self, handle: _native.Handle) -> None:
        if not isinstance(handle, _native.Handle):
            raise TypeError("cannot make an Arena directly (call objarena.open)")
        self._handle: _native.Handle | None = handle
        self._opens = 0
        self.id, self.name = handle.info()[:2]

    def _open_handle(self) -> _native.Handle:
        handle = self._handle
        if handle is None:
            raise ValueError(f"arena {self.name!r} is closed (open it again with objarena.open)")
        return handle

    def empty(self, shape: Shape, dtype: DTypeLike = float, order: Order = "C") -> NDArray[Any]:
        """An array in the arena, with undefined contents."""
        return _arrays.new(self._open_handle(), shape, dtype, order, zero=False)

    def zeros(self, shape: Shape, dtype: DTypeLike = float, order: Order = "C") -> NDArray[Any]:
        return _arrays.new(self._open_handle(), shape, dtype, order, zero=True)

    def copy(self, source: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]:
        """An array in the arena, with the values of anything that `numpy.asarray` takes."""
        return _arrays.copy(self._open_handle(), source, dtype)

    def put(self, obj: object, *, once: bool = True) -> bytes:
        """Returns a ticket for any picklable object. What lies in the arena is not copied.

        With `once=False` the ticket stands: it can be read many times, until it is revoked.
        """
        handle = self._open_handle()
        kind, chunks, buffers = _message.dump(obj, handle)
        return handle.begin_put(kind, chunks, buffers, once).committed

    def get(self, ticket: bytes) -> Any:
        """The object of a ticket. Its arrays and tensors are views of the arena.

        They can be written, and no other holder sees that. Only the arrays of a standing ticket
        are read-only. If this raises, the ticket stays as it was.
        """
        return self._open_handle().begin_get(ticket).then(_message.load_received).committed

    def revoke(self, ticket: bytes) -> None:
        """Gives up a ticket. What was read from a standing one stays valid."""
        self._open_handle().revoke(ticket)

    def queue(
        self,
        name: str,
        max_bytes: Size | None = None,
        *,
        maxsize: int = 0,
        drop_oldest: bool = False,
        need_peer: bool = False,
        create: bool = True,
    ) -> Queue:
        """Opens a queue, or creates it with these bounds: by default a quarter of the budget.

        With `need_peer`, a call raises `ConnectionResetError` rather than wait for a side whose
        last client has gone.
        """
        return Queue(
            self,
            name,
            max_bytes,
            maxsize=maxsize,
            drop_oldest=drop_oldest,
            need_peer=need_peer,
            create=create,
        )

    @contextlib.contextmanager
    def pinned(self, data: Any) -> Iterator[None]:
        """A context in which the pages of an array, tensor or block stay resident."""
        handle = self._open_handle()
        address, nbytes = _arrays.extent(data)
        if nbytes:
            handle.pin(address, nbytes)
        pinner = os.getpid()
        try:
            yield
        finally:
            # The child of a fork has none of its parent's pins.
            if nbytes and os.getpid() == pinner:
                handle.unpin(address, nbytes)

    def prefetch(self, data: Any) -> None:
        """Starts restoring what is spilled of an array, tensor or block, and does not wait."""
        address, nbytes = _arrays.extent(data)
        if nbytes:
            self._open_handle().prefetch(address, nbytes)

    def __contains__(self, data: Any) -> bool:
        """Whether an array, tensor or block lies in this arena, or is copy-on-write from it."""
        handle = self._open_handle()
        return handle.holds(handle.shared_address(_arrays.extent(data)[0]))

    def allocate(
        self,
        nbytes: Size,
        *,
        zero: bool = False,
        when_full: WhenFull | None = None,
        timeout: Time | None = None,
    ) -> Block:
        """A block of plain bytes. `when_full` and `timeout` override those of the arena."""
        return self._open_handle().allocate(
            _values.size("size", nbytes),
            bool(zero),
            _values.when_full_code(when_full),
            _values.room_timeout_ms(timeout),
        )

    def find(self, address: int) -> Block | None:
        """A new hold on the block around an address, if this process holds one there."""
        return self._open_handle().find(address)

    def share(
        self, block: Block, *, writable: bool = False, once: bool = True, tethered: bool = False
    ) -> bytes:
        """A ticket for a block, which a C program can claim too.

        A `tethered` one is revoked when this process ends.
        """
        return self._open_handle().begin_share(block, writable, once, tethered).committed

    def claim(self, ticket: bytes) -> Block:
        """The block of a ticket from `share`: writable if shared so, or if nobody else holds it."""
        return self._open_handle().begin_claim(ticket).committed

    def info(self) -> ArenaInfo:
        *totals, when_full, timeout_ms = self._open_handle().info()
        timeout = timeout_ms / 1000 if timeout_ms > 0 else None
        fields: list[Any] = [*totals, _values.when_full_name(when_full), timeout]
        return ArenaInfo(*fields)

    def set_label(self, label: str) -> None:
        """Names this process in reports."""
        self._open_handle().set_label(_values.text("label", label))

    def set_client_quota(self, nbytes: Size | None) -> None:
        """Limits what any one client may own, resident or spilled. None lifts the limit."""
        self._open_handle().set_quota(None, _values.limit("quota", nbytes))

    def set_tag_quota(self, tag: str, nbytes: Size | None) -> None:
        """The same for the blocks that are made under a tag."""
        self._open_handle().set_quota(_values.text("tag", tag), _values.limit("quota", nbytes))

    def trim(self) -> int:
        """Gives this process's empty slabs back to the arena now, and returns their bytes."""
        return self._open_handle().trim()

    def drop_inherited(self) -> None:
        """In the child of a fork, drops the holds that came from the parent.

        The child must not touch their arrays again: the memory may be freed or reused.
        """
        self._open_handle().drop_inherited()

    def close(self) -> None:
        """Undoes one open. After the last, the process detaches once its views have gone."""
        with _registry.lock:
            if self._handle is not None:
                self._opens -= 1
                if not self._opens:
                    self._handle = None
                    del _registry.arenas[self.id]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _attach, (self.id,)

    def __repr__(self) -> str:
        state = " (closed)" if self._handle is None else ""
        return f"<objarena.Arena {self.name!r}, id:{self.id}{state}>"


class _Registry:
    """The open arenas. One must not end, with its tickets, because a variable went out of scope."""

    def __init__(self) -> None:
        self.arenas: dict[int, Arena] = {}
        self.renew_lock()
        os.register_at_fork(after_in_child=self.renew_lock)

    def renew_lock(self) -> None:
        self.lock = threading.RLock()

    def add(self, handle: _native.Handle, label: str | None) -> Arena:
        opened = Arena(handle)
        with self.lock:
            arena = self.arenas.setdefault(opened.id, opened)
            arena._opens += 1
        if label is None and arena is opened:
            label = _script_name()
        if label is not None:
            arena.set_label(label)
        return arena


_registry = _Registry()


def _script_name() -> str | None:
    """Every client's command would be "python"."""
    script = os.path.basename(sys.argv[0]) if sys.argv else ""
    return script if script.endswith(".py") and script != "__main__.py" else None


def _attach(arena_id: int) -> Arena:
    """Pickles name this function, so it cannot move."""
    return _registry.arenas.get(arena_id) or open(id=arena_id)


def open(
    name: str | None = None,
    budget: Size | None = None,
    *,
    when_full: WhenFull | None = None,
    timeout: Time | None = None,
    spill_dir: str | os.PathLike[str] | None = None,
    spill_quota: Size | None = None,
    client_quota: Size | None = None,
    mode: int | None = None,
    label: str | None = None,
    create: bool = True,
    exclusive: bool = False,
    id: int | None = None,
) -> Arena:
    """Attaches to the arena `name` (another user's is "USER/NAME") or `id`, or creates it.

    `budget` to `mode` are settings. If the arena exists, each that is given must be what it was
    made with or has now, or else `ArenaError` is raised. `timeout` is how long an allocation waits
    for room, and a `spill_quota` of 0 forbids spill. A second open returns the same object.
    """
    if mode is not None and not 0 < mode <= 0o777:
        raise ValueError(f"the mode is {mode:#o}, which is not permission bits (try 0o660)")
    if label is not None:
        _values.text("label", label)
    quota = None if spill_quota is None else _values.size("spill quota", spill_quota)
    handle = _native.open(
        None if name is None else _values.text("arena's name", name),
        id or 0,
        not create,
        exclusive,
        quota == 0,
        _values.limit("budget", budget),
        None if spill_dir is None else os.fsencode(spill_dir),
        quota or 0,
        _values.limit("client quota", client_quota),
        mode or 0,
        _values.when_full_code(when_full),
        _values.room_timeout_ms(timeout),
    )
    return _registry.add(handle, label)
