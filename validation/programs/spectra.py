"""Power spectra in CuPy, of 40 blocks of a signal that lies in NumPy arrays."""

from collections.abc import Callable

import cupy
import cupyx
import cupyx.profiler
import numpy
import program

BLOCKS, ROWS, SAMPLES = 40, 512, 4096


def spectra(fixes: set[str]) -> tuple[program.Work, Callable[[], float]]:
    empty = cupyx.empty_pinned if "pin" in fixes else numpy.empty
    signal = empty((BLOCKS, ROWS, SAMPLES), numpy.float32)
    signal[:] = numpy.random.default_rng(0).random((ROWS, SAMPLES), numpy.float32)
    power = empty((BLOCKS, ROWS, SAMPLES // 2 + 1), numpy.float32)
    buffers = cupy.empty((3, ROWS, SAMPLES), numpy.float32)
    streams = [cupy.cuda.Stream() for _ in buffers]

    def in_turn() -> None:
        for block, out in zip(signal, power, strict=True):
            buffers[0].set(block)
            (abs(cupy.fft.rfft(buffers[0])) ** 2).get(out=out)

    def overlapped() -> None:
        for index, (block, out) in enumerate(zip(signal, power, strict=True)):
            with streams[index % 3] as stream:
                stream.synchronize()
                buffers[index % 3].set(block)
                (abs(cupy.fft.rfft(buffers[index % 3])) ** 2).get(out=out, blocking=False)
        cupy.cuda.Device().synchronize()

    return overlapped if "overlap" in fixes else in_turn, lambda: float(power.sum(dtype=float))


program.main(spectra, cupyx.profiler.time_range)
