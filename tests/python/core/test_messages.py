# SPDX-License-Identifier: GPL-2.0
"""put and get: what arrives, what is copied, and who may write."""

import collections
import dataclasses
import functools
import multiprocessing
import os
import pathlib
import pickle
import struct
import threading

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import objarena
from books import KiB, MiB, address, held_bytes


@dataclasses.dataclass
class Step:
    observation: object
    reward: float


Pair = collections.namedtuple("Pair", "first second")


def leaves(array):
    """The bytes of an array's fields, without the padding between them."""
    if array.dtype.names:
        return [leaves(array[name]) for name in array.dtype.names]
    return array.tolist() if array.dtype.hasobject else array.tobytes()


def assert_same(received, sent):
    assert type(received) is type(sent)
    if isinstance(sent, np.ndarray):
        assert (received.shape, received.dtype) == (sent.shape, sent.dtype)
        assert leaves(received) == leaves(sent)
    elif isinstance(sent, dict):
        assert list(received) == list(sent)
        assert_same(list(received.values()), list(sent.values()))
    elif isinstance(sent, list | tuple):
        for one, other in zip(received, sent, strict=True):
            assert_same(one, other)
    elif isinstance(sent, Step):
        assert_same(vars(received), vars(sent))
    else:
        assert received == sent


GRID = np.arange(240.0).reshape(4, 6, 10)
ALIGNED = np.dtype([("flag", "?"), ("where", ">f8", (2,)), ("name", "U3")], align=True)
ARRAYS = {
    "fortran": lambda place: place(np.asfortranarray(GRID)),
    "stepped": lambda place: place(GRID)[::2, 1::3, 2:9:4],
    "reversed": lambda place: place(GRID)[::-1, :, ::-2],
    "transposed": lambda place: place(GRID).transpose(1, 2, 0),
    "broadcast": lambda place: np.broadcast_to(place(GRID)[0, 0], (7, 10)),
    "big-endian": lambda place: place(GRID.astype(">i4"))[:, ::2],
    "unaligned": lambda place: place(np.arange(81, dtype="uint8"))[1:].view("int64"),
    "bool": lambda place: place(GRID % 3 == 0),
    "complex": lambda place: place(GRID * 1j + 1),
    "dates": lambda place: place(GRID.astype("int64").astype("datetime64[ms]"))[::2],
    "no dimensions": lambda place: place(np.array(2.5, "float16")),
    "empty": lambda place: place(np.empty((3, 0, 2), ">u2")),
    "empty slice": lambda place: place(GRID)[4:],
    "structured": lambda place: place(np.array([(True, (1, 2), "abc")] * 4, ALIGNED))[::-1],
    "one field": lambda place: place(np.array([(True, (1, 2), "abc")] * 4, ALIGNED))["where"],
    "objects": lambda place: np.array([{"a": 1}, None, "text"], object),
    "object field": lambda place: np.array([(1, [2])], [("n", "i4"), ("o", "O")]),
    "subclass": lambda place: place(GRID).view(np.recarray),
}


@pytest.mark.parametrize("kind", ARRAYS)
def test_arrays_arrive_with_their_values_shape_and_dtype(arena, kind):
    for place in (np.asarray, arena.copy):
        sent = ARRAYS[kind](place)
        assert_same(arena.get(arena.put(sent)), sent)
        assert_same(arena.get(arena.put([sent])), [sent])
    del sent
    assert held_bytes(arena) == 0


@st.composite
def views(draw, arena):
    dtype = draw(arrays.scalar_dtypes() | arrays.unicode_string_dtypes() | arrays.array_dtypes())
    shape = draw(arrays.array_shapes(min_dims=0, min_side=0, max_side=5))
    if draw(st.integers(0, 7)) == 0:
        shape = (*shape[:1], 70_000 // dtype.itemsize)
    array = draw(st.sampled_from([np.empty, arena.empty]))(shape, dtype)
    noise = np.random.default_rng(draw(st.integers(0, 99))).bytes(array.nbytes)
    array.reshape(-1).view("uint8")[:] = np.frombuffer(noise, "uint8")
    array = array.transpose(draw(st.permutations(range(array.ndim))))
    return array[(*(draw(st.slices(max(length, 1))) for length in array.shape), ...)]


def nested(arena):
    return st.recursive(
        views(arena) | st.none() | st.integers() | st.text(max_size=5) | st.binary(max_size=5),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.text(max_size=3), inner, max_size=3)
            | st.builds(Pair, inner, inner)
            | st.builds(Step, inner, st.just(1.5))
        ),
        max_leaves=5,
    )


