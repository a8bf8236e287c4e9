"""One run of the suite, which is disturbed and resumed until it is complete."""

import json
import os
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from signal import SIGKILL, SIGTERM

from . import checks
from .disturbances import CONTROLLER, Disturbance
from .processes import descendants, is_childless, kill_descendants, wait_until
from .suite import MODES, write_suite

REPORTS = ["--json", "reports/report.json", "--junit", "reports/report.xml"]
SOME_FAILED, REFUSED = 1, 2
LONGEST_RUN_SECONDS = 120


@dataclass
class Soak:
    """What the rounds share."""

    cordon: Path
    program: Path
    linger: float  # how many seconds a process may outlive the controller
    run_seconds: float = 0  # of an undisturbed run


class Round:
    def __init__(self, soak: Soak, mode: str, folder: Path):
        self.soak, self.mode, self.folder = soak, mode, folder
        self.temporary, self.reports, self.starts = folder / "t", folder / "reports", folder / "starts"
        self.temporary.mkdir()
        self.reports.mkdir()
        write_suite(folder, soak.program)
        self.environment = {"PATH": os.environ["PATH"], "TMPDIR": str(self.temporary), "SOAK_STARTS": str(self.starts)}
        self.is_stored = False
        self.settled: set[str] = set()
        self.sent = Counter()
        self.resumes = 0
        self.faults: list[str] = []

    def play(self, attempts: list[list[Disturbance]]):
        """Runs or resumes once for each list, and a last time in peace."""
        for disturbances in [*attempts, []]:
            self.go_on(disturbances)
        self.check_final_report()
        # A resume that had nothing left to do is no run, so another one must do the sweeping.
        self.call(["run", "points.t", "--no-history", "--json", "reports/report.json"])
        self.faults += [f"{path} is left after the next run" for path in self.litter()]

    def go_on(self, disturbances: list[Disturbance]):
        self.starts.write_text("")
        litter, began = self.litter(), time.monotonic()
        self.resumes += self.is_stored
        words = ["resume"] if self.is_stored else ["run", "-j2", *MODES[self.mode], *REPORTS]
        if not self.call(words, disturbances):
            self.faults += [f"{path} is left by an undisturbed run" for path in self.litter() - litter]
        self.soak.run_seconds = self.soak.run_seconds or time.monotonic() - began
        self.faults += checks.broken_reports(self.reports)
        # A batch that was cut off starts over.
        if self.mode != "batched":
            repeated = self.settled.intersection(self.starts.read_text().splitlines())
            self.faults += [f"{name} ran again, though it had its result" for name in sorted(repeated)]
        self.check_history()

    def call(self, words: list[str], disturbances: list[Disturbance] = ()) -> Counter:
        """Checks how cordon ends, and that its processes go. Returns the signals that were sent."""
        sent = Counter()
        with open(self.folder / "log", "a", buffering=1) as log:
            print("$ cordon", *words, file=log)
            controller = self.start(words, stdout=log, stderr=log)
            for disturbance in disturbances:
                victims = self.await_victims(disturbance, controller)
                print(f"# {disturbance} strikes {victims}", file=log)
                sent += disturbance.strike(victims)
        allowed = {SOME_FAILED}
        allowed |= {-SIGKILL} if sent[CONTROLLER, SIGKILL] else set()
        allowed |= {-SIGTERM, 128 + SIGTERM} if sent[CONTROLLER, SIGTERM] else set()
        if not wait_until(lambda: controller.poll() is not None, LONGEST_RUN_SECONDS):
            self.faults.append(f"cordon {words[0]} does not end")
            controller.kill()
        elif controller.returncode not in allowed:
            self.faults.append(f"cordon {words[0]} ended with status {controller.returncode}")
        controller.wait()
        if not wait_until(is_childless, self.soak.linger):
            self.faults += [f"process {one.pid} ({one.name}) is left" for one in descendants()]
            kill_descendants()
        self.sent += sent
        return sent

    def start(self, words: list[str], **streams) -> subprocess.Popen:
        command = [self.soak.cordon, *words]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, start_new_session=True, stdin=subprocess.DEVNULL, **streams
        )

    def await_victims(self, disturbance: Disturbance, controller: subprocess.Popen) -> list:
        """Waits for the disturbance's moment, and then for a process to strike. Empty if cordon ends first."""

        def wait_for(condition, seconds: float, interval: float):
            wait_until(lambda: controller.poll() is not None or condition(), seconds, interval)

        if disturbance.delay is None:
            before = set(os.listdir(self.reports))
            wait_for(lambda: set(os.listdir(self.reports)) - before, LONGEST_RUN_SECONDS, 0.0005)
        else:
            wait_for(lambda: False, disturbance.delay * self.soak.run_seconds, 0.002)
            wait_for(lambda: disturbance.victims(controller.pid), self.soak.run_seconds, 0.01)
        return disturbance.victims(controller.pid) if controller.poll() is None else []

    def check_history(self):
        show = self.start(["show", "--json", "-"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        report, complaint = show.communicate()
        if not report:
            # A run that was killed as it started has not been stored, and is started anew.
            if show.returncode != REFUSED or self.is_stored or self.starts.read_text():
                self.faults.append(f"the history cannot be shown: {complaint}")
            return
        self.is_stored = True
        cases = list(filter(checks.is_settled, checks.cases_in(json.loads(report))))
        self.faults += [f"in the history, {fault}" for fault in checks.wrong_results(cases)]
        self.settled = {case["name"] for case in cases}

    def check_final_report(self):
        try:
            cases = checks.cases_in(json.loads((self.reports / "report.json").read_text()))
        except (OSError, ValueError) as error:
            self.faults.append(f"the final report cannot be read: {error}")
            return
        self.faults += [*checks.wrong_results(cases), *checks.missing_results(cases)]

    def litter(self) -> set[Path]:
        return checks.litter_in(self.temporary, self.reports)
