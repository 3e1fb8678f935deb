# SPDX-License-Identifier: GPL-2.0
"""A DataLoader's batches: where they are, whose they are, and what ends them."""

import copy
import io
import os
import resource
import signal
import threading
import time

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, IterableDataset, default_collate, get_worker_info
from torch_support import (
    PATIENCE,
    MiB,
    Numbered,
    fork,
    in_child,
    is_batch,
    large_blocks,
    next_line,
    numbered_loader,
    pytorchs_segments,
    sites,
    tickets,
    wait_until,
)

import objarena


def only_batch(collate):
    (batch,) = numbered_loader(1, collate_fn=collate)
    return batch


def test_batches_are_in_the_arena_and_outlive_their_workers(installed):
    batches = list(numbered_loader(4, num_workers=2))
    wait_until(lambda: not torch.multiprocessing.active_children())
    assert all(is_batch(batch, n) and batch in installed for n, batch in enumerate(batches))
    assert batches[0].is_shared() and not pytorchs_segments()
    assert batches[0].add_(1)[0, 0] == 1
    del batches
    wait_until(lambda: large_blocks(installed) == 0)


def test_a_batch_can_be_copied_and_saved(installed):
    (batch,) = numbered_loader(1)
    file = io.BytesIO()
    torch.save(batch, file)
    file.seek(0)
    for other in copy.deepcopy(batch), torch.load(file):
        assert is_batch(other, 0) and not other.is_shared()


def test_a_batch_is_collated_in_place(installed):
    def collate(samples):
        batch = default_collate(samples)
        return batch, batch in installed, batch.data_ptr()

    batch, was_in_arena, address_in_worker = only_batch(collate)
    assert was_in_arena and batch.data_ptr() == address_in_worker
    assert installed.info().peak_bytes == MiB


def test_nested_batches_equal_those_of_a_loader_without_workers(installed):
    samples = [
        {
            "image": np.full((2, 3), n, "uint8"),
            "pair": (torch.tensor(n, dtype=torch.bfloat16), n / 2),
            "none": torch.empty(0),
            "name": f"sample {n}",
        }
        for n in range(5)
    ]
    expected, batches = (list(DataLoader(samples, 2, num_workers=n)) for n in (0, 1))
    assert repr(batches) == repr(expected)
    assert all(batch["image"] in installed and batch["pair"][1] in installed for batch in batches)


def test_large_arrays_of_a_batch_are_copies_in_the_arena(installed):
    reused = np.zeros((256, 256), ">i4", order="F")

    def collate(samples):
        reused[1] = samples[0][0]
        return reused, reused[:2, :2], np.full(10_000, None)

    batches = list(numbered_loader(2, collate_fn=collate))
    for first_sample, (large, small, objects) in zip((0, 4), batches, strict=True):
        assert large in installed and large.flags.writeable and large.flags.f_contiguous
        assert large.dtype == reused.dtype and large.sum() == large[1].sum() == 256 * first_sample
        assert small.tolist() == [[0, 0], [first_sample] * 2]
        assert objects.tolist() == [None] * 10_000


def test_an_iterable_data_set_may_end_early_in_one_worker(installed):
    class Uneven(IterableDataset):
        def __iter__(self):
            worker = get_worker_info().id
            return (torch.tensor(10 * worker + n) for n in range(1 + 3 * worker))

    loader = DataLoader(Uneven(), None, num_workers=2, timeout=PATIENCE)
    assert [sample.item() for sample in loader] == [0, 10, 11, 12, 13]


def test_the_site_is_the_line_that_made_the_loader(installed):
    made = next_line()
    loader = DataLoader(Numbered(2), 4, num_workers=1)
    received = next_line()
    batches = list(loader)

    (site,) = sites(installed)
    assert (site["file"], site["line"], site["user_frame"]) == (__file__, made, True)
    assert site["owners"][0]["label"] == "DataLoader worker"
    (hold,) = site["holds"]
    assert (hold["site"]["line"], hold["count"]) == (received, len(batches))


def test_the_users_own_line_in_a_worker_comes_before_the_loaders(installed):
    def collate(samples):
        line = next_line()
        return default_collate(samples), line

    _batch, line = only_batch(collate)
    assert [(site["file"], site["line"]) for site in sites(installed)] == [(__file__, line)]


def test_a_loader_made_before_install_has_the_line_that_starts_it(arena):
    loader = numbered_loader(1)

    def check():
        objarena.torch.install(arena)
        line = next_line()
        _batches = list(loader)
        assert [site["line"] for site in sites(arena)] == [line]

    in_child(check)


def test_persistent_workers_leave_nothing_of_an_epoch_that_was_cut_short(installed):
    loader = numbered_loader(6, num_workers=2, persistent_workers=True)
    for _ in range(2):
        assert is_batch(next(iter(loader)), 0)
        assert [is_batch(batch, n) for n, batch in enumerate(loader)] == [True] * 6
        wait_until(lambda: large_blocks(installed) == 0)


