"""Times `whycuda check` beside the other tools that examine torch, warm and cold.

The commands take turns, so that a busy machine slows them alike. Each runs without a network, and
the clock runs inside the sandbox. Before a cold run, every file that any of them opens is dropped
from the page cache; folders and inodes stay cached, and so does what running programs have mapped.
"""

import argparse
import contextlib
import json
import os
import re
import statistics
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from lab.packages import LAB, ensure

from bench.contender import MOST_MEGABYTES, Contender, programs
from bench.rivals import OTHERS, Rival, whycuda
from bench.setups import H100, R580
from bench.stage import SANDBOX, Stage, variables_for
from bench.table import duration, print_table

LEAST_SPEEDUP = 150
CHECKS_PER_ROUND = 5
MOST_COLD_ROUNDS = 3
STOPWATCH = 's=$EPOCHREALTIME; "$@"; status=$?; echo " $s $EPOCHREALTIME" >&2; exit $status'


@dataclass
class Sandboxed(Contender):
    sandbox: list[str] = field(default_factory=list)
    cold: list[float] = field(default_factory=list)

    def elapsed(self) -> float:
        start, end = self.run("bash", "--norc", "-c", STOPWATCH, "-").stderr.split()[-2:]
        return float(end) - float(start)

    def wrapped(self, *wrapper: str) -> list[str]:
        return [*self.sandbox, *super().wrapped(*wrapper)]

    def files(self) -> set[str]:
        trace = self.run("strace", "-fqqz", "--trace=openat,execve", "--signal=none").stderr
        found = set(re.findall(r'"(/(?!proc/|sys/|dev/)[^"]+)"', trace))
        if not any(path.endswith("/libtorch_cuda.so") for path in found):
            sys.exit(f"strace did not show {self.name} opening torch, so no run would be cold")
        return found


def evict(files: set[str]) -> None:
    for path in filter(os.path.isfile, files):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def require_torch_examined(check: Contender) -> None:
    """A check that found nothing to read would be fast for the wrong reason."""
    frameworks = json.loads(check.run(options=("--json",)).stdout)["facts"]["frameworks"]
    if not any(found["name"] == "torch" and found["cuda"] for found in frameworks):
        sys.exit(f"{check.name} found no CUDA build of torch")


def race(title: str, others: list[Sandboxed], checks: list[Sandboxed], rounds: int) -> list[str]:
    everyone = [*others, *checks]
    for contender in everyone:
        contender.run()  # Python compiles what it imports, once
        contender.weigh()
    for check in checks:
        require_torch_examined(check)
    for _ in range(rounds):
        for contender in others + checks * CHECKS_PER_ROUND:
            contender.time()

    files = {path for contender in everyone for path in contender.files()}
    os.sync()  # or pages that are not yet written would stay
    cold_rounds = min(rounds, MOST_COLD_ROUNDS)
    for _ in range(cold_rounds):
        for contender in everyone:
            evict(files)
            contender.cold.append(contender.elapsed())

    warm = min(other.median for other in others)
    cold = min(statistics.median(other.cold) for other in others)
    print(f"{title}; medians of {rounds} warm and {cold_rounds} cold rounds:\n")
    print_table(
        ["command", "warm", "range", "times as fast", "cold", "times as fast", "peak memory"],
        (
            [
                row.name,
                duration(row.median),
                f"{duration(min(row.seconds))} to {duration(max(row.seconds))}",
                f"{warm / row.median:.0f}" if row in checks else "",
                duration(statistics.median(row.cold)),
                f"{cold / statistics.median(row.cold):.0f}" if row in checks else "",
                f"{row.megabytes:.{0 if row.megabytes >= 100 else 1}f} MB",
            ]
            for row in everyone
        ),
    )
    slow = [check for check in checks if warm < check.median * LEAST_SPEEDUP]
    large = [check for check in checks if check.megabytes > MOST_MEGABYTES]
    return [f"{check.name} is not {LEAST_SPEEDUP} times faster" for check in slow] + [
        f"{check.name} takes over {MOST_MEGABYTES} MB" for check in large
    ]


def checks_of(arguments: argparse.Namespace, *options: str) -> list[Rival]:
    return [
        replace(whycuda(program, *options), name=f"`{' '.join(['whycuda check', *options])}`{kind}")
        for kind, program in programs(arguments).items()
    ]


def enter(rival: Rival, variables: dict[str, str], sandbox: list[str]) -> Sandboxed:
    statuses = (0,) if rival in OTHERS else (0, 1)
    return Sandboxed(rival.name, list(rival.command), variables, statuses, sandbox=sandbox)


def race_here(arguments: argparse.Namespace, home: Path) -> list[str]:
    prefix = ensure("torch-2.10")
    sandbox = [*SANDBOX, "--dev-bind", "/", "/", "--chdir", str(home)]
    others, checks = (
        [enter(rival, variables_for(rival, prefix, home), sandbox) for rival in rivals]
        for rivals in (OTHERS, checks_of(arguments))
    )
    return race("conda's torch 2.10, on this machine", others, checks, arguments.rounds)


def race_on_stage(arguments: argparse.Namespace, folder: Path) -> list[str]:
    stage = Stage(folder, "torch-newest", H100, R580)
    sandbox = stage.sandbox(*programs(arguments).values())
    others, checks = (
        [enter(rival, stage.variables_for(rival), sandbox) for rival in rivals]
        for rivals in (OTHERS, checks_of(arguments, "--no-probe"))
    )
    return race("PyPI's newest torch, on a mock H100", others, checks, arguments.rounds)


def bench_check(arguments: argparse.Namespace) -> list[str]:
    ensure("torch-2.10")
    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=LAB) as name:
        return race_here(arguments, Path(name)) + race_on_stage(arguments, Path(name))
