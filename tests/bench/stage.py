"""A constructed machine that every tool sees alike, in a sandbox with no network.

The kernel's files are those of tests/machines, the driver's libraries are those of tests/mock, and
nvidia-smi is a script. This machine's own /usr/local is hidden, and the lab is read-only.
"""

import functools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from lab.packages import CACHE, Conda, create, ensure
from support import machines

from bench.rivals import PEERS, Rival

TESTS = Path(__file__).resolve().parents[1]
BYTECODE = PEERS / "bytecode"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
SANDBOX = ["bwrap", "--unshare-net", "--die-with-parent"]
UUID = "GPU-aa11aa11-0000-4000-8000-000000000000"
COMPILERS = {
    "cuda-12.4": Conda(("cuda-nvcc-impl=12.4",)),
    "cuda-13.0": Conda(("cuda-nvcc-impl=13.0",)),
    "gcc-14": Conda(("gcc=14", "gxx=14")),
}


@dataclass(frozen=True)
class Gpu:
    name: str
    device: str
    capability: str


@dataclass(frozen=True)
class Driver:
    version: str
    cuda: str


@functools.cache
def compiler(name: str) -> Path:
    prefix = PEERS / name
    stamp = prefix / ".installed"
    if not stamp.exists():
        create(prefix, COMPILERS[name])
        stamp.touch()
    return prefix


def nvidia_smi(gpu: Gpu, driver: Driver) -> str:
    """Answers each query that one of the tools makes."""
    return f"""case "$*" in
"") echo "| NVIDIA-SMI {driver.version}   Driver Version: {driver.version}   \
CUDA Version: {driver.cuda} |" ;;
-L) echo "GPU 0: {gpu.name} (UUID: {UUID})" ;;
"-q -x") echo "<nvidia_smi_log><driver_version>{driver.version}</driver_version>\
<cuda_version>{driver.cuda}</cuda_version></nvidia_smi_log>" ;;
--query-gpu=index,name,uuid,memory.total,compute_cap\\ *)
    echo "0, {gpu.name}, {UUID}, 24576 MiB, {gpu.capability}" ;;
--query-gpu=index,name,memory.total,compute_cap\\ *)
    echo "0, {gpu.name}, 24576 MiB, {gpu.capability}" ;;
*) echo "$*" >>"$HOME/unanswered"; exit 2 ;;
esac"""


def variables_for(rival: Rival, prefix: Path, home: Path) -> dict[str, str]:
    """Those of a shell in which the environment is active."""
    return {
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PATH": f"{prefix}/bin:{SYSTEM_PATH}",
        "VIRTUAL_ENV" if (prefix / "pyvenv.cfg").exists() else "CONDA_PREFIX": str(prefix),
        "PYTHONPYCACHEPREFIX": str(BYTECODE),
        **rival.variables(prefix),
    }


