"""Installs the real packages that the lab examines, into a cache outside the checkout.

Each environment is made once. Delete its folder to have it made again.
"""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "whycuda"
LAB = Path(os.environ.get("WHYCUDA_LAB") or CACHE / "lab")
FREE_BYTES_NEEDED = 12 << 30


@dataclass(frozen=True)
class Conda:
    specs: tuple[str, ...]
    # The solver refuses CUDA builds on a machine without a driver unless it is told of one.
    driver_cuda: str = "13.2"


@dataclass(frozen=True)
class Wheels:
    specs: tuple[str, ...]
    python: str = "python312"


ENVIRONMENTS: dict[str, Conda | Wheels] = {
    "python312": Conda(("python=3.12",)),
    "python310": Conda(("python=3.10",)),
    "tools": Conda(("cuda-cuobjdump=12.9", "cuda-driver-dev=12.9")),
    "probe": Conda(("cuda-nvml-dev=12.9", "sysroot_linux-64=2.17")),
    "sysroot-aarch64": Conda(("sysroot_linux-aarch64=2.17",)),
    "python36": Conda(("python=3.6", "pip")),
    "apptainer": Conda(("apptainer",)),
    "compat13": Conda(("cuda-compat=13.2",)),
    "compat12": Conda(("cuda-compat=12.9",)),
    "torch-newest": Wheels(("torch", "torchvision", "torchaudio")),
    "torch-1.6": Conda(("pytorch=1.6.0=cuda101*",)),
    # Later cuDNNs have no code for the GTX 1080 Ti.
    "torch-2.10": Conda(("pytorch=2.10.0=cuda129*", "libcudnn=9.10")),
    "tensorflow": Wheels(("tensorflow[and-cuda]",)),
    "jax": Wheels(("jax[cuda12]",)),
    "cupy": Wheels(("cupy-cuda12x[ctk]",)),
    "onnxruntime": Wheels(("onnxruntime-gpu[cuda,cudnn]",)),
    "torch-1.13": Wheels(("torch==1.13.1", "torchvision==0.14.1", "numpy<2"), python="python310"),
    "cuda-9.2": Conda(("cudatoolkit=9.2", "cudnn=7.6.5")),
    "torch-cpu": Conda(("pytorch=2.10.0=cpu_generic*",)),
}


def create_conda(prefix: Path, recipe: Conda) -> None:
    micromamba = shutil.which("micromamba")
    if not micromamba:
        sys.exit("the lab needs micromamba on PATH: https://mamba.readthedocs.io")
    base = [micromamba, "--no-rc", "--root-prefix", str(LAB / ".mamba")]
    create = ["create", "-qy", "-p", str(prefix), "--override-channels", "-c", "conda-forge"]
    environment = {**os.environ, "CONDA_OVERRIDE_CUDA": recipe.driver_cuda}
    subprocess.run([*base, *create, *recipe.specs], env=environment, check=True)
    for archive in [*LAB.glob(".mamba/pkgs/**/*.conda"), *LAB.glob(".mamba/pkgs/**/*.tar.bz2")]:
        archive.unlink()


def create_venv(prefix: Path, recipe: Wheels) -> None:
    # uv links files out of its cache, so wheels that environments share are stored once.
    uv = [sys.executable, "-m", "uv", "-q", "--system-certs", "--cache-dir", str(LAB / ".uv")]
    python = ensure(recipe.python) / "bin" / "python"
    subprocess.run([*uv, "venv", "--python", str(python), str(prefix)], check=True)
    subprocess.run([*uv, "pip", "install", "--python", str(prefix), *recipe.specs], check=True)


def ensure(name: str) -> Path:
    """Return the prefix of an environment, installing it first if it is absent or outdated."""
    recipe = ENVIRONMENTS[name]
    prefix = LAB / name
    stamp = prefix / ".lab-recipe"
    if stamp.exists() and stamp.read_text() == repr(recipe):
        return prefix
    LAB.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(prefix, ignore_errors=True)
    if shutil.disk_usage(LAB).free < FREE_BYTES_NEEDED:
        sys.exit(f"under {FREE_BYTES_NEEDED >> 30} GB free in {LAB}; point WHYCUDA_LAB elsewhere")
    print(f"installing {name}: {' '.join(recipe.specs)}", file=sys.stderr, flush=True)
    if isinstance(recipe, Conda):
        create_conda(prefix, recipe)
    else:
        create_venv(prefix, recipe)
    stamp.write_text(repr(recipe))
    return prefix


if __name__ == "__main__":
    for wanted in sys.argv[1:] or ENVIRONMENTS:
        print(ensure(wanted))
