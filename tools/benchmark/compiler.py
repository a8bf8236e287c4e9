"""Compiles a C++ program, unless the same one is there already."""

import hashlib
import os
import shlex
import subprocess
import sys
from pathlib import Path


def compile_cached(program: Path, source: str, flags: list) -> Path:
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    source_file = program.with_suffix(".cpp")
    command = [*compiler, "-std=c++20", str(source_file), "-o", str(program), *map(str, flags)]
    version = subprocess.check_output([*compiler, "--version"], text=True)
    digest = hashlib.sha256(repr((version, command, source)).encode()).hexdigest()
    stamp = program.with_suffix(".sha256")
    if not (program.exists() and stamp.exists() and stamp.read_text() == digest):
        print(f"compiling {program}", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        source_file.write_text(source)
        subprocess.run(command, check=True)
        stamp.write_text(digest)
    return program
