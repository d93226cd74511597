"""Times `whycuda check` on vLLM's environment: beside vLLM's own collect_env, and with ten times
as many packages and native files."""

import argparse
import csv
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from lab.packages import LAB, ensure

from bench.check import CHECKS_PER_ROUND, Sandboxed
from bench.contender import MOST_MEGABYTES, Contender, programs
from bench.rivals import Rival
from bench.stage import SANDBOX, TESTS, variables_for
from bench.table import duration, print_table

LEAST_SPEEDUP = 100
FACTOR = 10
DATA = TESTS.parent / "data"
MACHINE = ("--gpu=A100", "--driver=580")
SITE = "lib/python3.12/site-packages"
COLLECT_ENV = Rival("vLLM's collect_env", ("python", "-m", "vllm.collect_env"), "", ())


def gpu_packages(check: Contender) -> list[str]:
    report = json.loads(check.run(options=("--json",)).stdout)
    return [package["name"] for package in report["facts"]["gpu_packages"]]


def take_turns(turns: list[Contender], rounds: int) -> None:
    for contender in {id(each): each for each in turns}.values():
        contender.run()  # Python compiles what it imports, once
        contender.weigh()
    for _ in range(rounds):
        for contender in turns:
            contender.time()


def race(arguments: argparse.Namespace, home: Path) -> list[str]:
    prefix = ensure("vllm")
    sandbox = [*SANDBOX, "--dev-bind", "/", "/", "--chdir", str(home)]
    variables = variables_for(COLLECT_ENV, prefix, home)
    # It lists the packages with pip or, as here and sooner, with uv.
    variables["PATH"] += f":{Path(sys.executable).parent}"
    rival = Sandboxed(COLLECT_ENV.name, list(COLLECT_ENV.command), variables, sandbox=sandbox)
    checks = [
        Sandboxed(f"`whycuda check`{kind}", [str(path), "check", *MACHINE], variables, (0,))
        for kind, path in programs(arguments).items()
    ]
    for check in checks:
        check.sandbox = sandbox
        if "vllm" not in gpu_packages(check):
            sys.exit(f"{check.name} did not examine vLLM")
    take_turns([rival, *checks * CHECKS_PER_ROUND], arguments.rounds)

    print(f"vLLM's environment; medians of {arguments.rounds} warm rounds:\n")
    print_table(
        ["command", "warm", "times as fast", "peak memory"],
        (
            [
                row.name,
                duration(row.median),
                "" if row is rival else f"{rival.median / row.median:.0f}",
                f"{row.megabytes:.{0 if row is rival else 1}f} MB",
            ]
            for row in (rival, *checks)
        ),
    )
    slow = [check for check in checks if rival.median < check.median * LEAST_SPEEDUP]
    large = [check for check in checks if check.megabytes > MOST_MEGABYTES]
    return [f"{check.name} is not {LEAST_SPEEDUP} times faster on vLLM" for check in slow] + [
        f"{check.name} takes over {MOST_MEGABYTES} MB on vLLM" for check in large
    ]


def native_files(metadata: Path) -> list[str]:
    paths = (line.split(",")[0] for line in (metadata / "RECORD").read_text().splitlines())
    return [path for path in paths if re.search(r"\.so(\.\d+)*$", path)]


def count_native_files(prefix: Path) -> int:
    return sum(len(native_files(each)) for each in (prefix / SITE).glob("*.dist-info"))


def add_twin(metadata: Path, tag: str) -> None:
    """The same distribution under another name, which requires the twins of what it required."""
    site = metadata.parent
    twin = site / metadata.name.replace("-", f"_{tag}-", 1)
    twin.mkdir()
    names = r"^(Name|Requires-Dist): (?!torch(?![-\w]))[-\w.]+"
    text = re.sub(names, rf"\g<0>-{tag}", (metadata / "METADATA").read_text(), flags=re.MULTILINE)
    (twin / "METADATA").write_text(text)
    record = (metadata / "RECORD").read_text().splitlines()
    (twin / "RECORD").write_text("".join(f"{tag}/{line}\n" for line in record))
    for file in native_files(metadata):
        (site / tag / file).parent.mkdir(parents=True, exist_ok=True)
        if not (site / tag / file).exists():
            os.link(site / file, site / tag / file)


def multiply(prefix: Path, copy: Path) -> Path:
    """Adds twins of all but torch, until there are ten times as many native files."""
    subprocess.run(["cp", "-al", prefix, copy], check=True)
    originals = [
        each for each in (copy / SITE).glob("*.dist-info") if not each.name.startswith("torch-")
    ]
    each_time = sum(len(native_files(each)) for each in originals)
    for number in range(math.ceil((FACTOR - 1) * count_native_files(prefix) / each_time)):
        for metadata in originals:
            add_twin(metadata, f"twin{number}")
    return copy


def rows_of(table: str) -> list[dict[str, str]]:
    lines = [line for line in (DATA / table).read_text().splitlines() if not line.startswith("#")]
    return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


def tables_for_twins(folder: Path) -> Path:
    """data/packages.tsv, in which a twin has the rows of its original and so costs as much."""
    rows = [row for row in rows_of("packages.tsv") if "framework=" not in row["traits"]]
    wheels = [row["wheel"] for row in rows_of("libraries.tsv") if row["wheel"] != "-"]
    libraries = " ".join(f"{wheel} {wheel}-cu1*" for wheel in dict.fromkeys(wheels))
    rows.append({"packages": libraries, "releases": "-", "traits": "library"})
    text = (DATA / "packages.tsv").read_text()
    for row in rows:
        twins = " ".join(f"{name}-twin*" for name in row["packages"].split())
        text += f"{twins}\t{row['releases']}\t{row['traits']}\tjudgement\n"
    folder.mkdir()
    (folder / "packages.tsv").write_text(text)
    return folder


def grow(arguments: argparse.Namespace, folder: Path) -> list[str]:
    prefixes = [ensure("vllm"), multiply(ensure("vllm"), folder / "larger")]
    files = [count_native_files(prefix) for prefix in prefixes]
    tables = tables_for_twins(folder / "data")
    command = [str(arguments.whycuda.resolve()), "check", f"--data={tables}", *MACHINE]
    usual, larger = checks = [
        Contender("whycuda check", [*command, str(prefix)], {}, (0, 1)) for prefix in prefixes
    ]
    take_turns(checks, arguments.rounds)

    print("The same, and with twins of its packages under other names:\n")
    print_table(
        ["native files", "GPU packages", "warm", "for each file", "peak memory"],
        (
            [
                f"{count:,}",
                str(len(gpu_packages(check))),
                duration(check.median),
                f"{check.median / count * 1e6:.0f} µs",
                f"{check.megabytes:.1f} MB",
            ]
            for count, check in zip(files, checks)
        ),
    )
    if larger.median / usual.median > files[1] / files[0]:
        return ["the time of check grows faster than the number of native files"]
    return []


def bench_environment(arguments: argparse.Namespace) -> list[str]:
    ensure("vllm")
    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=LAB) as name:
        return race(arguments, Path(name)) + grow(arguments, Path(name))
