# SPDX-License-Identifier: GPL-2.0
"""A hand-over that an exception or a kill interrupts happens whole or not at all."""

import _thread
import collections
import contextlib
import ctypes
import itertools
import os
import random
import signal
import struct
import subprocess
import time

import numpy as np
import pytest

import objarena
from books import KiB, eventually, held_bytes, report

SEED = int(os.environ.get("SEED", "1"))
INSIDE, OUTSIDE = 2, 2
PARTS = 1 + INSIDE + OUTSIDE


class Interruption(Exception):
    pass


def new_object(arena):
    inside = [arena.copy(np.full(16 * KiB, n, "uint8")) for n in range(INSIDE)]
    return inside + [np.full(64 * KiB, INSIDE + n, "uint8") for n in range(OUTSIDE)]


def assert_whole(received):
    assert [array[-1] for array in received] == list(range(INSIDE + OUTSIDE))


class Handover:
    """Each method prepares a call. It returns that, and a function which takes what is left.

    The second gets the call's result, if there is one, and returns whether the call has happened.
    """

    def __init__(self, arena):
        self.arena = arena
        self.queue = arena.queue("interrupted", maxsize=2)

    def _take(self, ticket):
        try:
            received = self.arena.get(ticket)
        except objarena.TicketError:
            return False
        assert_whole(received)
        return True

    def put(self):
        sent = new_object(self.arena)
        return lambda: self.arena.put(sent), lambda ticket: bool(ticket) and self._take(ticket)

    def get(self):
        ticket = self.arena.put(new_object(self.arena))
        return lambda: self.arena.get(ticket), lambda _: not self._take(ticket)

    def revoke(self):
        ticket = self.arena.put(new_object(self.arena))
        return lambda: self.arena.revoke(ticket), lambda _: not self._take(ticket)

    def share(self):
        block = self.arena.allocate("16K")
        return lambda: self.arena.share(block), lambda ticket: bool(ticket) and self._claim(ticket)

    def _claim(self, ticket):
        with contextlib.suppress(objarena.TicketError):
            return self.arena.claim(ticket).nbytes == 16 * KiB
        return False

    def claim(self):
        ticket = self.arena.share(self.arena.allocate("16K"))
        return lambda: self.arena.claim(ticket), lambda _: not self._claim(ticket)

    def _dequeue(self):
        *objects, last = [self.queue.get_nowait() for _ in range(self.queue.qsize())]
        assert last == "last" and len(objects) <= 1
        for received in objects:
            assert_whole(received)
        return bool(objects)

    def queue_put(self):
        sent = new_object(self.arena)

        def take(_):
            self.queue.put("last")
            return self._dequeue()

        return lambda: self.queue.put(sent), take

    def queue_get(self):
        self.queue.put(new_object(self.arena))
        self.queue.put("last")
        return lambda: self.queue.get(), lambda _: not self._dequeue()

    def iteration(self):
        def first():
            for received in self.queue:
                return received

        return first, self.queue_get()[1]


@contextlib.contextmanager
def handling_alarms(handler):
    previous = signal.signal(signal.SIGALRM, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, previous)


def is_learning_a_site(frame):
    """Only some calls do that, so counting its places would skip others."""
    while frame and frame.f_code.co_filename != __file__:
        if frame.f_code is objarena._sites._Scope.learn.__code__:
            return True
        frame = frame.f_back
    return False


class Countdown:
    """A handler that stays pending, so Python runs it at every place where a handler can run."""

    left = None

    def __call__(self, number, frame):
        if self.left is None:
            return
        if not is_learning_a_site(frame):
            if not self.left:
                self.left = None
                raise Interruption
            self.left -= 1
        # After a plain call, Python would run the handler again in here.
        for _ in map(_thread.interrupt_main, [number]):
            return

    def start(self, places):
        self.left = places
        _thread.interrupt_main(signal.SIGALRM)


@pytest.mark.parametrize(
    "name", ["put", "get", "share", "claim", "queue_put", "queue_get", "iteration"]
)
def test_a_call_that_raises_has_not_happened_wherever_a_handler_runs(arena, name):
    handover, countdown = Handover(arena), Countdown()
    for places in itertools.count():
        call, take = getattr(handover, name)()
        result, returned = None, False
        with handling_alarms(countdown):
            try:
                countdown.start(places)
                result = call()
                returned, countdown.left = True, None
            except Interruption:
                assert not take(None), f"it happened, and raised at place {places}"
        if returned:
            assert take(result)
        del call, take, result
        assert held_bytes(arena) == 0, f"at place {places}"
        if returned:
            break
    assert places > 3


class Moments:
    """Random delays. Their range follows the length of the call, whatever the machine's speed."""

    def __init__(self, generator):
        self.generator = generator
        self.longest = 0.002

    def choose(self):
        return self.generator.uniform(1e-6, self.longest)

    def learn(self, interrupted):
        self.longest *= 1.04 if interrupted else 0.8


