# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turns Ray's listing, a row for each process and object, into a row for each site."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from objarena_agent.ray_sites import UNKNOWN, Call, Frame, RaySite, decode, digest

from .raylet import Reference

_NS = 10**9
_MOST_TASK_NAMES = 3
_CALLS = {"task": "task", "method": "actor task", "actor": "actor"}

# A keeper of a few of a site's objects explains nothing.
_LEAST_SHARE = 0.15


class _Key(NamedTuple):
    frame: Frame
    made_by: str


class _Holder(NamedTuple):
    pid: int
    how: str
    name: str


class _Object(NamedTuple):
    text: str
    key: _Key
    born: float


@dataclass
class _History:
    freed: int = 0
    longest_life: float = 0.0


@dataclass
class _Row:
    born: float
    objects: int = 0
    bytes_by_text: Counter[str] = field(default_factory=Counter)
    owners: Counter[int] = field(default_factory=Counter)
    holders: defaultdict[_Holder, list[int]] = field(
        default_factory=lambda: defaultdict(lambda: [0, 0])
    )


def _made_by(call: Call, put: bool) -> str:
    if call.kind in _CALLS:
        return f"{'argument of ' if put else ''}{_CALLS[call.kind]} {call.name}"
    return {"put": "ray.put", "get": "ray.get"}.get(call.kind, "unknown")


def _stack_line(frame: Frame) -> str:
    return f"{frame.file}:{frame.line} {frame.function}".replace("\n", "\\n")


def _actor_name(pid: int) -> str:
    """Ray titles an actor's process ray::CLASS, or ray::CLASS.METHOD while that runs."""
    try:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            title = file.read(200).partition(b"\0")[0].decode(errors="replace").strip()
    except OSError:
        return "actor"
    return f"actor {title[5:].partition('.')[0]}" if title.startswith("ray::") else "actor"


class _Moment:
    """One listing, indexed."""

    def __init__(self, references: Iterable[Reference]) -> None:
        self.by_object: defaultdict[bytes, list[Reference]] = defaultdict(list)
        self._pending: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._task_names: dict[tuple[int, str], str] = {}
        self._process_names: dict[int, str] = {}
        for reference in references:
            self.by_object[reference.object_id].append(reference)
            if reference.unfinished:
                self._pending[reference.pid][reference.site] += 1

    def _process(self, reference: Reference) -> str:
        pid, kind = reference.pid, reference.process
        if pid not in self._process_names:
            self._process_names[pid] = _actor_name(pid) if kind == "actor" else kind
        return self._process_names[pid]

    def _tasks(self, pid: int, text: str) -> str:
        """The pending tasks of `pid` that were given an object of this site."""
        if (pid, text) not in self._task_names:
            taken, own = digest(text), decode(text).call
            names = [
                decode(site).call.name
                for site, _ in self._pending[pid].most_common()
                if taken in decode(site).call.takes
            ]
            names = list(dict.fromkeys(names))[:_MOST_TASK_NAMES]
            by_value = own.name if own.kind in _CALLS else ""
            self._task_names[pid, text] = ", ".join(names) or by_value
        return self._task_names[pid, text]

    def holders(self, references: list[Reference], text: str) -> list[_Holder]:
        holders = []
        for each in references:
            if each.tasks:
                holders.append(_Holder(each.pid, "pending task", self._tasks(each.pid, text)))
            if each.variables:
                holders.append(_Holder(each.pid, "reference", self._process(each)))
            if each.mapped:
                holders.append(_Holder(each.pid, "value in use", self._process(each)))
            if each.nested:
                holders.append(_Holder(each.pid, "another object", self._process(each)))
        if holders:
            return holders
        # An owner's bare row is for lineage. The value stays only if it cannot be made again.
        return [
            _Holder(each.pid, "lineage or another node", self._process(each))
            for each in references
            if each.owned and (each.put or not decode(text).call.retried)
        ]


