"""A small environment that the real pip and uv can break and mend, with no network.

Its torch needs cuDNN 9.5, and a wheel for another CUDA has written 9.1 over that.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pip
import uv

from support.command import BINARY, Whycuda
from support.environments import SITE, World

MACHINE = ["--gpu=A100", "--driver=580"]
UV = uv.find_uv_bin()
# WHEN and DO make the environment's installer misbehave, from the call with that number on.
UV_WRAPPER = f"""#!/bin/sh
echo "$*" >> "$HOME/calls"
[ "$(wc -l < "$HOME/calls")" -ge "${{WHEN:-99999}}" ] && eval "$DO"
exec {UV} "$@"
"""


def write_wheel(folder, name, version, files=None, requires=()):
    """`files` has the bytes of each by its path."""
    stem = f"{name.replace('-', '_')}-{version}"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Dist: {requirement}" for requirement in requires]
    files = {
        **(files or {}),
        f"{stem}.dist-info/METADATA": "\n".join(lines) + "\n",
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = f"{stem}.dist-info/RECORD"
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for member, content in files.items():
            wheel.writestr(member, content)
        wheel.writestr(record, "".join(f"{member},,\n" for member in [*files, record]))
    return path


def write_index(folder):
    world = World(folder / "parts", Whycuda(folder))
    index = folder / "index"
    index.mkdir()

    def files(*folders):
        site = world.path(SITE)
        paths = [path for name in folders for path in (site / name).rglob("*") if path.is_file()]
        tag = f"cpython-3{sys.version_info.minor}"
        return {
            str(path.relative_to(site)).replace("cpython-312", tag): path.read_bytes()
            for path in paths
        }

    world.torch(cudnn="9.5.0", code=["sm_80"])
    needs = ["nvidia-cudnn-cu12==9.5.0"]
    write_wheel(index, "torch", "2.5.1", files("torch", "nvidia/cuda_runtime"), needs)
    write_wheel(index, "nvidia-cudnn-cu12", "9.5.0", files("nvidia/cudnn"))
    world.cudnn("nvidia/cudnn/lib", "9.1.0", cuda="11.8")
    only_old = {"nvidia/cudnn/old/__init__.py": "", **files("nvidia/cudnn")}
    write_wheel(index, "nvidia-cudnn-cu11", "9.1.0", only_old)
    return index


def state_of(prefix):
    """Every file, link and folder, but for byte code and whycuda's own."""

    def describe(path):
        if path.is_symlink():
            return os.readlink(path)
        content = hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else "folder"
        return content, path.stat().st_mode

    paths = (
        Path(folder, name) for folder, inner, files in os.walk(prefix) for name in inner + files
    )
    return {
        str(path.relative_to(prefix)): describe(path)
        for path in paths
        if not {".whycuda", "__pycache__"} & set(path.parts)
    }


class Patient:
    def __init__(self, folder, index, installer="uv"):
        self.home = folder
        self.prefix = folder / "my env"
        self.python = self.prefix / "bin" / "python"
        self.index = Path(shutil.copytree(index, folder / "index"))
        (folder / "bin").mkdir()
        (folder / "bin" / "uv").write_text(UV_WRAPPER)
        (folder / "bin" / "uv").chmod(0o755)
        self.whycuda = Whycuda(folder)
        self.whycuda.environment |= {
            "PATH": f"{folder}/bin:/usr/bin:/bin",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(self.index),
            "UV_CONFIG_FILE": str(folder / "uv.toml"),
        }
        (folder / "uv.toml").write_text(f'no-index = true\nfind-links = ["{self.index}"]\n')
        self.uv("venv", "--python", os.path.realpath(sys.executable), self.prefix)
        self.site = next(self.prefix.glob("lib/python3*/site-packages"))
        self.install("torch")
        if installer == "pip":
            settings = self.prefix / "pyvenv.cfg"
            settings.write_text(settings.read_text().replace("\nuv = ", "\nmade-by = "))
            (self.site / "pip").symlink_to(Path(pip.__file__).parent)

    def uv(self, *words):
        subprocess.run([UV, "-q", *words], env=self.whycuda.environment, check=True)

    def install(self, *words):
        self.uv("pip", "install", "--python", self.python, *words)

    def intrude(self):
        self.install("nvidia-cudnn-cu11")
        return self

    def words(self, *flags):
        return ["fix", self.prefix, *MACHINE, *flags]

    def fix(self, *flags, status, **variables):
        """Returns all that it wrote."""
        done = self.whycuda.run(
            *self.words(*flags), env=variables, stdin=subprocess.DEVNULL, statuses=range(-64, 3)
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def start(self, *flags, stdin=subprocess.DEVNULL, **variables):
        return subprocess.Popen(
            [BINARY, *self.words(*flags)],
            env={**self.whycuda.environment, **variables},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def state(self):
        return state_of(self.prefix)

    def calls(self):
        path = self.home / "calls"
        return path.read_text().splitlines() if path.exists() else []

    def packages(self):
        return sorted(path.stem for path in self.site.glob("*.dist-info"))

    def cudnn(self):
        """The version that the library itself states once it is loaded."""
        path = self.site / "nvidia/cudnn/lib/libcudnn_graph.so.9"
        code = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).cudnnGetVersion())"
        return int(subprocess.check_output([sys.executable, "-IS", "-c", code, path]))
