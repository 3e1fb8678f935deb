# SPDX-License-Identifier: GPL-2.0
"""Who shares the arena that install() uses by default."""

import json
import multiprocessing
import os
import pathlib
import re
import subprocess
import sys

from torch_support import PATIENCE, MiB, child, fork, in_child

import objarena


def become_a_new_program(*, key=None, **variables):
    """What starting Python would do, without the time that it takes to import PyTorch."""
    process = multiprocessing.current_process()
    process.authkey = key or os.urandom(32)
    for name in [name for name in process._config if name.startswith("objarena")]:
        del process._config[name]
    sys.argv[:] = ["/home/me/train.py"]
    os.environ.update(variables)


def arenas_of_two(first, second):
    """Each is a running job's way to start and its budget. Returns their arenas' totals."""
    both_run = fork.Barrier(2, timeout=PATIENCE)

    def job(start, budget):
        become_a_new_program(**start)
        both_run.wait()
        info = objarena.torch.install(budget=budget).info()
        both_run.wait()
        return info

    with child(job, *first) as one, child(job, *second) as other:
        return one(), other()


def test_two_jobs_have_an_arena_and_a_budget_each():
    for start in {}, {"key": b"chosen by the program"}:
        one, other = arenas_of_two((start, 8 * MiB), (start, 16 * MiB))
        assert (one.budget_bytes, other.budget_bytes) == (8 * MiB, 16 * MiB)
        assert re.fullmatch(r"torch-train-\w{8}", one.name)


def test_the_ranks_of_one_torchrun_share_an_arena():
    def rank(port):
        start = {"TORCHELASTIC_RUN_ID": "none", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
        return start, 8 * MiB

    one, other = arenas_of_two(rank("29500"), rank("29500"))
    assert one.id == other.id
    one, other = arenas_of_two(rank("29500"), rank("29501"))
    assert one.id != other.id


def test_a_job_that_installs_again_keeps_its_arena():
    def check():
        become_a_new_program()
        first = objarena.torch.install(budget="8MiB")
        sys.argv[0] = "changed"
        assert objarena.torch.install(budget="8MiB") is objarena.torch.install() is first
        assert in_child(lambda: objarena.torch.install().id) == first.id

    in_child(check)


# It needs only the name, and so is spared the import of PyTorch.
SCRIPT = """
import json, multiprocessing, runpy, sys

arena_name = runpy.run_path(sys.argv[1])["arena_name"]
at_import = arena_name()

def report(pipe):
    pipe.send([at_import, arena_name()])

if __name__ == "__main__":
    names = [at_import]
    for method in "spawn", "forkserver":
        reader, writer = multiprocessing.Pipe()
        multiprocessing.get_context(method).Process(target=report, args=(writer,)).start()
        writer.close()
        names += reader.recv()
    print(json.dumps(names))
"""


def test_a_child_that_imports_the_script_again_names_its_parents_arena(tmp_path):
    script = tmp_path / "my train.py"
    script.write_text(SCRIPT)
    naming = pathlib.Path(objarena.torch.__file__).with_name("_job.py")
    names = json.loads(subprocess.check_output([sys.executable, script, naming]))
    assert names == [names[0]] * 5 and names[0].startswith("torch-my_train-")
