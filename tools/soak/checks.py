"""What must hold of a run's results and files. The checks yield the ways in which it does not."""

import json
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from .suite import RIGHT_RESULTS

REPORT_READERS = {"report.json": json.loads, "report.xml": ElementTree.fromstring}


def cases_in(report: dict) -> list[dict]:
    return [case for suite in report["suites"] for case in suite["cases"]]


def is_settled(case: dict) -> bool:
    """Whether `resume` keeps this result."""
    return case["status"] != "not-run" and case.get("cause") not in ("cancelled", "executor-lost")


def wrong_results(cases: list[dict]):
    for name, count in Counter(case["name"] for case in cases).items():
        if count > 1:
            yield f"{name} has {count} results"
    for case in cases:
        found, right = (case["status"], case.get("cause")), RIGHT_RESULTS.get(case["name"])
        if found != right or case["flaky"]:
            yield f"{case['name']} is {found}, not {right}: {case.get('message', '')!r}"
        elif case.get("cause") == "crash" and not case.get("stacks"):
            yield f"{case['name']} has no stack: {case.get('why_no_stack', '')}"


def missing_results(cases: list[dict]):
    for name in sorted(RIGHT_RESULTS.keys() - {case["name"] for case in cases}):
        yield f"{name} has no result"


def broken_reports(folder: Path):
    for name, read in REPORT_READERS.items():
        try:
            read((folder / name).read_bytes())
        except FileNotFoundError:
            pass
        except (ValueError, ElementTree.ParseError) as error:
            yield f"{name} is half-written: {error}"


def litter_in(*folders: Path) -> set[Path]:
    return {path for folder in folders for path in folder.iterdir() if path.name not in REPORT_READERS}
