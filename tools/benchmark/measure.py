"""Times contenders in interleaved rounds, and summarises the times."""

import os
import platform
import re
import subprocess
import time
from pathlib import Path
from statistics import median

from .model import BenchError, Contender


def time_once(contender: Contender, folder: Path) -> float:
    """Seconds of wall time, for a run that is shown to have passed every case."""
    output = folder / "output.txt"
    evidence = contender.evidence or output
    evidence.unlink(missing_ok=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GTEST_", "CTEST_"))}
    with open(output, "wb") as sink:
        started = time.perf_counter()
        status = subprocess.call(
            contender.command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
        )
        seconds = time.perf_counter() - started
    if status != 0:
        raise BenchError(f"{contender.name} exited with {status}; see {output}")
    if not evidence.exists():
        raise BenchError(f"{contender.name} did not write {evidence}; see {output}")
    passed = contender.count_passes(evidence.read_text(errors="replace"))
    if passed != contender.cases:
        raise BenchError(f"{contender.name} passed {passed} of {contender.cases} cases; see {evidence}")
    return seconds


def measure(contenders: list[Contender], folder: Path, rounds: int) -> dict[str, list[float]]:
    """After a warm-up, each round runs every contender once, starting one further along than the last round."""
    for contender in contenders:
        time_once(contender, folder)
    times = {contender.name: [] for contender in contenders}
    for number in range(rounds):
        first = number % len(contenders)
        for contender in contenders[first:] + contenders[:first]:
            times[contender.name].append(time_once(contender, folder))
    return times


def summarise(times: dict[str, list[float]]) -> str:
    """A Markdown table. Ratios pair runs of the same round, so that drift in the machine's speed cancels."""
    baseline_name, baseline = next(iter(times.items()))
    rows = [["Way to run", "Median", "Range", f"Speed against {baseline_name}", "Range"]]
    for name, seconds in times.items():
        ratios = [theirs / ours for theirs, ours in zip(baseline, seconds)]
        rows.append(
            [
                name,
                f"{median(seconds):.3f} s",
                f"{min(seconds):.3f} to {max(seconds):.3f}",
                f"{median(ratios):.2f}x",
                f"{min(ratios):.2f} to {max(ratios):.2f}",
            ]
        )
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