def test_any_nesting_of_dtypes_shapes_and_strides_makes_the_round_trip(arena):
    queue = arena.queue("round trip")

    @settings(
        derandomize=True,
        deadline=None,
        database=None,
        max_examples=1000 if "FULL_COUNTS" in os.environ else 40,
        suppress_health_check=list(HealthCheck),
    )
    @given(views(arena) | nested(arena))
    def round_trip(sent):
        assert_same(arena.get(arena.put(sent)), sent)
        queue.put(sent)
        assert_same(queue.get(), sent)

    round_trip()


def test_other_picklable_objects_arrive(arena):
    large = np.random.default_rng(1).bytes(MiB)
    for sent in (None, b"", large, bytearray(large), "é" * MiB, {1, 2}, range(5), np.float32(2)):
        assert_same(arena.get(arena.put(sent)), sent)
    masked = np.ma.array([1, 2], mask=[True, False])
    assert arena.get(arena.put(masked)).tolist() == [None, 2]
    loop = [np.ones(3)]
    loop += [loop[0], loop]
    received = arena.get(arena.put(loop))
    assert received[0] is received[1]
    assert received[2] is received


def test_what_lies_in_the_arena_is_not_copied(arena):
    array = arena.zeros((2048, 2048), "uint8")
    whole, corner = arena.get(arena.put((array, array[:1000:-7, 5::3])))
    assert arena.info().peak_bytes < array.nbytes + 64 * KiB
    array[-1, 5] = 9
    assert whole[-1, 5] == corner[0, 0] == 9


def test_another_arenas_array_is_copied(open_arena):
    first, second = open_arena(), open_arena()
    received = second.get(second.put(first.copy(GRID)))
    assert (held_bytes(first), received in second) == (0, True)
    assert_same(received, GRID)


def test_each_large_array_of_a_message_is_freed_on_its_own(arena):
    batch = arena.get(arena.put({"obs": np.ones(MiB), "act": np.ones(MiB, "uint8"), "n": GRID}))
    assert all(address(array) % 64 == 0 for array in batch.values())
    del batch["obs"]
    assert MiB < held_bytes(arena) < MiB + 64 * KiB


@pytest.fixture(params=["ticket", "queue"])
def carrier(request, arena):
    """A function that sends an object, and returns one that receives it."""
    queue = arena.queue("carrier")

    def send(sent):
        if request.param == "ticket":
            return functools.partial(arena.get, arena.put(sent))
        queue.put(sent)
        return queue.get

    return send


@pytest.mark.parametrize("nbytes", [100, MiB])
@pytest.mark.parametrize("sender_is_first", [True, False])
def test_a_receiver_may_write_whoever_wins_the_race(arena, carrier, nbytes, sender_is_first):
    array = arena.zeros(nbytes, "uint8")
    place, receive = address(array), carrier([array, array[1:], array[:0]])
    if sender_is_first:
        del array
    whole, rest, nothing = receive()
    rest[0] = 7
    assert (whole[1], whole in arena, nothing.flags.writeable) == (7, True, True)
    if sender_is_first:
        assert address(whole) == place
    else:
        assert not array.any()
    assert carrier(whole)()[1] == 7


def test_a_receiver_in_another_process_may_always_write(arena):
    queue = arena.queue("raced", maxsize=1)

    def produce():
        for _ in range(100):
            queue.put(arena.zeros(32 * KiB, "uint8"), timeout=60)

    producer = multiprocessing.get_context("fork").Process(target=produce, daemon=True)
    producer.start()
    for _ in range(100):
        queue.get(timeout=60).fill(1)
    producer.join()
    assert producer.exitcode == 0


