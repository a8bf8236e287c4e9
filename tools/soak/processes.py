"""Finds, signals and reaps this process's descendants, and no other process."""

import contextlib
import ctypes
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
PF_FORKNOEXEC = 0x40


@dataclass(frozen=True)
class Process:
    pid: int
    name: str
    parent: int
    started: int  # with the pid, this tells it from any later process
    has_ended: bool
    has_called_exec: bool

    def blocks(self, number: int) -> bool:
        """False too if it has gone or has changed its name."""
        try:
            fields = dict(line.split(":", 1) for line in Path(f"/proc/{self.pid}/status").read_text().splitlines())
        except OSError:
            return False
        return fields["Name"].strip() == self.name and int(fields["SigBlk"], 16) >> (number - 1) & 1 == 1

    def send(self, number: int) -> bool:
        """False if it has ended. The descriptor is opened before the check, so the pid cannot be reused in between."""
        try:
            descriptor = os.pidfd_open(self.pid)
        except OSError:
            return False
        try:
            now = look_up(self.pid)
            if now is None or now.started != self.started or now.has_ended:
                return False
            signal.pidfd_send_signal(descriptor, number)
            return True
        except ProcessLookupError:
            return False
        finally:
            os.close(descriptor)


def look_up(pid: int) -> Process | None:
    try:
        with open(f"/proc/{pid}/stat", errors="replace") as file:
            before, _, after = file.read().rpartition(") ")
    except OSError:
        return None
    fields = after.split()
    name = before.partition("(")[2]
    return Process(pid, name, int(fields[1]), int(fields[19]), fields[0] in "ZX", not int(fields[6]) & PF_FORKNOEXEC)


def adopt_orphans():
    """Makes every process that a child starts stay a descendant, whichever of its ancestors die."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "cannot become a subreaper")


def descendants() -> list[Process]:
    """Those that live, parents first."""
    everyone = [one for name in os.listdir("/proc") if name.isdigit() and (one := look_up(int(name)))]
    family = [look_up(os.getpid())]
    for parent in family:
        family += [one for one in everyone if one.parent == parent.pid and one.started >= parent.started]
    return [one for one in family[1:] if not one.has_ended]


def is_childless() -> bool:
    """Reaps the children that have ended, so no caller may still want a child's status."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0] != 0:
            pass
        return False
    return True


def wait_until(condition, seconds: float, interval: float = 0.005) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(interval)
    return True


def kill_descendants():
    while not is_childless():
        for process in descendants():
            process.send(signal.SIGKILL)
        time.sleep(0.005)
