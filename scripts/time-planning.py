#!/usr/bin/env python3
"""Usage: scripts/time-planning.py PROGRAM

Times `overlap predict` on large workloads, and on each at about a tenth of the size.
"""

import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable

Workload = dict[str, object]
ONE_GPU = ["--profile", "h100"]
EIGHT_GPUS = ["--gpus"] + ["h100"] * 8


def buffer(name: str, megabytes: int, direction: str) -> dict[str, str]:
    return {"name": name, "size": f"{megabytes} MB", "direction": direction}


def many_buffers() -> Workload:
    directions = ["in", "out", "inout"]
    return {
        "kernel_time": "5 ms",
        "buffers": [buffer(f"a{i}", 100, directions[i % 3]) for i in range(64)],
    }


def power_iteration(steps: int) -> Workload:
    multiply = {"kernel_time": "2 ms", "reads": ["A", "x"], "writes": ["y"]}
    scale = {
        "kernel_time": "20 us",
        "reads": [{"buffer": "y", "access": "shared"}],
        "writes": ["x"],
    }
    x = buffer("x", 10, "inout") | {"access": "shared"}
    return {
        "buffers": [buffer("A", 1000, "in"), x, buffer("y", 10, "intermediate")],
        "steps": [{"repeat": steps // 2, "steps": [multiply, scale]}],
    }


def jobs(count: int) -> Workload:
    def job(j: int) -> Workload:
        sizes = [20 + (37 * j + 11 * i) % 200 for i in range(4)]
        return {
            "name": f"j{j}",
            "kernel_time": f"{1 + 7 * j % 11} ms",
            "buffers": [buffer(f"a{i}", sizes[i], "in" if i < 2 else "out") for i in range(4)],
        }

    return {"jobs": [job(j) for j in range(count)]}


def evicting(steps: int, period: int) -> Workload:
    """There is room for one step's three buffers. The steps repeat after `period`."""

    def step(i: int) -> Workload:
        a, b, c = (f"a{(3 * i + k) % 16}" for k in range(3))
        return {"kernel_time": f"{6000 + i // 16} us", "reads": [a, b], "writes": [c]}

    return {
        "budget": "700 MB",
        "buffers": [buffer(f"a{i}", 200, "inout") for i in range(16)],
        "steps": [{"repeat": steps // period, "steps": [step(i) for i in range(period)]}],
    }


# A name, a small and a large size, and the workload and options for a size.
CASES: list[tuple[str, int, int, Callable[[int], tuple[Workload, list[str]]]]] = [
    ("64 buffers in {} chunks", 655, 6553, lambda n: (many_buffers(), [*ONE_GPU, f"--chunks={n}"])),
    ("64 buffers in {} MB", 640, 64, lambda n: (many_buffers(), [*ONE_GPU, f"--budget={n}MB"])),
    ("{} steps on 8 GPUs", 40, 400, lambda n: (power_iteration(n), EIGHT_GPUS)),
    ("{} jobs on 8 GPUs", 2, 16, lambda n: (jobs(n), EIGHT_GPUS)),
    ("{} steps with eviction", 400, 4096, lambda n: (evicting(n, 16), ONE_GPU)),
    ("the same, all {} different", 400, 4096, lambda n: (evicting(n, n), ONE_GPU)),
]


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds of CPU time, which other processes disturb less than elapsed time, and peak MB."""
    quiet = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
    _, status, usage = os.wait4(
        os.posix_spawnp(command[0], command, os.environ, file_actions=[quiet]), 0
    )
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for name, small, large, make in CASES:
        for size in (small, large):
            workload, options = make(size)
            with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
                json.dump(workload, file)
                file.flush()
                runs = [measure([sys.argv[1], "predict", file.name, *options]) for _ in range(3)]
            seconds, megabytes = (statistics.median(each) for each in zip(*runs, strict=True))
            print(f"{name.format(size):32}{seconds:6.2f} s{megabytes:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
