"""What is timed, and what times it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Callable


class BenchError(Exception):
    """A measurement cannot be made, or cannot be trusted."""


class Unavailable(BenchError):
    """A workload needs something that is not installed."""


@dataclass(frozen=True)
class Bench:
    folder: Path  # the workload's own, kept between runs
    cordon: Path
    jobs: int
    catch2_3: Path  # where it is installed


@dataclass(frozen=True)
class Program:
    """A built test program."""

    path: Path
    cases: dict[str, list[str]]  # for each case, the arguments that run it alone
    count_passes: Callable[[str], int]  # in the program's own output, from one run or several


@dataclass(frozen=True)
class Contender:
    """One way to get through some cases."""

    name: str
    command: list[str | Path]
    cases: int
    count_expected: Callable[[str], int]  # the cases that came out as they should
    evidence: Path | None = None  # the file in which they are counted; default: the command's output
    status: int = 0


@dataclass(frozen=True)
class Workload:
    name: str
    description: str
    contenders: Callable[[Bench], list[Contender]]  # builds them; the first is the baseline for ratios


@dataclass(frozen=True)
class Study:
    """A measurement that is no race between contenders."""

    name: str
    description: str
    measure: Callable[[Bench, int], str]  # takes the rounds, and returns a table
