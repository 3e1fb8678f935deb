# SPDX-License-Identifier: GPL-2.0
"""What the agent says of each way to keep an object in a real Ray's store."""

import json
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from running import line_of, run, verdict_at

JOB = Path(__file__).parent / "jobs/holders.py"
MIB = 1 << 20
DRIVERS = ("reference", "driver")


@pytest.fixture(scope="module")
def listing():
    token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    done, _ = run(JOB, RAY_LD_PRELOAD_ON_WORKERS="0", RAY_SCHEDULER_EVENTS="0", **token)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def sites_at(listing, comment):
    place = (str(JOB), line_of(JOB, f"# {comment}"))
    return [site for site in listing["sites"] if (site["file"], site["line"]) == place]


@pytest.mark.parametrize(
    "comment, made_by, objects, holder",
    [
        ("puts", "ray.put", 5, DRIVERS),
        ("in a thread", "ray.put", 1, DRIVERS),
        ("in an actor", "ray.put", 1, DRIVERS),
        ("results", "task make", 3, DRIVERS),
        ("methods", "actor task Buffer.make", 2, DRIVERS),
        ("streamed", "task stream", 3, DRIVERS),
        ("chain", "task make", 1, DRIVERS),
        ("lent", "ray.put", 4, ("reference", "actor Buffer")),
        (
            "kept by value",
            "argument of actor task Buffer.keep",
            6,
            ("value in use", "actor Buffer"),
        ),
        ("read and dropped", "task make", 3, ("value in use", "driver")),
        ("put and read", "ray.put", 1, ("value in use", "driver")),
        ("nested", "ray.put", 1, ("another object", "driver")),
        ("given", "ray.put", 1, ("pending task", "starved")),
        ("by value", "argument of task starved", 7, ("pending task", "starved")),
        ("lineage", "argument of task make", 2, ("lineage or another node", "driver")),
    ],
    ids=lambda value: value.replace(" ", "_") if isinstance(value, str) else "",
)
def test_objects_have_their_line_and_holder(listing, comment, made_by, objects, holder):
    (site,) = (each for each in sites_at(listing, comment) if each["made_by"] == made_by)
    assert (site["objects"], site["bytes"] // MIB) == (objects, objects)
    assert [(each["how"], each["name"], each["objects"]) for each in site["holders"]] == [
        (*holder, objects)
    ]


def test_a_freed_object_is_not_listed(listing):
    assert sites_at(listing, "freed") == []


def test_a_long_listing_is_whole(listing):
    assert [site["objects"] for site in sites_at(listing, "many")] == [12_000]


def test_the_sites_add_up_to_what_the_store_holds(listing):
    assert sum(site["bytes"] for site in listing["sites"]) // MIB == listing["used"] // MIB


def test_the_stores_capacity_is_given(listing):
    assert listing["capacity"] == 300 * MIB


def test_an_odd_file_name_keeps_its_bytes(listing):
    assert '/job/a | b:%é\x1b[31m"\n\udcff.py' in [site["file"] for site in listing["sites"]]


@pytest.mark.parametrize(
    "comment, path, bound",
    [
        ("puts", "holders.puts", None),
        ("streamed", "holders.streamed", None),
        ("window", "holders.recent", 4),
        ("read and dropped", "holders.arrays", None),
        ("kept by value", "Buffer.arrays", None),
    ],
)
def test_names_the_keepers_of_references_and_of_arrays(listing, comment, path, bound):
    (site,) = (each for each in sites_at(listing, comment) if each["bytes"] >= MIB)
    assert (site["keeper"]["path"], site["keeper"]["bound"]) == (path, bound)


def test_a_worker_with_its_own_preload_setting_is_still_tracked(listing):
    assert listing["preloaded"]


def test_the_agent_is_in_no_traceback(listing):
    assert "put_object" in listing["traceback"]
    assert "objarena_agent" not in listing["traceback"]


def test_a_driver_notices_nothing_of_the_adapter(monkeypatch):
    job = JOB.with_name("undisturbed.py")
    monkeypatch.setenv("LEAN_RAY", "1")
    with tempfile.TemporaryDirectory(prefix="run", ignore_cleanup_errors=True) as directory:
        monkeypatch.setenv("RAY_TMPDIR", directory)
        alone = json.loads(subprocess.check_output([sys.executable, job], timeout=300))
    done, report = run(job)
    assert done.returncode == 0, done.stderr
    watched = json.loads(done.stdout)
    assert watched["noticed"] == alone["noticed"]
    assert watched["lines"] > 50
    assert verdict_at(report, job, "the hoard", "ray")["holder"]["name"] == "undisturbed.kept"
