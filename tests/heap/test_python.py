# SPDX-License-Identifier: GPL-2.0
"""Python: objects, arrays, tensors, whose line it is, and keepers."""

import os
import signal
import subprocess

import pytest
from pytest import approx
from tracking import (
    JOBS,
    PYTHON,
    MiB,
    Sites,
    eventually,
    final_sites,
    line_of,
    live_sites,
    look,
    recorded_sites,
    run,
    started,
)

OBJECTS = JOBS / "objects.py"
LEAK = JOBS / "leak.py"


def check_objects(*command, **keywords):
    with started(*command, OBJECTS, **keywords) as job:
        sites = look(job, OBJECTS)
    held = int(job.greeting)
    assert held >= 96 * MiB
    for mark in "small", "generator", "shrunk":
        assert sites.bytes(mark) == approx(held, rel=0.1), mark
    # A sampled object may live on in one of Python's free lists.
    assert sites.bytes("dropped") < MiB / 8
    assert sites.total() == approx(3 * held + 22 * MiB, rel=0.1)
    return sites


def test_objects_are_estimated_within_a_tenth(python):
    copied = check_objects(python)["through the library"]
    assert copied["bytes"] == approx(5 * MiB, rel=0.05)
    assert (copied["site"]["function"], copied["site"]["user_frame"]) == ("inner", True)
    assert copied["stack"][0] == f"{OBJECTS}:{line_of(OBJECTS, 'caller')} outer"
    assert copied["stack"][-1] == f"{OBJECTS}:{line_of(OBJECTS, 'module')} <module>"


def test_a_walk_keeps_none_of_the_programs_locals_alive(python):
    code = """if True:
        import ctypes, gc, os, time, weakref
        stem = ctypes.CFUNCTYPE(ctypes.c_char_p)(("objarena_heap_stem", ctypes.CDLL(None)))()
        class Local: pass
        def step():
            local = Local()
            alive.add(local)
            kept.append(bytes(1 << 19))
            return [str(time.sleep(0.002)) for _ in range(10)]
        gc.disable()
        kept, alive = [], weakref.WeakSet()
        while not os.path.exists(stem + b".keepers.json"):
            step()
        print(len(alive))"""
    result = run(python, "-c", code)
    assert (result.returncode, result.stdout) == (0, "0\n"), result.stderr


def test_objects_count_once_when_python_takes_them_from_malloc():
    check_objects(PYTHON, env=os.environ | {"PYTHONMALLOC": "malloc"})


def test_pythons_own_checks_of_its_heap_stay_content():
    code = """if True:
        import sys, tracemalloc
        before = sys.getallocatedblocks()
        for _ in range(10):
            held = [bytes(100) for _ in range(5000)]
        del held
        print(abs(sys.getallocatedblocks() - before) < 50)
        tracemalloc.start()
        held = [bytes(100) for _ in range(5000)]
        tracemalloc.stop()"""
    result = run(PYTHON, "-X", "dev", "-c", code)
    assert (result.returncode, result.stdout) == (0, "True\n"), result.stderr


def test_objects_are_counted_after_an_earlier_tracemalloc_stops():
    code = "import tracemalloc; tracemalloc.stop()\nheld = [bytes(450) for _ in range(140_000)]"
    largest = final_sites(None, PYTHON, "-X", "tracemalloc", "-c", code).all[0]
    assert largest["bytes"] == approx(64 * MiB, rel=0.15)


def test_arrays_and_tensors_are_traced_to_their_lines():
    sites = live_sites(JOBS / "arrays.py", PYTHON, JOBS / "arrays.py")
    expected = {"tensors": 16, "product": 4, "array": 8, "small tensors": 64, "small arrays": 64}
    for mark, mebibytes in expected.items():
        # A BLAS may keep buffers of its own at the line of a product.
        assert sites.bytes(mark) >= 0.9 * mebibytes * MiB, mark
        assert mark == "product" or sites.bytes(mark) <= 1.1 * mebibytes * MiB, mark
    assert sites["small arrays"]["count"] == approx(8192, rel=0.1)
    assert sites.bytes("spin") < MiB


def largest_site(*command, **keywords):
    site = final_sites(None, *command, **keywords).all[0]["site"]
    return site["file"], site["line"], site["user_frame"]


@pytest.mark.parametrize("options", [[], ["-I", "-S"]], ids=["plain", "isolated"])
def test_the_very_first_statement_is_traced(python, options):
    assert largest_site(python, *options, "-c", "x = bytes(9 << 20)") == ("<string>", 1, True)


def test_installed_packages_are_passed_unless_the_user_claims_them(tmp_path):
    packages = tmp_path / "site-packages"
    packages.mkdir()
    library, script = packages / "library.py", tmp_path / "script.py"
    library.write_text("def make(depth):\n  return make(depth - 1) if depth else bytes(9 << 20)")
    script.write_text("import library\n\nheld = library.make(100)")
    env = os.environ | {"PYTHONPATH": str(packages)}
    assert largest_site(PYTHON, script, env=env) == (str(script), 3, True)
    claimed = env | {"OBJARENA_USER_CODE": f"/nowhere:{packages}"}
    assert largest_site(PYTHON, script, env=claimed) == (str(library), 2, True)
    disowned = env | {"OBJARENA_LIBRARY_CODE": str(tmp_path)}
    assert largest_site(PYTHON, script, env=disowned) == (str(library), 2, False)


