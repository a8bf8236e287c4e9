"""Catch2, doctest and Boost.Test programs. Each case prints a line, since not all of them name the cases that pass."""

import dataclasses
from functools import partial
from pathlib import Path
from typing import Callable

from ..compiler import compile_cached
from ..contenders import all_ways, growing
from ..model import Bench, Contender, Program, Unavailable, Workload

BODY = '{ std::puts("case ran"); }'
OPTIONS = ["-g", "-O1"]


@dataclasses.dataclass(frozen=True)
class Framework:
    name: str
    title: str
    cases: int
    header: str
    case: str  # the macro that begins a case
    registration: str  # a statement that registers `body` as the case `name`, at `line`
    selector: str
    library: Callable[[Bench], list]  # builds it, and gives the compiler's flags


def implementation(name: str, source: str) -> Callable[[Bench], list]:
    return lambda bench: [compile_cached(bench.folder.parent / f"{name}_main.o", source, [*OPTIONS, "-c"])]


def catch2_3(bench: Bench) -> list:
    prefix = bench.catch2_3
    if not (prefix / "include/catch2/catch_test_macros.hpp").exists():
        raise Unavailable(f"Catch2 3 is not in {prefix}; tools/test installs it there, or use --catch2-3")
    # A shared Catch2 may bring a newer C++ library than the compiler's.
    search = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib,--allow-shlib-undefined"]
    return [*search, "-Wl,--no-as-needed", "-lCatch2Main", "-lCatch2"]


CATCH2 = Framework(
    name="catch2",
    title="Catch2 2",
    cases=2000,
    header="#include <catch2/catch.hpp>",
    case='TEST_CASE("{}")',
    registration="REGISTER_TEST_CASE(body, name)",
    selector="",
    library=implementation("catch2", "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n"),
)
FRAMEWORKS = [
    CATCH2,
    dataclasses.replace(
        CATCH2, name="catch3", title="Catch2 3", header="#include <catch2/catch_test_macros.hpp>", library=catch2_3
    ),
    Framework(
        name="doctest",
        title="doctest",
        cases=2000,
        header="#include <doctest/doctest.h>",
        case='TEST_CASE("{}")',
        registration="""doctest::detail::regTest(
            doctest::detail::TestCase(body, __FILE__, line, doctest_detail_test_suite_ns::getCurrentTestSuite()) * name)""",
        selector="--test-case=",
        library=implementation("doctest", "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n"),
    ),
    Framework(
        name="boost",
        title="Boost.Test",
        cases=1000,
        header="#define BOOST_TEST_MODULE bench\n#include <boost/test/unit_test.hpp>",
        case="BOOST_AUTO_TEST_CASE({})",
        registration="boost::unit_test::framework::master_test_suite().add(BOOST_TEST_CASE_NAME(body, name))",
        selector="--run_test=",
        library=lambda bench: ["-DBOOST_TEST_DYN_LINK", "-lboost_unit_test_framework"],
    ),
]


def build(framework: Framework, bench: Bench, code: str, options: list[str]) -> Path:
    source = f"{framework.header}\n#include <cstdio>\n#include <cstdlib>\n#include <cstring>\n#include <string>\n{code}"
    return compile_cached(bench.folder / "empty_tests", source, [*options, *framework.library(bench)])


def against_ctest(framework: Framework, bench: Bench) -> list[Contender]:
    names = [f"case_{index}" for index in range(framework.cases)]
    code = "".join(f"{framework.case.format(name)} {BODY}\n" for name in names)
    path = build(framework, bench, code, ["-g"])  # optimising so many registrations takes minutes
    cases = {name: [framework.selector + name] for name in names}
    return all_ways(bench, Program(path, cases, lambda output: output.count("case ran")), ["--isolate", "batch"])


def ten_times(framework: Framework, bench: Bench) -> list[Contender]:
    code = f"""
        static void body() {BODY}
        [[maybe_unused]] static const bool registered = [] {{
          for (int line = 1; line <= std::atoi(std::getenv("CASES")); ++line) {{
            const char* const name = strdup(("case_" + std::to_string(line)).c_str());
            {framework.registration};
          }}
          return true;
        }}();"""
    return growing(bench, build(framework, bench, code, OPTIONS), [2000, 20_000])


WORKLOADS = [
    workload
    for one in FRAMEWORKS
    for workload in (
        Workload(f"{one.name}-{one.cases}", f"{one.cases:,} {one.title} cases", partial(against_ctest, one)),
        Workload(f"{one.name}-20000", f"20,000 {one.title} cases beside 2,000", partial(ten_times, one)),
    )
]
