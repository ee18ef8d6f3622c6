"""Streams host arrays through a function of GPU arrays."""

import collections
import contextlib
import dataclasses
import importlib
import itertools
import math
import operator
import typing
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence

from . import _arrays
from ._arrays import Array, Library, LibraryName
from ._core import InputError

if typing.TYPE_CHECKING:
    from ._cuda import CopyQueues, Event

Function = Callable[..., Array]

# What the bus carries in the time that a batch's calls take, and what little memory can spare.
_BYTES_PER_BATCH_OF_CALLS = 8e6
_LARGEST_BATCH = 128 << 20

# By device. Their pinned blocks take longer to make than a small map takes to run.
_idle_queues: dict[int, list["CopyQueues"]] = collections.defaultdict(list)


def map(
    function: Function,
    *inputs: Array,
    out: Array | None = None,
    batch_size: int | None = None,
    in_flight: int = 3,
    library: LibraryName | None = None,
) -> Array:
    """Computes `out[i:j] = function(x[i:j], ...)` on the GPU, a batch of rows at a time.

    The inputs are NumPy arrays, memory maps or CPU tensors with the same count of rows. The copies
    of one batch overlap the function's kernels for another.

    function: takes a GPU array for each input, and returns one with as many rows. It is called on
        this thread. It must launch on the current stream, unless it returns an array of another
        library, such as JAX, whose work is then waited for. What it raises passes through.
    out: a C-contiguous host array, to whose type the results are converted. By default a new one,
        which is a tensor if the first input is.
    batch_size: in rows. By default it follows from the arrays' sizes.
    in_flight: how many batches may be on the GPU at once.
    library: "torch" or "cupy", whose arrays the function takes. By default PyTorch for tensors and
        modules, and otherwise the one of the two that has been imported.
    """
    arrays = [_arrays.on_host("an input", each) for each in inputs]
    rows = _count_rows(arrays)
    target = None if out is None else _writable(out, rows, arrays)
    if batch_size is None:
        batch_size = _batch_size_for(rows, arrays if target is None else [*arrays, target])
    step = _positive("batch_size", batch_size)
    starts = range(0, max(1, rows), step)
    next_starts = iter(starts)

    def place_for(result: Array) -> Array:
        nonlocal target
        if target is None:
            shape = (rows, *result.shape[1:])
            target = _arrays.host_like(result, shape, _arrays.is_torch(arrays[0]))
        start = next(next_starts)
        place = target[start : start + step]
        if tuple(place.shape) != tuple(result.shape):
            raise InputError(
                f"the function gave the shape {tuple(result.shape)} for the rows from {start},"
                f" where the output has {tuple(place.shape)}"
            )
        return place

    batches = ([each[start : start + step] for each in arrays] for start in starts)
    pipeline = _Pipeline(_arrays.library_for(function, arrays[0], library), function, place_for)
    pipeline.dtype = None if target is None else _arrays.type_name(target)
    collections.deque(pipeline.results(batches, _positive("in_flight", in_flight)), maxlen=0)
    return target if out is None else out


def map_batches(
    function: Function,
    batches: Iterable[Array | Sequence[Array]],
    *,
    in_flight: int = 3,
    library: LibraryName | None = None,
) -> Iterator[Array]:
    """Yields `function(batch)` for each batch, in order, as a new host array.

    A batch is a host array, or a tuple or list of them for a function of several. They may differ
    in shape, and so may the results. It reads up to `in_flight` batches ahead. It is done with each
    before it asks for the next, so the iterable may fill one array again. The rest is as for `map`.
    """
    _positive("in_flight", in_flight)
    lists = (each if isinstance(each, tuple | list) else [each] for each in batches)
    checked = ([_arrays.on_host("a batch", array) for array in each] for each in lists)
    first = next(checked, None)
    if first is None:
        return
    if not first:
        raise InputError("a batch has no array")
    as_tensor = _arrays.is_torch(first[0])
    pipeline = _Pipeline(
        _arrays.library_for(function, first[0], library),
        function,
        lambda result: _arrays.host_like(result, tuple(result.shape), as_tensor),
        batches_are_reused=True,
    )
    yield from pipeline.results(itertools.chain([first], checked), in_flight)


@dataclasses.dataclass
class _Copy:
    """It keeps its arrays from being freed while it is in flight."""

    host: Array
    device: Array
    end: "Event"
    # What `device` is copied from. Its allocator may know nothing of the stream that reads it.
    source: Array = None

    def wait(self) -> Array:
        while not self.end.wait():
            pass  # each return lets Python see a Ctrl-C
        return self.host


