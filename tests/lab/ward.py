"""A copy of one of the lab's environments, to be broken and mended, and the judges of it."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

from maps import MAPPED, cuda_libraries
from packages import LAB, ensure
from real import find, in_site, link_copy, real_paths, run_python, truncate
from support.command import BINARY

CONDAS = ("conda", "mamba", "micromamba")
CAPABILITIES = {"V100": 70, "RTX 2080 Ti": 75, "A100": 80, "RTX 5090": 120}


def rewrite(path, change):
    """Gives a hard link content of its own."""
    text = change(path.read_text())
    path.unlink()
    path.write_text(text)


class Ward:
    def __init__(self, scratch, base, installer):
        self.installer = installer
        self.prefix = link_copy(ensure(base), scratch / "env")
        self.python = self.prefix / "bin" / "python"
        tools = scratch / "bin"
        tools.mkdir()
        self.variables = {
            **{k: v for k, v in os.environ.items() if k != "LD_LIBRARY_PATH"},
            "PATH": f"{tools}:/usr/bin:/bin",
            "HOME": str(scratch),
            "TMPDIR": str(scratch),
            "UV_CACHE_DIR": str(LAB / ".uv"),
            "UV_SYSTEM_CERTS": "1",
            "MAMBA_ROOT_PREFIX": str(LAB / ".mamba" if installer == "micromamba" else scratch),
            "MAMBA_SSL_VERIFY": ssl.get_default_verify_paths().cafile or "true",
            "CONDA_OVERRIDE_CUDA": "12.9",
        }
        if installer in CONDAS:
            own = ensure("installers") / "bin" / installer
            (tools / installer).symlink_to(own if own.exists() else shutil.which(installer))
            # These are appended to, which would reach the lab's own through the link.
            for log in [self.prefix / "conda-meta/history", *self.prefix.glob(".messages.txt")]:
                rewrite(log, str)
            # Only micromamba knows the layout of the lab's cache.
            if installer != "micromamba":
                self.variables["CONDA_PKGS_DIRS"] = str(scratch / "pkgs")
        elif installer == "uv":
            (tools / "uv").symlink_to(Path(sys.executable).with_name("uv"))
        elif (self.prefix / "pyvenv.cfg").exists():
            self.install("pip")
            rewrite(self.prefix / "pyvenv.cfg", lambda text: re.sub(r"\nuv = .*", "", text))

    def run(self, *words, check=True):
        done = subprocess.run(words, env=self.variables, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    # Ways to break it. uv does as pip would, and has the wheels at hand.

    def uv(self, verb, *words):
        self.run(sys.executable, "-m", "uv", "pip", verb, "--python", self.python, *words)

    def install(self, *words):
        self.uv("install", *words)

    def uninstall(self, *names):
        self.uv("uninstall", *names)

    def conda(self, *words):
        root = ["--root-prefix", LAB / ".mamba"]
        self.run(shutil.which("micromamba"), *root, *words, "-y", "-p", self.prefix)

    def file(self, pattern):
        return (find if pattern.startswith("lib/") else in_site)(self.prefix, pattern)

    def cut_short(self, pattern):
        truncate(self.file(pattern).resolve(), 50_000)

    def delete(self, pattern):
        self.file(pattern).resolve().unlink()

    def whycuda(self, *words):
        return self.run(BINARY, *words, check=False)

    # The judges, none of which is whycuda.

    def mapped_by(self, code):
        """The CUDA libraries of a process that has run the code; None where that fails."""
        variables = {k: v for k, v in self.variables.items() if k == "LD_LIBRARY_PATH"}
        # Some binaries link to the driver, of which the compat package holds a real one.
        variables["LD_PRELOAD"] = str(find("compat13", "cuda-compat/libcuda.so.1"))
        code += f"\nimport json\nprint(json.dumps({MAPPED}))"
        done = run_python(self.prefix, code, {**variables, "CUDA_HOME": str(self.prefix)})
        print(done.stderr[-2000:])
        return None if done.returncode else cuda_libraries(json.loads(done.stdout.splitlines()[-1]))

    def has_code(self, pattern, gpu):
        """Machine code serves the later GPUs of its own major version."""
        try:
            path = self.file(pattern)
        except AssertionError:
            return False
        listing = self.run(find("tools", "bin/cuobjdump"), "--list-elf", path, check=False).stdout
        wanted = CAPABILITIES[gpu]
        built = map(int, re.findall(r"\.sm_(\d+)[af]?\.cubin", listing))
        return any(number // 10 == wanted // 10 and number <= wanted for number in built)

    def complaints(self):
        """The packages that the installer's own check finds fault with."""
        if self.installer in CONDAS:
            doctor = [ensure("installers") / "bin/conda", "doctor", "-v", "-p", self.prefix]
            report = self.run(*doctor, "consistency", "missing-files").stdout
            return set(re.findall(r"^(\S+):$", report, re.M))
        if self.installer == "pip":
            report = self.run(self.python, "-B", "-m", "pip", "check", check=False).stdout
            return set(
                re.findall(r"^(\S+) \S+ (?:has requirement|requires) ([\w.-]+)", report, re.M)
            )
        report = self.run("uv", "pip", "check", "--python", self.python, check=False).stderr
        return set(re.findall(r"The package `(.+?)` requires `([\w.-]+)", report))

    def files(self):
        """What is there, cheaply: a restored file has its old mode, size and time."""
        found = {}
        for folder, inner, names in os.walk(self.prefix):
            inner[:] = [name for name in inner if name not in ("__pycache__", ".whycuda")]
            found[folder] = "folder"
            for path in (os.path.join(folder, name) for name in names):
                status = os.lstat(path)
                found[path] = (status.st_mode, status.st_size, status.st_mtime_ns)
        return found

    def predicted(self, machine):
        done = self.whycuda("snapshot", "--no-redact", *machine, self.prefix)
        components = json.loads(done.stdout)["target"]["frameworks"]
        libraries = [library for each in components for library in each.get("libraries", [])]
        return real_paths(library["path"] for library in libraries if "path" in library)
