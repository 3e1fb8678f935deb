# SPDX-License-Identifier: LGPL-2.1-or-later
"""The exceptions, and which of the library's errors becomes which."""

import errno
import queue
import threading
import traceback
from types import FrameType, TracebackType


class ArenaFull(MemoryError):
    """There is no room. The message names the limit, the largest sites and their holders."""

    __module__ = "objarena"


class ArenaError(OSError):
    """A call failed. `errno` is that of the C library."""

    __module__ = "objarena"

    def __str__(self) -> str:
        return self.strerror or super().__str__()


class ModuleNotLoaded(ArenaError):
    """The kernel module is not loaded, or its device was not passed to this container."""

    __module__ = "objarena"


class TicketError(ArenaError):
    """A ticket was claimed or revoked already, is damaged, or is another arena's."""

    __module__ = "objarena"


class LaterFormat(ValueError):
    """A later release made the object. It is left for a receiver that can read it."""


_FOR_PURPOSE: dict[tuple[str, int], type[Exception]] = {
    ("allocate", errno.ENOMEM): ArenaFull,
    ("allocate", errno.ETIMEDOUT): ArenaFull,
    ("ticket", errno.ENOENT): TicketError,
    ("ticket", errno.EXDEV): TicketError,
    ("send", errno.ETIMEDOUT): queue.Full,
    ("send", errno.EPIPE): BrokenPipeError,
    ("receive", errno.ETIMEDOUT): queue.Empty,
    ("receive", errno.EPIPE): EOFError,
}

_FOR_ANY_PURPOSE: dict[int, type[Exception]] = {
    errno.ENODEV: ModuleNotLoaded,
    errno.ENOMEM: MemoryError,
    errno.ECONNRESET: ConnectionResetError,
    errno.EFAULT: ValueError,
    errno.EINVAL: ValueError,
    errno.ENAMETOOLONG: ValueError,
    errno.ERANGE: ValueError,
}


def translate(purpose: str, code: int, sentence: str) -> Exception:
    kind = _FOR_PURPOSE.get((purpose, code)) or _FOR_ANY_PURPOSE.get(code, ArenaError)
    return kind(code, sentence) if issubclass(kind, OSError) else kind(sentence)


def _is_signal_handler(frame: FrameType) -> bool:
    """A handler is given the frame that it interrupted, perhaps as the last of its `*args`."""
    values = list(frame.f_locals.values())
    values += [value[-1] for value in values if type(value) is tuple and value]
    return frame.f_back is not None and any(value is frame.f_back for value in values)


# Its `error` is the id of this thread's last exception that a second try did not repeat.
_passing = threading.local()


def note_as_passing(error: BaseException) -> None:
    _passing.error = id(error)


def is_the_objects(error: BaseException, raised_in: TracebackType | None) -> bool:
    """Whether a received object caused the error, so that another try would fail too."""
    if not isinstance(error, Exception) or isinstance(error, MemoryError | LaterFormat):
        return False
    if vars(_passing).pop("error", None) == id(error):
        return False
    return not any(_is_signal_handler(frame) for frame, _ in traceback.walk_tb(raised_in))
