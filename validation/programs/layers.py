"""A JAX function that is given its weights as a NumPy array, so that each call sends them again."""

from collections.abc import Callable

import cupyx.profiler  # JAX has no NVTX range of its own
import jax
import numpy
import program


def network(weights: jax.Array, x: jax.Array) -> jax.Array:
    for _ in range(8):
        x = jax.numpy.tanh(x @ weights)
    return x.sum(axis=1)


def layers(fixes: set[str]) -> tuple[program.Work, Callable[[], float]]:
    random = numpy.random.default_rng(0)
    weights = random.standard_normal((2048, 2048), numpy.float32) / 100
    first = jax.device_put(random.standard_normal((8192, 2048), numpy.float32))
    batches = [first + index for index in range(30)]
    compiled = jax.jit(network)
    results: list[numpy.ndarray] = []

    gpu = jax.sharding.SingleDeviceSharding(jax.devices()[0])
    pinned = jax.device_put(weights, gpu.with_memory_kind("pinned_host"))

    def work() -> None:
        kept = jax.device_put(weights) if "keep" in fixes else weights
        given = (jax.device_put(pinned, gpu) if "pin" in fixes else kept for _ in batches)
        results[:] = [numpy.asarray(compiled(*pair)) for pair in zip(given, batches, strict=True)]

    return work, lambda: float(numpy.abs(results).sum())


program.main(layers, cupyx.profiler.time_range)
