# SPDX-License-Identifier: GPL-2.0
"""Keeps objects in Ray's store in every way, and prints what the agent then publishes."""

import collections
import ctypes
import json
import os
import pathlib
import threading
import time
import traceback

import numpy
import ray

MIB = 1 << 20


def mib():
    return numpy.ones(MIB, numpy.uint8)


@ray.remote
def make(*ignored):
    return mib()


@ray.remote(num_returns=12_000)
def count():
    return list(range(12_000))


@ray.remote
def stream():
    for _ in range(3):
        yield mib()


@ray.remote(resources={"absent": 1})
def starved(*ignored):
    pass


@ray.remote
class Buffer:
    def __init__(self):
        self.references, self.arrays = [], []

    def borrow(self, references):
        self.references += references

    def keep(self, array):
        self.arrays.append(array)

    def make(self):
        return mib()

    def put(self):
        return [ray.put(mib())]  # in an actor

    def preloaded(self):
        return hasattr(ctypes.CDLL(None), "objarena_heap_stem")


def publication():
    stem = ctypes.CDLL(None).objarena_heap_stem
    stem.restype = ctypes.c_char_p
    return pathlib.Path(os.fsdecode(stem()) + ".ray.json")


def published():
    return json.loads(publication().read_text(errors="surrogateescape"))


def next_published():
    publication().unlink(missing_ok=True)
    while not publication().exists():
        assert time.monotonic() < deadline, "the listing has stopped"
        time.sleep(0.05)
    return published()


def compiled_as(file):
    return eval(compile("ray.put(mib())", file, "eval"))


ray.init(
    address="local",
    _node_ip_address="127.0.0.1",
    include_dashboard=False,
    num_cpus=1,
    num_gpus=0,
    object_store_memory=300 * MIB,
)
buffer = Buffer.options(
    runtime_env={"env_vars": {"LD_PRELOAD": "", "PYTHONPATH": os.environ["PYTHONPATH"]}}
).remote()
preloaded = ray.get(buffer.preloaded.remote())

puts = [ray.put(mib()) for _ in range(5)]  # puts
recent = collections.deque((ray.put(mib()) for _ in range(6)), maxlen=4)  # window
results = [make.remote() for _ in range(3)]  # results
methods = [buffer.make.remote() for _ in range(2)]  # methods
streamed = list(stream.remote())  # streamed
lent = [ray.put(mib()) for _ in range(4)]  # lent
ray.get(buffer.borrow.remote(lent))
del lent
ray.get([buffer.keep.remote(mib()) for _ in range(6)])  # kept by value
inner = ray.get(buffer.put.remote())
arrays = [
    ray.get(each)
    for each in [make.remote() for _ in range(3)]  # read and dropped
]
viewed = ray.put(mib())  # put and read
viewed = ray.get(viewed)
nested = ray.put(
    [ray.put(mib())]  # nested
)
given = ray.put(mib())  # given
waiting = [starved.remote(given, mib()) for _ in range(7)]  # by value
del given
derived = [make.remote(mib()) for _ in range(2)]  # lineage
last = None
for _ in range(4):
    last = make.remote(last)  # chain
ray.get(ray.put(mib()))  # freed
many = count.remote()  # many
odd = compiled_as('/job/a | b:%é\x1b[31m"\n\udcff.py')
thread = threading.Thread(target=lambda: puts.append(ray.put(mib())))  # in a thread
thread.start()
thread.join()
ray.wait([*results, *methods, *derived, last, many[-1]], num_returns=9, fetch_local=False)
try:
    ray.put(puts[0])
except TypeError:
    refusal = traceback.format_exc()

# Ray releases objects in its own time.
counts, deadline = None, time.monotonic() + 120
while time.monotonic() < deadline:
    now = next_published()
    before, counts = counts, [now["used"], *sorted(site["objects"] for site in now["sites"])]
    listed = sum(site["bytes"] for site in now["sites"])
    if before == counts and 12_000 in counts and listed // MIB == now["used"] // MIB:
        break
ray.shutdown()
print(json.dumps({"preloaded": preloaded, "traceback": refusal, **published()}))
