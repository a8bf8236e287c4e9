"""Plain programs."""

import shutil

from ..compiler import compile_cached
from ..contenders import under_cordon, under_ctest
from ..model import Bench, Contender, Workload


def plain(bench: Bench) -> list[Contender]:
    original = compile_cached(bench.folder / "original", "int main() {}\n", ["-O2"])
    paths = [shutil.copy(original, bench.folder / f"program_{index}") for index in range(500)]
    return [
        under_ctest(bench, {path.name: [path] for path in paths}, lambda log: log.count("Test Passed.")),
        under_cordon(bench, paths, len(paths), []),
    ]


WORKLOADS = [Workload("plain-500", "500 separate plain programs", plain)]
