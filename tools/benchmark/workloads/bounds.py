"""Runs that once made cordon grow without bound. The figures are of its own processes, without the tests'."""

import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from ..compiler import compile_cached
from ..measure import table
from ..model import Bench, BenchError, Study
from .gtest import BATCH, parameterised

SAMPLE_SECONDS = 0.005


class Usage(NamedTuple):
    controller_megabytes: float
    executor_megabytes: float
    controller_seconds: float  # of CPU time


def read_proc(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except OSError:
        return ""


def peak_of(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", read_proc(pid, "status"))
    return int(found[1]) * 1024 / 1e6 if found else 0


def observe(bench: Bench, words: list, summary: str, stop_at: Path | None = None) -> Usage:
    """Samples the kernel's high-water marks, since the peak that `wait` reports includes the test programs'."""
    output = bench.folder / "output.txt"
    with open(output, "wb") as sink:
        cordon = subprocess.Popen([bench.cordon, *words], cwd=bench.folder, stdout=sink, stderr=sink)
    controller = executor = seconds = 0.0
    while cordon.poll() is None:
        controller = max(controller, peak_of(cordon.pid))
        for child in map(int, read_proc(cordon.pid, f"task/{cordon.pid}/children").split()):
            if read_proc(child, "comm") == "cordon-executor\n":
                executor = max(executor, peak_of(child))
        seconds = max(seconds, int((read_proc(cordon.pid, "schedstat") or "0").split()[0]) / 1e9)
        if stop_at and stop_at.exists():
            cordon.terminate()
            stop_at = None
        time.sleep(SAMPLE_SECONDS)
    if summary not in output.read_text(errors="replace"):
        raise BenchError(f"cordon {words[0]} did not say '{summary}'; see {output}")
    return Usage(controller, executor, seconds)


def loud_cases(bench: Bench) -> dict[str, Usage]:
    """The last case waits for ever the first time, which leaves a run to resume."""
    body = """puts(std::string(600000, 'x').c_str());
              if (GetParam() == 1999 && mkdir("stalled", 0700) == 0) pause();"""
    run = ["run", f"-j{bench.jobs}", parameterised(bench, 2000, body)]
    junit = ["--junit", "junit.xml"]
    for name in (".cordon", "stalled"):
        shutil.rmtree(bench.folder / name, ignore_errors=True)
    observe(bench, run, "passed", stop_at=bench.folder / "stalled")
    runs = {
        "resume --junit": (["resume", *junit], "2,000 passed"),
        "show --junit": (["show", *junit], "2,000 passed"),
        "run --junit": ([*run, *junit], "2,000 passed"),
        "run --isolate batch": ([*run, *BATCH], "2,000 passed"),
        "one of them, --repeat 2000 --json": ([*run, "-k", "*/0", "--repeat", "2000", "--json", "r.json"], "1 passed"),
    }
    return {f"2,000 cases of 600 KB: {name}": observe(bench, *how) for name, how in runs.items()}


def many_cases(bench: Bench) -> dict[str, Usage]:
    run = ["run", f"-j{bench.jobs}", parameterised(bench, 200_000), *BATCH, "--json", "r.json"]
    return {"200,000 cases in batches": observe(bench, run, "200,000 passed")}


def large_programs(bench: Bench) -> dict[str, Usage]:
    source = "#include <bits/stdc++.h>\n[[gnu::used]] static auto size() { return std::map<int, int>().size(); }\n"
    types = compile_cached(bench.folder / "types.o", source, ["-c", "-g", "-fno-eliminate-unused-debug-types"])
    program = compile_cached(bench.folder / "large", "int main() { __builtin_trap(); }\n", ["-g", *[str(types)] * 100])
    copies = [shutil.copy(program, bench.folder / f"large_{index}") for index in range(20)]
    usage = observe(bench, ["run", "-j1", *copies], "20 unresolved")
    for copy in copies:
        copy.unlink()
    return {f"20 crashing programs of {program.stat().st_size / 1e6:.0f} MB": usage}


def one_lock(bench: Bench, count: int) -> dict[str, Usage]:
    entry = "add_test(t{0} /bin/true)\nset_tests_properties(t{0} PROPERTIES RESOURCE_LOCK one)\n"
    tree = bench.folder / f"tree_{count}"
    tree.mkdir(exist_ok=True)
    (tree / "CTestTestfile.cmake").write_text("".join(map(entry.format, range(count))))
    return {f"one lock on {count:,} entries": observe(bench, ["run", f"-j{bench.jobs}", tree], f"{count:,} passed")}


def bounds(bench: Bench, rounds: int) -> str:
    """Each figure is the highest of the rounds."""
    samples: dict[str, list[Usage]] = {}
    for _ in range(rounds):
        found = loud_cases(bench) | many_cases(bench) | large_programs(bench)
        for name, usage in (found | one_lock(bench, 2000) | one_lock(bench, 20_000)).items():
            samples.setdefault(name, []).append(usage)
    rows = [["Run", "Controller", "Largest executor", "Controller's CPU"]]
    for name, usages in samples.items():
        controller, executor, seconds = map(max, zip(*usages))
        rows.append([name, f"{controller:.0f} MB", f"{executor:.0f} MB" if executor else "", f"{seconds:.1f} s"])
    return table(rows)


WORKLOADS = [Study("bounds", "memory and CPU time under much output, many cases, large programs and one lock", bounds)]
