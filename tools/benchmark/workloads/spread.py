"""Runs that spread over many executors, shards or a slow link."""

import dataclasses
import json
import os
import shlex
import subprocess
import time
from pathlib import Path
from statistics import median

from ..contenders import under_cordon
from ..measure import table
from ..model import Bench, BenchError, Contender, Study, Workload
from .gtest import build

EXECUTORS = 256
CASES_EACH = 20
SLEEP_SECONDS = 4
SHARDS = 4
SKEWED_CASES = 200


def sleepers(bench: Bench, count: int, microseconds: str) -> Path:
    """`microseconds` is a C++ expression in the case's number, from 0."""
    source = f"""#include <unistd.h>
struct Sleep : testing::Test {{
  explicit Sleep(int place) : number(place) {{}}
  void TestBody() override {{ usleep({microseconds}); }}
  int number;
}};
int main(int count, char** words) {{
  testing::InitGoogleTest(&count, words);
  for (int place = 0; place < {count}; ++place) {{
    testing::RegisterTest("Sleep", std::to_string(place).c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [place] {{ return new Sleep(place); }});
  }}
  return RUN_ALL_TESTS();
}}
"""
    return build(bench, "sleeping_tests", source)


def start(bench: Bench, report: str, *arguments) -> subprocess.Popen:
    command = [bench.cordon, "run", "--json", report, *arguments]
    return subprocess.Popen(command, cwd=bench.folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


def passes_in(bench: Bench, run: subprocess.Popen, report: str) -> int:
    if run.wait() != 0:
        raise BenchError(f"cordon exited with {run.returncode}; see {bench.folder / report}")
    return json.loads((bench.folder / report).read_text())["counts"].get("passed", 0)


def busy_and_cost(bench: Bench, program: Path, mode: list[str]) -> tuple[float, float]:
    """The share of the slots' time that the cases slept, and the controller's own CPU seconds for each."""
    cases = EXECUTORS * CASES_EACH
    started = time.perf_counter()
    run = start(bench, "report.json", f"-j{EXECUTORS}", *mode, program)
    os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT)
    seconds = time.perf_counter() - started
    ticks = sum(map(int, Path(f"/proc/{run.pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
    if passes_in(bench, run, "report.json") != cases:
        raise BenchError(f"not all of {cases} cases passed")
    return SLEEP_SECONDS * CASES_EACH / seconds, ticks / os.sysconf("SC_CLK_TCK") / cases


def many_executors(bench: Bench, rounds: int) -> str:
    program = sleepers(bench, EXECUTORS * CASES_EACH, str(SLEEP_SECONDS * 10**6))
    modes = {"on this machine": [], "through a launcher": ["--launcher", "env"]}
    samples = [{name: busy_and_cost(bench, program, mode) for name, mode in modes.items()} for _ in range(rounds)]
    rows = [["Executors", "Busy", "Range", "Controller's CPU per case"]]
    for name in modes:
        busy, cost = zip(*(sample[name] for sample in samples))
        rows.append([name, f"{median(busy):.1%}", f"{min(busy):.1%} to {max(busy):.1%}", f"{median(cost) * 1000:.2f} ms"])
    return table(rows)


def longest_over_shortest(bench: Bench, program: Path, mode: list[str]) -> float:
    reports = [f"shard{index}.json" for index in range(1, SHARDS + 1)]
    runs = [
        start(bench, report, "--no-history", "-j1", f"--shard={index}/{SHARDS}", *mode, program)
        for index, report in enumerate(reports, 1)
    ]
    if sum(passes_in(bench, run, report) for run, report in zip(runs, reports)) != SKEWED_CASES:
        raise BenchError(f"the shards did not pass {SKEWED_CASES} cases between them")
    seconds = [json.loads((bench.folder / report).read_text())["seconds"] for report in reports]
    return max(seconds) / min(seconds)


def skewed_shards(bench: Bench, rounds: int) -> str:
    program = sleepers(bench, SKEWED_CASES, "2000000 / (number + 1)")
    passes_in(bench, start(bench, "timings.json", "--no-history", "-j4", program), "timings.json")
    rows = [["Split", "Longest shard against the shortest", "Range"]]
    for name, mode in {"by name": [], "with --timings": ["--timings", "timings.json"]}.items():
        ratios = [longest_over_shortest(bench, program, mode) for _ in range(rounds)]
        rows.append([name, f"{median(ratios):.3f}", f"{min(ratios):.3f} to {max(ratios):.3f}"])
    return table(rows)


def slow_link(bench: Bench) -> list[Contender]:
    program = sleepers(bench, 2000, "5000")
    lag = shlex.quote(str(Path(__file__).parent.with_name("lag")))
    runs = {delay: under_cordon(bench, [program], 2000, ["--launcher", f"{lag} {delay}"]) for delay in (0, 50)}
    return [dataclasses.replace(run, name=f"round trip of {delay} ms") for delay, run in runs.items()]


WORKLOADS = [
    Study("executors-256", "256 executors, each with 20 cases that sleep for 4 s", many_executors),
    Study("shards-4", "four shards at once, of 200 cases of which the Nth sleeps 2/N s", skewed_shards),
    Workload("lag-50", "2,000 cases of 5 ms, behind a launcher that delays their messages", slow_link),
]