def test_what_was_read_only_to_its_sender_arrives_writable(arena):
    frozen = np.zeros(100, "uint8")
    frozen.flags.writeable = False
    arena.get(arena.put(frozen))[0] = 1
    arena.get(arena.put([frozen]))[0][0] = 1


@pytest.mark.parametrize("nbytes", [100, MiB])
def test_the_arrays_of_a_standing_ticket_are_read_only(arena, carrier, nbytes):
    received = arena.get(arena.put(np.full(nbytes, 7, "uint8"), once=False))
    with pytest.raises(ValueError, match="read-only"):
        received[1] = 8
    with pytest.raises(ValueError, match="WRITEABLE"):
        received.flags.writeable = True
    carrier(received)()[1] = 8
    assert received[1] == 7


@pytest.mark.parametrize("nbytes", [100, MiB])
def test_a_write_does_not_reach_an_array_that_a_fork_still_holds(arena, in_child, nbytes):
    kept, also_kept = arena.zeros(nbytes, "uint8"), arena.zeros(nbytes, "uint8")
    queue = arena.queue("forked")
    in_child(lambda: queue.put(kept))
    ticket = in_child(lambda: arena.put(also_kept))
    queue.get()[0] = arena.get(ticket)[0] = 1
    assert kept[0] == also_kept[0] == 0


