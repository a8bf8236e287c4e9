"""Catch2, doctest and plain programs."""

import shutil

from ..compiler import compile_cached
from ..contenders import all_ways, under_cordon, under_ctest
from ..model import Bench, Contender, Program, Workload

NAMES = [f"case {index}" for index in range(2000)]
CASES = "".join(f'TEST_CASE("{name}") {{ std::puts("case ran"); }}\n' for name in NAMES)


def framework(bench: Bench, header: str, selector: str) -> list[Contender]:
    """Each case prints a line: neither framework names the cases that pass."""
    path = compile_cached(bench.folder / "empty_tests", f"{header}\n#include <cstdio>\n{CASES}", ["-g", "-O1"])
    cases = {name: [selector + name] for name in NAMES}
    return all_ways(bench, Program(path, cases, lambda output: output.count("case ran")), ["--isolate", "batch"])


def catch2(bench: Bench) -> list[Contender]:
    return framework(bench, "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>", "")


def doctest(bench: Bench) -> list[Contender]:
    return framework(bench, "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>", "--test-case=")


def plain(bench: Bench) -> list[Contender]:
    original = compile_cached(bench.folder / "original", "int main() {}\n", ["-O2"])
    paths = [shutil.copy(original, bench.folder / f"program_{index}") for index in range(500)]
    return [
        under_ctest(bench, {path.name: [path] for path in paths}, lambda log: log.count("Test Passed.")),
        under_cordon(bench, paths, len(paths), []),
    ]


WORKLOADS = [
    Workload("catch2-2000", "2,000 Catch2 cases that print one line", catch2),
    Workload("doctest-2000", "2,000 doctest cases that print one line", doctest),
    Workload("plain-500", "500 separate plain programs", plain),
]
