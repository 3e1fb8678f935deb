# SPDX-License-Identifier: GPL-2.0
"""C and C++: malloc and its kin, new, mappings and forks."""

import os
import shutil
import subprocess

import pytest
from pytest import approx
from tracking import (
    ALLOCATE,
    ALLOCATE_SOURCE,
    HERE,
    PROGRAMS,
    PYTHON,
    MiB,
    Sites,
    eventually,
    final_sites,
    line_of,
    live_sites,
    recorded_sites,
    run,
    started,
)

HELD = 96 * MiB

with_each_allocator = pytest.mark.parametrize(
    "preload", ["", "libjemalloc.so.2"], ids=["glibc", "jemalloc"]
)


def preloading(library):
    return os.environ | {"LD_PRELOAD": library}


@with_each_allocator
def test_large_blocks_are_counted_exactly(preload):
    sites = live_sites(ALLOCATE_SOURCE, ALLOCATE, "large", env=preloading(preload))
    expected = {
        "malloc": 3 * MiB + 1,
        "calloc": 4 * MiB,
        "resized": 0,
        "realloc": 5 * MiB,
        "reallocarray": 6 * MiB,
        "posix_memalign": 7 * MiB,
        "aligned_alloc": 8 * MiB,
        "memalign": 9 * MiB,
        "valloc": 10 * MiB,
        "freed": 0,
        "not resized": 12 * MiB,
    }
    assert {mark: sites.bytes(mark) for mark in expected} == expected
    assert sites.total() == approx(sum(expected.values()), abs=MiB / 2)
    assert sites["malloc"]["site"]["function"] == "large"
    assert sites["malloc"]["stack"][0] == (
        f"{ALLOCATE_SOURCE}:{line_of(ALLOCATE_SOURCE, 'main')} main"
    )


def test_small_blocks_are_estimated_within_a_tenth():
    sites = live_sites(ALLOCATE_SOURCE, ALLOCATE, "sizes")
    for mark, size in ("tiny", 100), ("middling", 40000):
        assert sites.bytes(mark) == approx(HELD, rel=0.1)
        assert sites[mark]["count"] == approx(HELD / size, rel=0.1)


def test_a_rhythm_does_not_deceive_the_sampler():
    sites = live_sites(ALLOCATE_SOURCE, ALLOCATE, "rhythm")
    assert sites.bytes("in step") == approx(HELD, rel=0.1)
    assert sites.bytes("churn") == 0


@with_each_allocator
def test_threads_add_up(preload):
    sites = live_sites(ALLOCATE_SOURCE, ALLOCATE, "threads", env=preloading(preload))
    assert sites.bytes("threads") == approx(HELD, rel=0.1)
    assert sites.total() == approx(sites.bytes("threads"), abs=MiB / 2)


@pytest.mark.parametrize("read", [live_sites, final_sites], ids=["live", "at exit"])
def test_mappings_count_by_their_touched_pages(read):
    sites = read(ALLOCATE_SOURCE, ALLOCATE, "mappings")
    expected = {"reserved": 6 * MiB, "cut": 14 * MiB, "moved": 10 * MiB, "untouched": 0}
    if read is live_sites:
        expected |= {"before the move": 0, "unmapped": 0}
    # A huge page may reach over from a neighbour.
    assert {mark: sites.bytes(mark) for mark in expected} == approx(expected, abs=2 * MiB)


@with_each_allocator
def test_new_is_traced_through_inlined_templates(preload):
    source = HERE / "programs/containers.cc"
    sites = live_sites(source, PROGRAMS / "containers", env=preloading(preload))
    assert sites.bytes("vector") == approx(8 * MiB, abs=MiB / 8)
    assert sites["vector"]["site"]["function"] == "replay::Buffer::add"
    assert [sites.bytes(mark) for mark in ("array", "aligned", "deleted")] == [2 * MiB, 3 * MiB, 0]


def test_new_still_throws_in_a_library_that_is_loaded_late():
    code = f"import ctypes\nraise SystemExit(ctypes.CDLL('{PROGRAMS}/containers.so').hold())"
    largest = final_sites(None, PYTHON, "-c", code).all[0]
    assert (largest["site"]["file"], largest["site"]["line"]) == ("<string>", 2)
    assert largest["bytes"] >= 13 * MiB


def test_a_program_without_lines_is_named_by_its_function(tmp_path):
    program = shutil.copy(ALLOCATE, tmp_path)
    subprocess.run(["strip", "--strip-debug", program], check=True)
    site = live_sites(None, program, "large").all[0]["site"]
    assert (site["file"], site["line"], site["function"]) == (program, 0, "large")


def test_a_program_that_is_replaced_gets_its_new_lines(tmp_path):
    script = f"""cp {PROGRAMS}/containers a; ./a; cp {ALLOCATE} a; ./a large; :"""
    with started(
        "sh", "-c", script, cwd=tmp_path, options=["--json", "--record", "recording"]
    ) as job:
        eventually(lambda: "containers.cc" in str(recorded_sites(tmp_path / "recording")))
        report = job.communicate()[1]
    assert Sites(report, ALLOCATE_SOURCE).bytes("valloc") == 10 * MiB


@pytest.mark.parametrize(("way", "prefix"), [("forks", ""), ("raw_fork", "raw ")])
def test_a_forked_child_counts_only_its_own(way, prefix):
    sites = final_sites(ALLOCATE_SOURCE, ALLOCATE, way)
    inherited, child = sites[f"{prefix}inherited"], sites[f"{prefix}child"]
    assert inherited["bytes"] == 20 * MiB
    assert child["peak_bytes"] >= 5 * MiB
    assert child["owners"][0]["pid"] != inherited["owners"][0]["pid"]


def test_what_was_freed_just_before_the_exit_is_reported():
    assert final_sites(ALLOCATE_SOURCE, ALLOCATE, "teardown").bytes("torn down") == 30 * MiB


def test_what_was_freed_at_the_exit_is_not_said_to_have_been_kept(tmp_path):
    def has_grown_for_long():
        sites = recorded_sites(tmp_path / "recording")
        return sum(site["verdict"] == "leak" and site["span_seconds"] > 4 for site in sites) == 3

    options = ["--json", "--record", tmp_path / "recording"]
    with started(ALLOCATE, "tidy", options=options) as job:
        eventually(has_grown_for_long)
        sites = Sites(job.communicate()[1], ALLOCATE_SOURCE)
    assert "kept_at_exit" in sites["forgotten"]["grounds"]
    assert [sites[mark]["verdict"] for mark in ("given back", "mapped for now")] == ["growing"] * 2


def test_a_program_with_address_sanitizer_runs_and_is_tracked():
    assert final_sites(ALLOCATE_SOURCE, PROGRAMS / "sanitized", "teardown").find("torn down")


def test_errno_is_left_alone():
    assert run(ALLOCATE, "errno").returncode == 0
