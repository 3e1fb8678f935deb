# SPDX-License-Identifier: GPL-2.0
"""`arenactl run` as a wrapper: output, status, signals, job control, and what it cannot track."""

import os
import pathlib
import pty
import resource
import shutil
import signal
import subprocess
import tempfile

import pytest
from tracking import (
    ALLOCATE,
    ALLOCATE_SOURCE,
    ARENACTL,
    BUILD,
    JOBS,
    PROGRAMS,
    PYTHON,
    MiB,
    eventually,
    final_sites,
    run,
    started,
)

SIGNALS = [PYTHON, "-I", "-S", JOBS / "signals.py"]
NOBODY = 65534


def test_input_output_and_status_are_the_commands(tmp_path):
    script = 'cat; echo "$1" >&2; exit 42'
    options = ["--output", tmp_path / "report"]
    result = run("sh", "-c", script, "sh", "--json", input="in\n", options=options)
    assert (result.returncode, result.stdout, result.stderr) == (42, "in\n", "--json\n")
    assert "sh -c" in (tmp_path / "report").read_text()


def test_options_end_at_the_command():
    result = subprocess.run([ARENACTL, "run", "echo", "--all"], capture_output=True, text=True)
    assert result.stdout == "--all\n"


@pytest.mark.parametrize(("name", "status"), [("/no/such", 127), ("/etc/passwd", 126)])
def test_a_command_that_cannot_start_fails_as_in_a_shell(name, status):
    result = run(name)
    assert result.returncode == status
    assert f"cannot run '{name}'" in result.stderr


@pytest.mark.parametrize("option", ["--record", "--output"])
def test_an_unusable_file_is_refused_before_the_command_starts(option):
    result = run("echo", "started", options=[option, "/no/such/file"])
    assert (result.returncode, result.stdout) == (1, "")
    assert "/no/such/file" in result.stderr


def test_an_unusable_directory_is_refused_with_its_remedy():
    result = run("true", env=os.environ | {"OBJARENA_RUN_DIR": "/no/such"})
    assert result.returncode == 1
    assert "OBJARENA_RUN_DIR" in result.stderr


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL", "SIGSEGV", "SIGPIPE"])
def test_death_by_a_signal_is_passed_up(name):
    result = run("sh", "-c", f"ulimit -c 0; kill -{name[3:]} $$")
    assert result.returncode == -signal.Signals[name]


def test_ignored_and_blocked_signals_are_inherited():
    def prepare():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})

    command = ["grep", "^Sig[BI]", "/proc/self/status"]
    alone = subprocess.check_output(command, text=True, preexec_fn=prepare)
    assert run(*command, preexec_fn=prepare).stdout == alone


def test_each_signal_arrives_once_whether_sent_to_arenactl_or_its_group():
    with started(*SIGNALS, process_group=0) as job:
        for send in os.kill, os.killpg, os.kill, os.killpg:
            # Real-time signals queue up, so a second copy could not go unseen.
            send(job.pid, signal.SIGRTMIN)
            assert job.stdout.readline() == "SIGRTMIN\n"
        for number in signal.SIGUSR1, signal.SIGHUP:
            job.send_signal(number)
            assert job.stdout.readline() == f"{number.name}\n"
        job.terminate()
        assert job.communicate()[0] == ""
    assert job.returncode == 0


def test_ctrl_c_at_a_terminal_arrives_once():
    pid, terminal = pty.fork()
    if not pid:
        os.execv(ARENACTL, [ARENACTL, "run", "--output", "/dev/null", *SIGNALS])
    with open(terminal, "r+b", buffering=0) as screen:
        screen.readline()
        screen.write(b"\x03")
        assert b"SIGINT" in screen.readline()
        os.kill(pid, signal.SIGUSR1)
        assert b"SIGUSR1" in screen.readline()
        os.kill(pid, signal.SIGTERM)
        assert os.waitpid(pid, 0)[1] == 0


