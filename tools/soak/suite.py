"""The tests that the soak runs, the ways in which it runs them, and their right results."""

from pathlib import Path

from benchmark.compiler import compile_cached

PROGRAM = "soak_cases"

MODES = {
    "forked": [],
    "exec": ["--launch", "exec"],
    "batched": ["--isolate", "batch"],
    "late": ["--attach", "late"],
    "late-exec": ["--attach", "late", "--launch", "exec"],
}

# Only the cases that hang have a short timeout, so neither SIGSTOP nor a busy machine can change a result.
CONFIG = """\
[[program]]
name = "cases"
path = "{program}"

[[program]]
path = "points.t"

[[override]]
filter = "Hangs."
timeout = "150ms"
"""

TAP_SCRIPT = """\
#!/bin/sh
echo 1..3; echo ok 1 first; sleep 0.03; echo not ok 2 second; sleep 0.03; echo 'ok 3 third # SKIP'
"""

PASSED, FAILED, SKIPPED = ("passed", None), ("failed", "assertion"), ("skipped", None)

# The status and the cause of each case.
RIGHT_RESULTS = {
    f"{name}/{row}": result
    for name, rows, result in [
        ("Passes.Alone", 12, PASSED),
        ("Passes.WithChild", 12, PASSED),
        ("Fails.Assertion", 3, FAILED),
        ("Skips.Itself", 3, SKIPPED),
        ("Crashes.Abort", 2, ("unresolved", "crash")),
        ("Hangs.WithChild", 2, ("unresolved", "timeout")),
    ]
    for row in range(rows)
} | {"first": PASSED, "second": FAILED, "third": SKIPPED}


def compile_program(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    source = Path(__file__).with_name("cases.cpp").read_text()
    return compile_cached(folder / PROGRAM, source, ["-lgtest_main", "-lgtest", "-pthread"])


def write_suite(folder: Path, program: Path):
    (folder / PROGRAM).symlink_to(program)
    (folder / "cordon.toml").write_text(CONFIG.format(program=PROGRAM))
    (folder / "points.t").write_text(TAP_SCRIPT)
    (folder / "points.t").chmod(0o755)
