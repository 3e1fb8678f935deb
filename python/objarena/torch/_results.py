# SPDX-License-Identifier: LGPL-2.1-or-later
"""How a DataLoader worker sends a batch.

Its tickets are tethered: those that nobody has claimed end with the worker, however it ends.
"""

import functools
import io
import os
import pickle
from multiprocessing.reduction import ForkingPickler
from typing import Any

import numpy
from numpy.typing import NDArray

import objarena
from objarena.torch import _adapter, _arenas, _room, _storages, _tickets

# A smaller array is cheaper to send through the pipe.
LARGE_ARRAY_BYTES = 64 << 10


class _Parcel:
    """A batch that is pickled already. The receiver gets the batch itself."""

    def __init__(self, batch: object) -> None:
        file = io.BytesIO()
        pickler = ForkingPickler(file)
        reducers: Any = pickler.dispatch_table
        reducers[_adapter.Storage] = functools.partial(
            _storages.reduce, reducers[_adapter.Storage], tethered=True
        )
        reducers.setdefault(numpy.ndarray, _reduce_array)
        pickler.dump(batch)
        self._pickled = file.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        return _open_parcel, (self._pickled, os.getpid())


def _reduce_array(array: NDArray[Any]) -> Any:
    """The receiver gets a copy, as it would by the pipe: the data set may reuse the array."""
    arena = _arenas.installed()
    if arena is None or array.nbytes < LARGE_ARRAY_BYTES or array.dtype.hasobject:
        return array.__reduce__()
    block = _room.allocate(arena, array.nbytes)
    layout = (array.shape, array.dtype, "F" if numpy.isfortran(array) else "C")
    _array_over(block, *layout)[...] = array
    return _rebuild_array, (arena, _tickets.make(arena, block, tethered=True), *layout)


def _array_over(block: Any, shape: tuple[int, ...], dtype: Any, order: Any) -> NDArray[Any]:
    return numpy.ndarray(shape, dtype, buffer=block, order=order)


def _rebuild_array(arena: objarena.Arena, ticket: bytes, *layout: Any) -> NDArray[Any]:
    return _array_over(_tickets.claim(arena, ticket), *layout)


def _open_parcel(pickled: bytes, worker: int) -> Any:
    try:
        return pickle.loads(pickled)
    except objarena.TicketError as error:
        raise RuntimeError(
            f"cannot receive a batch: DataLoader worker (pid {worker}) exited unexpectedly, "
            "or its tickets were released"
        ) from error


class Sender:
    """Stands in for a worker's result queue.

    The queue would pickle on its own thread, where an error is only printed and the loader then
    waits for ever. Here ArenaFull, or any other error, takes the batch's place.
    """

    def __init__(self, queue: Any) -> None:
        self._queue = queue
        self._loader_is_waiting = functools.partial(_adapter.has_waiting_reader, queue)
        _room.serve_loader(self._loader_is_waiting)

    def put(self, result: tuple[object, object]) -> None:
        index, batch = result
        try:
            parcel: object = _Parcel(batch)
        except Exception:
            parcel = _adapter.failed_batch(f"sending a batch of DataLoader worker {os.getpid()}")
        self._queue.put((index, parcel))
        _room.serve_loader(self._loader_is_waiting)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._queue, name)