def test_an_abandoned_iterator_leaves_no_tickets(installed):
    iterator = iter(numbered_loader(10, num_workers=2))
    wait_until(lambda: tickets(installed) == 4)
    del iterator
    wait_until(lambda: installed.info().in_use_bytes == 0)


def test_a_killed_worker_leaves_no_tickets_and_is_reported(installed):
    loader = numbered_loader(10, collate_fn=lambda samples: (default_collate(samples), os.getpid()))

    def check():
        iterator = iter(loader)
        batch, worker = next(iterator)
        wait_until(lambda: tickets(installed) == 2)
        # PyTorch's handler would raise at any point of this test.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: large_blocks(installed) == 1)
        with pytest.raises(RuntimeError, match=rf"{worker}\) exited unexpectedly"):
            next(iterator)
        assert is_batch(batch, 0) and tickets(installed) == 0

    in_child(check)


def test_a_full_arena_in_collation_reaches_the_user_and_names_the_loader(installed):
    _taken = installed.allocate(60 * MiB)
    line = next_line()
    loader = DataLoader(Numbered(10), 4, num_workers=1, timeout=PATIENCE)
    with pytest.raises(objarena.ArenaFull, match=rf"(?s)largest sites.*loader\.py:{line}\b"):
        list(loader)


def load_with_the_first_batch_last(**options):
    """The arena has room for one batch, and the second takes it."""
    arena = objarena.torch.install(f"waits-{os.getpid()}", budget=MiB, when_full="wait", **options)
    second_is_made = fork.Event()

    def collate(samples):
        if get_worker_info().id == 0:
            second_is_made.wait(PATIENCE)
        batch = default_collate(samples)
        second_is_made.set()
        return batch

    loader = numbered_loader(2, num_workers=2, collate_fn=collate, timeout=PATIENCE / 5)
    return [is_batch(batch, n) and batch in arena for n, batch in enumerate(loader)]


def test_a_loader_does_not_wait_for_the_room_that_its_later_batches_have():
    assert in_child(load_with_the_first_batch_last) == [True, True]


def test_a_loader_that_waits_and_may_not_spill_gets_an_error():
    def check():
        objarena.torch._room.PATIENCE_SECONDS = 0.1
        with pytest.raises(objarena.ArenaFull, match="largest sites"):
            load_with_the_first_batch_last(spill_quota=0)

    in_child(check)


def test_a_worker_waits_for_room_while_the_loop_is_busy():
    def check():
        objarena.torch._room.LOOK_SECONDS = 0.05
        arena = objarena.torch.install(f"waits-{os.getpid()}", budget=MiB, when_full="wait")
        iterator = iter(numbered_loader(2))
        wait_until(lambda: tickets(arena) == 1)
        time.sleep(0.5)
        assert (tickets(arena), arena.info().spilled_bytes) == (1, 0)
        assert is_batch(next(iterator), 0) and is_batch(next(iterator), 1)

    in_child(check)


def test_a_batch_that_cannot_be_sent_raises_and_leaves_no_tickets(installed):
    def collate(samples):
        flaws = {0: torch.empty(65 * MiB, dtype=torch.uint8), 4: threading.Lock()}
        return default_collate(samples), flaws.get(samples[0][0].item())

    iterator = iter(numbered_loader(3, collate_fn=collate, persistent_workers=True))
    with pytest.raises(objarena.ArenaFull):
        next(iterator)
    with pytest.raises(TypeError, match="cannot pickle"):
        next(iterator)
    assert is_batch(next(iterator)[0], 2)
    wait_until(lambda: large_blocks(installed) == 0)


def test_pinning_copies_each_batch_and_releases_it(installed, monkeypatch):
    """There is no GPU here, so page-locking is a plain copy. PyTorch's pinning thread is real."""
    pinned_from = []

    def pin_memory(tensor, device=None):
        pinned_from.append((tensor in installed, threading.current_thread().daemon))
        return tensor.clone()

    monkeypatch.setattr(torch.Tensor, "pin_memory", pin_memory)
    accelerator = getattr(torch, "accelerator", torch.cuda)
    monkeypatch.setattr(accelerator, "is_available", lambda: True)
    for name in "current_device", "set_device", "current_device_index", "set_device_index":
        monkeypatch.setattr(accelerator, name, lambda *device: 0, raising=False)

    batches = list(numbered_loader(3, pin_memory=True))
    assert [is_batch(batch, n) for n, batch in enumerate(batches)] == [True] * 3
    assert pinned_from == [(True, True)] * 3
    wait_until(lambda: large_blocks(installed) == 0)


def test_thousands_of_kept_tensors_need_no_descriptors(installed):
    def collate(samples):
        return [torch.tensor(sample) for sample in samples]

    def keep_all():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
        loader = DataLoader(range(5000), 250, num_workers=1, collate_fn=collate, timeout=PATIENCE)
        kept = [tensor for batch in loader for tensor in batch]
        assert torch.equal(torch.stack(kept), torch.arange(5000))
        assert kept[0] in installed and kept[-1] in installed

    in_child(keep_all)