def run_until_exception(call, seconds):
    armed = True

    def interrupt(number, frame):
        if armed:
            raise Interruption

    with handling_alarms(interrupt):
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds)
            result = call()
            armed = False
        except Interruption:
            return True, None
        signal.setitimer(signal.ITIMER_REAL, 0)
    return False, result


LIBC = ctypes.CDLL(None)


def run_until_kill(call, seconds):
    """Makes the call in a child, and returns whether SIGKILL came before its end."""
    timer = ctypes.c_void_p()
    event = struct.pack("Pii", 0, signal.SIGKILL, 0).ljust(64, b"\0")
    delay = struct.pack("4l", 0, 0, *divmod(int(seconds * 1e9), 10**9))
    child = os.fork()
    if not child:
        status = 1
        try:
            assert not LIBC.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer))
            LIBC.timer_settime(timer, 0, delay, None)
            call()
            status = LIBC.timer_delete(timer)
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def release_finished_put(arena):
    """A put that was finished has made one whole ticket, though its sender died with it."""
    eventually(lambda: sum(client["alive"] for client in report(arena)["clients"]) == 1)
    holds = [hold for site in report(arena)["sites"] for hold in site["holds"]]
    left = sum(hold["count"] for hold in holds if hold["kind"] == "ticket")
    assert left in (0, PARTS)
    subprocess.run(["arenactl", "release", arena.name, "--all", "--idle", "0"], capture_output=True)


def test_a_thousand_calls_that_are_interrupted_at_random_leave_nothing_behind(arena):
    handover, generator = Handover(arena), random.Random(SEED)
    moments = collections.defaultdict(lambda: Moments(generator))
    kills = 500 if "FULL_COUNTS" in os.environ else 100
    for number in range(1000):
        name = generator.choice(["put", "put", "get", "get", "revoke", "queue_put", "queue_get"])
        by_kill, interrupted = number % (1000 // kills) == 0, False
        while not interrupted:
            call, take = getattr(handover, name)()
            seconds, result = moments[name, by_kill].choose(), None
            if by_kill:
                interrupted = run_until_kill(call, seconds)
            else:
                interrupted, result = run_until_exception(call, seconds)
            moments[name, by_kill].learn(interrupted)
            happened = take(result)
            if not by_kill and name != "revoke":
                assert happened != interrupted, f"{name} number {number}"
            del call, take, result
            if by_kill and name == "put" and held_bytes(arena):
                release_finished_put(arena)
            eventually(lambda: held_bytes(arena) == 0, seconds=60 if by_kill else 0)


class Unloadable:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.stat, (self.path,)


def test_a_ticket_outlasts_a_failure_to_unpickle(arena, tmp_path):
    ticket = arena.put([new_object(arena), Unloadable(str(tmp_path / "needed"))])
    with pytest.raises(FileNotFoundError):
        arena.get(ticket)
    (tmp_path / "needed").touch()
    assert_whole(arena.get(ticket)[0])
    assert held_bytes(arena) == 0


def test_an_object_that_cannot_be_unpickled_does_not_block_its_queue(arena):
    queue = arena.queue("poisoned")
    queue.put(Unloadable("/no such file"))
    queue.put("next")
    with pytest.raises(FileNotFoundError):
        queue.get()
    assert (queue.get_nowait(), held_bytes(arena)) == ("next", 0)


class Interrupting:
    """A signal arrives while this is unpickled."""

    def __reduce__(self):
        return signal.raise_signal, (signal.SIGALRM,)


def time_out(*arguments):
    raise TimeoutError


@pytest.mark.parametrize("handler", [time_out, signal.default_int_handler])
def test_an_object_goes_back_to_its_queue_whatever_a_handler_raises(arena, handler):
    queue = arena.queue("timed")
    queue.put([Interrupting(), new_object(arena)])
    queue.end()
    with handling_alarms(handler), pytest.raises((TimeoutError, KeyboardInterrupt)):
        queue.get()
    with handling_alarms(signal.SIG_IGN):
        assert_whole(queue.get_nowait()[1])


timeouts = []


def time_out_from_outside():
    """As stopit and func_timeout do it, from their own thread."""
    while timeouts:
        thread = ctypes.c_ulong(_thread.get_ident())
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(timeouts.pop()))
    return "loaded"


class Slow:
    def __reduce__(self):
        return time_out_from_outside, ()


def test_an_object_goes_back_to_its_queue_after_an_asynchronous_exception(arena):
    queue = arena.queue("slow")
    queue.put(Slow())
    timeouts.append(TimeoutError)
    with pytest.raises(TimeoutError):
        queue.get()
    assert queue.get_nowait() == "loaded"


def test_an_object_of_a_later_release_stays_in_its_queue(arena):
    queue = arena.queue("mixed")
    queue._opened()[1].send(99, (b"",), (), 0)
    with pytest.raises(ValueError, match="a later objarena"):
        queue.get()
    assert queue.qsize() == 1
