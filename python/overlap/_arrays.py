"""What `map` needs of host arrays, and of the two libraries of GPU arrays."""

import importlib
import sys
from typing import Any, Literal, Protocol

from ._core import InputError

Array = Any
LibraryName = Literal["torch", "cupy"]


def is_torch(value: object, kind: str = "Tensor") -> bool:
    """Without importing PyTorch, which takes seconds."""
    return any(
        base.__name__ == kind and base.__module__.partition(".")[0] == "torch"
        for base in type(value).__mro__
    )


def on_host(name: str, array: Array) -> Array:
    """A CPU tensor or a NumPy array. It copies only what is neither."""
    if is_torch(array):
        if array.device.type != "cpu":
            raise InputError(f"{name} is on {array.device}, and must be on the host")
        return array.detach()
    if hasattr(array, "__cuda_array_interface__"):
        raise InputError(f"{name} is on the GPU, and must be on the host")
    array = importlib.import_module("numpy").asarray(array)
    if array.dtype.kind not in "biufc":
        raise InputError(f"{name} holds {array.dtype}, and must hold numbers")
    return array


def packed(array: Array) -> Array:
    """The same values, in C order and the machine's byte order. It copies only if it must."""
    if is_torch(array):
        return array.resolve_conj().resolve_neg().contiguous()
    return array.astype(array.dtype.newbyteorder("="), order="C", copy=False)


def address_of(array: Array) -> int:
    if is_torch(array):
        return int(array.data_ptr())
    return int(array.ctypes.data if hasattr(array, "ctypes") else array.data.ptr)


def is_writable(array: Array) -> bool:
    """Whether a copy of packed bytes can fill it."""
    if is_torch(array):
        return bool(array.is_contiguous() and not array.is_conj() and not array.is_neg())
    return bool(array.flags.c_contiguous and array.flags.writeable and array.dtype.isnative)


def overlap_apart(out: Array, array: Array) -> bool:
    """Whether two host arrays may share memory, other than each row with the same of the other."""
    if not out.nbytes or not array.nbytes:
        return False
    strides = (
        [each * array.itemsize for each in array.stride()] if is_torch(array) else array.strides
    )
    steps = [stride * (count - 1) for stride, count in zip(strides, array.shape, strict=True)]
    start = address_of(array) - address_of(out)
    low = start + sum(step for step in steps if step < 0)
    high = start + sum(step for step in steps if step > 0) + array.itemsize
    row = out.nbytes // len(out)
    is_row_by_row = strides[0] == row and low >= 0 and high <= out.nbytes
    return bool(low < out.nbytes and high > 0 and not is_row_by_row)


def type_name(array: Array) -> str:
    """Such as "float32", which all three libraries know."""
    return str(getattr(array.dtype, "name", array.dtype)).removeprefix("torch.")


def host_like(array: Array, shape: tuple[int, ...], as_tensor: bool) -> Array:
    module = importlib.import_module("torch" if as_tensor else "numpy")
    place = {"device": "cpu"} if as_tensor else {}  # PyTorch's default device may be a GPU
    return module.empty(shape, dtype=dtype_in(module, type_name(array)), **place)


def dtype_in(module: Any, name: str) -> Any:
    dtype = getattr(
        module, "bool_" if name == "bool" and module.__name__ != "torch" else name, None
    )
    if dtype is None:
        raise InputError(f"{module.__name__} has no type {name}")
    return dtype


class Library(Protocol):
    """Its allocators are ordered by the current stream, as `cudaMallocAsync` is."""

    def device(self) -> int: ...
    def stream(self) -> int: ...
    def empty(self, shape: tuple[int, ...], dtype: str) -> Array: ...
    def owns(self, array: Array) -> bool: ...
    def wait_for_stream(self) -> None: ...
    def view_of(self, foreign: Array) -> Array:
        """Another library's array, whose producer the current stream then follows.

        DLPack tells the producer of that stream. The CUDA array interface need not name the
        producer's, so for an array that has only that, this waits for the whole device.
        """

    def copy_of(self, array: Array, dtype: str | None) -> Array:
        """In C order."""


class Torch:
    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")

    def device(self) -> int:
        return int(self.torch.cuda.current_device())

    def stream(self) -> int:
        return int(self.torch.cuda.current_stream().cuda_stream)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.torch.empty(shape, dtype=dtype_in(self.torch, dtype), device="cuda")

    def owns(self, array: Array) -> bool:
        return is_torch(array)

    def wait_for_stream(self) -> None:
        self.torch.cuda.current_stream().synchronize()

    def view_of(self, foreign: Array) -> Array:
        if hasattr(foreign, "__dlpack__"):
            return self.torch.from_dlpack(foreign)
        self.torch.cuda.synchronize()
        return self.torch.as_tensor(foreign, device="cuda")

    def copy_of(self, array: Array, dtype: str | None) -> Array:
        return self.empty(array.shape, dtype or type_name(array)).copy_(array.detach())


class CuPy:
    def __init__(self) -> None:
        self.cupy = importlib.import_module("cupy")

    def device(self) -> int:
        return int(self.cupy.cuda.runtime.getDevice())

    def stream(self) -> int:
        return int(self.cupy.cuda.get_current_stream().ptr)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.cupy.empty(shape, dtype=dtype_in(self.cupy, dtype))

    def owns(self, array: Array) -> bool:
        return isinstance(array, self.cupy.ndarray)

    def wait_for_stream(self) -> None:
        self.cupy.cuda.get_current_stream().synchronize()

    def view_of(self, foreign: Array) -> Array:
        if hasattr(foreign, "__dlpack__"):
            return self.cupy.from_dlpack(foreign.detach() if is_torch(foreign) else foreign)
        self.cupy.cuda.runtime.deviceSynchronize()
        return self.cupy.asarray(foreign)

    def copy_of(self, array: Array, dtype: str | None) -> Array:
        return self.cupy.array(array, dtype=dtype and dtype_in(self.cupy, dtype), order="C")


def library_for(function: object, first: Array, name: LibraryName | None) -> Library:
    libraries: dict[str, type[Torch | CuPy]] = {"torch": Torch, "cupy": CuPy}
    if name is not None:
        if name not in libraries:
            raise InputError(f'library is "{name}", and must be "torch" or "cupy"')
        return libraries[name]()
    if is_torch(first) or is_torch(function, "Module"):
        return Torch()
    imported = [each for each in libraries if each in sys.modules]
    if len(imported) != 1:
        state = "both PyTorch and CuPy are" if imported else "neither PyTorch nor CuPy is"
        raise InputError(
            f'{state} imported, so say which the function takes: library="torch" or "cupy"'
        )
    return libraries[imported[0]]()
