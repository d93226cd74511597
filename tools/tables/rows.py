"""A release as the cells of a table."""

from __future__ import annotations

import re
from collections.abc import Iterable

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tables.index import File, Release
from tables.measure import Binary

Row = dict[str, str]
PLATFORMS = {"linux": r"linux.*_x86_64", "linux-arm": r"linux.*_aarch64", "windows": r"win_amd64"}
GLIBC_OF_OLD_TAGS = {"manylinux1": 5, "manylinux2010": 12, "manylinux2014": 17}
USUAL_GLIBC = 17
LATEST_PYTHON = 40
# A few source files are compiled for single GPUs, or for nvcc's default, and serve no whole GPU.
LEAST_SHARE = 3


def wheels_for(release: Release, platform: str) -> list[File]:
    return [
        wheel
        for wheel in release.wheels
        if any(re.search(f"^any$|{PLATFORMS[platform]}", tag.platform) for tag in wheel.tags)
    ]


def platforms_of(release: Release) -> str:
    return " ".join(name for name in PLATFORMS if wheels_for(release, name))


def takes_python(file: File, minor: int) -> bool:
    def fits(interpreter: str, abi: str) -> bool:
        if abi == "abi3" or interpreter.startswith("py3"):
            return int(interpreter[3:] or 0) <= minor
        return interpreter == f"cp3{minor}" and not abi.endswith("t")

    tagged = not file.tags or any(fits(tag.interpreter, tag.abi) for tag in file.tags)
    return tagged and file.pythons.contains(f"3.{minor}.99")


def pythons_of(files: list[File]) -> str:
    """Ranges, of which the last is open where nothing bounds it."""
    runs: list[list[int]] = []
    for minor in range(6, LATEST_PYTHON + 1):
        if any(takes_python(file, minor) for file in files):
            if runs and runs[-1][-1] == minor - 1:
                runs[-1].append(minor)
            else:
                runs.append([minor])
    ends = ["-" if r[-1] == LATEST_PYTHON else f"-3.{r[-1]}" if len(r) > 1 else "" for r in runs]
    return " ".join(f"3.{run[0]}{end}" for run, end in zip(runs, ends))


def glibc_of(files: Iterable[File]) -> str:
    """The oldest that all of them are installed on, where that is later than 2.17."""

    def minor(platform: str) -> int:
        found = re.match(r"manylinux_2_(\d+)", platform)
        return int(found[1]) if found else GLIBC_OF_OLD_TAGS.get(platform.split("_")[0], 0)

    needed = max(min(minor(tag.platform) for tag in file.tags) for file in files)
    return f"2.{needed}" if needed > USUAL_GLIBC else "-"


def architectures(names: Iterable[str]) -> str:
    """sm_90a is 9.0a."""
    parts = {tuple(re.findall(r"(\d+)(\d)([af]?)$", name)[0]) for name in names}
    ordered = sorted(parts, key=lambda part: (int(part[0]), part[1:]))
    return " ".join(f"{major}.{minor}{suffix}" for major, minor, suffix in ordered)


def code_of(binaries: list[Binary]) -> Row:
    """What the bulk of any of the binaries is compiled for."""
    sass: set[str] = set()
    ptx: set[str] = set()
    for binary in binaries:
        most = max([*binary.sass.values(), *binary.ptx.values()], default=0)
        sass |= {name for name, count in binary.sass.items() if count * LEAST_SHARE >= most}
        ptx |= {name for name, count in binary.ptx.items() if count * LEAST_SHARE >= most}
    if not sass:
        return {"sass": "-", "ptx": "-"}
    return {"sass": architectures(sass), "ptx": architectures(ptx) or "none"}


def cuda_of(binaries: list[Binary]) -> str:
    """The newest that one of them states, or else the family of the runtime that they load."""
    stated = [binary.cuda for binary in binaries if binary.cuda and "." in binary.cuda]
    stated = stated or [
        f"{found[1]}.0"
        for binary in binaries
        for library in binary.libraries
        if (found := re.match(r"libcu(?:dart|blas)\.so\.(\d+)", library))
    ]
    return max(stated, key=lambda cuda: [*map(int, cuda.split("."))], default="-")


def requirements_on_linux(lines: list[str]) -> dict[str, str]:
    """Each name with its specifier, of those that an installer takes without extras."""
    linux = {"sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64"}
    parsed = [Requirement(line) for line in lines]
    return {
        canonicalize_name(each.name): str(each.specifier)
        for each in parsed
        if not each.marker or each.marker.evaluate({**linux, "extra": ""})
    }