def private_bytes():
    status = pathlib.Path("/proc/self/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) * KiB


def test_copy_on_write_copies_only_what_is_written(arena, carrier):
    rows = arena.zeros((2048, 8 * KiB), "uint8")
    before = private_bytes()
    received = [carrier(sent)() for sent in [rows, rows[1:], rows[5:9], rows[7]] * 4]
    passed_on = carrier(received[0])()
    for number, array in enumerate([*received, passed_on]):
        array.flat[-1] = 1 + number
    assert [array.flat[-1] for array in received] == list(range(1, 17))
    assert private_bytes() - before < rows.nbytes // 2
    assert arena.info().peak_bytes < rows.nbytes + MiB
    assert not rows.any()


def test_of_two_readers_of_a_one_time_ticket_one_gets_the_object(arena):
    ticket = arena.put(new_pair())
    slower = arena._open_handle().begin_get(ticket)
    assert_same(arena.get(ticket), new_pair())
    with pytest.raises(objarena.TicketError, match="claimed"):
        _ = slower.committed
    assert held_bytes(arena) == 0


def new_pair():
    return [np.full(MiB, 1, "uint8"), np.full(MiB, 2, "uint8")]


def test_claim_refuses_an_object_of_several_blocks_and_leaves_it_whole(arena):
    ticket = arena.put(new_pair())
    with pytest.raises(objarena.ArenaError, match=r"get\(\) in Python"):
        arena.claim(ticket)
    assert_same(arena.get(ticket), new_pair())


@pytest.mark.parametrize("once", [True, False])
def test_an_object_with_a_ticket_for_each_block_can_be_read_and_revoked(arena, once):
    def put_as_release_0_1():
        part = arena.allocate(MiB, zero=True)
        stream = pickle.dumps(((MiB,), "B", 0, None))
        fields = 2, 2 - once, 2, 1, 0, 96, len(stream), 1, 0, MiB
        head = struct.pack("=8sHHIQ6Q", b"\x89oapy\r\n\x01", *fields)
        block = arena.allocate(96 + len(stream))
        memoryview(block)[:] = head + arena.share(part, once=once) + stream
        return arena.share(block, once=once)

    ticket = put_as_release_0_1()
    assert_same(arena.get(ticket), np.zeros(MiB, "uint8"))
    arena.revoke(put_as_release_0_1() if once else ticket)
    assert held_bytes(arena) == 0


def test_a_standing_ticket_is_read_until_it_is_revoked(arena):
    sent = {"weights": np.ones(MiB), "bias": arena.copy(GRID), "more": np.zeros(MiB)}
    ticket = arena.put(sent, once=False)
    first, second = arena.get(ticket), arena.get(ticket)
    assert address(first["weights"]) == address(second["weights"])
    arena.revoke(ticket)
    assert_same(first, sent)
    with pytest.raises(objarena.TicketError, match="revoked"):
        arena.get(ticket)
    del sent, first, second
    assert held_bytes(arena) == 0


def test_revoking_frees_every_part(arena):
    ticket = arena.put([np.ones(MiB), np.ones(MiB), arena.zeros(MiB)])
    assert held_bytes(arena) > 24 * MiB
    arena.revoke(ticket)
    assert held_bytes(arena) == 0
    with pytest.raises(objarena.TicketError):
        arena.revoke(ticket)


def test_a_bad_ticket_is_refused_and_costs_nothing(open_arena):
    arena, other = open_arena(), open_arena()
    ticket = arena.put([np.ones(MiB), np.ones(MiB)])
    with pytest.raises(objarena.TicketError, match="damaged"):
        arena.get(ticket[:-1] + bytes([ticket[-1] ^ 1]))
    with pytest.raises(objarena.TicketError, match="open that arena by its id"):
        other.get(ticket)
    with pytest.raises(ValueError, match="23 bytes"):
        arena.get(ticket[:-1])
    with pytest.raises(TypeError):
        arena.get(ticket.hex())
    assert arena.get(bytearray(ticket))[1].sum() == MiB
    with pytest.raises(objarena.TicketError, match="claimed"):
        arena.get(ticket)


def test_a_put_that_fails_leaves_nothing(arena):
    with pytest.raises(objarena.ArenaFull):
        arena.put([np.empty(40 * MiB, "uint8"), np.empty(40 * MiB, "uint8")])
    with pytest.raises(TypeError, match="pickle"):
        arena.put([np.ones(MiB), threading.Lock()])
    assert held_bytes(arena) == 0


def test_more_arrays_than_a_message_has_parts_arrive(arena):
    sent = [arena.copy([number]) for number in range(1500)]
    queue = arena.queue("many")
    queue.put(sent)
    for received in (queue.get(), arena.get(arena.put(sent))):
        assert np.concatenate(received).tolist() == list(range(1500))
    del sent, received
    assert held_bytes(arena) == 0


def test_plain_bytes_arrive_as_a_block(arena):
    block = arena.allocate(5)
    memoryview(block)[:] = b"hello"
    received = arena.get(arena.share(block))
    assert (type(received), bytes(received)) == (objarena.Block, b"hello")


@pytest.mark.parametrize(
    ("offset", "value", "words"),
    [
        (7, 2, "a later objarena made it, in format 2"),
        (8, 9, "a later objarena made it"),  # the kind
        (10, 9, "damaged"),  # the carrier
        (15, 1, "damaged"),  # the number of parts
        (23, 1, "damaged"),  # the number of buffers
        (63, 128, "damaged"),  # the offset of the first buffer
    ],
)
def test_a_head_that_cannot_be_read_is_an_error_and_not_plain_bytes(arena, offset, value, words):
    head = arena.claim(arena.put(np.ones(5)))
    memoryview(head)[offset] = value
    with pytest.raises(ValueError, match=words):
        arena.get(arena.share(head))


def test_a_message_of_the_first_format_can_be_read(arena):
    stream = (
        b"\x80\x05\x8c\x11objarena._message\x8c\x0e_rebuild_array\x93"
        b"\x97(K\x03\x85\x8c\x01BK\x00K\x01\x85t\x86R."
    )
    head = struct.pack("=8sHHIQ6Q", b"\x89oapy\r\n\x01", 1, 1, 1, 1, 0, 72, len(stream), 0, 128, 3)
    block = arena.allocate(131)
    memoryview(block)[:] = (head + stream).ljust(128) + b"\x07\x08\x09"
    assert_same(arena.get(arena.share(block)), np.array([7, 8, 9], "uint8"))
