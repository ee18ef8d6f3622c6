"""overlap.map and overlap.map_batches."""

import itertools
import os
import signal
import sys
import threading
import types

import numpy
import overlap
import pytest
from numpy.testing import assert_array_equal


def counting(*shape):
    return numpy.arange(numpy.prod(shape), dtype=numpy.float32).reshape(shape) % 1021


def test_any_size_batch_and_depth_gives_the_function_of_the_whole(library):
    random = numpy.random.default_rng(1)
    for _ in range(30):
        x = counting(random.integers(0, 200), 5)
        size = [None, 1, 7, 64, 1000][random.integers(5)]
        depth = int(random.integers(1, 6))
        y = overlap.map(
            lambda a, b: (a * b).sum(1), x, x + 1, batch_size=size, in_flight=depth, library=library
        )
        assert_array_equal(y, (x * (x + 1)).sum(1))


def test_a_large_array_is_cut_into_batches_and_can_be_its_own_output(library):
    x = counting(20_000, 500)
    sizes = []
    expected = x * 2
    assert overlap.map(lambda a: sizes.append(len(a)) or a * 2, x, out=x, library=library) is x
    assert_array_equal(x, expected)
    assert len(sizes) > 3 and len(set(sizes)) <= 2


def test_arrays_as_people_have_them(library, tmp_path):
    x = counting(50, 6)
    numpy.save(tmp_path / "x.npy", x)
    spread = numpy.repeat(x, 2, axis=1)[:, ::2]
    backwards = x[::-1].copy()[::-1]
    mapped = numpy.load(tmp_path / "x.npy", mmap_mode="r")
    for given in mapped, spread, backwards, numpy.asfortranarray(x), x.astype(">f4"), x.tolist():
        out = numpy.lib.format.open_memmap(tmp_path / "y.npy", "w+", numpy.float64, (50, 3))
        overlap.map(lambda a: a[:, ::2] + 1, given, out=out, batch_size=8, library=library)
        assert_array_equal(out, x[:, ::2] + 1)
    assert_array_equal(overlap.map(lambda a: a > 9, x, library=library), x > 9, strict=True)


def test_a_function_may_return_the_same_array_each_time(library):
    x = counting(64, 3)
    static = []

    def into_static(a):
        static[:] = static or [a + 0]
        static[0][...] = a
        return static[0]

    assert_array_equal(overlap.map(into_static, x, batch_size=4, library=library), x)


class Foreign:
    """Twice a batch, which another library computes late. It reuses the memory of a freed array."""

    __cuda_array_interface__ = {}

    def __init__(self, batch, memory=None):
        self.is_static = memory is not None
        memory = self.memory = memory if self.is_static else numpy.full_like(batch, -1)
        self.stream = sys.modules["cupy"].other_streams
        self.stream.work.append(lambda: numpy.multiply(batch, 2, out=memory))

    def __del__(self):
        if not self.is_static:
            self.memory[...] = -2


class ForeignWithDLPack(Foreign):
    def __dlpack__(self, stream):
        self.stream.synchronize()


@pytest.mark.parametrize("kind", [Foreign, ForeignWithDLPack])
@pytest.mark.parametrize("static", [None, numpy.zeros((4, 3), numpy.float32)])
def test_another_librarys_result_is_waited_for(pretend, kind, static):
    x = counting(64, 3)
    assert_array_equal(overlap.map(lambda a: kind(a, static), x, batch_size=4), 2 * x)
    results = overlap.map_batches(lambda a: kind(a, static), numpy.split(x, 16))
    assert_array_equal(numpy.concatenate(list(results)), 2 * x)


def test_a_view_of_another_librarys_memory_is_kept_until_it_has_been_read(pretend):
    def view(a):
        return sys.modules["cupy"].from_dlpack(ForeignWithDLPack(a))

    x = counting(64, 3)
    assert_array_equal(overlap.map(view, x, batch_size=4), 2 * x)


def test_another_library_is_given_a_batch_only_when_it_has_arrived(pretend, monkeypatch):
    # Its streams do not follow the one that is held.
    monkeypatch.setattr("conftest.PretendEvent.hold", lambda event, stream: None)
    x = counting(64, 3)
    assert_array_equal(overlap.map(lambda a: ForeignWithDLPack(a.copy()), x, batch_size=4), 2 * x)


