# SPDX-License-Identifier: LGPL-2.1-or-later
"""The keepers, in this process, of references to Ray's objects and of arrays read from them."""

from itertools import count
from typing import Any

from . import calls, ray_adapter

_MOST_BUFFERS = 2048
_DUTY = 0.01
_LEAST_PAUSE = 1.0


class RayKeepers:
    def __init__(self) -> None:
        self._buffers: dict[int, tuple[int, str]] = {}
        self._numbers: dict[str, int] = {}
        self._new_numbers = count()
        self._next_walk = 0.0

    def fetched(self, site: str, buffer: Any) -> None:
        address = calls.address(buffer)
        self._buffers.pop(address, None)
        self._buffers[address] = (buffer.size, site)
        # A copy of the keys, since another thread may be here too.
        if len(self._buffers) > 2 * _MOST_BUFFERS:
            for oldest in list(self._buffers)[:_MOST_BUFFERS]:
                self._buffers.pop(oldest, None)

    def _block(self, address: int, size: int, site: str) -> tuple[int, int, int, int]:
        if site not in self._numbers:
            self._numbers.setdefault(site, next(self._new_numbers))
        return address, size, 1, self._numbers[site]

    def _live_buffers(self) -> list[tuple[int, int, int, int]]:
        """The store reuses addresses, so of two that overlap only the later can be alive."""
        kept: list[tuple[int, int, int, str]] = []
        # Not list(items()): its tuples may start a collection, and so let another thread in.
        dated = enumerate(dict(self._buffers).items())
        for start, size, age, site in sorted(
            (at, size, -n, site) for n, (at, (size, site)) in dated
        ):
            if kept and start < kept[-1][0] + kept[-1][1]:
                if kept[-1][2] < age:
                    continue
                kept.pop()
            kept.append((start, size, age, site))
        return [self._block(start, size, site) for start, size, _, site in kept]

    def is_due(self) -> bool:
        return calls.monotonic() >= self._next_walk

    def find(self) -> dict[str, dict[str, object]]:
        """By the text of the site."""
        start = calls.thread_time()
        blocks = self._live_buffers()
        references = calls.instances(ray_adapter.reference_type())
        for reference in references:
            site = ray_adapter.site_of(reference)
            if site is not None:
                blocks.append(self._block(id(reference), 1, site))
        found = calls.keepers(blocks, False)
        pause = max(_LEAST_PAUSE, (calls.thread_time() - start) / _DUTY)
        self._next_walk = calls.monotonic() + pause
        sites = {number: site for site, number in dict(self._numbers).items()}
        return {sites[number]: keeper for number, keeper in found}
