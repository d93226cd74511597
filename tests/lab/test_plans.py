"""The tables against real builds, and printed fixes that are really run."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from packages import LAB, ensure
from real import in_site
from support.tables import builds_of

TORCH = "torch/lib/libtorch_cuda.so"
V100 = {"gpu": "V100", "driver": "550"}


def common(counts):
    """The architectures that the bulk of the files is compiled for, as the table writes them."""
    most = max(counts.values(), default=0)
    names = [name.split("_")[1] for name, count in counts.items() if count * 3 >= most]
    digits = [name.rstrip("af") for name in names]
    return {f"{d[:-1]}.{name[len(d) - 1 :]}" for name, d in zip(names, digits)}


@pytest.mark.parametrize(
    ("name", "file", "channel"),
    [
        ("torch-newest", TORCH, "pypi"),
        ("torch-1.13", "torch/lib/libtorch_cuda_cu.so", "pypi"),
        ("torch-1.6", TORCH, "conda-forge"),
        ("torch-2.10", TORCH, "conda-forge"),
        ("tensorflow", "tensorflow/libtensorflow_cc.so.2", "pypi"),
        ("jax", "jax_plugins/xla_cuda12/xla_cuda_plugin.so", "index"),
        ("cupy", "cupy/cuda/cub.*.so", "index"),
        ("onnxruntime", "onnxruntime/capi/libonnxruntime_providers_cuda.so", "index"),
    ],
)
def test_the_row_equals_what_inspect_reads(whycuda, name, file, channel):
    [framework] = whycuda.check(ensure(name), gpu="A100", driver="580")["facts"]["frameworks"]
    cuda = framework["cuda"]
    version = ".".join(framework["version"].split("+")[0].split(".")[:3])
    # The wheels of JAX and CuPy name only a family.
    cudas = (
        [cuda]
        if framework["name"] not in ("jax", "cupy")
        else [f"{cuda[:2]}.{n}" for n in range(10)]
    )
    rows = [row for each in cudas for row in builds_of(framework["name"], version, each)]
    [row] = [row for row in rows if channel in row["channels"].split()]
    read = whycuda.inspect(in_site(name, file))
    assert common(read["sass"]) == set(row["sass"].split())
    assert common(read["ptx"]) == set(row["ptx"].split()) - {"none"}


@pytest.fixture
def shell(scratch):
    """Runs commands as pasted, with the lab's cache, and returns the LD_LIBRARY_PATH they leave."""
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "UV_CACHE_DIR": str(LAB / ".uv"),
        "UV_SYSTEM_CERTS": "1",
        "LD_LIBRARY_PATH": "",
    }

    def run(*commands, **variables):
        text = "\n".join([*commands, 'echo "${LD_LIBRARY_PATH-}"'])
        env = {**environment, **variables}
        done = subprocess.run(
            ["bash", "-ec", text], env=env, cwd=scratch, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        path = done.stdout.splitlines()[-1]
        return {"LD_LIBRARY_PATH": path} if path else {}

    return run


@pytest.fixture
def fresh(scratch, shell):
    def create(*requirements, python="python312"):
        interpreter = shlex.quote(str(ensure(python) / "bin" / "python"))
        shell(f"uv venv --python {interpreter} env")
        if requirements:
            shell(f"uv pip install --python env {shlex.join(requirements)}")
        return scratch / "env"

    return create


def assert_fix_mends(whycuda, shell, prefix, cause, **machine):
    report = whycuda.check(prefix, **machine)
    assert report.problems[0] == cause
    fix = report.finding(cause)["fixes"][0]
    assert fix["checked"]
    variables = shell(*fix["commands"])
    assert whycuda.check(prefix, env=variables, **machine)["verdict"] != "broken"


def test_the_newest_cudnn_under_jax_on_volta(whycuda, shell, fresh):
    assert_fix_mends(whycuda, shell, fresh("jax[cuda12]"), "gpu-too-old", **V100)


def test_cupy_13_without_a_toolkit(whycuda, shell, fresh):
    prefix = fresh("cupy-cuda12x==13.6.0")
    if whycuda.check(prefix, **V100)["verdict"] != "broken":
        pytest.skip("this machine's own toolkit serves it")
    assert_fix_mends(whycuda, shell, prefix, "library-missing", **V100)


def test_a_torch_that_lost_its_cudnn(whycuda, shell, fresh):
    prefix = fresh("torch==1.13.1", python="python310")
    shell("uv pip uninstall --python env nvidia-cudnn-cu11")
    assert_fix_mends(whycuda, shell, prefix, "library-missing", **V100)


def test_the_torchvision_of_another_torch(whycuda, shell, fresh):
    prefix = fresh("torch==1.13.1", python="python310")
    shell("uv pip install --python env --no-deps torchvision==0.15.2")
    assert_fix_mends(whycuda, shell, prefix, "package-mismatch", **V100)


@pytest.mark.parametrize("release", ["2.14.0", "2.15.0", "2.15.1", "2.16.2"])
def test_the_plan_for_a_pinned_tensorflow_resolves(whycuda, shell, fresh, release):
    prefix = fresh(python="python310")
    machine = ["--gpu=A100", "--driver=580", "--python-version=3.10", "--installer=uv"]
    [command] = whycuda.json("plan", f"tensorflow=={release}", *machine)["plans"][0]["commands"]
    shell(f"{command} --dry-run", VIRTUAL_ENV=str(prefix))


@pytest.mark.parametrize(
    ("package", "gpu", "driver"), [("tensorflow", "V100", "550"), ("torchvision", "H100", "580")]
)
def test_a_plan_installs_what_check_accepts(whycuda, shell, fresh, package, gpu, driver):
    prefix = fresh()
    machine = [f"--gpu={gpu}", f"--driver={driver}", "--python-version=3.12", "--installer=uv"]
    commands = whycuda.json("plan", package, *machine)["plans"][0]["commands"]
    shell(*commands, VIRTUAL_ENV=str(prefix))
    assert whycuda.check(prefix, gpu=gpu, driver=driver)["verdict"] == "ok"


@pytest.mark.parametrize(
    ("gpu", "driver"), [("T4", "580"), ("V100", "550"), ("A100", "535"), ("RTX 5090", "580")]
)
def test_the_plan_for_vllm_installs_and_passes(whycuda, shell, fresh, gpu, driver):
    prefix = fresh()
    machine = [f"--gpu={gpu}", f"--driver={driver}", "--python-version=3.12", "--installer=uv"]
    shell(*whycuda.json("plan", "vllm", *machine)["plans"][0]["commands"], VIRTUAL_ENV=str(prefix))
    report = whycuda.check(prefix, gpu=gpu, driver=driver)
    assert report["verdict"] in ("ok", "degraded"), report["findings"]
    shell("uv pip check --python env")


SETUP = """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

extension = CUDAExtension("kernels", ["host.cpp", "device.cu"])
setup(name="kernels", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
"""
HOST = """
#include <ATen/cuda/CUDAContext.h>
#include <Python.h>
int devices() { return at::cuda::getCurrentDeviceProperties()->major; }
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "kernels"};
PyMODINIT_FUNC PyInit_kernels() { return PyModule_Create(&definition); }
"""


def test_the_steps_of_a_source_build_compile_an_extension(whycuda, shell, fresh, scratch, tmp_path):
    """A small extension stands in for flash-attn, which takes hours on two cores."""
    prefix = fresh(python="python311")
    source = scratch / "kernels"
    source.mkdir()
    (source / "setup.py").write_text(SETUP)
    (source / "host.cpp").write_text(HOST)
    (source / "device.cu").write_text("__global__ void add(int *sum) { ++*sum; }")
    machine = ["--gpu=H100", "--driver=550", "--python-version=3.11", "--installer=uv"]
    plan = whycuda.json("plan", "flash-attn", "torch==2.10.0", *machine)["plans"][0]
    *steps, last = plan["commands"]
    last = " ".join(str(source) if "flash-attn" in word else word for word in last.split())
    # The toolkit takes gigabytes, and is not worth a place in the lab's cache.
    conda = f'cd {shlex.quote(str(tmp_path))}; conda() {{ micromamba --no-rc -r root "$@" -qy; }}'
    path = f"{prefix}/bin:{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"
    shell(conda, *steps, last, "rm -rf root cuda-*", VIRTUAL_ENV=str(prefix), PATH=path)
    shell("env/bin/python -c 'import torch, kernels'")
    report = whycuda.check(prefix, gpu="H100", driver="550")
    built = {package["name"]: package for package in report["facts"]["gpu_packages"]}["kernels"]
    assert (report["verdict"], built["sass"], built["cuda"][:2]) == ("ok", ["sm_90"], "12")
