# SPDX-License-Identifier: LGPL-2.1-or-later
"""Everything that touches a private interface of PyTorch."""

import ctypes
import functools
import inspect
import re
from collections.abc import Callable, Hashable
from multiprocessing.reduction import ForkingPickler
from typing import Any, TypeAlias

import torch
import torch.multiprocessing.reductions
import torch.utils.data

OLDEST = (1, 13)
NEWEST = (2, 10)

Storage: TypeAlias = torch.UntypedStorage

_torch: Any = torch
_reductions: Any = torch.multiprocessing.reductions

# c10::StorageImpl has, in this order: the data's address, its deleter, the deleter's argument, the
# device, the size, and a word of flags such as "resizable".
_CONTENTS_WORDS = 6
_SIZE_WORD = 4
_MAX_HEADER_WORDS = 4
_Contents: Any = ctypes.c_size_t * _CONTENTS_WORDS

_RESULT_QUEUE_ARGUMENT = 3


class UnsupportedVersion(RuntimeError):
    """This PyTorch is not one whose private interfaces objarena knows."""

    __module__ = "objarena.torch"


def _unsupported(reason: str) -> UnsupportedVersion:
    return UnsupportedVersion(f"cannot use an arena with PyTorch {torch.__version__}: {reason}")


def _unlike_the_known(what: str) -> UnsupportedVersion:
    return _unsupported(f"{what} (use a release from {_known_range()})")


def _known_range() -> str:
    return "{}.{} to {}.{}".format(*OLDEST, *NEWEST)


def check(any_version: bool) -> None:
    """Raises UnsupportedVersion, before anything has been changed, unless the rest can work."""
    version = tuple(map(int, re.findall(r"\d+", str(torch.__version__))[:2]))
    if not any_version and not OLDEST <= version <= NEWEST:
        raise _unsupported(
            f"objarena knows the private interfaces of {_known_range()} only "
            "(use one of those, or try this one with install(any_version=True))"
        )
    try:
        for owner, name in *_places().values(), (_reductions, "reduce_storage"):
            getattr(owner, name)
        remember("objarena probe", storage_over(bytearray(1)))
        recall("objarena probe")
        loop = inspect.signature(_torch.utils.data._utils.worker._worker_loop)
    except AttributeError as error:
        raise _unlike_the_known(f"an interface is missing: {error}") from error
    if list(loop.parameters)[_RESULT_QUEUE_ARGUMENT:][:1] != ["data_queue"]:
        raise _unlike_the_known("its DataLoader starts workers in another way")
    _contents_offset()


def storage_of(tensor: torch.Tensor) -> Storage:
    source: Any = tensor
    storage: Storage = (
        source.untyped_storage() if hasattr(source, "untyped_storage") else source._storage()
    )
    return storage


def storage_over(buffer: Any) -> Storage:
    """The storage keeps a reference to `buffer`, which may not be empty."""
    return storage_of(torch.frombuffer(buffer, dtype=torch.uint8))


def negated_view(tensor: torch.Tensor) -> torch.Tensor:
    view: torch.Tensor = _torch._neg_view(tensor)
    return view


def is_mapped_file(storage: Storage) -> bool:
    """Whether PyTorch shares it by itself: in /dev/shm, or by from_file(shared=True)."""
    return bool(_torch._C.StorageBase.is_shared(storage))


@functools.cache
def _contents_offset() -> int:
    """Where a StorageImpl's contents start: its reference counts differ between versions."""
    size = 12345
    probe = storage_over(bytearray(size))
    words = (ctypes.c_size_t * (_MAX_HEADER_WORDS + _CONTENTS_WORDS)).from_address(probe._cdata)
    for start in range(_MAX_HEADER_WORDS):
        if words[start] == probe.data_ptr() and words[start + _SIZE_WORD] == size:
            return start * ctypes.sizeof(ctypes.c_size_t)
    raise _unlike_the_known("its storages are laid out in another way")


def swap_contents(first: Storage, second: Storage) -> None:
    """Exchanges the memory of two storages, under every tensor that views them.

    PyTorch's share_memory_() does the same in C++, but only with memory of its own choice, and
    Tensor.set_() would leave the tensor's other views behind.
    """
    one, other = (_Contents.from_address(s._cdata + _contents_offset()) for s in (first, second))
    one[:], other[:] = other[:], one[:]


def remember(key: Hashable, storage: Storage) -> None:
    """Lets recall() find the storage for as long as it lives."""
    _reductions.shared_cache[key] = _reductions.StorageWeakRef(storage)


def recall(key: Hashable) -> Storage | None:
    storage: Storage | None = _reductions.storage_from_cache(Storage, key)
    return storage


def wrap_result_queue(arguments: tuple[Any, ...], wrap: Callable[[Any], Any]) -> list[Any]:
    """Takes the arguments of a worker's loop. It puts (index, batch) on that queue."""
    wrapped = list(arguments)
    wrapped[_RESULT_QUEUE_ARGUMENT] = wrap(wrapped[_RESULT_QUEUE_ARGUMENT])
    return wrapped


def failed_batch(where: str) -> object:
    """What a worker sends so that the loader raises the exception that is being handled."""
    return _torch._utils.ExceptionWrapper(where=where)


def has_waiting_reader(queue: Any) -> bool:
    """Whether a process is in get() of this multiprocessing queue, where it holds a lock."""
    return bool(queue._rlock._semlock._is_zero())


def replace_reducer(make: Callable[[Any], Any]) -> None:
    """Changes how multiprocessing pickles a storage, which every CPU tensor comes to."""
    ForkingPickler.register(Storage, make(_reductions.reduce_storage))


def _places() -> dict[str, tuple[Any, str]]:
    data = _torch.utils.data
    return {
        "new_shared": (Storage, "_new_shared"),
        "share_memory": (Storage, "share_memory_"),
        "is_shared": (Storage, "is_shared"),
        "make_loader": (data.DataLoader, "__init__"),
        "start_workers": (data.dataloader._MultiProcessingDataLoaderIter, "__init__"),
        "worker_loop": (data._utils.worker, "_worker_loop"),
    }


class Hooks:
    """Replaces functions of PyTorch, and puts them back."""

    def __init__(self) -> None:
        self._undo: list[Callable[[], object]] = []

    def replace(self, place: str, make: Callable[[Any], Any]) -> None:
        """`make` is given PyTorch's function, and returns the one to use."""
        owner, name = _places()[place]
        if name in vars(owner):
            self._undo.append(functools.partial(setattr, owner, name, vars(owner)[name]))
        else:
            self._undo.append(functools.partial(delattr, owner, name))
        setattr(owner, name, make(getattr(owner, name)))

    def restore(self) -> None:
        while self._undo:
            self._undo.pop()()
