# SPDX-License-Identifier: GPL-2.0
"""The command gets each signal as often as it would by itself, whoever sends it and however."""

import os
import pathlib
import pty
import shutil
import signal
import subprocess
import time
import uuid

import pytest
from tracking import (
    ARENACTL,
    JOBS,
    PYTHON,
    TIMEOUT,
    children_of,
    eventually,
    run,
    started,
    state_of,
)

SIGNALS = [PYTHON, "-I", "-S", JOBS / "signals.py"]
IN_OWN_GROUP = [
    PYTHON,
    "-S",
    "-c",
    "import os, sys; os.setpgrp(); os.execv(sys.argv[1], sys.argv[1:])",
]


def received(job, arenactl=None):
    """Ends the job. arenactl keeps the order of signals, so any second copy comes first."""
    os.kill(arenactl or job.pid, signal.SIGTERM)
    return job.communicate(timeout=TIMEOUT)[0].split()


def send_to_each(pids, number, gap):
    for pid in pids:
        os.kill(pid, number)
        time.sleep(gap)


def every_pid(job):
    eventually(lambda: len(children_of(job.pid)) == 4)
    return [job.pid, *children_of(job.pid)]


@pytest.mark.parametrize("prefix", [[], IN_OWN_GROUP], ids=["in the group", "in its own group"])
def test_a_signal_for_every_process_arrives_once_in_any_order(prefix):
    with started(*prefix, *SIGNALS, process_group=0) as job:
        arenactl, *others = every_pid(job)
        send_to_each([arenactl, *others], signal.SIGUSR1, 0)
        send_to_each([arenactl, *reversed(others)], signal.SIGINT, 0.02)
        send_to_each([*others, arenactl], signal.SIGHUP, 0.02)
        send_to_each([arenactl, *others], signal.SIGRTMIN, 0.02)
        assert sorted(received(job)) == ["SIGHUP", "SIGINT", "SIGRTMIN", "SIGUSR1"]


def test_a_sender_that_is_kept_busy_is_waited_for():
    with started(*SIGNALS) as job:
        arenactl, *others = every_pid(job)
        os.kill(arenactl, signal.SIGUSR1)
        end = time.monotonic() + 0.8
        while time.monotonic() < end:
            pass
        send_to_each(others, signal.SIGUSR1, 0)
        assert received(job) == ["SIGUSR1"]


def test_each_process_may_get_it_from_another_sender():
    with started(*SIGNALS) as job:
        pids = " ".join(map(str, every_pid(job)))
        subprocess.run(["sh", "-c", f"for p in {pids}; do /bin/kill -USR1 $p; done"], check=True)
        assert received(job) == ["SIGUSR1"]


def test_a_search_for_the_commands_words_finds_it_alone(tmp_path):
    word = uuid.uuid4().hex
    with started(*SIGNALS, word, options=["--output", tmp_path / word]) as job:
        every_pid(job)
        assert subprocess.check_output(["pgrep", "-f", word], text=True) == job.greeting
        assert received(job) == []
    assert "Watched heap" in (tmp_path / word).read_text()


def test_a_signal_for_all_that_are_called_arenactl_arrives_once():
    with started(*SIGNALS) as job:
        titles = {pid: pathlib.Path(f"/proc/{pid}/cmdline").read_text() for pid in every_pid(job)}
        send_to_each([pid for pid in titles if "arenactl run" in titles[pid]], signal.SIGUSR1, 0)
        assert job.stdout.readline() == "SIGUSR1\n"
        assert received(job) == []


def test_signals_for_arenactl_and_for_its_group_add_up():
    with started(*SIGNALS, process_group=0) as job:
        # Real-time signals queue up, so that none can hide behind another.
        for send in [os.kill, os.killpg, os.killpg] * 200:
            send(job.pid, signal.SIGRTMIN)
        assert [job.stdout.readline() for _ in range(600)] == ["SIGRTMIN\n"] * 600
        for send in os.kill, os.kill, os.killpg:
            send(job.pid, signal.SIGUSR1)
            assert job.stdout.readline() == "SIGUSR1\n"
        assert received(job) == []