@pytest.mark.parametrize("library", ["torch", "cupy"], indirect=True)
def test_a_jax_function_gives_each_batch_its_own_result(library, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("JAX has no GPU")
    # It is exact, and slow enough to end after the call has returned.
    slow = jax.jit(lambda a: jax.lax.fori_loop(0, 200, lambda _, b: b[::-1] + 1, a, unroll=False))
    x = counting(40 * 1024, 1024)

    def function(a):
        return slow(jax.dlpack.from_dlpack(a))

    results = overlap.map_batches(function, numpy.split(x, 40), library=library)
    assert_array_equal(numpy.concatenate(list(results)), x + 200)
    assert_array_equal(overlap.map(function, x, batch_size=1024, library=library), x + 200)


@pytest.mark.parametrize("library", ["torch", "cupy"], indirect=True)
def test_an_array_without_dlpack_is_waited_for_on_any_stream(library):
    torch = pytest.importorskip("torch")
    stream = torch.cuda.Stream()
    static = torch.zeros(4, 3, device="cuda")
    torch.cuda.synchronize()

    def function(a):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(2_000_000)
            torch.mul(torch.as_tensor(a, device="cuda"), 2, out=static)
        return types.SimpleNamespace(__cuda_array_interface__=static.__cuda_array_interface__)

    x = counting(64, 3)
    assert_array_equal(overlap.map(function, x, batch_size=4, library=library), 2 * x)


@pytest.mark.parametrize("library", ["torch"], indirect=True)
def test_results_are_on_the_host_whatever_the_default_device(library):
    torch = sys.modules["torch"]
    x = torch.rand(300, 64)
    with torch.device("cuda"):
        results = [overlap.map(torch.neg, x), *overlap.map_batches(torch.neg, [x])]
    assert [each.device.type for each in results] == ["cpu", "cpu"]
    assert all(torch.equal(each, -x) for each in results)


def test_batches_may_differ_in_shape_and_reuse_one_array(library):
    def batches():
        reused = numpy.empty(40, numpy.int32)
        for size in range(40):
            reused[:] = size
            yield reused[:size], numpy.int32(2)

    for depth in 1, 3:
        results = overlap.map_batches(
            lambda a, b: a * b, batches(), in_flight=depth, library=library
        )
        assert [each.tolist() for each in results] == [[2 * size] * size for size in range(40)]
    assert list(overlap.map_batches(abs, [])) == []


def test_an_endless_iterator_is_read_only_so_far_ahead(library):
    numbers = itertools.count()
    results = overlap.map_batches(abs, (numpy.full(3, n) for n in numbers), library=library)
    assert [int(each[0]) for each in itertools.islice(results, 5)] == [0, 1, 2, 3, 4]
    results.close()
    assert next(numbers) <= 5 + 3


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_passes_through_and_leaves_nothing_in_flight(library, error):
    x = counting(100, 1000)
    out = numpy.full_like(x, -1)
    calls = itertools.count()

    def failing(a):
        if next(calls) == 4:
            raise error
        return a

    with pytest.raises(error):
        overlap.map(failing, x, out=out, batch_size=10, library=library)
    assert_array_equal(out[:40], x[:40])
    assert (out[40:] == -1).all()
    assert_array_equal(overlap.map(abs, x, library=library), x)


def test_ctrl_c_ends_a_wait_during_which_other_threads_run():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    calls = []

    def slow(a):
        calls.append(torch.cuda._sleep(200_000_000))
        return a

    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        overlap.map(slow, torch.zeros(100), batch_size=1)
    assert len(calls) < 100


def test_tensors_give_tensors_on_the_callers_stream():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    x = torch.rand(300, 64).bfloat16()
    model = torch.nn.ReLU()
    with torch.cuda.stream(torch.cuda.Stream()):
        for given in x, x.pin_memory(), x.t().contiguous().t(), x.clone().requires_grad_():
            assert torch.equal(overlap.map(model, given, batch_size=32), x)


def test_bad_arguments_are_named(pretend, monkeypatch):
    x = counting(10, 4)
    frozen = x.copy()
    frozen.flags.writeable = False
    for function, inputs, options, message in [
        (abs, [], {}, "inputs that have rows"),
        (abs, [x, x[:5]], {}, r"counts of rows: \[5, 10\]"),
        (abs, [numpy.array(["a"])], {}, "must hold numbers"),
        (abs, [x], {"batch_size": 0}, "batch_size is 0"),
        (abs, [x], {"in_flight": -1}, "in_flight is -1"),
        (abs, [x], {"library": "jax"}, 'must be "torch" or "cupy"'),
        (abs, [x], {"out": x.tolist()}, "out is a list"),
        (abs, [x], {"out": frozen}, "writable and C-contiguous"),
        (abs, [x], {"out": counting(4, 10).T}, "writable and C-contiguous"),
        (abs, [x], {"out": counting(9, 4)}, "the inputs have 10 rows"),
        (abs, [x[:-1]], {"out": x[1:]}, "out overlaps an input"),
        (abs, [x[::-1]], {"out": x}, "out overlaps an input"),
        (lambda a: a.sum(0), [x], {}, r"gave the shape \(4,\)"),
        (lambda a: None, [x], {}, "returned a NoneType"),
    ]:
        with pytest.raises(overlap.InputError, match=message):
            overlap.map(function, *inputs, **options)
    assert len(pretend) == 1 and pretend[0].queues == ([], [])
    monkeypatch.setitem(sys.modules, "torch", types.ModuleType("torch"))
    with pytest.raises(overlap.InputError, match="both PyTorch and CuPy are imported"):
        overlap.map(abs, x)