class Tally:
    def __init__(self) -> None:
        self._objects: dict[bytes, _Object] = {}
        self._histories: defaultdict[_Key, _History] = defaultdict(_History)
        self._noted: dict[bytes, str] = {}
        self._noted_earlier: dict[bytes, str] = {}
        self._keepers: dict[int, dict[str, tuple[float, dict[str, Any]]]] = {}

    def note_site(self, object_id: bytes, text: str) -> None:
        self._noted[object_id] = text

    def note_keepers(self, pid: int, when: float, keepers: dict[str, dict[str, Any]]) -> None:
        """One that is found no more may have been a local of a function that has just returned."""
        self._keepers.setdefault(pid, {}).update((text, (when, k)) for text, k in keepers.items())

    def _text_of(self, object_id: bytes, references: list[Reference]) -> str:
        """The creator's site if anyone knows it, and otherwise that of a reader."""
        known = self._objects.get(object_id)
        texts = [each.site for each in references]
        texts += (self._noted.get(object_id, ""), self._noted_earlier.get(object_id, ""))
        texts.insert(0, known.text if known else "")
        ours = [text for text in texts if decode(text) is not UNKNOWN]
        return next((text for text in ours if decode(text).call.kind != "get"), (ours or [""])[0])

    def update(self, references: Iterable[Reference], now: float) -> list[dict[str, object]]:
        moment, rows, alive = _Moment(references), dict[_Key, _Row](), {}
        for object_id, own in moment.by_object.items():
            size = max(each.size for each in own)
            text = self._text_of(object_id, own) if size > 0 else ""
            holders = moment.holders(own, text) if size > 0 else []
            if not holders:
                continue
            known = self._objects.get(object_id)
            if known is None or known.text != text:
                site = decode(text)
                key = _Key(site.frames[0], _made_by(site.call, own[0].put))
                known = _Object(text, key, known.born if known else now)
            alive[object_id] = known
            row = rows.get(known.key) or rows.setdefault(known.key, _Row(known.born))
            row.born, row.objects = min(row.born, known.born), row.objects + 1
            row.bytes_by_text[text] += size
            row.owners[next((each.pid for each in own if each.owned), 0)] += size
            for holder in holders:
                row.holders[holder][0] += 1
                row.holders[holder][1] += size
        for object_id in self._objects.keys() - alive.keys():
            gone = self._objects[object_id]
            history = self._histories[gone.key]
            history.freed += 1
            history.longest_life = max(history.longest_life, now - gone.born)
        self._objects, self._noted_earlier, self._noted = alive, self._noted, {}
        return [self._as_json(key, row, now) for key, row in rows.items()]

    def _keepers_of(self, row: _Row, now: float) -> Iterator[dict[str, Any]]:
        for pid in {holder.pid for holder in row.holders if holder.how != "pending task"}:
            keepers = self._keepers.get(pid, {})
            held = max(count for holder, (count, _) in row.holders.items() if holder.pid == pid)
            for when, keeper in filter(None, map(keepers.get, row.bytes_by_text)):
                share = keeper["share"] * held / row.objects
                if share >= _LEAST_SHARE:
                    yield {**keeper, "share": share, "age_ns": int(max(0, now - when) * _NS)}

    def _as_json(self, key: _Key, row: _Row, now: float) -> dict[str, object]:
        site: RaySite = decode(row.bytes_by_text.most_common(1)[0][0])
        history = self._histories[key]
        holders = sorted(row.holders.items(), key=lambda item: -item[1][1])
        keepers = self._keepers_of(row, now)
        return {
            **key.frame._asdict(),
            "stack": "\n".join(map(_stack_line, site.frames[1:])),
            "not_user": not site.users,
            "made_by": key.made_by,
            "pid": max(row.owners, key=lambda pid: (pid != 0, row.owners[pid])),
            "objects": row.objects,
            "bytes": sum(row.bytes_by_text.values()),
            "freed_objects": history.freed,
            "oldest_ns": int((now - row.born) * _NS),
            "longest_life_ns": int(history.longest_life * _NS),
            "holders": [
                {**who._asdict(), "pending": who.how == "pending task", "objects": n, "bytes": size}
                for who, (n, size) in holders
            ],
            "keeper": max(keepers, key=lambda each: (each["share"], each["items"]), default=None),
        }
