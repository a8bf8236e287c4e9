"""Times contenders in interleaved rounds, and summarises the times."""

import os
import platform
import re
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .model import BenchError, Contender


class Sample(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process


def time_once(contender: Contender, folder: Path) -> Sample:
    """Wall time, for a run in which every case is shown to have come out as it should."""
    output = folder / "output.txt"
    evidence = contender.evidence or output
    evidence.unlink(missing_ok=True)
    memory = folder / "memory.txt"
    # A child of this script would start with the script's own peak.
    command = ["time", "--quiet", "--format=%M", f"--output={memory}", *contender.command]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GTEST_", "CTEST_"))}
    with open(output, "wb") as sink:
        started = time.perf_counter()
        status = subprocess.call(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
        seconds = time.perf_counter() - started
    if status != contender.status:
        raise BenchError(f"{contender.name} exited with {status}; see {output}")
    if not evidence.exists():
        raise BenchError(f"{contender.name} did not write {evidence}; see {output}")
    count = contender.count_expected(evidence.read_text(errors="replace"))
    if count != contender.cases:
        raise BenchError(f"{contender.name} got {count} of {contender.cases} cases right; see {evidence}")
    return Sample(seconds, int(memory.read_text()) * 1024 / 1e6)


def measure(contenders: list[Contender], folder: Path, rounds: int) -> dict[str, list[Sample]]:
    """After a warm-up, each round runs every contender once, starting one further along than the last round."""
    for contender in contenders:
        time_once(contender, folder)
    samples = {contender.name: [] for contender in contenders}
    for number in range(rounds):
        first = number % len(contenders)
        for contender in contenders[first:] + contenders[:first]:
            samples[contender.name].append(time_once(contender, folder))
    return samples


def summarise(contenders: list[Contender], samples: dict[str, list[Sample]]) -> str:
    """A Markdown table. Ratios are of time per case, and pair runs of one round, so that drift cancels."""
    per_case = {one.name: [sample.seconds / one.cases for sample in samples[one.name]] for one in contenders}
    baseline = per_case[contenders[0].name]
    rows = [["Way to run", "Median", "Per case", "Speed against the first", "Range", "Peak memory"]]
    for name, times in per_case.items():
        ratios = [theirs / ours for theirs, ours in zip(baseline, times)]
        rows.append(
            [
                name,
                f"{median(sample.seconds for sample in samples[name]):.3f} s",
                f"{median(times) * 1000:.3f} ms",
                f"{median(ratios):.2f}x",
                f"{min(ratios):.2f} to {max(ratios):.2f}",
                f"{max(sample.megabytes for sample in samples[name]):.0f} MB",
            ]
        )
    return table(rows)


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def describe_machine() -> str:
    # AArch64 kernels give no model name.
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    ctest = subprocess.check_output(["ctest", "--version"], text=True).splitlines()[0]
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} usable CPUs, {memory:.0f} GiB; "
        f"Linux {platform.release()}; {ctest}; load average {os.getloadavg()[0]:.1f}"
    )
