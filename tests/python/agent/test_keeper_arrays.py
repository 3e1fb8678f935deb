# SPDX-License-Identifier: GPL-2.0
"""Arrays and tensors are found by the address of their data."""

from walking import run

PROGRAM = """
    import numpy, torch, warnings
    warnings.filterwarnings("ignore", "TypedStorage")
    def array():
        made = numpy.ones(1000)
        return new(made, made.ctypes.data, made.nbytes)
    def tensor():
        made = torch.ones(1000)
        return new(made, made.data_ptr(), 4000)
    def boxed(items):
        box = numpy.empty(len(items), object)
        for n, item in enumerate(items): box[n] = item
        return box
    class Loud(torch.Tensor):
        @classmethod
        def __torch_function__(cls, *arguments): raise SystemExit("the program's code ran")
    weight = torch.ones(1000, requires_grad=True)
    others = [torch.ones(3).to_sparse(), torch.ones(3, device="meta")]
    makers = {
        "arrays": lambda: [array() for _ in range(40)],
        "views": lambda: [array()[900:901] for _ in range(40)],
        "few_objects": lambda: boxed([array() for _ in range(40)]),
        "many_objects": lambda: boxed([array() for _ in range(400)]),
        "tensors": lambda: [tensor() for _ in range(40)],
        "slices": lambda: [tensor()[900:].detach() for _ in range(40)],
        "tensors_as_arrays": lambda: [tensor().numpy() for _ in range(40)],
        "arrays_as_tensors": lambda: [torch.from_numpy(array()) for _ in range(40)],
        "storages": lambda: [tensor().storage() for _ in range(40)],
        "subclass": lambda: [tensor().as_subclass(Loud) for _ in range(40)],
    }
    found = {}
    for site, (name, make) in enumerate(makers.items()):
        _blocks.clear()
        kept = make()
        each = keeper(site=site)
        found[name] = each and f"{each['path']}: {each['type']}, {each['items']}"
    show(found)
    """


def test_finds_arrays_and_tensors_by_their_data(tmp_path):
    found = run(tmp_path, PROGRAM)
    assert found.pop("few_objects") == "job.kept: ndarray, 40"
    assert found.pop("many_objects") == "job.kept: ndarray, 400"
    assert found == dict.fromkeys(found, "job.kept: list, 40")


def test_finds_tensors_where_a_container_refuses_process_vm_readv(tmp_path):
    program = """
        import errno, platform, struct, torch
        kept = [torch.ones(1000) for _ in range(40)]
        for tensor in kept: new(address=tensor.data_ptr(), size=4000)
        call = {"x86_64": 310, "aarch64": 270}[platform.machine()]
        LOAD, EQUALS, RETURN, REFUSE, ALLOW = 0x20, 0x15, 0x06, 0x50000 | errno.EPERM, 0x7FFF0000
        rules = (LOAD, 0, 0, 0), (EQUALS, 0, 1, call), (RETURN, 0, 0, REFUSE), (RETURN, 0, 0, ALLOW)
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
        libc, NO_NEW_PRIVILEGES, SECCOMP, FILTER = ctypes.CDLL(None), 38, 22, 2
        libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        libc.prctl(SECCOMP, FILTER, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0)
        show([libc.process_vm_readv(0, 0, 0, 0, 0, 0), keeper()["path"]])
        """
    assert run(tmp_path, program) == [-1, "job.kept"]


def test_reads_no_item_that_an_array_has_freed_and_not_yet_replaced(tmp_path, monkeypatch):
    # Python frees the depths of such a chain after its head. The debug allocator spoils that head.
    monkeypatch.setenv("PYTHONMALLOC", "debug")
    program = """
        import numpy
        class Last:
            def __del__(self): show(keeper()["path"])
        kept, box, chain = [new() for _ in range(40)], numpy.empty(1, object), Last()
        for _ in range(300): chain = [chain]
        class Head: pass
        box[0] = Head()
        box[0].chain = chain
        del chain
        box[0] = None
        """
    assert run(tmp_path, program) == "job.kept"
