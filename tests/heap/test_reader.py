# SPDX-License-Identifier: GPL-2.0
"""The reader, on files that are damaged or not private."""

import fcntl
import json
import os
import random
import shutil
import struct
import subprocess

import pytest
from tracking import (
    ALLOCATE,
    ALLOCATE_SOURCE,
    ARENACTL,
    PYTHON,
    MiB,
    Sites,
    eventually,
    look,
    started,
)


def used_pages(path):
    pages = {}
    with open(path, "rb") as file:
        offset = 0
        while offset < path.stat().st_size:
            try:
                offset = os.lseek(file.fileno(), offset, os.SEEK_DATA)
            except OSError:
                break
            pages[offset] = os.pread(file.fileno(), 4096, offset)
            offset += 4096
    return pages


def write_damaged(path, pages, chance):
    """Changes some of the words that are in use, and keeps the lock of a live process."""
    file = open(path, "wb")  # noqa: SIM115
    fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi", fcntl.F_WRLCK, 0, 0, 0, 0))
    for offset, page in pages.items():
        words = list(struct.unpack(f"{len(page) // 4}I", page))
        for index, word in enumerate(words):
            if word and offset + index > 1 and chance.random() < 0.05:
                words[index] = chance.choice([0, 1, word + 1 & 0xFFFF, 1 << 16, 0xFFFFFFFF])
        os.pwrite(file.fileno(), struct.pack(f"{len(words)}I", *words), offset)
    if chance.random() < 0.2:
        file.truncate(chance.choice(list(pages)) + 100)
    return file


@pytest.mark.parametrize("way", ["large", "mappings"])
def test_damaged_files_do_not_hide_sound_ones(runs, way):
    chance = random.Random(way)
    with started(ALLOCATE, way) as job:
        (sound,) = runs.glob("*/*.heap")
        pages = used_pages(sound)
        files = [write_damaged(sound.with_name(f"{i}.heap"), pages, chance) for i in range(100)]
        os.mkfifo(sound.with_name("fifo.heap"))
        sound.with_name("link.heap").symlink_to("/dev/zero")
        sound.with_suffix(".keepers.json").write_text('{"version": 1, "keepers": [3, {"path": 1')
        assert look(job, ALLOCATE_SOURCE).find("malloc" if way == "large" else "cut")
        for file in files:
            file.close()
    assert job.returncode == 0


def test_a_keeper_that_is_read_before_its_site_is_not_lost(runs, tmp_path):
    code = "import os; print(flush=True); input()\nheld = bytes(9 << 20); os._exit(0)"
    recording = tmp_path / "recording"
    keepers = [{"site": site, "path": "early", "type": "list", "share": 1} for site in range(5000)]
    with started(PYTHON, "-S", "-c", code, options=["--json", "--record", recording]) as job:
        (heap,) = runs.glob("*/*.heap")
        draft = heap.with_suffix(".keepers.tmp")
        draft.write_text(json.dumps({"version": 1, "keepers": keepers}))
        draft.rename(draft.with_suffix(".json"))
        for _ in range(2):
            size = recording.stat().st_size
            eventually(lambda size=size: recording.stat().st_size > size)
        report = job.communicate("\n")[1]
    assert Sites(report, None).all[0]["holder"]["name"] == "early"


def test_two_publications_within_one_tick_are_both_read(runs, tmp_path):
    code = "import os; held = bytes(9 << 20); print(flush=True); input(); os._exit(0)"
    recording = tmp_path / "recording"
    with started(PYTHON, "-S", "-c", code, options=["--json", "--record", recording]) as job:
        (heap,) = runs.glob("*/*.heap")
        for name in "early", "later":
            keepers = [{"site": site, "path": name, "type": "list"} for site in range(1000)]
            draft = heap.with_suffix(".keepers.tmp")
            draft.write_text(json.dumps({"version": 1, "keepers": keepers}))
            os.utime(draft, (1, 1))
            draft.rename(draft.with_suffix(".json"))
            for _ in range(2):
                size = recording.stat().st_size
                eventually(lambda size=size: recording.stat().st_size > size)
        report = job.communicate("\n")[1]
    assert Sites(report, None).all[0]["holder"]["name"] == "later"


def test_a_directory_that_others_can_enter_is_not_read(runs):
    with started(ALLOCATE, "large") as job:
        (directory,) = runs.iterdir()
        assert directory.stat().st_mode & 0o777 == 0o700
        assert look(job).total() > 60 * MiB
        directory.chmod(0o755)
        with pytest.raises(subprocess.CalledProcessError):
            look(job)


def test_cleaning_up_follows_no_link(runs, tmp_path):
    tmp_path.chmod(0o700)
    (tmp_path / "run").write_text("1\nprecious")
    (runs / "objarena-run-link").symlink_to(tmp_path)
    subprocess.run([ARENACTL, "run", "true"], check=True, capture_output=True)
    assert (tmp_path / "run").exists()
    (runs / "objarena-run-link").unlink()


def test_the_files_of_ended_processes_do_not_pile_up(runs):
    script = f"for i in $(seq 30); do {shutil.which('true')}; done; echo ready; read line; :"
    with started("sh", "-c", script):
        eventually(lambda: len(list(runs.glob("*/*.heap"))) == 1)
