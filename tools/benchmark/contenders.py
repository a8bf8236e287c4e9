"""The ways of running tests that are compared."""

import dataclasses
import json
from pathlib import Path
from typing import Callable

from .compiler import compile_cached
from .model import Bench, Contender, Program


def all_ways(bench: Bench, program: Program, *modes: list[str]) -> list[Contender]:
    """ctest with one entry a case, cordon by default and in each mode, a fork loop, and the program alone."""
    cases = len(program.cases)
    commands = {name: [program.path, *arguments] for name, arguments in program.cases.items()}
    return [
        under_ctest(bench, commands, program.count_passes),
        *(under_cordon(bench, [program.path], cases, mode) for mode in ([], *modes)),
        fork_loop(bench, program.path, cases),
        Contender("program alone, no isolation", [program.path], cases, program.count_passes),
    ]


def under_ctest(bench: Bench, commands: dict[str, list], count: Callable[[str], int], status: int = 0) -> Contender:
    with open(bench.folder / "CTestTestfile.cmake", "w") as entries:
        for name, command in commands.items():
            words = " ".join(f"[==[{word}]==]" for word in [name, *command])
            entries.write(f"add_test({words})\n")
    # ctest also passes an entry that selects no case, so count the program's own words in ctest's log.
    log = bench.folder / "Testing/Temporary/LastTest.log"
    return Contender(f"ctest -j{bench.jobs}", ["ctest", f"-j{bench.jobs}"], len(commands), count, log, status)


def count_passed(report: str) -> int:
    return json.loads(report)["counts"].get("passed", 0)


def under_cordon(bench: Bench, paths: list[Path], cases: int, mode: list[str], count=count_passed, status=0) -> Contender:
    report = bench.folder / "report.json"
    command = [bench.cordon, "run", "-j", str(bench.jobs), *mode, "--json", report, *paths]
    return Contender(" ".join(["cordon", f"-j{bench.jobs}", *mode]), command, cases, count, report, status)


def afresh(run: Contender) -> Contender:
    """A run of cordon that finds no earlier run."""
    command = ["sh", "-c", 'rm -rf fresh && exec "$@"', "sh", *run.command, "--state-dir", "fresh"]
    return dataclasses.replace(run, name=f"{run.name}, first run", command=command)


def with_cases(run: Contender) -> Contender:
    """For a program that registers as many cases as the variable CASES says. So many macros would take an hour."""
    command = ["env", f"CASES={run.cases}", *run.command]
    return dataclasses.replace(run, name=f"{run.name}, {run.cases:,} cases", command=command)


def growing(bench: Bench, path: Path, counts: list[int], mode: list[str] | None = None) -> list[Contender]:
    runs = [under_cordon(bench, [path], count, mode or []) for count in counts]
    loops = [] if mode else [fork_loop(bench, path, count) for count in counts]
    return [with_cases(run) for run in runs + loops]


def fork_loop(bench: Bench, path: Path, cases: int) -> Contender:
    source = Path(__file__).with_name("fork_loop.cpp").read_text()
    loop = compile_cached(bench.folder.parent / "fork_loop.so", source, ["-O2", "-shared", "-fPIC", "-ldl"])
    command = ["env", f"LD_PRELOAD={loop}", path, str(cases), str(bench.jobs)]
    return Contender("bare fork loop of the program", command, cases, lambda text: sum(map(int, text.split())))
