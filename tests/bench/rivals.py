"""The tools that are compared, and how each is installed, run and heard."""

import functools
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from lab.packages import CACHE

PEERS = CACHE / "peers"


@dataclass(frozen=True)
class Rival:
    name: str
    command: tuple[str, ...]
    # Matches where it says that the framework cannot use the GPU, or that the set-up is wrong.
    # Advice about compiling, and the absence of what was never installed, are no alarm.
    alarm: str
    frameworks: tuple[str, ...]
    # What its manual or its output sends a user to next.
    details: tuple[tuple[str, ...], ...] = ()
    requirement: str = ""

    def variables(self, prefix: Path) -> dict[str, str]:
        """Makes it importable by an environment's Python, where both peers ask to be installed."""
        if not self.requirement:
            return {}
        return {"PYTHONPATH": str(installed(self.requirement, prefix / "bin" / "python"))}


@functools.cache
def installed(requirement: str, python: Path) -> Path:
    folder = PEERS / f"{requirement.replace('==', '-')}-{python.resolve().name}"
    if not folder.exists():
        print(f"installing {requirement}", file=sys.stderr, flush=True)
        partial = PEERS / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        uv = [sys.executable, "-m", "uv", "-q", "--system-certs", "--cache-dir", str(PEERS / ".uv")]
        install = ["pip", "install", "--python", str(python), "--target", str(partial)]
        subprocess.run([*uv, *install, requirement], check=True)
        partial.rename(folder)
    return folder


def whycuda(program: Path, *options: str) -> Rival:
    command = (str(program), "check", *options)
    return Rival(
        "whycuda",
        command,
        alarm=r"\b(error|warning)\[",
        frameworks=("torch", "tensorflow", "jax", "nvcc"),
        details=((*command, "--verbose"), (*command, "--compiling")),
    )


TROUBLE = r"Traceback|Killed by a signal|UserWarning:.{0,80}(CUDA|GPU)"
ENV_DOCTOR = ("python", "-c", "from env_doctor.cli import main; main()")
OTHERS = [
    Rival(
        "collect_env",
        ("python", "-m", "torch.utils.collect_env"),
        alarm=rf"Is CUDA available: False|{TROUBLE}",
        frameworks=("torch",),
        requirement="pip==26.2.1",  # which uv leaves out of an environment
    ),
    Rival(
        "env-doctor",
        (*ENV_DOCTOR, "check"),
        alarm=r"CRITICAL CONFLICT|ARCHITECTURE MISMATCH|No NVIDIA Driver|Critical issues"
        rf"|compatibility issue|FRAMEWORK is NOT installed|{TROUBLE}",
        frameworks=("torch", "tensorflow", "jax", "nvcc"),
        details=((*ENV_DOCTOR, "debug"),),
        requirement="env-doctor==0.3.5",
    ),
    Rival(
        "cuda-doctor",
        ("python", "-m", "cuda_doctor"),
        alarm=rf"[✗⚠] (GPU|DRV|TORCH|ENV)\d|[✗⚠] D00[34]|{TROUBLE}",
        frameworks=("torch", "nvcc"),
        details=(("python", "-m", "cuda_doctor", "diagnose", "--verbose"),),
        requirement="cuda-doctor==0.2.0",
    ),
]
