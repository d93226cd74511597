"""Runs the fuzz targets under AddressSanitizer and UndefinedBehaviorSanitizer, one at a time, and
then the `sweeps`: every failing allocation and read, and every extreme input, on the usual build.

Corpora, logs and the inputs that caused a fault are kept under ~/.cache/whycuda/fuzz.
"""

from __future__ import annotations

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from fuzz.targets import REPOSITORY, TARGETS, Target

BUILD = REPOSITORY / "build-fuzz"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "whycuda" / "fuzz"
BUILD_OPTIONS = [
    "-DCMAKE_C_COMPILER=clang",
    "-DCMAKE_CXX_COMPILER=clang++",
    "-DCMAKE_BUILD_TYPE=None",
    "-DCMAKE_C_FLAGS=-O1 -gline-tables-only",
    "-DCMAKE_CXX_FLAGS=-O1 -gline-tables-only",
    "-DWHYCUDA_SANITIZE=ON",
    "-DWHYCUDA_FUZZ=ON",
]
CHOICES = [*TARGETS, "sweeps"]
SECONDS_FOR_ONE_INPUT = 25
MEGABYTES = 1024
SANITIZER_OPTIONS = {
    # Short stacks of allocations double the speed. A replay of the fault has the whole ones.
    # A huge request fails as under a cap: a library must cope, and whycuda's own is a fault.
    "ASAN_OPTIONS": "malloc_context_size=4:quarantine_size_mb=32"
    ":allocator_may_return_null=1:max_allocation_size_mb=256",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


@dataclass
class Outcome:
    target: str
    runs: int
    edges: int
    seconds: int
    cpu_seconds: int
    fault: str | None


def build(folder: Path, program: str, *options: str) -> None:
    configure = ["cmake", "-S", str(REPOSITORY), "-B", str(folder), *options]
    compile = ["cmake", "--build", str(folder), "-j", str(os.cpu_count()), "-t", program]
    for command in (configure, compile):
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"'{' '.join(command)}' failed:\n{done.stdout}{done.stderr}")


def last_number(pattern: str, log: str) -> int:
    found = re.findall(pattern, log)
    return int(found[-1]) if found else 0


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(target: Target, seconds: int, work: Path) -> Outcome:
    corpus, log = CACHE / target.name, CACHE / f"{target.name}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    target.write_seeds(work / "seeds")
    (work / "words").write_text(target.dictionary())
    (work / "run").mkdir()
    flags = {
        "max_total_time": seconds,
        "max_len": target.longest,
        "timeout": SECONDS_FOR_ONE_INPUT,
        "rss_limit_mb": MEGABYTES,
        "dict": work / "words",
        "artifact_prefix": CACHE / f"{target.name}-",
        "print_final_stats": 1,
    }
    # A copy, so that building again does not take the symbols from under a running fuzzer.
    program = shutil.copy(BUILD / "whycuda-fuzz", BUILD / f"fuzzing-{target.name}")
    before = children_cpu_seconds()
    with log.open("w") as output:
        done = subprocess.run(
            [program, *(f"-{flag}={value}" for flag, value in flags.items()), corpus, "../seeds"],
            cwd=work / "run",
            env={"PATH": os.defpath, "WHYCUDA_FUZZ_TARGET": target.name, **SANITIZER_OPTIONS},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            check=False,
        )
    text = log.read_text(errors="replace")
    saved = re.search(r"Test unit written to (\S+)", text)
    return Outcome(
        target.name,
        runs=last_number(r"number_of_executed_units: (\d+)", text),
        edges=last_number(r" cov: (\d+)", text),
        seconds=last_number(r"Done \d+ runs in (\d+) second", text),
        cpu_seconds=round(children_cpu_seconds() - before),
        fault=f"{saved[1] if saved else 'no input saved'}; see {log}" if done.returncode else None,
    )


def sweep() -> bool:
    build(REPOSITORY / "build", "whycuda")
    tests = [f"tests/cli/test_{name}.py" for name in ("failures", "limits")]
    variables = {"WHYCUDA_EXHAUSTIVE": "1", "WHYCUDA_BINARY": str(REPOSITORY / "build/whycuda")}
    command = [sys.executable, "-m", "pytest", "-q", *tests]
    return subprocess.run(command, cwd=REPOSITORY, env=os.environ | variables).returncode == 0


def row(*cells: object) -> str:
    return "{:<13}{:>11}{:>8}{:>9}{:>13}  {}".format(*cells)


def fuzz_each(targets: list[Target], seconds: int) -> bool:
    build(BUILD, "whycuda-fuzz", *BUILD_OPTIONS)
    print(row("target", "runs", "edges", "seconds", "CPU seconds", "fault"), flush=True)
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None  # some write every input
    clean = True
    for target in targets:
        with tempfile.TemporaryDirectory(prefix="whycuda-fuzz-", dir=memory) as work:
            it = fuzz(target, seconds, Path(work))
        cells = (it.target, it.runs, it.edges, it.seconds, it.cpu_seconds, it.fault or "none")
        print(row(*cells), flush=True)
        clean &= it.fault is None
    return clean


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="for each target (default: 600)")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(CHOICES))
    arguments = parser.parse_args()
    names = arguments.targets or CHOICES
    for name in names:
        if name not in CHOICES:
            parser.error(f"there is no target '{name}'; choose from {', '.join(CHOICES)}")
    if arguments.seconds < 1:
        parser.error("--seconds must be at least 1")
    targets = [TARGETS[name] for name in names if name in TARGETS]
    fuzzed = not targets or fuzz_each(targets, arguments.seconds)
    swept = "sweeps" not in names or sweep()
    return 0 if fuzzed and swept else 1


if __name__ == "__main__":
    sys.exit(main())
