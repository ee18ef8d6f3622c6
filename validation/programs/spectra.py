"""Power spectra in CuPy, of 40 blocks of a signal that lies in NumPy arrays."""

from collections.abc import Callable

import cupy
import cupyx
import cupyx.profiler
import numpy
import program

BLOCKS, ROWS, SAMPLES = 40, 512, 4096
printed = program.printed("cupy")


def spectra(fixes: set[str]) -> tuple[program.Work, Callable[[], float]]:
    empty = cupyx.empty_pinned if "pin" in fixes else numpy.empty
    signal = empty((BLOCKS, ROWS, SAMPLES), numpy.float32)
    signal[:] = numpy.random.default_rng(0).random((ROWS, SAMPLES), numpy.float32)
    power = empty((BLOCKS, ROWS, SAMPLES // 2 + 1), numpy.float32)
    buffer = cupy.empty((ROWS, SAMPLES), numpy.float32)

    def in_turn() -> None:
        for block, out in zip(signal, power, strict=True):
            buffer.set(block)
            (abs(cupy.fft.rfft(buffer)) ** 2).get(out=out)

    def overlapped() -> None:
        made = (abs(cupy.fft.rfft(x)) ** 2 for (x,) in printed.prefetch(zip(signal)))
        for _ in printed.fetch_behind(zip(made, power, strict=True)):
            pass

    return overlapped if "overlap" in fixes else in_turn, lambda: float(power.sum(dtype=float))


program.main(spectra, cupyx.profiler.time_range)
