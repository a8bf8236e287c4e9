"""cordon's own staged tests."""

import dataclasses

from ..compiler import compile_cached
from ..contenders import under_cordon
from ..model import Bench, Contender, Workload
from .gtest import BATCH, empty_tests

CASES = 2000


def empty_cases(bench: Bench) -> list[Contender]:
    libraries = bench.cordon.parent.parent / "lib"
    installed_headers = bench.cordon.parent.parent / "include"
    source_headers = bench.folder.parents[2] / "protocol/client/include"
    flags = ["-g", f"-I{installed_headers}", f"-I{source_headers}", f"-L{libraries}", f"-Wl,-rpath,{libraries}"]
    source = "#include <cordon/test.hpp>\n" + "".join(f"CORDON_TEST(case_{index}) {{}}\n" for index in range(CASES))
    native = compile_cached(bench.folder / "native_tests", source, [*flags, "-lcordon-main", "-lcordon-client"])
    programs = [("GoogleTest", empty_tests(bench), []), ("native", native, []), ("native", native, BATCH)]
    runs = [(title, under_cordon(bench, [path], CASES, mode)) for title, path, mode in programs]
    return [dataclasses.replace(run, name=f"{run.name}, {title}") for title, run in runs]


WORKLOADS = [Workload("native-2000", "2,000 empty staged cases, beside as many of GoogleTest's", empty_cases)]
