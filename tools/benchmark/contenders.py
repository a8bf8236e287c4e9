"""The ways of running tests that are compared."""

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
        fork_loop(bench, cases),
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


def fork_loop(bench: Bench, cases: int) -> Contender:
    source = Path(__file__).with_name("fork_loop.cpp").read_text()
    loop = compile_cached(bench.folder.parent / "fork_loop", source, ["-O2"])
    command = [loop, str(cases), str(bench.jobs)]
    return Contender("bare fork, exit, wait", command, cases, lambda text: sum(map(int, text.split())))
