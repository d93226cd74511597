"""Programs on the real GPGPU-Sim.

No registry has it. WHYCUDA_GPGPUSIM names a checkout in which it has been built.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from real import find
from support.binaries import program

CHECKOUT = os.environ.get("WHYCUDA_GPGPUSIM")
RUNTIME = """
int cudaMalloc(void **, unsigned long);
int main(void) { void *memory; return cudaMalloc(&memory, 8); }
"""
CUBLAS = """
int cudaMalloc(void **, unsigned long), cublasCreate_v2(void **);
int main(void) { void *p; return cudaMalloc(&p, 8) ? 1 : cublasCreate_v2(&p) ? 2 : 0; }
"""

pytestmark = pytest.mark.skipif(not CHECKOUT, reason="WHYCUDA_GPGPUSIM names no built GPGPU-Sim")


@pytest.fixture
def runtime():
    return find(Path(CHECKOUT), "lib/*/*/*/libcudart.so")


@pytest.fixture
def env(runtime):
    folders = f"{runtime.parent}:{find('cuda-9.2', 'lib')}"
    return {"LD_LIBRARY_PATH": folders, "CUDA_VISIBLE_DEVICES": ""}


def build(folder, source, *libraries):
    """Linked to NVIDIA's libraries, as a program is before it is put on the simulator."""
    needed = [find("cuda-9.2", f"lib/{name}.so.9.2") for name in libraries]
    code = {"containers": [["sm_70", "compute_70"]], "ptx_isa": "6.2"}
    return program(folder / "app", source=source, needed=needed, **code)


def simulate(app, env):
    shutil.copytree(Path(CHECKOUT, "configs/tested-cfgs/SM7_QV100"), app.parent / "run")
    done = subprocess.run([app], cwd=app.parent / "run", env=env, capture_output=True, timeout=120)
    assert b"GPGPU-Sim Simulator Version" in done.stdout
    return done.returncode


def test_a_program_that_calls_only_the_runtime(whycuda, tmp_path, env):
    app = build(tmp_path, RUNTIME, "libcudart")
    assert simulate(app, env) == 0
    env.pop("CUDA_VISIBLE_DEVICES")
    report = whycuda.check(app, env=env)
    assert (report["verdict"], report.problems) == ("ok", [])
    assert "GPGPU-Sim" in whycuda.run("check", app, env=env).stdout.splitlines()[0]


def test_a_program_that_calls_shared_cublas(whycuda, tmp_path, env):
    app = build(tmp_path, CUBLAS, "libcudart", "libcublas")
    assert simulate(app, env) == 2
    env.pop("CUDA_VISIBLE_DEVICES")
    report = whycuda.check(app, env=env)
    assert (report["verdict"], report.problems) == ("broken", ["simulator-incompatible"])
    assert "cuBLAS" in report.finding("simulator-incompatible")["summary"]
