"""Sets `overlap advise` against the measured times of the programs in this folder.

prove.py measure BUILD FOLDER [NAME...]   records and times them on this machine's GPU
prove.py predict BUILD FOLDER             predicts from the traces that FOLDER has
prove.py show FOLDER                      prints the errors

FOLDER gets a trace of each program, and advice.json with the times and the predictions.
"""

import itertools
import json
import math
import statistics
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

TRACED_RUNS = 3
TIMED_RUNS = 5

Json = dict[str, Any]


@dataclass(frozen=True)
class Program:
    name: str
    fixes: str  # in the order that advise lists them
    is_pinned: bool = False  # from the start
    hashes_contents: bool = False
    pins_while_timed: bool = False
    leaves_no_overlap: str = "unsync"  # a fix beside which overlap would be the same program

    def command(self, build: Path) -> list[str]:
        script = Path(__file__).with_name(self.name + ".py")
        if script.exists():
            return [sys.executable, "-B", str(script)]
        return [str(build.resolve() / "programs" / self.name)]

    def forms(self) -> list[str]:
        """Every combination of its fixes. Pageable copies cannot overlap."""
        fixes = self.fixes.split()
        return ["plain"] + [
            "+".join(form)
            for count in range(1, len(fixes) + 1)
            for form in itertools.combinations(fixes, count)
            if "overlap" not in form
            or ((self.is_pinned or "pin" in form) and self.leaves_no_overlap not in form)
        ]


PROGRAMS = [
    Program("frames", "pin overlap"),
    Program("rows", "pin batch overlap"),
    Program("items", "pin batch overlap", leaves_no_overlap="batch"),
    Program("solver", "pin keep overlap", hashes_contents=True, leaves_no_overlap="keep"),
    Program("lookup", "pin keep overlap", hashes_contents=True),
    Program("scratch", "reuse overlap", is_pinned=True),
    Program("steps", "unsync"),
    Program("volume", "overlap", is_pinned=True),
    Program("orbits", "pin"),
    Program("parser", "pin"),
    Program("workers", "pin"),
    Program("once", "pin overlap", pins_while_timed=True),
    Program("classify", "pin overlap unsync"),
    Program("classify_small", "pin overlap unsync"),
    Program("features", "pin batch overlap unsync"),
    Program("samples", "batch overlap", is_pinned=True, leaves_no_overlap="batch"),
    Program("spectra", "pin overlap"),
    Program("layers", "keep", hashes_contents=True),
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
    for form, run in runs.items():
        if not math.isclose(run["sum"], runs["plain"]["sum"], rel_tol=1e-5):
            sys.exit(f"{program.name} has another result as {form}")
    return {
        "traced_s": json.loads(traced)["times_s"],
        "times_s": {form: runs[form]["times_s"] for form in program.forms()},
    }


def predict(build: Path, trace: Path, traced: list[float]) -> Json:
    """From the traced run of the median length."""
    run = traced.index(statistics.median_low(traced))
    answer = json.loads(
        output_of(build / "overlap", "advise", trace, f"--range=run {run}", "--format=json")
    )
    return {key: answer[key] for key in ("bus", "replayed_s", "advice", "simulated")}


@dataclass
class Score:
    replay_errors: list[float] = field(default_factory=list)
    form_errors: list[float] = field(default_factory=list)
    within_interval: list[bool] = field(default_factory=list)
    not_best: list[str] = field(default_factory=list)
    false_gains: list[str] = field(default_factory=list)
    unwritten: list[str] = field(default_factory=list)

    def add(self, program: Program, result: Json) -> None:
        times = {form: statistics.median(each) for form, each in result["times_s"].items()}
        plain = times.pop("plain")
        replayed = result["replayed_s"]
        self.replay_errors.append(replayed / plain - 1)
        traced = statistics.median(result["traced_s"])
        print(
            f"{program.name}: {plain * 1e3:.1f} ms, traced {traced / plain - 1:+.1%},"
            f" replayed {replayed / plain - 1:+.1%}"
        )

        def once(entry: Json) -> float:
            return float(entry["once_s"]) if program.pins_while_timed else 0

        advice = {"+".join(entry["changes"]): entry for entry in result["advice"]}
        for form, time in times.items():
            entry = simulated(result, form)
            self.form_errors.append(error := (entry["predicted_s"] + once(entry)) / time - 1)
            mark = "  advised" if form in advice else ""
            print(f"  {form:20}{time * 1e3:8.1f} ms, predicted {error:+7.1%}{mark}")

        for form, entry in advice.items():
            if form not in times:
                self.unwritten.append(f"{program.name} {form}")
                continue
            time = times[form] - once(entry)
            self.within_interval.append(entry["low_s"] <= time <= entry["high_s"])
            if entry["predicted_s"] + once(entry) < 0.95 * replayed and times[form] > 0.98 * plain:
                self.false_gains.append(f"{program.name} {form}")
        first = times.get(next(iter(advice)), math.inf) if advice else plain
        if (behind := first / min(plain, *times.values()) - 1) > 0.05:
            self.not_best.append(f"{program.name} ({behind:+.0%})")

    def show(self) -> None:
        for name, errors in ("replay", self.replay_errors), ("mended forms", self.form_errors):
            sizes = [abs(error) for error in errors]
            ninetieth = sorted(sizes)[math.ceil(0.9 * len(sizes)) - 1]
            print(
                f"{name}: median {statistics.median(sizes):.1%}, 90th {ninetieth:.1%},"
                f" worst {max(sizes):.1%}, of {len(sizes)}"
            )
        print(f"within the interval: {sum(self.within_interval)} of {len(self.within_interval)}")
        print("first advice over 5% behind the best:", ", ".join(self.not_best) or "none")
        print("advised over 5%, and gained under 2%:", ", ".join(self.false_gains) or "none")
        print("advised, with no such form to time:", ", ".join(self.unwritten) or "none")


def simulated(result: Json, form: str) -> Json:
    """A fix that advise found no place for is predicted to change nothing."""
    unchanged = {"changes": [], "predicted_s": result["replayed_s"], "once_s": 0}
    within = [each for each in result["simulated"] if set(each["changes"]) <= set(form.split("+"))]
    return max([unchanged, *within], key=lambda each: len(each["changes"]))


def show(folder: Path) -> None:
    results = json.loads((folder / "advice.json").read_text())
    score = Score()
    for program in PROGRAMS:
        if program.name in results:
            score.add(program, results[program.name])
    score.show()


def update(verb: str, build: Path, folder: Path, names: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "advice.json"
    results = json.loads(file.read_text()) if file.exists() else {}
    for program in PROGRAMS:
        trace = folder / f"{program.name}.json.gz"
        if verb == "measure" and (not names or program.name in names):
            results[program.name] = measure(program, build, trace)
        elif verb == "measure" or program.name not in results or not trace.exists():
            continue
        results[program.name] |= predict(build, trace, results[program.name]["traced_s"])
        lines = [f"{json.dumps(name)}: {json.dumps(result)}" for name, result in results.items()]
        file.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["measure" | "predict" as verb, build, folder, *names]:
            update(verb, Path(build), Path(folder), names)
        case ["show", folder]:
            show(Path(folder))
        case _:
            sys.exit(__doc__)
