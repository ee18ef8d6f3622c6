"""Sets `overlap advise` against the measured times of programs and their fixes.

prove.py measure BUILD FOLDER [NAME...]   records and times this folder's programs on the GPU
prove.py show FOLDER [NAME...]            prints the errors of the `overlap` on the PATH

FOLDER has a trace of each program, and times.json. Other people's programs have a credit there,
and do their work once, in the range "work".
"""

import json
import math
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TRACED_RUNS = 3
TIMED_RUNS = 5

Json = dict[str, Any]


@dataclass(frozen=True)
class Program:
    name: str
    fixes: str  # each as advise names it; one that ends in "?" is only suspected
    hashes_contents: bool = False
    pins_while_timed: bool = False

    def command(self, build: Path) -> list[str]:
        script = Path(__file__).with_name(self.name + ".py")
        if self.name in MODELS:
            return [sys.executable, "-B", str(script.with_stem("models")), self.name]
        if script.exists():
            return [sys.executable, "-B", str(script)]
        return [str(build.resolve() / "programs" / self.name)]

    def forms(self) -> list[str]:
        return ["plain", *self.fixes.split()]


# No law or constant may be chosen on these. They were named before they were first run.
HELD_OUT = {"patches", "speech", "forecast", "columns", "metrics", "frugal"}
HELD_OUT |= {"bspline", "sad", "haccmk", "vectoradd", "lfib4", "asmooth", "fwt", "asta"}
HELD_OUT |= {"che", "3mm", "syr2k"}

INFERENCE = "pin pin+unsync pin+overlap"
MODELS = dict.fromkeys(["texts", "masks", "upscale", "recommend", "finetune"], INFERENCE)
MODELS |= dict.fromkeys(["patches", "speech", "forecast"], INFERENCE)
MODELS |= {"decode": "pin", "adapters": "pin", "metrics": "batch"}
MODELS |= {"columns": "pin batch unsync pin+batch pin+unsync"}
MODELS |= {"frugal": "pin reuse pin+reuse pin+reuse+unsync pin+reuse+overlap"}
PROGRAMS = [
    Program("frames", "pin pin+overlap"),
    Program("rows", "pin batch pin+batch pin+batch+overlap"),
    Program("items", "pin batch pin+batch pin+overlap"),
    Program("solver", "pin keep pin+keep keep? pin+keep? pin+overlap?", hashes_contents=True),
    Program("lookup", "pin keep pin+keep pin+overlap pin+keep+overlap", hashes_contents=True),
    Program("scratch", "reuse reuse+overlap"),
    Program("steps", "unsync"),
    Program("volume", "overlap?"),
    Program("orbits", "pin"),
    Program("parser", "pin"),
    Program("workers", "pin pin+overlap"),
    Program("once", "pin pin+overlap?", pins_while_timed=True),
    Program("classify", INFERENCE),
    Program("features", "pin batch unsync pin+batch pin+unsync pin+batch+overlap"),
    Program("samples", "batch overlap"),
    Program("spectra", "pin pin+overlap"),
    Program("layers", "pin keep", hashes_contents=True),
    Program("clusters", "pin pin+overlap"),
    *(Program(name, fixes) for name, fixes in MODELS.items()),
    # These have traps: a fix that is made with less care changes their results.
    Program("reset", "pin", hashes_contents=True),
    Program("snapshots", "pin"),
    Program("temporary", "reuse"),
    Program("handoff", "unsync"),
    Program("running", "overlap"),
    Program("train", INFERENCE),
]


def output_of(*command: str | Path | int) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout


def measure(program: Program, build: Path, trace: Path) -> Json:
    command = program.command(build)
    options = ["-o", str(trace)] + ["--contents"] * program.hashes_contents
    traced = output_of(build / "overlap", "record", *options, "--", *command, TRACED_RUNS)
    lines = output_of(*command, TIMED_RUNS, *program.forms()).splitlines()
    runs = {run["form"]: run for run in map(json.loads, lines)}
    return {
        "traced_s": json.loads(traced)["times_s"],
        "times_s": {form: runs[form]["times_s"] for form in program.forms()},
        "sums": {form: runs[form]["sum"] for form in program.forms()},
    }


@dataclass(frozen=True)
class Fix:
    """An advised fix whose time was measured."""

    error: float
    is_within_interval: bool


def advice_for(trace: Path, result: Json) -> Json:
    """Takes the traced run of the median length. validation/staging measures `stage`."""
    traced = result["traced_s"]
    run = "work" if "credit" in result else f"run {traced.index(statistics.median_low(traced))}"
    options = f"--range={run}", "--without=stage", "--format=json"
    return dict(json.loads(output_of("overlap", "advise", trace, *options)))


def compare(name: str, result: Json, answer: Json) -> Iterator[Fix]:
    times = {form: statistics.median(each) for form, each in result["times_s"].items()}
    plain = times["plain"]
    traced = statistics.median(result["traced_s"])
    print(
        f"{name}: {plain * 1e3:.1f} ms, traced {traced / plain - 1:+.1%},"
        f" replayed {answer['replayed_s'] / plain - 1:+.1%}"
    )
    for form, total in result["sums"].items():
        if total != result["sums"]["plain"]:
            print(f"  {form:20}gave another result")
    pins_while_timed = any(each.name == name and each.pins_while_timed for each in PROGRAMS)
    for entry in answer["advice"]:
        form = "+".join(entry["changes"])
        if form not in times:
            print(f"  {form:20}was not timed")
            continue
        time, once = times[form], entry["once_s"] if pins_while_timed else 0
        fix = Fix(
            error=(entry["predicted_s"] + once) / time - 1,
            is_within_interval=entry["low_s"] <= time - once <= entry["high_s"],
        )
        mark = "" if fix.is_within_interval else ", outside its interval"
        print(f"  {form:20}{time * 1e3:8.1f} ms, predicted {fix.error:+7.1%}{mark}")
        yield fix


def summary(programs: list[list[Fix]]) -> str:
    fixes = [fix for each in programs for fix in each]
    errors = sorted(abs(fix.error) for fix in fixes)
    return (
        f"{len(errors)} fixes of {len(programs)} programs: median {statistics.median(errors):.1%},"
        f" 90th {errors[math.ceil(0.9 * len(errors)) - 1]:.1%}, worst {errors[-1]:.1%},"
        f" {sum(fix.is_within_interval for fix in fixes)} within their intervals"
    )


def show(folder: Path, names: list[str]) -> None:
    groups: dict[str, list[list[Fix]]] = defaultdict(list)
    for name, result in json.loads((folder / "times.json").read_text()).items():
        if names and name not in names:
            continue
        fixes = list(compare(name, result, advice_for(folder / f"{name}.json.gz", result)))
        use = "held out" if name in HELD_OUT else "the others"
        for group in "all", use, f"{use}, {'public' if 'credit' in result else 'ours'}":
            groups[group].append(fixes)
    for group, programs in sorted(groups.items()):
        if any(programs):
            print(f"{group:20}{summary(programs)}")


def measure_all(build: Path, folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "times.json"
    results = json.loads(file.read_text()) if file.exists() else {}
    for program in PROGRAMS:
        if names and program.name not in names:
            continue
        results[program.name] = measure(program, build, folder / f"{program.name}.json.gz")
        lines = [f"{json.dumps(name)}: {json.dumps(result)}" for name, result in results.items()]
        file.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["measure", build, folder, *names]:
            measure_all(Path(build), Path(folder), names)
        case ["show", folder, *names]:
            show(Path(folder), names)
        case _:
            sys.exit(__doc__)