def test_a_group_that_the_command_has_left_reaches_it_only_if_it_would_have_led_that():
    with started(*IN_OWN_GROUP, *SIGNALS, process_group=0) as job:
        os.killpg(job.pid, signal.SIGUSR1)
        assert job.stdout.readline() == "SIGUSR1\n"
        assert received(job) == []
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, process_group=0) as leader,
        started(*IN_OWN_GROUP, *SIGNALS, process_group=leader.pid) as job,
    ):
        os.killpg(leader.pid, signal.SIGUSR1)
        assert received(job) == []


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_sigstop_stops_the_command_until_arenactl_is_continued(send):
    with started(*SIGNALS, process_group=0) as job:
        send(job.pid, signal.SIGSTOP)
        eventually(lambda: state_of(int(job.greeting)) == "T")
        os.kill(job.pid, signal.SIGCONT)
        eventually(lambda: state_of(int(job.greeting)) != "T")
        assert received(job) == []


def test_a_script_can_signal_the_group_that_it_would_lead():
    script = "sleep 1000 & trap 'echo got it' TERM; echo ready; kill -TERM -$$ || kill -KILL $!; "
    script += "wait $!; echo $?"
    with started("sh", "-c", script, process_group=0) as job:
        assert job.stdout.read() == "got it\n143\n"
    assert job.returncode == 0


def test_a_signal_that_follows_one_for_the_group_is_not_taken_for_it():
    with started(*SIGNALS, process_group=0) as job:
        for send, number in (os.killpg, "SIGUSR1"), (os.kill, "SIGHUP"), (os.kill, "SIGUSR1"):
            send(job.pid, signal.Signals[number])
            assert job.stdout.readline() == f"{number}\n"
        assert received(job) == []


def test_a_signal_for_the_parent_reaches_arenactls():
    script = f"trap 'echo got it' USR1; {ARENACTL} run -- sh -c 'kill -USR1 $PPID'; :"
    assert subprocess.check_output(["sh", "-c", script], timeout=TIMEOUT) == b"got it\n"


def test_signals_arrive_once_where_arenactl_is_the_first_process():
    unshare = [shutil.which("unshare"), "--map-root-user", "--pid", "--kill-child", "--mount-proc"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs user and pid namespaces")
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*unshare, ARENACTL, "run", *SIGNALS], text=True, **pipes) as container:
        try:
            container.stdout.readline()
            (first,) = children_of(container.pid)
            send_to_each([first, *children_of(first)], signal.SIGUSR1, 0.001)
            os.kill(first, signal.SIGHUP)
            assert {container.stdout.readline() for _ in range(2)} == {"SIGHUP\n", "SIGUSR1\n"}
            assert received(container, first) == []
        finally:
            container.kill()
    assert container.returncode == 0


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


def read_what_is_left(runs):
    eventually(lambda: subprocess.run([ARENACTL, "stat"]) and not list(runs.iterdir()))


@pytest.mark.parametrize(
    "prefix", [[], ["setpriv", "--pdeathsig", "clear"]], ids=["plain", "untied"]
)
def test_killing_arenactl_kills_the_command(runs, prefix):
    """The kernel unties a process from its parent's death also when it changes its user."""
    with started(*prefix, *SIGNALS) as job:
        every_pid(job)
        job.kill()
        job.wait()
    eventually(lambda: state_of(int(job.greeting)) == "Z")
    read_what_is_left(runs)


def test_the_command_survives_arenactls_helpers(runs):
    with started(*SIGNALS) as job:
        for helper in set(every_pid(job)) - {job.pid, int(job.greeting)}:
            os.kill(helper, signal.SIGKILL)
        job.send_signal(signal.SIGUSR1)
        assert job.stdout.readline() == "SIGUSR1\n"
        job.terminate()
        assert "there is no report" in job.communicate()[1]
    assert job.returncode == 0
    read_what_is_left(runs)


def test_a_command_that_starts_its_own_group_keeps_the_terminal():
    pid, terminal = pty.fork()
    if not pid:
        command = ["timeout", "100", "sh", "-c", "read line; echo got $line"]
        os.execv(ARENACTL, [ARENACTL, "run", "--output", "/dev/null", *command])
    with open(terminal, "r+b", buffering=0) as screen:
        screen.write(b"it\n")
        assert [screen.readline(), screen.readline()] == [b"it\r\n", b"got it\r\n"]
        assert os.waitpid(pid, 0)[1] == 0
