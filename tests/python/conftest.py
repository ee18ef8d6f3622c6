"""A GPU for `overlap.map`: PyTorch's or CuPy's where there is one, and a pretend one everywhere."""

import ctypes
import importlib
import sys
import types

import numpy
import overlap
import pytest


class PretendStream:
    """CuPy's current stream, whose copies of another library's memory happen late."""

    ptr = 0

    def __init__(self):
        self.work = []

    def synchronize(self):
        while self.work:
            self.work.pop(0)()


class Borrowed(numpy.ndarray):
    """It keeps the other library's array alive, as its `owner`."""


class PretendEvent:
    """Its copy happens as late as CUDA would allow, so that a missing wait gives a wrong result."""

    def __init__(self, queue, to, source, size, before=lambda: None):
        self.queue = queue
        self.before = before
        self.copy = (to, source, size)
        queue.append(self)

    def wait(self):
        while self in self.queue:
            first = self.queue.pop(0)
            first.before()
            ctypes.memmove(*first.copy)
        return True

    def hold(self, stream):
        self.wait()


class PretendQueues:
    def __init__(self, device):
        self.queues = [], []

    def h2d(self, host, device, size, after):
        return PretendEvent(self.queues[0], device, host, size)

    def d2h(self, host, device, size, after):
        stream = sys.modules["cupy"].cuda.get_current_stream()
        return PretendEvent(self.queues[1], host, device, size, stream.synchronize)

    def drain(self):
        for queue in self.queues:
            if queue:
                queue[-1].wait()


def pretend_cupy():
    stream = PretendStream()
    other_streams = PretendStream()

    def borrow(foreign):
        view = foreign.memory.view(Borrowed)
        view.owner = foreign
        return view

    def from_dlpack(foreign):
        foreign.__dlpack__(stream=1)
        return borrow(foreign)

    def array(source, dtype, order):
        if type(source) is numpy.ndarray:
            return numpy.array(source, dtype, order=order)
        memory = getattr(source, "owner", source).memory
        copy = numpy.empty_like(memory, dtype, order)
        stream.work.append(lambda: numpy.copyto(copy, memory))
        return copy

    cupy = types.ModuleType("cupy")
    cupy.__dict__.update({name: getattr(numpy, name) for name in numpy.__all__})
    cupy.__dict__.update(
        array=array, asarray=borrow, from_dlpack=from_dlpack, other_streams=other_streams
    )
    cupy.cuda = types.SimpleNamespace(
        runtime=types.SimpleNamespace(
            getDevice=lambda: 0, deviceSynchronize=other_streams.synchronize
        ),
        get_current_stream=lambda: stream,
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
