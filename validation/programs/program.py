"""What the Python programs share. They take the same arguments as those in C++."""

import importlib
import json
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

Work = Callable[[], None]
# Given the fixes that are on, it sets up, and returns its work and what sums its results.
Program = Callable[[set[str]], tuple[Work, Callable[[], float]]]


def printed(framework: str) -> Any:
    """The code that `overlap advise` prints for a framework."""
    sys.path.append(str(Path(__file__).resolve().parents[2] / "traces" / "code"))
    return importlib.import_module(f"in_{framework}")


def run_on_cue(work: Work) -> None:
    print("ready", flush=True)
    for start in map(float, sys.stdin):
        while time.monotonic() < start:
            pass
        work()
        print(time.monotonic() - start, flush=True)


def main(program: Program, nvtx_range: Callable[[str], AbstractContextManager[object]]) -> None:
    repeats = sys.argv[1] if len(sys.argv) > 1 else "1"
    forms = {form: program(set(form.split("+"))) for form in sys.argv[2:] or ["plain"]}
    times: dict[str, list[float]] = {form: [] for form in forms}
    for work, _ in forms.values():
        work()
        if repeats == "cued":
            return run_on_cue(work)
    for repeat in range(int(repeats)):
        for form, (work, _) in forms.items():
            if len(forms) > 1:
                work()  # another form has had the host's cache
            with nvtx_range(f"run {repeat}"):
                start = time.perf_counter()
                work()
                times[form].append(time.perf_counter() - start)
    for form, (_, total) in forms.items():
        print(json.dumps({"form": form, "times_s": times[form], "sum": total()}))
