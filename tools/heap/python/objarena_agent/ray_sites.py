# SPDX-License-Identifier: LGPL-2.1-or-later
"""
A site as text that Ray carries for us. Ray keeps an object's "call site" for as long as the object,
hands it on with every reference, and lists it; it must be ASCII.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from types import FrameType
from typing import NamedTuple

# Ray appends ":FUNCTION:LINE" to the text, and these are the two.
FUNCTION, LINE = "objarena", 1
_ENDING = f":{FUNCTION}:{LINE}"

# The text travels with each task, so it is kept short.
_MOST_FRAMES = 6
_MOST_TAKEN = 8
_MOST_DEPTH = 128

_FIELDS_BEFORE_TAKEN = 4
_DIGEST_PRIME = 4_294_967_291
# Those that stand for no byte of a file's name.
_STRAY_SURROGATES = dict.fromkeys((*range(0xD800, 0xDC80), *range(0xDD00, 0xE000)), "?")
_ESCAPES = {
    byte: f"%{byte:02X}"
    for byte in range(256)
    if not bytes([byte]).isalnum() and byte not in b"/<>_.-~"
}


class Frame(NamedTuple):
    file: str
    function: str
    line: int


class Call(NamedTuple):
    """What the program is asking of Ray."""

    kind: str  # "put", "task", "method", "actor" or "get"
    name: str = ""
    retried: bool = False  # Whether Ray would make the result again, rather than keep it.
    takes: tuple[str, ...] = ()  # The digests of the sites of the references among its arguments.


class RaySite(NamedTuple):
    frames: tuple[Frame, ...]  # Innermost first.
    users: bool
    call: Call


UNKNOWN = RaySite((Frame("(unknown)", "", 0),), False, Call(""))


@lru_cache(maxsize=4096)
def digest(text: str) -> str:
    """Leaves out what the call takes, or each link of a chain of tasks would be a new site."""
    *places, about = text.removesuffix(_ENDING).split(" | ")
    own = "".join((*places, *about.split(",")[:_FIELDS_BEFORE_TAKEN]))
    return f"{int.from_bytes(own.encode()) % _DIGEST_PRIME:x}"


def digests(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({digest(text) for text in texts if text}))[:_MOST_TAKEN]


def site_at(
    frame: FrameType | None,
    call: Call,
    is_users: Callable[[str], bool],
    ray_itself: tuple[str, ...],
) -> RaySite:
    """From the innermost frame of the user's up; failing that, from the library that called Ray."""
    users: list[Frame] = []
    library: list[Frame] = []
    for _ in range(_MOST_DEPTH):
        if frame is None or len(users) == _MOST_FRAMES:
            break
        code = frame.f_code
        if is_users(code.co_filename):
            users.append(Frame(code.co_filename, code.co_qualname, frame.f_lineno or 0))
        elif not library and not code.co_filename.startswith(ray_itself):
            library.append(Frame(code.co_filename, code.co_qualname, frame.f_lineno or 0))
        frame = frame.f_back
    return RaySite(tuple(users or library), bool(users), call)


def as_bytes(text: str) -> bytes:
    """Gives a file's name its own bytes back, even where they are not UTF-8."""
    return text.translate(_STRAY_SURROGATES).encode(errors="surrogateescape")


def _quote(text: str) -> str:
    """As urllib does it, which a program could replace."""
    return as_bytes(text).decode("latin-1").translate(_ESCAPES)


def _unquote(text: str) -> str:
    plain, *escaped = text.encode().split(b"%")
    data = plain + b"".join(bytes([int(part[:2], 16)]) + part[2:] for part in escaped)
    return data.decode(errors="surrogateescape")


@lru_cache(maxsize=1024)
def encode(site: RaySite) -> str:
    call = site.call
    frames = (f"{_quote(file)}:{_quote(function)}:{line}" for file, function, line in site.frames)
    about = (call.kind, _quote(call.name), f"{call.retried:d}", f"{site.users:d}", *call.takes)
    return " | ".join((*frames, ",".join(about)))


def as_recorded(text: str) -> str:
    return text + _ENDING


@lru_cache(maxsize=4096)
def decode(text: str) -> RaySite:
    if not text.endswith(_ENDING):
        return UNKNOWN
    try:
        *places, about = text.removesuffix(_ENDING).split(" | ")
        kind, name, retried, users, *takes = about.split(",")
        frames = tuple(
            Frame(_unquote(file), _unquote(function), int(line))
            for file, function, line in (place.split(":") for place in places)
        )
    except ValueError:
        return UNKNOWN
    call = Call(kind, _unquote(name), retried == "1", tuple(takes))
    return RaySite(frames or UNKNOWN.frames, users == "1", call)
