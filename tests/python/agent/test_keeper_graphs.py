# SPDX-License-Identifier: GPL-2.0
"""A loss that is kept keeps its autograd graph."""

from walking import run


def test_finds_what_the_graph_of_a_kept_loss_has_saved(tmp_path):
    program = """
        import torch
        weight = torch.ones(1000, requires_grad=True)
        def loss():
            batch = torch.ones(1000)
            new(address=batch.data_ptr(), size=4000)
            return (weight * batch).sum()
        def refuse(packed): raise SystemExit("the program's hook ran")
        with torch.autograd.graph.saved_tensors_hooks(lambda x: x, refuse):
            losses = [loss() for _ in range(40)]
        first = keeper()
        _blocks.clear()
        total = sum(loss() for _ in range(300))
        show([first["path"], first["items"], keeper()["path"]])
        """
    assert run(tmp_path, program) == ["job.losses", 40, "job.total.grad_fn"]


def test_finds_what_a_function_in_python_has_saved(tmp_path):
    program = """
        import torch
        class Square(torch.autograd.Function):
            @staticmethod
            def forward(context, x):
                copy = x.clone()
                new(address=copy.data_ptr(), size=4000)
                context.save_for_backward(copy)
                return x * x
        weight = torch.ones(1000, requires_grad=True)
        total = sum(Square.apply(weight).sum() for _ in range(40))
        show(keeper())
        """
    keeper = run(tmp_path, program)
    assert (keeper["path"], keeper["share"]) == ("job.total.grad_fn", 1)


def test_a_graph_is_read_while_another_thread_trains(tmp_path):
    program = """
        import threading, torch
        torch.set_num_threads(1)
        weight = torch.ones(1000, requires_grad=True)
        def loss():
            batch = torch.ones(1000)
            new(address=batch.data_ptr(), size=4000)
            return (weight * batch).sum()
        total = sum(loss() for _ in range(40))
        new(address=4096)
        steps = 0
        def train():
            global steps
            own = torch.ones(100_000, requires_grad=True)
            while steps < 20:
                value = own
                for _ in range(20): value = value.sin()
                value.sum().backward()
                steps += 1
        thread = threading.Thread(target=train); thread.start()
        paths = {keeper()["path"]}
        while thread.is_alive(): paths.add(keeper()["path"]); thread.join(0.001)
        show([steps, *paths])
        """
    assert run(tmp_path, program) == [20, "job.total.grad_fn"]
