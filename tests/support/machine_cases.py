"""What the tests of machines share: common changes to a manifest, and running `check` on one."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support import binaries
from support.machines import unfold

LIB = "usr/lib/x86_64-linux-gnu"
RTX_3090 = "pci 0000:01:00.0 10de:2204 030000"


def checker(whycuda: Any, folder: Path) -> Callable[..., Any]:
    """A function that takes the arguments of `unfold` and returns the report on that machine."""
    numbers = itertools.count()

    def check(name: str, *changes: str, flags: tuple[str, ...] = (), **variables: str) -> Any:
        root = unfold(folder / f"root{next(numbers)}", name, *changes, **variables)
        report = whycuda.check("--root", root, *flags)
        assert "(null)" not in str(report)
        return report

    return check


def library(stem: str, version: str, folder: str = LIB) -> str:
    return f"{folder}/{stem}.so.{version}\n{folder}/{stem}.so.1 -> {stem}.so.{version}"


def driver(version: str, flavour: str = "x86_64 Kernel Module") -> str:
    return "\n".join(
        [
            f"proc/driver/nvidia/version = NVRM version: NVIDIA UNIX {flavour}  {version}  Mon",
            library("libcuda", version),
            library("libnvidia-ml", version),
        ]
    )


def distribution(name: str, release: str = "", like: str = "") -> str:
    return f'etc/os-release:\n| ID={name}\n| VERSION_ID="{release}"\n| ID_LIKE="{like}"'


def xid(number: int, time: int = 899000, address: str = "0000:01:00") -> str:
    """The machines have been up for 900,000 seconds."""
    return f"[{time}.123456] NVRM: Xid (PCI:{address}): {number}, pid=71, name=python, details"


def install_cuda_13_program(root: Path, architecture: str = "sm_86") -> Any:
    source = "void version(int *out) { *out = 13000; }"
    binaries.library(root / "app/libcudart.so.13", source=source)
    return binaries.program(
        root / "app/main",
        needed=["libcudart.so.13"],
        runpath="$ORIGIN",
        containers=[[architecture]],
        flags=["-nostdlib"],
    )


def only_gpu(device: str) -> str:
    return f"pci 0000:01:00.0 10de:{device} 030000 nvidia\ndrop proc/driver/nvidia/gpus"


def log(*lines: str) -> str:
    return "\n| ".join(["var/log/dmesg:", *lines])


def gaps(report: Any) -> str:
    return " ".join(gap["what"] for gap in report["unchecked"])


def summary(report: Any, cause: str) -> str:
    """What the report says of `cause`, which must be its only problem."""
    assert report.problems == [cause], report.problems
    return str(report.finding(cause)["summary"])