class Stage:
    """Starts as a working machine, in an empty folder on the lab's disk; its methods change it."""

    def __init__(self, folder: Path, environment: str, gpu: Gpu, driver: Driver) -> None:
        self.prefix = self.contents = ensure(environment)
        self.root = folder / "root"
        self.driver = driver
        self.folders_on_path: list[str] = []
        self.variables = {"WHYCUDA_MOCK_GPU": f"{gpu.name},{gpu.capability}"}
        flavour = (
            "Open Kernel Module for x86_64" if gpu.capability == "12.0" else "x86_64 Kernel Module"
        )
        machines.unfold(
            self.root,
            "workstation",
            f"""
            pci 0000:01:00.0 10de:{gpu.device} 030000 nvidia
            proc/driver/nvidia/version = NVRM version: NVIDIA UNIX {flavour}  {driver.version}
            proc/driver/nvidia/gpus/0000:01:00.0/information:
            | Model: {gpu.name}
            | GPU UUID: {UUID}
            | Device Minor: 0
            proc/self -> /run/proc/self
            proc/cpuinfo -> /run/proc/cpuinfo
            proc/meminfo -> /run/proc/meminfo
            proc/stat -> /run/proc/stat
            proc/mounts -> self/mounts
            sys/module/
            home/user/
            """,
        )
        self.install_driver(driver)
        self.script_nvidia_smi(nvidia_smi(gpu, driver))

    def change(self, manifest: str) -> None:
        machines.apply(self.root, manifest)

    def install_driver(self, driver: Driver, script: str = "") -> None:
        """Only its libraries. `script` is that of tests/mock/mock.h."""
        self.change("usr/local/lib/\ndrop usr/local/lib\nusr/local/lib/")
        major, minor = map(int, driver.cuda.split("."))
        script += f" cuda={major * 1000 + minor * 10} branch={driver.version.split('.')[0]}"
        for name in ("cuda", "nvidia-ml"):
            library = self.root / f"usr/local/lib/lib{name}.so.{driver.version}"
            sources = [TESTS / "mock" / f"{name}.c", TESTS / "mock" / "script.c"]
            options = [f"-I{TESTS.parent}/probe", f'-DMOCK_SCRIPT="{script}"', "-shared", "-fPIC"]
            soname = f"lib{name}.so.1"
            subprocess.run(
                ["cc", *options, *sources, f"-Wl,-soname,{soname}", "-o", library], check=True
            )
            library.with_name(soname).symlink_to(library.name)

    def script_nvidia_smi(self, commands: str) -> None:
        self.change("usr/local/bin/nvidia-smi\nchmod 755 usr/local/bin/nvidia-smi")
        (self.root / "usr/local/bin/nvidia-smi").write_text(f"#!/bin/sh\n{commands}\n")

    def install_toolkit(self, name: str) -> str:
        """Lays out conda-forge's real nvcc as NVIDIA's installer does, and returns its home."""
        prefix, home = compiler(name), self.root / "usr/local" / name
        home.mkdir()
        subprocess.run(
            ["cp", "-al", prefix / "bin", prefix / "nvvm", prefix / "targets", home], check=True
        )
        [target] = home.glob("targets/*")
        (home / "include").symlink_to(target.relative_to(home) / "include")
        (home / "lib64").symlink_to(target.relative_to(home) / "lib")
        (home / "lib").symlink_to(prefix / "lib")
        return f"/usr/local/{name}"

    def use_toolkit(self, name: str) -> None:
        """As NVIDIA's installation guide says to."""
        home = self.install_toolkit(name)
        self.change(f"usr/local/cuda -> {name}")
        self.folders_on_path.append(f"{home}/bin")
        self.variables |= {"CUDA_HOME": home, "LD_LIBRARY_PATH": f"{home}/lib64"}

    def site_packages(self) -> Path:
        """Of a copy made of hard links, which takes the environment's place."""
        self.contents = self.root.with_name("environment")
        subprocess.run(["cp", "-al", self.prefix, self.contents], check=True)
        return next(self.contents.glob("lib/python3.*/site-packages"))

    def variables_for(self, rival: Rival) -> dict[str, str]:
        variables = variables_for(rival, self.prefix, Path("/home/user"))
        variables["PATH"] = ":".join([f"{self.prefix}/bin", *self.folders_on_path, SYSTEM_PATH])
        if rival.command[0] == "python":
            folders = [str(TESTS / "bench" / "stand_in"), variables.get("PYTHONPATH")]
            variables["PYTHONPATH"] = ":".join(filter(None, folders))
        return variables | self.variables

    def sandbox(self, *visible: Path) -> list[str]:
        """The start of a command that runs the rest on this machine, as an ordinary user."""
        root = self.root
        BYTECODE.mkdir(parents=True, exist_ok=True)
        words: list[str | Path] = [*SANDBOX, "--unshare-user", "--uid", "1000", "--gid", "1000"]
        for name in ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", "/sys"):
            is_link = os.path.islink(name)
            words += ["--symlink", os.readlink(name)] if is_link else ["--ro-bind-try", name]
            words.append(name)
        words += ["--dev", "/dev", "--tmpfs", "/tmp", "--bind", "/proc", "/run/proc"]
        for node in root.glob("dev/nvidia*"):
            words += ["--dev-bind", "/dev/null", f"/dev/{node.name}"]
        for name in ("proc", "sys/bus/pci", "sys/module", "usr/local"):
            words += ["--ro-bind", root / name, f"/{name}"]
        words += ["--bind", root / "home", "/home", "--chdir", "/home/user"]
        for path in (CACHE, self.prefix.parent, TESTS, *visible):
            words += ["--ro-bind", path, path]
        words += ["--ro-bind", self.contents, self.prefix, "--bind", BYTECODE, BYTECODE]
        start = list(map(str, words))
        index = ["/sbin/ldconfig", "-X", "-C", "/home/ld.so.cache", "/usr/local/lib"]
        subprocess.run([*start, *index], check=True)
        return [*start, "--ro-bind", str(root / "home/ld.so.cache"), "/etc/ld.so.cache"]

    def unanswered(self) -> str:
        """What nvidia-smi was asked and could not say."""
        path = self.root / "home/user/unanswered"
        return path.read_text() if path.exists() else ""
