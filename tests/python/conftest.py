"""A GPU for `overlap.map`: PyTorch's or CuPy's where there is one, and a pretend one everywhere."""

import ctypes
import importlib
import sys
import types

import numpy
import overlap
import pytest


class PretendEvent:
    """Its copy happens as late as CUDA would allow, so that a missing wait gives a wrong result."""

    def __init__(self, queue, to, source, size):
        self.queue = queue
        self.copy = (to, source, size)
        queue.append(self)

    def wait(self):
        while self in self.queue:
            ctypes.memmove(*self.queue.pop(0).copy)
        return True

    def hold(self, stream):
        self.wait()


class PretendQueues:
    def __init__(self, device):
        self.queues = [], []

    def h2d(self, host, device, size, after):
        return PretendEvent(self.queues[0], device, host, size)

    def d2h(self, host, device, size, after):
        return PretendEvent(self.queues[1], host, device, size)

    def drain(self):
        for queue in self.queues:
            if queue:
                queue[-1].wait()


def pretend_cupy():
    cupy = types.ModuleType("cupy")
    cupy.__dict__.update({name: getattr(numpy, name) for name in numpy.__all__})
    cupy.cuda = types.SimpleNamespace(
        runtime=types.SimpleNamespace(getDevice=lambda: 0),
        get_current_stream=lambda: types.SimpleNamespace(ptr=0),
    )
    return cupy


@pytest.fixture
def pretend(monkeypatch):
    """The queues that have been made."""
    idle = {0: []}
    monkeypatch.setattr(overlap._map, "_idle_queues", idle)
    monkeypatch.setitem(sys.modules, "cupy", pretend_cupy())
    monkeypatch.setitem(
        sys.modules, "overlap._cuda", types.SimpleNamespace(CopyQueues=PretendQueues)
    )
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    return idle[0]


@pytest.fixture(params=["pretend", "torch", "cupy"])
def library(request):
    if request.param == "pretend":
        request.getfixturevalue("pretend")
        return "cupy"
    if not pytest.importorskip(request.param).cuda.is_available():
        pytest.skip("there is no GPU")
    importlib.import_module("overlap._cuda")
    return request.param
