# SPDX-License-Identifier: LGPL-2.1-or-later
"""The sampler's built-in functions, from ../../python_calls.c."""

from typing import Any

def keepers(
    blocks: list[tuple[int, int, int, int]], all_alive: bool, seconds: float = ..., /
) -> list[tuple[int, dict[str, object]]]:
    """Each site that has a keeper, with it. A block is its address, size, weight and site."""

def instances(kind: type, /) -> list[Any]:
    """Those of exactly this type that the user's code can reach."""

def address(buffer: object, /) -> int: ...
def monotonic() -> float: ...
def thread_time() -> float: ...
def is_users(file: bytes, /) -> bool:
    """Whether the sampler takes this Python file for the user's own."""

def stem() -> bytes | None:
    """The path with which this process's files in the run's directory begin, if it has one."""

def publish_ray(json: bytes, /) -> None: ...
def append(name: bytes, text: bytes, create: bool, /) -> None:
    """Adds to a file of the run's directory, if it can."""

def start_helper(arguments: list[bytes], environment: list[bytes], /) -> int:
    """Starts a program that is neither this process's child nor tracked. Its pid, or -errno."""

def wait(pid: int, milliseconds: int, /) -> None:
    """Until that process has ended, the time has passed, or a signal has come."""
