# SPDX-License-Identifier: GPL-2.0
"""Opening, arrays, pins, running out, and the lifetime of holds."""

import pickle
import subprocess

import numpy as np
import pytest

import objarena
from books import KiB, MiB, address, eventually, held_bytes, largest_site, report, this_line


def test_options_reach_the_new_arena(open_arena, tmp_path):
    arena = open_arena(
        "1.5 gb",
        when_full="wait",
        timeout="1500ms",
        spill_dir="/var/tmp",
        spill_quota=2e9,
        client_quota="1G",
        mode=0o660,
        label="learner",
    )
    info, seen = arena.info(), report(arena)
    assert (info.budget_bytes, info.when_full, info.timeout) == (1536 * MiB, "wait", 1.5)
    assert (seen["id"], seen["name"], seen["mode"]) == (arena.id, arena.name, "0660")
    assert seen["client_quota_bytes"] == 1024 * MiB
    assert abs(seen["spill_quota_bytes"] - 2e9) < seen["page_bytes"]
    assert [client["label"] for client in seen["clients"]] == ["learner"]


def test_opens_are_counted_and_give_one_object(arena):
    with objarena.open(arena.name) as again:
        assert again is arena
    assert pickle.loads(pickle.dumps(arena)) is arena
    assert arena.zeros(3).tolist() == [0, 0, 0]
    arena.close()
    with pytest.raises(ValueError, match="is closed"):
        arena.zeros(3)
    with pytest.raises(objarena.ArenaError, match="there is none"):
        objarena.open(arena.name, create=False)


def test_an_arena_outlives_the_variable_that_named_it():
    ticket = objarena.open("unnamed", "1M").put("kept")
    with objarena.open("unnamed", create=False) as arena:
        assert arena.get(ticket) == "kept"
    arena.close()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"name": "a/b/c"}, ValueError, "USER/NAME"),
        ({"name": "n" * 64}, ValueError, "at most 63 bytes"),
        ({"name": "a\0b"}, ValueError, "null character"),
        ({"name": 7}, TypeError, "must be a str"),
        ({"name": None}, ValueError, "a name or an id"),
        ({"budget": "4 parsecs"}, ValueError, "4 parsecs"),
        ({"budget": -1}, ValueError, "not a size"),
        ({"budget": 0}, ValueError, "None for the default"),
        ({"budget": 4}, ValueError, "with its unit"),
        ({"budget": float("nan")}, ValueError, "not a size"),
        ({"budget": [4]}, TypeError, "4GiB"),
        ({"when_full": "block"}, ValueError, "'wait'"),
        ({"mode": 660}, ValueError, "0o660"),
        ({"spill_dir": "/dev/shm"}, objarena.ArenaError, "/dev/shm"),
    ],
)
def test_bad_options_name_their_cause(options, error, words):
    with pytest.raises(error, match=words):
        objarena.open(**{"name": "refused"} | options)


def test_arrays_are_made_in_place(arena):
    array = arena.empty((3, 5, 7), "float32")
    assert type(array) is np.ndarray
    assert (array.shape, array.dtype, array.flags.writeable) == ((3, 5, 7), np.float32, True)
    assert array in arena
    assert array.copy() not in arena
    assert address(array) % 64 == 0
    assert arena.empty((3, 5), order="F").flags.fnc
    assert arena.empty((), "int8").shape == ()
    assert arena.empty((np.int64(2), 0)).shape == (2, 0)
    assert arena.empty(2, "(3,)int16").shape == (2, 3)
    assert arena.copy([[1, 2], [3, 4]], "uint8").tolist() == [[1, 2], [3, 4]]
    assert arena.copy(["ab", "c"]).tolist() == ["ab", "c"]


@pytest.mark.parametrize("nbytes", [100, 100 * KiB])
def test_zeros_are_zero_in_reused_memory(arena, nbytes):
    for _ in range(3):
        array = arena.zeros(nbytes, "uint8")
        assert not array.any()
        array[:] = 255


def test_impossible_arrays_are_refused(arena):
    with pytest.raises(TypeError, match="pointers"):
        arena.empty(3, object)
    with pytest.raises(ValueError, match="negative"):
        arena.empty((-2, -2))
    with pytest.raises(TypeError):
        arena.empty((2.5, 2))
    with pytest.raises(objarena.ArenaFull):
        arena.empty((2**40, 2**40))
    with pytest.raises(objarena.ArenaFull):
        arena.empty(2**50)
    assert held_bytes(arena) == 0


def test_running_out_is_a_memory_error_that_names_the_line(arena):
    kept, line = [arena.empty(8 * MiB, "uint8") for _ in range(8)], this_line()
    with pytest.raises(MemoryError, match=rf"test_arena\.py:{line} .*64 MiB") as caught:
        arena.empty(8 * MiB, "uint8")
    assert type(pickle.loads(pickle.dumps(caught.value))) is objarena.ArenaFull
    kept.pop()
    assert arena.empty(8 * MiB, "uint8").nbytes == 8 * MiB


def test_a_hold_ends_with_the_last_view(arena):
    view = arena.zeros((1024, 1024), "uint8")[3:, ::2].T[5]
    buffer = memoryview(view)
    del view
    assert held_bytes(arena) == MiB
    del buffer
    assert held_bytes(arena) == 0


def test_a_view_outlives_the_closing_of_its_arena(arena):
    view = arena.get(arena.put(np.arange(100_000)))[::1000]
    name = arena.name
    arena.close()
    assert view.tolist() == list(range(0, 100_000, 1000))
    with objarena.open(name, create=False) as again:
        assert view in again
    del view
    with pytest.raises(objarena.ArenaError, match="there is none"):
        objarena.open(name, create=False)