def state_of(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_the_job_stops_and_continues(send):
    with started(*SIGNALS, process_group=0) as job:
        send(job.pid, signal.SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(job.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
        assert state_of(int(job.greeting)) == "T"
        send(job.pid, signal.SIGCONT)
        job.terminate()
    assert job.returncode == 0


def test_the_command_can_be_stopped_and_continued_by_its_own_pid():
    with started(*SIGNALS) as job:
        os.kill(int(job.greeting), signal.SIGSTOP)
        eventually(lambda: state_of(int(job.greeting)) == "T")
        os.kill(int(job.greeting), signal.SIGCONT)
        job.terminate()
    assert job.returncode == 0


def children_of(pid):
    return [
        int(word) for word in pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    ]


def helpers_of(job):
    """The witness of signals, and the watcher."""
    eventually(lambda: len(children_of(job.pid)) == 3)
    return children_of(job.pid)[1:]


def read_what_is_left(runs):
    eventually(lambda: subprocess.run([ARENACTL, "stat"]) and not list(runs.iterdir()))


def test_killing_arenactl_kills_the_command(runs):
    with started(*SIGNALS) as job:
        helpers_of(job)
        job.kill()
        job.wait()
    eventually(lambda: state_of(int(job.greeting)) == "Z")
    read_what_is_left(runs)


def test_the_command_survives_arenactls_helpers(runs):
    with started(*SIGNALS) as job:
        for helper in helpers_of(job):
            os.kill(helper, signal.SIGKILL)
        job.send_signal(signal.SIGUSR1)
        assert job.stdout.readline() == "SIGUSR1\n"
        job.terminate()
        assert "there is no report" in job.communicate()[1]
    assert job.returncode == 0
    read_what_is_left(runs)


def test_the_witness_cannot_be_taken_for_arenactl_by_name():
    with started(*SIGNALS) as job:
        command_line = pathlib.Path(f"/proc/{helpers_of(job)[0]}/cmdline")
        eventually(lambda: command_line.read_text().strip("\0") == "signal-witness")
        job.terminate()


def test_closing_the_output_ends_it():
    with started("sh", "-c", "echo ready; exec >&-; read line") as job:
        assert job.stdout.read() == ""


def test_a_command_that_starts_its_own_group_keeps_the_terminal():
    pid, terminal = pty.fork()
    if not pid:
        command = ["timeout", "100", "sh", "-c", "read line; echo got $line"]
        os.execv(ARENACTL, [ARENACTL, "run", "--output", "/dev/null", *command])
    with open(terminal, "r+b", buffering=0) as screen:
        screen.write(b"it\n")
        assert [screen.readline(), screen.readline()] == [b"it\r\n", b"got it\r\n"]
        assert os.waitpid(pid, 0)[1] == 0


def test_a_descendant_can_opt_out():
    maps = ["cat", "/proc/self/maps"]
    assert "libobjarena-heap" in run("env", *maps).stdout
    assert "libobjarena-heap" not in run("env", "OBJARENA_HEAP_RUN=", *maps).stdout


def test_a_daemon_outlives_the_run_unharmed(tmp_path):
    os.mkfifo(tmp_path / "go")
    script = f"(read line <go; {ALLOCATE} large; echo $?) >out 2>&1 </dev/null &"
    assert run("sh", "-c", script, cwd=tmp_path).returncode == 0
    (tmp_path / "go").write_text("\n")
    eventually(lambda: (tmp_path / "out").read_text() == "ready\n0\n")


def test_a_static_program_runs_and_is_called_untracked():
    result = run(PROGRAMS / "static", "large")
    assert (result.returncode, result.stdout) == (0, "ready\n")
    assert "static is linked statically, so its heap is not tracked" in result.stderr
    assert run(PROGRAMS / "static", "large", options=["--fail-on", "leak"]).returncode == 5


def test_an_unknown_python_is_named():
    assert "Python 3.9.2 is not CPython 3.11 to" in run(PROGRAMS / "other_python").stderr


def test_a_limit_on_file_sizes_does_not_kill_the_command():
    result = run(
        ALLOCATE, "large", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (MiB, MiB))
    )
    assert (result.returncode, result.stdout) == (0, "ready\n")
    assert "allocate has a limit on file sizes" in result.stderr


def test_a_plain_user_needs_nothing(runs):
    """The tree is also a moved one, since the checkout may be closed to that user."""
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:
        tree = pathlib.Path(name)
        tree.chmod(0o755)
        runs.chmod(0o1777)
        shutil.copytree(BUILD / "lib/objarena", tree / "lib/objarena")
        (tree / "bin").mkdir()
        user |= {"arenactl": shutil.copy(ARENACTL, tree / "bin"), "cwd": tree}
        sites = final_sites(ALLOCATE_SOURCE, shutil.copy(ALLOCATE, tree), "mappings", **user)
        assert sites.bytes("cut") == 14 * MiB
        assert "mount is setuid or setgid" in run("/bin/mount", "--version", **user).stderr
