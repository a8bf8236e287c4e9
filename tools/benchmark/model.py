"""What is timed, and what times it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable


class BenchError(Exception):
    """A measurement cannot be made, or cannot be trusted."""


@dataclass(frozen=True)
class Program:
    """A built test program, all of whose cases pass."""

    path: Path
    cases: dict[str, list[str]]  # for each case, the arguments that run it alone
    count_passes: Callable[[str], int]  # in the program's own output, from one run or several


@dataclass(frozen=True)
class Workload:
    name: str
    description: str
    build: Callable[[Path], Program]  # given a folder that is kept between runs
    modes: list[list[str]] = field(default_factory=lambda: [[]])  # cordon's options; each list is timed


@dataclass(frozen=True)
class Contender:
    """One way to get through a program's cases."""

    name: str
    command: list[str | Path]
    cases: int
    count_passes: Callable[[str], int]
    evidence: Path | None = None  # the file in which passes are counted; default: the command's output
