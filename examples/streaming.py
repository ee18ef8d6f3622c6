"""overlap.map beside the loops that it replaces, for ResNet-18 in PyTorch and an FFT in CuPy."""

import statistics
import time
from collections.abc import Callable

import cupy
import cupyx
import numpy
import overlap
import torch
import torchvision


def race(title: str, ways: dict[str, Callable[[], object]], result: numpy.ndarray) -> None:
    """They take turns, and each must fill `result` as the first does."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    expected = None
    for _ in range(8):
        for name, way in ways.items():
            result[:] = 0
            start = time.perf_counter()
            way()
            times[name].append(time.perf_counter() - start)
            expected = result.copy() if expected is None else expected
            if not numpy.allclose(result[::7], expected[::7], rtol=1e-2, atol=2e-2):
                raise SystemExit(f"{title}: {name} gives another result")
    medians = (f"{name} {1e3 * statistics.median(each[1:]):.1f}" for name, each in times.items())
    print(f"{title}, in ms:", ", ".join(medians))


def classify(batches: int, size: int) -> None:
    resnet = torchvision.models.resnet18().cuda().half().eval()
    images = torch.rand(batches * size, 3, 224, 224)
    scores = torch.empty(len(images), 1000, dtype=torch.half)
    pinned_images, pinned_scores = images.pin_memory(), scores.pin_memory()
    streams = [torch.cuda.Stream() for _ in range(3)]

    def model(batch: torch.Tensor) -> torch.Tensor:
        return resnet(batch.half())

    def naive() -> None:
        for batch, out in zip(images.split(size), scores.split(size), strict=True):
            out.copy_(model(batch.cuda()))

    def by_hand() -> None:
        pairs = zip(pinned_images.split(size), pinned_scores.split(size), strict=True)
        for index, (batch, out) in enumerate(pairs):
            with torch.cuda.stream(streams[index % 3]):
                out.copy_(model(batch.cuda(non_blocking=True)), non_blocking=True)
        torch.cuda.synchronize()
        scores.copy_(pinned_scores)

    ways: dict[str, Callable[[], object]] = {
        "naive": naive,
        "pinned by hand": by_hand,
        "overlap.map": lambda: overlap.map(model, images, out=scores, batch_size=size),
        "with its own batch size": lambda: overlap.map(model, images, out=scores),
    }
    race(f"ResNet-18, {batches} batches of {size}", ways, scores.numpy())


def spectra(batches: int, size: int) -> None:
    signals = numpy.random.default_rng(0).random((batches * size, 4096), numpy.float32)
    powers = numpy.empty((len(signals), 2049), numpy.float32)
    pinned_signals, pinned_powers = (
        cupyx.empty_like_pinned(signals),
        cupyx.empty_like_pinned(powers),
    )
    pinned_signals[:] = signals
    parts = [slice(start, start + size) for start in range(0, len(signals), size)]
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in range(3)]

    def power(batch: cupy.ndarray) -> cupy.ndarray:
        return cupy.abs(cupy.fft.rfft(batch))

    def naive() -> None:
        for part in parts:
            power(cupy.asarray(signals[part])).get(out=powers[part])

    def by_hand() -> None:
        for index, part in enumerate(parts):
            with streams[index % 3]:
                batch = cupy.empty((size, 4096), numpy.float32)
                batch.set(pinned_signals[part])
                power(batch).get(out=pinned_powers[part], blocking=False)
        cupy.cuda.Device().synchronize()

    title = f"CuPy's FFT, {signals.nbytes / 1e6:.0f} MB"
    mapped = {"overlap.map": lambda: overlap.map(power, signals, out=powers, library="cupy")}
    race(title, {"naive": naive, **mapped}, powers)
    pinned = {
        "overlap.map": lambda: overlap.map(power, pinned_signals, out=pinned_powers, library="cupy")
    }
    race(f"{title}, pinned", {"by hand": by_hand, **pinned}, pinned_powers)


torch.set_grad_enabled(False)
classify(16, 128)
classify(64, 8)
spectra(32, 1024)
