# SPDX-License-Identifier: GPL-2.0
"""A program under `arenactl run` does what it does alone, also during searches for keepers."""

import subprocess
import textwrap

from running import run, verdict_at, write

# grow() keeps a little more, and is true until two searches have ended. Alone, it counts its calls.
# It calls only compiled functions, which no test replaces.
GROWING = """
import ctypes, os, sys
from posix import access, unlink
from time import sleep

stem = getattr(ctypes.CDLL(None), "objarena_heap_stem", None)
if stem:
    stem.restype = ctypes.c_char_p
    publication = stem() + b".keepers.json"
kept, searches = [], 0

def grow():
    global searches
    kept.append(bytes(256 << 10))  # the culprit
    sleep(len(kept) / 5000)
    assert len(kept) < 1000, "no search came"
    if not stem:
        return len(kept) < 30
    if access(publication, os.F_OK):
        unlink(publication)
        searches += 1
    return searches < 2 or len(kept) < 30
"""


def watched_output(directory, python, program):
    """It must be what the program prints alone."""
    path = write(directory, GROWING + textwrap.dedent(program))
    alone = subprocess.run([python, path], capture_output=True, text=True, check=True)
    done, report = run(path, python=python)
    assert (done.returncode, done.stdout, done.stderr) == (0, alone.stdout, alone.stderr)
    assert verdict_at(report, path, "the culprit")["holder"]["name"] == "job.kept"
    return done.stdout


def test_nothing_that_the_program_has_replaced_is_called(tmp_path, python):
    program = """
        import builtins, faulthandler, gc, json, threading, time
        faulthandler.dump_traceback_later(120, exit=True)
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        called = set()
        def spy_on(module, name):
            original = getattr(module, name)
            def spy(*arguments, **options):
                called.add(name)
                return 0.0 if name == "monotonic" else original(*arguments, **options)
            setattr(module, name, spy)
        for module, names in {
            time: "monotonic thread_time", json: "dumps", os: "rename open lstat",
            builtins: "open __import__", gc: "disable get_referents", sys: "_current_frames",
        }.items():
            for name in names.split(): spy_on(module, name)
        while grow(): pass
        print(called)
        """
    assert watched_output(tmp_path, python, program) == "set()\n"


def test_no_module_comes_during_a_loop_over_them(tmp_path, python):
    program = """
        for name in sys.modules:
            while grow(): pass
        print(sorted(sys.modules))
        """
    watched_output(tmp_path, python, program)


def test_no_asynchronous_exception_is_lost(tmp_path, python):
    # One call of compiled code has a search scheduled, and then raises: both are pending at once.
    program = """
        import functools, operator, threading
        class Timeout(Exception): pass
        raise_soon = functools.partial(
            ctypes.pythonapi.PyThreadState_SetAsyncExc,
            ctypes.c_ulong(threading.get_ident()), ctypes.py_object(Timeout))
        steps = [functools.partial(sleep, 0.05), functools.partial(bytes, 1 << 20), raise_soon]
        lost = 0
        while grow():
            try:
                list(map(operator.call, steps))
                for _ in range(100): pass
                lost += 1
            except Timeout:
                pass
        print(lost)
        """
    assert watched_output(tmp_path, python, program) == "0\n"


def test_a_signal_handler_interrupts_only_the_programs_own_code(tmp_path, python):
    program = """
        import signal
        graph, files = [[n] for n in range(100_000)], set()
        def handler(number, frame):
            files.add(frame.f_code.co_filename.rpartition("/")[2])
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
        while grow(): pass
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(files)
        """
    assert watched_output(tmp_path, python, program) == "{'job.py'}\n"


def test_garbage_waits_for_the_programs_own_collection(tmp_path, python):
    program = """
        import gc, weakref
        class Frame: pass
        gc.collect()
        frame = Frame(); frame.itself = frame
        garbage = weakref.ref(frame)
        del frame
        collections = []
        gc.callbacks.append(lambda phase, info: collections.append(info))
        grow()
        before = gc.get_count()
        before = gc.get_count()
        while grow(): pass
        print(gc.get_count()[0] - before[0], collections, garbage() is not None)
        """
    assert watched_output(tmp_path, python, program).endswith(" [] True\n")


def test_audit_hooks_and_profilers_see_only_the_program(tmp_path, python):
    program = """
        import atexit
        events = set()
        def audit(event, arguments):
            if event not in ("os.remove", "time.sleep", "object.__getattr__"):
                os.write(1, event.encode() + b" ")
        def profile(frame, event, argument):
            events.add(frame.f_code.co_name)
        atexit.register(lambda: print(sorted(events)))
        sys.setprofile(profile)
        sys.addaudithook(audit)
        while grow(): pass
        """
    watched_output(tmp_path, python, program)


def test_the_interpreter_has_nothing_of_the_samplers(tmp_path, python):
    program = """
        import atexit, gc, threading, types
        while grow(): pass
        print(sorted(sys.modules), sys.path, len(sys.meta_path), atexit._ncallbacks())
        print(threading.enumerate()[1:], len(sys._current_frames()))
        print(len(os.listdir("/proc/self/task")))
        print([each for each in gc.get_objects() if type(each) is types.FunctionType
               and "/lib/objarena/" in each.__code__.co_filename])
        """
    watched_output(tmp_path, python, program)


def test_atexit_is_the_programs_alone_and_the_last_search_still_runs(tmp_path, python):
    program = """
        import atexit
        class Anything:
            def __eq__(self, other): return not print("compared with", other)
        for empty in atexit._clear, atexit._run_exitfuncs, lambda: atexit.unregister(Anything()):
            atexit.register(print, "ran")
            empty()
            print(atexit._ncallbacks())
        atexit.register(lambda: [kept.append(bytes(1 << 20)) for _ in range(30)])  # at exit
        kept = []
        """
    path = write(tmp_path, program)
    done, report = run(path, python=python)
    assert done.stdout == subprocess.check_output([python, path], text=True)
    holder = verdict_at(report, path, "at exit")["holder"]
    assert (holder["name"], holder["count"]) == ("job.kept", 30)


def test_a_subinterpreter_runs_beside_the_searches(tmp_path, python):
    program = """
        try:
            import _interpreters as interpreters
        except ImportError:
            import _xxsubinterpreters as interpreters
        other = interpreters.create()
        interpreters.run_string(other, "import atexit, os; held = []")
        while grow():
            interpreters.run_string(other, "held = [bytes(1 << 20), [str(n) for n in range(999)]]")
        interpreters.run_string(other, "atexit._clear(); os.write(1, b'%d' % atexit._ncallbacks())")
        interpreters.destroy(other)
        """
    assert watched_output(tmp_path, python, program) == "0"


def test_searches_beside_a_blocked_main_thread_leave_room_for_pending_calls(tmp_path, python):
    program = """
        import threading
        nothing = ctypes.cast(ctypes.pythonapi.PyErr_Occurred, ctypes.c_void_p)
        def work():
            global searches
            searches = -2
            while grow(): pass
            print(sum(not ctypes.pythonapi.Py_AddPendingCall(nothing, None) for _ in range(30)))
        thread = threading.Thread(target=work)
        thread.start(); thread.join()
        """
    assert watched_output(tmp_path, python, program) == "30\n"
