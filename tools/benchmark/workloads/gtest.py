"""GoogleTest programs."""

from functools import partial
from pathlib import Path

from ..compiler import compile_cached
from ..model import Program, Workload

CASES_PER_SUITE = 100


def empty_cases(count: int, folder: Path) -> Program:
    names = [(f"Suite{index // CASES_PER_SUITE}", f"Case{index}") for index in range(count)]
    source = "#include <gtest/gtest.h>\n" + "".join(f"TEST({suite}, {case}) {{}}\n" for suite, case in names)
    return Program(
        path=compile_cached(folder / "empty_tests", source, ["-g", "-lgtest_main", "-lgtest", "-pthread"]),
        cases={f"{suite}.{case}": [f"--gtest_filter={suite}.{case}"] for suite, case in names},
        count_passes=lambda output: output.count("[       OK ] "),
    )


WORKLOADS = [
    Workload("gtest-2000", "2,000 empty GoogleTest cases", partial(empty_cases, 2000)),
]
