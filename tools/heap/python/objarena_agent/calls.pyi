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
