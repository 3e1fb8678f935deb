# SPDX-License-Identifier: GPL-2.0
"""How workers start: what a forked one inherits, and what reaches one that is not forked."""

import runpy
import sys

import torch
from torch.utils.data import DataLoader
from torch_support import (
    MiB,
    Numbered,
    in_child,
    is_batch,
    large_blocks,
    next_line,
    numbered_loader,
    pytorchs_segments,
    sites,
    wait_until,
)

import objarena


def idle_worker(dataset=(0,), **options):
    """A loader whose worker has started, and lives as long as it does."""
    loader = DataLoader(dataset, num_workers=1, persistent_workers=True, **options)
    return loader, list(loader)


def test_each_epochs_workers_keep_only_the_batch_that_the_loop_had(installed):
    """One that is prefetched, two in the loop, and the one that was inherited."""
    loader = numbered_loader(4, prefetch_factor=1)
    for _ in range(4):
        for number, batch in enumerate(loader):
            assert is_batch(batch, number)
        wait_until(lambda: large_blocks(installed) == 1)
    assert installed.info().peak_bytes <= 4 * MiB


def test_a_persistent_worker_keeps_what_it_inherited_as_with_pytorchs_own_sharing(arena):
    def segments_in_worker():
        (batch,) = numbered_loader(1)
        loader, _ = idle_worker(collate_fn=lambda samples: len(pytorchs_segments()))
        del batch
        return len(pytorchs_segments()), list(loader)

    assert in_child(segments_in_worker) == (0, [1])

    def check():
        objarena.torch.install(arena)
        (batch,) = numbered_loader(1)
        loader, _ = idle_worker(Numbered(1), batch_size=4)
        del batch, _
        for _ in range(3):
            list(loader)
            wait_until(lambda: large_blocks(arena) == 1)
        del loader
        wait_until(lambda: large_blocks(arena) == 0)

    in_child(check)


def test_a_forked_worker_keeps_the_batches_that_it_can_reach(installed):
    in_data_set, in_closure = numbered_loader(2)
    dataset, closure = [in_data_set], [in_closure]
    loader, _ = idle_worker(
        dataset, collate_fn=lambda samples: is_batch(samples[0], 0) and is_batch(closure[0], 1)
    )
    dataset[0] = closure[0] = in_data_set = in_closure = None
    assert large_blocks(installed) == 2
    assert list(loader) == [True]


class ReadsTheScript:
    def __len__(self):
        return 1

    def __getitem__(self, index):
        script = sys.modules["__main__"]
        return [getattr(value, "tolist", str)() for value in (script.offset, script.kept[0])]


SCRIPT = """
import torch

offset = torch.tensor(10.0).share_memory_()
kept = [torch.tensor(1.0).share_memory_()]
(seen,) = torch.utils.data.DataLoader(dataset, None, num_workers=1)
"""


def test_a_forked_worker_sees_the_scripts_variables_as_they_were(installed, tmp_path):
    script = tmp_path / "train.py"
    script.write_text(SCRIPT)
    assert runpy.run_path(str(script), {"dataset": ReadsTheScript()}, "__main__")["seen"] == [10, 1]


class Visited(Numbered):
    def __init__(self):
        super().__init__(1)
        self.visits = torch.zeros(4)

    def __getitem__(self, index):
        self.visits[index] += 1
        return super().__getitem__(index)


def load_by(method):
    dataset = Visited()
    line = next_line()
    loader = DataLoader(dataset, 4, num_workers=1, multiprocessing_context=method)
    (batch,) = loader

    arena = objarena.torch.installed()
    assert is_batch(batch, 0) and batch in arena and not pytorchs_segments()
    assert dataset.visits.tolist() == [1] * 4
    assert (sites(arena)[0]["file"], sites(arena)[0]["line"]) == (__file__, line)


def test_a_spawned_worker_uses_the_arena(installed):
    in_child(load_by, "spawn")


def test_a_fork_servers_worker_uses_the_arena(installed):
    in_child(load_by, "forkserver")
