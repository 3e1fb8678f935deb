# SPDX-License-Identifier: GPL-2.0
"""install(), share_memory_() and torch.multiprocessing."""

import ctypes
import os
import pickle
import threading
from multiprocessing.reduction import ForkingPickler

import pytest
import torch
from torch_support import (
    PATIENCE,
    MiB,
    child,
    fork,
    in_child,
    is_batch,
    is_full_of,
    large_blocks,
    next_line,
    numbered_loader,
    pytorchs_segments,
    sites,
    storage_of,
    wait_until,
)

import objarena


def sent_and_received(obj):
    return pickle.loads(ForkingPickler.dumps(obj))


def test_share_memory_moves_a_storage_under_all_its_views(installed):
    base = torch.arange(float(MiB))
    earlier_view = base[10:12]
    assert not base.is_shared()

    line = next_line()
    assert base.detach().share_memory_().is_shared()
    address = base.data_ptr()
    in_child(lambda tensor: tensor[10].neg_().item(), base)

    assert earlier_view.is_shared() and earlier_view.tolist() == [-10, 11]
    assert base.share_memory_().data_ptr() == address
    assert base in installed and not pytorchs_segments()
    assert [(site["file"], site["line"]) for site in sites(installed)] == [(__file__, line)]
    del base, earlier_view
    wait_until(lambda: large_blocks(installed) == 0)


def test_a_shared_tensor_refuses_to_grow_and_its_clone_is_private(installed):
    shared = torch.ones(4).share_memory_()
    with pytest.raises(RuntimeError, match="not resizable"):
        shared.detach().resize_(1000)
    assert shared.tolist() == [1] * 4
    assert not shared.clone().is_shared()


def test_a_tensor_that_does_not_fit_stays_as_it_was(installed):
    large = torch.empty(65 * MiB, dtype=torch.uint8)
    large[-1] = 7
    with pytest.raises(objarena.ArenaFull):
        large.share_memory_()
    assert not large.is_shared() and large[-1] == 7