@dataclasses.dataclass
class _Pipeline:
    library: Library
    function: Function
    place_for: Callable[[Array], Array]
    dtype: str | None = None
    batches_are_reused: bool = False
    # Whether the function may work on streams that follow none of ours. Its results tell.
    may_be_foreign: bool = True

    def results(self, batches: Iterator[list[Array]], in_flight: int) -> Iterator[Array]:
        sent: collections.deque[list[_Copy]] = collections.deque()
        returning: collections.deque[tuple[_Copy, list[_Copy]]] = collections.deque()
        # Arrays that the queues have been given, until one of those two holds them.
        held: list[Array] = []
        with _queues_of(self.library.device()) as queues:
            for batch in batches:
                # Before the last batch's kernels are enqueued, or the copy would wait for them.
                sent.append([self._send(queues, array, held) for array in batch])
                if len(sent) == min(2, in_flight):
                    returning.append((self._compute(queues, sent[0], held), sent.popleft()))
                held.clear()
                if self.batches_are_reused:
                    for copy in sent[-1] if sent else returning[-1][1]:
                        copy.wait()
                while len(sent) + len(returning) >= in_flight:
                    yield returning[0][0].wait()
                    returning.popleft()
            if sent:
                returning.append((self._compute(queues, sent[0], held), sent.popleft()))
            for result, _ in returning:
                yield result.wait()

    def _send(self, queues: "CopyQueues", array: Array, held: list[Array]) -> _Copy:
        host = _arrays.packed(array)
        device = self.library.empty(tuple(host.shape), _arrays.type_name(host))
        held += host, device
        return self._enqueue(queues.h2d, host, device)

    def _compute(self, queues: "CopyQueues", inputs: list[_Copy], held: list[Array]) -> _Copy:
        for copy in inputs:
            copy.end.hold(self.library.stream())
            if self.may_be_foreign:
                copy.wait()
        result = self.function(*(copy.device for copy in inputs))
        if not (hasattr(result, "__dlpack__") or hasattr(result, "__cuda_array_interface__")):
            raise InputError(f"the function returned a {type(result).__name__}, not a GPU array")
        self.may_be_foreign = not self.library.owns(result)
        view = self.library.view_of(result) if self.may_be_foreign else result
        # The function may write the same array again for the next batch, as a CUDA graph does.
        device = self.library.copy_of(view, self.dtype)
        host = self.place_for(device)
        held += host, device
        returning = self._enqueue(queues.d2h, host, device)
        returning.source = result
        if self.may_be_foreign:
            self.library.wait_for_stream()
        return returning

    def _enqueue(
        self, copy: Callable[[int, int, int, int], "Event"], host: Array, device: Array
    ) -> _Copy:
        addresses = _arrays.address_of(host), _arrays.address_of(device)
        return _Copy(host, device, copy(*addresses, host.nbytes, self.library.stream()))


@contextlib.contextmanager
def _queues_of(device: int) -> Generator["CopyQueues", None, None]:
    """They are this caller's alone, and have nothing in flight at the end."""
    try:
        queues = _idle_queues[device].pop()
    except IndexError:
        try:
            cuda = importlib.import_module("._cuda", __package__)
        except ModuleNotFoundError:
            raise RuntimeError(
                "overlap was built without CUDA. Put nvcc on PATH, and install it again"
            ) from None
        queues = cuda.CopyQueues(device)
    try:
        yield queues
    finally:
        queues.drain()
        _idle_queues[device].append(queues)


def _positive(name: str, value: int) -> int:
    if operator.index(value) < 1:
        raise InputError(f"{name} is {value}, and must be 1 or more")
    return operator.index(value)


def _count_rows(arrays: list[Array]) -> int:
    if not arrays or any(each.ndim == 0 for each in arrays):
        raise InputError("map needs inputs that have rows")
    counts = sorted({len(each) for each in arrays})
    if len(counts) > 1:
        raise InputError(f"the inputs differ in their counts of rows: {counts}")
    return counts[0]


def _writable(out: Array, rows: int, inputs: list[Array]) -> Array:
    if not _arrays.is_torch(out) and not hasattr(out, "__array_interface__"):
        raise InputError(
            f"out is a {type(out).__name__}, and must be a NumPy array or a CPU tensor"
        )
    array = _arrays.on_host("out", out)
    if not _arrays.is_writable(array):
        raise InputError("out must be writable and C-contiguous, in the machine's byte order")
    if array.ndim == 0 or len(array) != rows:
        raise InputError(f"out has the shape {tuple(array.shape)}, and the inputs have {rows} rows")
    for each in inputs:
        if _arrays.overlap_apart(array, each):
            raise InputError("out overlaps an input, and one batch would overwrite another's rows")
    return array


def _batch_size_for(rows: int, arrays: list[Array]) -> int:
    """The first batch's H2D and the last one's D2H overlap nothing, and each batch costs calls.

    The sum of the two is least at their geometric mean.
    """
    total = max(1, sum(int(each.nbytes) for each in arrays))
    size = min(math.sqrt(total * _BYTES_PER_BATCH_OF_CALLS), _LARGEST_BATCH)
    return 1 << (max(1, int(size * rows / total)).bit_length() - 1)