def test_small_views_that_fill_the_arena_are_named_and_survive_a_spill(open_arena):
    arena = open_arena("130MiB")
    replay, made = [], this_line() + 3
    with pytest.raises(objarena.ArenaFull) as caught:
        for step in range(5):
            batch = arena.empty(4 * MiB, "int64")
            batch[77] = step
            ticket = arena.put(batch)
            del batch
            kept = this_line() + 1
            replay.append(arena.get(ticket)[77:78])
    assert f"test_arena.py:{kept} " in str(caught.value)
    site = largest_site(arena)
    assert (site["line"], site["resident_bytes"]) == (made, 128 * MiB)
    assert [(hold["site"]["line"], hold["count"]) for hold in site["holds"]] == [(kept, 4)]

    result = objarena.spill(arena, site=f"test_arena.py:{kept}")
    assert (result["complete"], result["moved_bytes"]) == (True, 128 * MiB)
    assert arena.info().in_use_bytes < MiB
    assert [view.item() for view in replay] == [0, 1, 2, 3]


def test_ten_thousand_arrays_pass_through_a_small_arena(open_arena):
    arena = open_arena("16MiB")
    queue = arena.queue("through")
    for step in range(10_000):
        array = arena.empty(MiB, "uint8")
        array[-1] = step % 251
        if step % 2:
            received = arena.get(arena.put({"array": array}))["array"]
        else:
            queue.put(array)
            received = queue.get()
        assert received[-1] == step % 251
        if step % 2000 == 0:
            seen = report(arena)
            assert sum(site["resident_bytes"] for site in seen["sites"]) == seen["in_use_bytes"]
            assert seen["in_use_bytes"] + seen["warm_bytes"] == seen["resident_bytes"] <= 16 * MiB
    del array, received
    assert held_bytes(arena) == 0
    assert report(arena)["refusals"] == 0


def test_a_pin_has_its_line_and_holds_off_a_spill(arena):
    array = arena.copy(np.arange(MiB))
    with arena.pinned(array[::-1]):
        line = this_line() - 1
        assert arena.info().pinned_bytes == 8 * MiB
        pins = [hold for hold in largest_site(arena)["holds"] if hold["kind"] == "pin"]
        assert [pin["site"]["line"] for pin in pins] == [line]
        result = objarena.spill(arena, all=True)
        assert (result["complete"], result["left_pinned_bytes"]) == (False, 8 * MiB)
        assert objarena.spill(arena, all=True, force=True)["moved_bytes"] == 8 * MiB
    assert arena.info().pinned_bytes == 0
    assert objarena.restore(arena.name, all=True)["moved_bytes"] == 8 * MiB
    assert np.array_equal(array, np.arange(MiB))
    with pytest.raises(ValueError, match="not in arena"), arena.pinned(np.ones(5)):
        pass


def test_quotas_limit_a_tag(arena):
    arena.set_tag_quota("replay", "1M")
    with objarena.tag("replay"), pytest.raises(objarena.ArenaFull, match="tag"):
        arena.empty(2 * MiB, "uint8")
    arena.set_tag_quota("replay", None)
    with objarena.tag("replay"):
        assert arena.empty(2 * MiB, "uint8") in arena


def test_blocks_are_plain_bytes(arena):
    block = arena.allocate("1M", zero=True)
    memoryview(block)[:2] = b"hi"
    reader, writer = arena.claim(arena.share(block)), arena.claim(arena.share(block, writable=True))
    assert (reader.writable, writer.writable, reader.nbytes) == (False, True, MiB)
    private = reader.private()
    memoryview(private)[1:2] = b"o"
    memoryview(writer)[-1] = 1
    assert (bytes(private)[:2], bytes(reader)[:2], bytes(reader)[-1]) == (b"ho", b"hi", 1)
    with arena.pinned(private):
        assert arena.info().pinned_bytes == MiB
    assert arena.find(block.address + 5).address == block.address
    assert arena.find(id(block)) is None
    del block, reader, writer
    assert held_bytes(arena) == MiB
    del private
    assert held_bytes(arena) == 0


def test_a_lost_ticket_has_the_line_of_its_put_and_can_be_released(arena):
    _, line = arena.put([np.ones(MiB, "uint8"), np.ones(MiB, "uint8")]), this_line()
    holds = largest_site(arena)["holds"]
    assert [(hold["site"]["line"], hold["count"]) for hold in holds if hold["bytes"] > MiB] == [
        (line, 3)
    ]
    release = ["arenactl", "release", arena.name, "--leaked", "--idle", "1ms"]
    eventually(lambda: subprocess.run(release, capture_output=True) and held_bytes(arena) == 0)


def test_bad_selectors_are_refused(arena):
    with pytest.raises(TypeError, match="'leak' is no selector"):
        objarena.spill(arena, leak=True)
    with pytest.raises(ValueError, match="--all"):
        objarena.spill(arena)
    with pytest.raises(ValueError, match="--all"):
        objarena.spill(arena, all=0, leaked=np.False_)
    with pytest.raises(ValueError, match="--idle"):
        objarena.spill(arena, idle=float("inf"))
    with pytest.raises(objarena.ArenaError, match="--all"):
        objarena.stat("--all")


def test_an_open_with_other_settings_names_both_values(open_arena, in_child):
    arena = open_arena("8MiB", mode=0o660)

    def refusal():
        with pytest.raises(objarena.ArenaError) as raised:
            objarena.open(arena.name, "1GiB", when_full="spill")
        return str(raised.value)

    for text in refusal(), in_child(refusal):
        assert "its budget is 8 MiB, not 1 GiB; its when_full is fail, not spill" in text
    with objarena.open(arena.name) as plain, objarena.open(arena.name, "8M", mode=0o660) as same:
        assert plain is same is arena