def test_two_threads_that_share_one_tensor_move_it_once(installed, monkeypatch):
    tensor, addresses = torch.ones(MiB), []
    both_have_allocated, allocate = threading.Barrier(2, timeout=PATIENCE), installed.allocate
    monkeypatch.setattr(
        installed, "allocate", lambda n: (allocate(n), both_have_allocated.wait())[0]
    )
    threads = [
        threading.Thread(target=lambda: addresses.append(tensor.share_memory_().data_ptr()))
        for _ in range(2)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert addresses == [tensor.data_ptr()] * 2
    assert (tensor.sum(), large_blocks(installed)) == (MiB, 4)


def test_children_train_a_shared_model(installed):
    model = torch.nn.Linear(2, 1, bias=False)
    torch.nn.init.zeros_(model.weight)
    model.share_memory()

    def step():
        model(torch.tensor([1.0, 2.0])).backward()
        with torch.no_grad():
            model.weight -= model.weight.grad

    in_child(step)
    in_child(step)
    assert model.weight in installed and model.weight.tolist() == [[-2, -4]]


def test_a_tensor_on_a_queue_is_shared_with_its_sender(installed):
    queue = fork.Queue()
    with child(lambda: queue.get(timeout=PATIENCE).add_(1).is_shared()) as result:
        sent = torch.zeros(3)
        queue.put(sent[1:])
        assert result()
    assert sent in installed and sent.tolist() == [0, 1, 1]
    assert not pytorchs_segments()


def test_a_tensor_can_be_received_after_its_sender_has_exited(installed):
    queue = fork.SimpleQueue()
    in_child(lambda: queue.put(torch.full((MiB,), 3.0)))
    assert is_full_of(queue.get(), 3)


def test_one_storage_arrives_as_one_also_in_separate_messages(installed):
    def halves():
        base = torch.arange(8)
        return [bytes(ForkingPickler.dumps(half)) for half in (base[:4], base[4:])]

    first, second = map(pickle.loads, in_child(halves))
    assert storage_of(first)._cdata == storage_of(second)._cdata
    assert second.tolist() == [4, 5, 6, 7]


def test_empty_tensors_and_parameters_pass(installed):
    empty, weight = sent_and_received([torch.empty(2, 0), torch.nn.Parameter(torch.ones(2))])
    assert empty.shape == (2, 0) and empty.share_memory_().is_shared()
    assert type(weight) is torch.nn.Parameter and weight.requires_grad and weight in installed


def test_a_tensor_over_part_of_an_arenas_array_is_shared_already(installed):
    array = installed.zeros(MiB, "float32")
    tensor = torch.from_numpy(array[100:200])
    assert tensor.is_shared()
    message = bytes(ForkingPickler.dumps(tensor.share_memory_()))
    in_child(lambda: pickle.loads(message)[0].fill_(5).item())
    assert array.nonzero()[0].tolist() == [100]


@pytest.mark.parametrize("floats", [4, MiB])
def test_sharing_a_copy_on_write_tensor_leaves_other_readers_alone(installed, floats):
    ticket = installed.put(torch.zeros(floats), once=False)
    mine = installed.get(ticket)
    mine[0] = 1
    assert not mine.is_shared()
    mine.share_memory_()
    in_child(lambda: mine[1].fill_(2).item())
    assert mine[:3].tolist() == [1, 2, 0]
    assert not installed.get(ticket).any()


def test_what_was_shared_before_install_stays_where_it_is(arena):
    def check():
        early = torch.zeros(1).share_memory_()
        objarena.torch.install(arena)
        address = early.data_ptr()
        sent_and_received(early.share_memory_()).add_(1)
        assert (early.data_ptr(), early.item(), early.is_shared()) == (address, 1, True)

    in_child(check)


def test_a_second_install_changes_the_arena_for_new_tensors_only(installed):
    early = torch.zeros(1).share_memory_()
    second = objarena.torch.install(f"{installed.name}-second", budget="8MiB")
    assert objarena.torch.installed() is second and second.info().budget_bytes == 8 * MiB
    assert sent_and_received(early) in installed
    assert torch.zeros(1).share_memory_() in second


def test_closing_the_arena_does_not_undo_install():
    def check():
        with objarena.open("torch-closed") as arena:
            objarena.torch.install(arena)
        assert torch.ones(1).share_memory_() in objarena.torch.installed()

    in_child(check)


def test_uninstall_gives_pytorch_its_own_sharing_back(arena):
    def replaceable():
        return torch.utils.data._utils.worker._worker_loop, torch.utils.data.DataLoader.__init__

    def check():
        before = replaceable()
        objarena.torch.install(arena)
        objarena.torch.install(arena)
        kept = torch.ones(4).share_memory_()
        objarena.torch.uninstall()
        objarena.torch.uninstall()
        assert replaceable() == before and objarena.torch.installed() is None
        (batch,) = numbered_loader(1)
        assert is_batch(batch, 0) and batch not in arena and pytorchs_segments()
        assert kept.tolist() == [1] * 4
        assert torch.ones(4).share_memory_() not in arena

    in_child(check)


def test_what_is_shared_stays_shared_after_uninstall():
    def check():
        name = objarena.torch.install(f"undone-{os.getpid()}").name
        shared = torch.zeros(1).share_memory_()
        address = shared.data_ptr()
        objarena.torch.uninstall()
        assert shared.is_shared() and shared.share_memory_().data_ptr() == address
        assert sent_and_received(shared).data_ptr() == address
        del shared
        wait_until(lambda: name not in [arena["name"] for arena in objarena.stat()["arenas"]])

    in_child(check)


def test_a_process_that_never_installed_passes_a_shared_tensor_on(arena):
    def share():
        objarena.torch.install(arena)
        return bytes(ForkingPickler.dumps(torch.zeros(1)))

    assert sent_and_received(pickle.loads(in_child(share))) in arena


@pytest.mark.parametrize("version", ["1.12.1", "2.11.0.dev20260101+cpu", "3.0.0", "unknown"])
def test_an_unknown_version_is_refused_unless_asked_for(arena, monkeypatch, version):
    monkeypatch.setattr(torch, "__version__", version)
    with pytest.raises(
        objarena.torch.UnsupportedVersion, match=r"1\.13 to 2\.10.*any_version"
    ) as caught:
        objarena.torch.install(arena)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert objarena.torch.installed() is None
    assert objarena.torch.install(arena, any_version=True) is arena
    objarena.torch.uninstall()


def test_a_changed_interface_is_refused_before_anything_is_replaced(arena, monkeypatch):
    before = dict(vars(torch.UntypedStorage))

    def refused(reason):
        with pytest.raises(objarena.torch.UnsupportedVersion, match=reason):
            objarena.torch.install(arena, any_version=True)
        monkeypatch.undo()
        assert objarena.torch.installed() is None and vars(torch.UntypedStorage) == before

    worker = torch.utils.data._utils.worker
    monkeypatch.delattr(worker, "_worker_loop")
    refused("missing.*_worker_loop")
    monkeypatch.setattr(worker, "_worker_loop", lambda dataset, data_queue: None)
    refused("starts workers in another way")

    other_layout = (ctypes.c_size_t * 16)()
    objarena.torch._adapter._contents_offset.cache_clear()
    monkeypatch.setattr(torch.UntypedStorage, "_cdata", ctypes.addressof(other_layout))
    refused("laid out in another way")


def test_bad_arguments_are_refused(arena):
    with pytest.raises(TypeError, match=r"budget.*already open"):
        objarena.torch.install(arena, budget="1GiB")
    with pytest.raises(TypeError, match="Arena or its name"):
        objarena.torch.install(4096)
    assert objarena.torch.installed() is None