def test_code_at_a_reused_address_keeps_its_own_name():
    code = """if True:
        held = []
        for i in range(20):
            exec(compile("held.append(bytes(1 << 20))", f"/cells/{i}.py", "exec"))"""
    files = {site["site"]["file"] for site in final_sites(None, PYTHON, "-c", code).all}
    assert files >= {f"/cells/{i}.py" for i in range(20)}


@pytest.mark.parametrize("file", ["None", "f'/tmp/ipykernel_7/{len(code)}.py'"])
def test_notebook_cells_are_named_as_in_tracebacks(file, tmp_path):
    code = f"""if True:
        from IPython import InteractiveShell
        shell = InteractiveShell.instance()
        usual = shell.compile.get_code_name
        shell.compile.get_code_name = lambda code, *rest: {file} or usual(code, *rest)
        shell.run_cell("pass", store_history=True)
        shell.run_cell("pass\\nheld = bytes(99 << 20)", store_history=True)
        print("ready", flush=True)
        input()"""
    with started(PYTHON, "-c", code, env=os.environ | {"IPYTHONDIR": str(tmp_path)}) as job:
        site = look(job).all[0]["site"]
    assert (site["file"], site["line"]) == ("Cell In[2]", 2)


def test_odd_file_names_stay_text(tmp_path):
    script = tmp_path / os.fsdecode('\x1b[31m"é漢🙂\n<b>'.encode() + b"\xff.py")
    script.write_text("held = bytes(9 << 20)")
    assert "é漢🙂" in largest_site(PYTHON, script)[0]
    report = run(PYTHON, script, options=["--all"]).stderr
    assert "\x1b" not in report
    assert "é漢🙂\\n<b>\\xff.py:1" in report


def test_every_descendant_is_tracked():
    family = JOBS / "family.py"
    with started(PYTHON, family) as job:
        assert job.stdout.read(7) == "......."
        owners = look(job, family)["held"]["owners"]
    assert sorted(owner["bytes"] // MiB for owner in owners) == [1, 2, 3, 4, 5, 6, 7]


def test_the_keeper_is_found_while_the_main_thread_is_blocked(python):
    def holder():
        return next((site["holder"] for site in look(job, LEAK).find("leak")), None)

    with started(python, LEAK, "thread") as job:
        found = eventually(holder)
    assert (found["name"], found["type"]) == ("Env.history", "list")
    assert job.returncode == 0


def test_the_keeper_is_known_after_a_kill_without_being_asked_for(runs):
    with started(PYTHON, LEAK, options=["--json"]) as job:
        published = eventually(
            lambda: [
                path for path in runs.glob("*/*.keepers.json") if "history" in path.read_text()
            ]
        )
        os.kill(int(published[0].name.split("-")[0]), signal.SIGKILL)
        report = job.communicate()[1]
    assert job.returncode == -signal.SIGKILL
    assert Sites(report, LEAK)["leak"]["holder"]["name"] == "Env.history"


def test_a_leak_can_fail_the_run_and_is_in_the_recording(tmp_path):
    recording = tmp_path / "recording"
    options = ["--fail-on", "leak", "--patience", "2s", "--record", recording]
    with started(PYTHON, LEAK, options=options) as job:
        eventually(lambda: "leak" in [site["verdict"] for site in recorded_sites(recording)])
        report = job.communicate()[1]
    assert job.returncode == 4
    assert f"leak.py:{line_of(LEAK, 'leak')} Env.step" in report
    assert "Env.history: list" in report
    assert run(PYTHON, "-c", "pass", options=["--fail-on", "leak"]).returncode == 5


def test_the_keeper_is_found_of_what_grows_only_a_little_in_each_worker(tmp_path):
    code = """if True:
        import os, select, sys
        for _ in range(4):
            os.fork()
        print(flush=True)
        history = []
        while not select.select([sys.stdin], [], [], 0.1)[0]:
            history.append(bytes(30_000 if len(history) < 40 else 0))
            passing = bytes(1 << 20)"""
    recording = tmp_path / "recording"
    with started(PYTHON, "-c", code, options=["--record", recording]):
        eventually(lambda: any("history" in str(s["holder"]) for s in recorded_sites(recording)))


def test_the_program_sees_no_change(python):
    code = """if True:
        import os, sys
        held = [bytes(100) for _ in range(10_000)]
        print(sys.path, len(os.listdir("/proc/self/task")), os.listdir("/proc/self/fd"))
        print([line for line in open("/proc/self/status") if line[:4] in "SigB SigI SigC"])"""
    alone = subprocess.run([python, "-c", code], capture_output=True, text=True, input="")
    assert run(python, "-c", code).stdout == alone.stdout != ""


def test_an_unhandled_interrupt_still_ends_python_by_its_signal(python):
    code = "held = [bytes(9 << 20)]\nraise KeyboardInterrupt"
    assert run(python, "-c", code).returncode == -signal.SIGINT
