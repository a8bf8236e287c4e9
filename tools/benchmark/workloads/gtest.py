"""GoogleTest programs."""

import dataclasses
import json
import shutil
import subprocess
from pathlib import Path

from ..compiler import compile_cached
from ..contenders import afresh, all_ways, growing, under_cordon, under_ctest, with_cases
from ..measure import time_once
from ..model import Bench, Contender, Program, Workload

CASES_PER_SUITE = 100
RUNS_KEPT = 30
BATCH = ["--isolate", "batch"]
CHANGED = ["--changed"]
SANDBOX = ["--sandbox"]


def build(bench: Bench, name: str, tests: str) -> Path:
    """Workloads share the program of one name."""
    source = "#include <gtest/gtest.h>\n" + tests
    return compile_cached(bench.folder.parent / name, source, ["-g", "-lgtest_main", "-lgtest", "-pthread"])


def program_at(bench: Bench, path: Path) -> Program:
    listing = bench.folder / "listing.json"
    subprocess.run([path, "--gtest_list_tests", f"--gtest_output=json:{listing}"], stdout=subprocess.DEVNULL, check=True)
    suites = json.loads(listing.read_text())["testsuites"]
    names = [f"{suite['name']}.{case['name']}" for suite in suites for case in suite["testsuite"]]
    cases = {name: [f"--gtest_filter={name}"] for name in names if "DISABLED_" not in name}
    return Program(path, cases, lambda output: output.count("[       OK ] "))


def empty_tests(bench: Bench) -> Path:
    tests = "".join(f"TEST(Suite{index // CASES_PER_SUITE}, Case{index}) {{}}\n" for index in range(2000))
    return build(bench, "empty_tests", tests)


def empty_cases(bench: Bench) -> list[Contender]:
    return all_ways(bench, program_at(bench, empty_tests(bench)), ["--launch", "exec"], BATCH, SANDBOX)


def history(bench: Bench) -> list[Contender]:
    """The store is first filled to its retention, so that each timed run also drops one."""
    program = empty_tests(bench)
    without, stored = (under_cordon(bench, [program], 2000, mode) for mode in (["--no-history"], []))
    for _ in range(RUNS_KEPT):
        time_once(stored, bench.folder)
    return [without, dataclasses.replace(stored, name=f"{stored.name}, full history"), afresh(stored)]


def parameterised(bench: Bench, count: int | str, body: str = "") -> Path:
    tests = f"""
        struct Many : testing::TestWithParam<int> {{}};
        TEST_P(Many, Case) {{ {body} }}
        INSTANTIATE_TEST_SUITE_P(All, Many, testing::Range(0, {count}));"""
    return build(bench, f"tests_{count}" if isinstance(count, int) else "tests", tests)


def any_number(bench: Bench) -> Path:
    return parameterised(bench, 'atoi(getenv("CASES"))')


def nothing_changed(bench: Bench) -> list[Contender]:
    path = any_number(bench)
    full, recording = (with_cases(under_cordon(bench, [path], 20_000, mode)) for mode in ([], CHANGED))
    shutil.rmtree(bench.folder / ".cordon", ignore_errors=True)
    time_once(recording, bench.folder)
    unchanged = dataclasses.replace(recording, count_expected=lambda report: json.loads(report)["unchanged"])
    return [afresh(full), unchanged]


def with_recording(bench: Bench, program: Program) -> list[Contender]:
    return [afresh(under_cordon(bench, [program.path], len(program.cases), mode)) for mode in ([], CHANGED)]


def writing(bench: Bench) -> list[Contender]:
    """Each case makes the sandbox replace its layers."""
    program = program_at(bench, parameterised(bench, 1000, 'fclose(fopen("written", "w"));'))
    return all_ways(bench, program, SANDBOX)[:3]


def count_crashes_with_stacks(report: str) -> int:
    cases = json.loads(report)["suites"][0]["cases"]
    return sum(case.get("cause") == "crash" and "line" in case["stacks"][0]["frames"][0] for case in cases)


def crashes(bench: Bench) -> list[Contender]:
    program = program_at(bench, parameterised(bench, 200, "int* volatile nowhere = nullptr; *nowhere = 1;"))
    commands = {name: [program.path, *arguments] for name, arguments in program.cases.items()}
    return [
        under_ctest(bench, commands, lambda log: log.count("Test Failed."), status=8),
        under_cordon(bench, [program.path], len(commands), [], count_crashes_with_stacks, status=1),
    ]


def for_program(path: Path) -> list[Workload]:
    return [
        Workload(path.name, "a GoogleTest program", lambda bench: all_ways(bench, program_at(bench, path), BATCH)),
        Workload(
            f"recording-{path.name}",
            "the same program, without and with the recording for --changed",
            lambda bench: with_recording(bench, program_at(bench, path)),
        ),
    ]


WORKLOADS = [
    Workload("gtest-2000", "2,000 empty GoogleTest cases", empty_cases),
    Workload("history-2000", "the same cases, without and with a history", history),
    Workload("writes-1000", "1,000 cases that write a file, without and with the sandbox", writing),
    Workload("gtest-20000", "ten times the cases", lambda bench: growing(bench, any_number(bench), [2000, 20_000])),
    Workload("batch-200000", "batches of many cases", lambda bench: growing(bench, any_number(bench), [20_000, 200_000], BATCH)),
    Workload("changed-20000", "a full run of 20,000 cases, and --changed when nothing has", nothing_changed),
    Workload(
        "recording-2000",
        "2,000 empty cases, without and with the recording for --changed",
        lambda bench: with_recording(bench, program_at(bench, empty_tests(bench))),
    ),
    Workload("crashes-200", "200 cases that crash; only cordon takes stacks", crashes),
]
