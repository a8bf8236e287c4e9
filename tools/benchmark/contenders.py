"""The ways of running a program that are compared."""

import json
from pathlib import Path

from .compiler import compile_cached
from .model import Contender, Program, Workload


def contenders_for(workload: Workload, program: Program, folder: Path, cordon: Path, jobs: int) -> list[Contender]:
    """The first is the baseline for ratios."""
    return [
        under_ctest(program, folder, jobs),
        *(under_cordon(program, folder, jobs, cordon, mode) for mode in workload.modes),
        fork_loop(program, folder, jobs),
        Contender("program alone, no isolation", [program.path], len(program.cases), program.count_passes),
    ]


def under_ctest(program: Program, folder: Path, jobs: int) -> Contender:
    with open(folder / "CTestTestfile.cmake", "w") as entries:
        for name, arguments in program.cases.items():
            words = " ".join(f"[==[{word}]==]" for word in [name, program.path, *arguments])
            entries.write(f"add_test({words})\n")
    # ctest also passes an entry that selects no case, so count the program's own words in ctest's log.
    log = folder / "Testing/Temporary/LastTest.log"
    return Contender(f"ctest -j{jobs}", ["ctest", f"-j{jobs}"], len(program.cases), program.count_passes, log)


def under_cordon(program: Program, folder: Path, jobs: int, cordon: Path, mode: list[str]) -> Contender:
    report = folder / "report.json"
    return Contender(
        " ".join(["cordon", f"-j{jobs}", *mode]),
        [cordon, "run", "-j", str(jobs), *mode, "--json", report, program.path],
        len(program.cases),
        lambda text: json.loads(text)["counts"].get("passed", 0),
        report,
    )


def fork_loop(program: Program, folder: Path, jobs: int) -> Contender:
    source = Path(__file__).with_name("fork_loop.cpp").read_text()
    loop = compile_cached(folder.parent / "fork_loop", source, ["-O2"])
    cases = len(program.cases)
    return Contender(
        "bare fork, exit, wait", [loop, str(cases), str(jobs)], cases, lambda text: sum(map(int, text.split()))
    )
