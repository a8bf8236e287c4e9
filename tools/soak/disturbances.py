"""Which signal goes to which of cordon's processes, and when."""

import random
import time
from collections import Counter
from dataclasses import dataclass
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM, Signals

from .processes import Process, descendants
from .suite import PROGRAM

CONTROLLER, EXECUTOR, SERVER = ROLES = "controller", "executor", "fork server"

# The roles of the processes that are signalled, and whether it is all of them or only one.
GROUPS = [
    ({CONTROLLER}, False),
    ({EXECUTOR}, False),
    ({SERVER}, False),
    ({SERVER}, True),
    ({EXECUTOR}, True),
    ({EXECUTOR, SERVER}, True),
    ({CONTROLLER, EXECUTOR}, True),
    ({CONTROLLER, SERVER}, True),
    ({CONTROLLER, EXECUTOR, SERVER}, True),
]


def role_of(process: Process, controller: int) -> str | None:
    if process.pid == controller:
        return CONTROLLER
    if process.name == "cordon-executor" and process.has_called_exec:
        return EXECUTOR
    # A server blocks every signal while it serves. A test must get no signal, since that would change its result.
    return SERVER if process.name == PROGRAM and process.has_called_exec and process.blocks(SIGTERM) else None


@dataclass(frozen=True)
class Disturbance:
    delay: float | None  # as a part of an undisturbed run's time; None waits until reports are being written
    roles: set[str]
    hits_all: bool
    signal: Signals
    pause: float  # in seconds, between SIGSTOP and the signal that follows it
    sequel: Signals | None  # None leaves the process stopped, for cordon to deal with
    order_seed: float

    @staticmethod
    def draw(dice: random.Random, has_servers: bool) -> "Disturbance":
        roles, hits_all = dice.choice([group for group in GROUPS if has_servers or group[0] != {SERVER}])
        delay = None if CONTROLLER in roles and dice.random() < 0.15 else dice.random() ** 2 * 0.4
        signal = dice.choice([SIGKILL, SIGSTOP, SIGTERM])
        sequel = dice.choice([SIGCONT, SIGKILL] + ([] if CONTROLLER in roles else [None]))
        return Disturbance(delay, roles, hits_all, signal, dice.random() * 0.25, sequel, dice.random())

    def victims(self, controller: int) -> list[tuple[Process, str]]:
        found = [(one, role) for one in descendants() if (role := role_of(one, controller)) in self.roles]
        random.Random(self.order_seed).shuffle(found)
        return found if self.hits_all else found[:1]

    def strike(self, victims: list[tuple[Process, str]]) -> Counter:
        """Returns how many signals it sent, by role and signal."""
        sent = Counter((role, self.signal) for one, role in victims if one.send(self.signal))
        if sent and self.signal == SIGSTOP and self.sequel:
            time.sleep(self.pause)
            sent.update((role, self.sequel) for one, role in victims if one.send(self.sequel))
        return sent
