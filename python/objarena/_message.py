# SPDX-License-Identifier: LGPL-2.1-or-later
"""Objects as a pickle stream and out-of-band buffers, which the extension lays out in blocks."""

import importlib
import pickle
import sys
from typing import Any, TypeAlias

import numpy
from numpy.typing import NDArray

from objarena import _errors, _native
from objarena._errors import LaterFormat

# A message from C; any object; and a bare array, which is common enough to skip the pickler.
_RAW, _PICKLED, _ARRAY = range(3)

_PROTOCOL = 5

# The kind, the chunks of the pickle stream, and the out-of-band buffers.
Outgoing: TypeAlias = tuple[int, tuple[Any, ...], tuple[Any, ...]]

# The kind, the stream and the buffers, as views of an arena.
Received: TypeAlias = tuple[int, Any, tuple[Any, ...]]

# An array's shape, dtype, offset and strides.
_Layout: TypeAlias = tuple[tuple[int, ...], Any, int, tuple[int, ...] | None]


def _travels_as_bytes(array: NDArray[Any]) -> bool:
    dtype = array.dtype
    return not dtype.hasobject and dtype.itemsize > 0


def _dissect(array: NDArray[Any], handle: _native.Handle) -> tuple[_native.View, _Layout]:
    """NumPy's own pickling would copy a strided view, and an array of dates."""
    view, offset = _native.bounds(array)
    if not array.flags.forc and not handle.holds(view.address):
        array = array.copy(order="K")
        view, offset = _native.bounds(array)
    dtype = array.dtype
    strides = array.strides if view.nbytes else None
    return view, (array.shape, dtype.char if dtype.isbuiltin == 1 else dtype, offset, strides)


def _as_received(buffer: Any) -> Any:
    """The unpickler wraps a buffer that was read-only to its sender. Here only the hold counts."""
    if type(buffer) is memoryview and type(buffer.obj) is _native.View:
        return buffer.obj
    return buffer


def _rebuild_array(buffer: Any, layout: _Layout) -> NDArray[Any]:
    """Messages name this function, so it cannot move."""
    shape, dtype, offset, strides = layout
    return numpy.ndarray(shape, dtype, _as_received(buffer), offset, strides)


def writable(buffer: Any) -> _native.View:
    """For a received buffer: itself if it is writable, or else a copy-on-write view."""
    view: _native.View = _as_received(buffer)
    return view if view.writable else view.private()


class _Chunks(list[Any]):
    """A file that keeps what is written to it. The pickler hands large bytes over uncopied."""

    write = list.append


def reduce(obj: object, handle: _native.Handle) -> Any:
    """A pickler's `reducer_override`, for arrays and tensors."""
    if type(obj) is numpy.ndarray and _travels_as_bytes(obj):
        view, layout = _dissect(obj, handle)
        return _rebuild_array, (pickle.PickleBuffer(view), layout)
    # PyTorch may still be importing.
    if isinstance(obj, getattr(sys.modules.get("torch"), "Tensor", ())):
        return importlib.import_module("objarena.torch._tensors").reduce(obj)
    return NotImplemented


class _Pickler(pickle.Pickler):
    handle: _native.Handle

    def reducer_override(self, obj: Any) -> Any:
        return reduce(obj, self.handle)


def dump(obj: object, handle: _native.Handle, pickler_type: type[Any] = _Pickler) -> Outgoing:
    if type(obj) is numpy.ndarray and _travels_as_bytes(obj):
        view, layout = _dissect(obj, handle)
        return _ARRAY, (pickle.dumps(layout, _PROTOCOL),), (view,)
    chunks = _Chunks()
    buffers: list[pickle.PickleBuffer] = []
    pickler = pickler_type(chunks, _PROTOCOL, buffer_callback=buffers.append)
    pickler.handle = handle
    pickler.dump(obj)
    return _PICKLED, tuple(chunks), tuple(buffers)


def load(kind: int, stream: Any, buffers: tuple[Any, ...]) -> Any:
    if kind == _ARRAY:
        shape, dtype, offset, strides = pickle.loads(stream)
        return numpy.ndarray(shape, dtype, buffers[0], offset, strides)
    if kind == _PICKLED:
        return pickle.loads(stream, buffers=buffers)
    if kind == _RAW:
        return buffers[0] if len(buffers) == 1 else list(buffers)
    raise LaterFormat("cannot read the object: a later objarena made it (upgrade this one)")


def load_received(message: Received) -> Any:
    return load(*message)


def load_queued(message: Received) -> Any:
    """A queue drops an object that fails. A second try rules out a timeout by another thread."""
    try:
        return load(*message)
    except Exception as error:
        if _errors.is_the_objects(error, error.__traceback__):
            try:
                load(*message)
            except type(error):
                pass
            else:
                _errors.note_as_passing(error)
        raise
