# SPDX-License-Identifier: LGPL-2.1-or-later
"""What becomes of a multiprocessing message with tensors that cannot be pickled or unpickled.

A Pipe, a SimpleQueue, a Pool and an executor each have somebody to give the error to. A Queue
pickles on a thread of its own, which would print the error and leave the receiver waiting for ever.
"""

import io
import multiprocessing.queues
import os
import pickle
import threading
import traceback
from multiprocessing.reduction import ForkingPickler
from typing import Any, NoReturn

from objarena.torch import _tickets

_REDUCING_MODULES = {"torch.multiprocessing.reductions", "objarena.torch._storages"}

_pickler: Any = ForkingPickler
_queue: Any = multiprocessing.queues.Queue


class _Failure:
    """Takes the place of a message. Unpickling it raises the error."""

    def __init__(self, error: Exception) -> None:
        try:
            self._pickled = pickle.dumps(error)
            pickle.loads(self._pickled)
        except Exception:
            self._pickled = pickle.dumps(RuntimeError(f"{type(error).__name__}: {error}"))

    def __reduce__(self) -> tuple[Any, ...]:
        return _raise, (self._pickled, os.getpid())


def _raise(pickled: bytes, sender: int) -> NoReturn:
    raise _with_note(pickle.loads(pickled), sender)


def _with_note(error: Exception, sender: int) -> Exception:
    """Not in the frame that raises, where a variable would tie the error into a cycle."""
    error.add_note(f"This came in place of an item that process {sender} could not send.")
    return error


def _would_only_be_printed() -> bool:
    """Whether this thread feeds a Queue whose class has no way of its own to report an error."""
    arguments = getattr(threading.current_thread(), "_args", ())
    return any(argument is _queue._on_queue_feeder_error for argument in arguments)


def _came_from_a_tensor(error: Exception) -> bool:
    modules = (
        frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)
    )
    return not _REDUCING_MODULES.isdisjoint(modules)


def hook() -> None:
    original_dump, original_loads = _pickler.dump, _pickler.loads

    def dump(pickler: ForkingPickler, obj: object) -> None:
        with _tickets.revoked_on_error():
            original_dump(pickler, obj)

    def dumps(cls: type[ForkingPickler], obj: object, protocol: int | None = None) -> memoryview:
        file = io.BytesIO()
        try:
            with _tickets.revoked_on_error() as tickets:
                original_dump(cls(file, protocol), obj)
        except Exception as error:
            # Messages without tensors fare as they do without objarena.
            if not (_would_only_be_printed() and (tickets or _came_from_a_tensor(error))):
                raise
            return memoryview(pickle.dumps(_Failure(error)))
        return file.getbuffer()

    def loads(pickled: Any, /, **options: Any) -> Any:
        try:
            return original_loads(pickled, **options)
        except Exception:
            _tickets.revoke_all_in(pickled)
            raise

    _pickler.dump, _pickler.dumps, _pickler.loads = dump, classmethod(dumps), staticmethod(loads)
