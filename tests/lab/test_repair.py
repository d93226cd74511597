"""Real environments, broken as public reports describe, and mended by `whycuda fix --yes`.

An environment works where its code runs and cuobjdump finds machine code for the GPU. Each case
must not work before, and must afterwards. Its process must map no CUDA library but those that
whycuda predicts, its installer's own check must be no worse, and --undo must bring back every file.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from ward import Ward

CUDNN = "nvidia/cudnn/lib/libcudnn_ops*.so.*"
CUBLAS = "nvidia/cublas/lib/libcublas.so.12"
TORCH = "import torch; torch.ones(2).sum()"
# This raises where cuDNN is older than torch's own, and that of the machine must not stand in.
TORCH_CUDNN = f"""{TORCH}; torch.backends.cudnn.version()
import sys
assert all(sys.prefix in line for line in open('/proc/self/maps') if 'libcudnn' in line)
"""
TORCH_NUMPY = f"{TORCH}; torch.ones(2).numpy()"
VISION = "import torch, torchvision; torchvision.ops.nms(torch.ones(1, 4), torch.ones(1), 0.5)"
ORT = "import onnxruntime as o; assert 'CUDAExecutionProvider' in o.get_available_providers()"
ORT_CODE = "onnxruntime/capi/libonnxruntime_providers_cuda.so"
JAX = """import jax, jaxlib, jax_cuda12_plugin._versions as v, importlib.metadata as m
assert m.version('jax-cuda12-plugin') == jaxlib.__version__
assert 0 < v.cufft_get_version() < 12000"""
BNB = """import bitsandbytes.cextension as c
assert c.get_cuda_bnb_library_path(c.CUDASpecs((8, 0), '130', (13, 0))).exists()"""
FAISS = "import faiss; faiss.StandardGpuResources"
WHISPER = "import ctranslate2, ctypes; ctypes.CDLL('libcublas.so.12')"


@dataclass
class Case:
    base: str
    installer: str
    harm: Callable[[Ward], object]
    code: str
    gpu_code: str
    gpu: str = "A100"
    driver: str = "580"
    # The fix ends with a variable, which only the user can set.
    exports: bool = False


def as_it_is(ward):
    pass


def over(*requirements):
    return lambda ward: ward.install("--no-deps", *requirements)


def without(*names):
    return lambda ward: ward.uninstall(*names)


def came_and_went(requirement):
    """It takes along the files that it shared with another."""

    def harm(ward):
        ward.install("--no-deps", requirement)
        ward.uninstall(requirement.split("==")[0])

    return harm


def cpu_runtime_last(ward):
    ward.install("onnxruntime-gpu[cuda,cudnn]==1.32.0")
    ward.install("--reinstall-package=onnxruntime", "onnxruntime==1.32.0")


def wheels_without_runtime(ward):
    ward.install("faiss-gpu-cu12")
    ward.uninstall("nvidia-cuda-runtime-cu12")


def force_removed(*names):
    return lambda ward: ward.conda("remove", "--force", *names)


CUDA_12_WHEELS = over("nvidia-cudnn-cu12==9.10.2.21", "nvidia-nccl-cu12==2.27.3")
CASES = {
    # vLLM pins its torch, so both must be replaced.
    "vllm-on-old-driver": Case(
        "vllm",
        "uv",
        as_it_is,
        f"{TORCH}; assert torch.version.cuda < '13'; import vllm._C",
        CUDNN,
        driver="535",
    ),
    # Wheels for two CUDA versions write the same files.
    "cu12-over-cu13-pip": Case("bitsandbytes", "pip", CUDA_12_WHEELS, TORCH_CUDNN, CUDNN),
    "cu12-over-cu13-vllm": Case(
        "vllm", "uv", CUDA_12_WHEELS, f"{TORCH_CUDNN}\nimport vllm._C_stable_libtorch", CUDNN
    ),
    "cu13-over-cu12": Case(
        "jax", "uv", over("nvidia-cudnn-cu13==9.29.0.40"), JAX, CUDNN, "V100", "550"
    ),
    "intruder-uninstalled": Case(
        "xformers", "uv", came_and_went("nvidia-cusparselt-cu13==0.8.1"), TORCH, CUDNN
    ),
    # Another project's pin has replaced a library.
    "old-nccl": Case(
        "xformers", "uv", over("nvidia-nccl-cu12==2.19.3"), TORCH, "nvidia/nccl/lib/libnccl.so.2"
    ),
    "old-nvjitlink": Case("xformers", "pip", over("nvidia-nvjitlink-cu12==12.1.105"), TORCH, CUDNN),
    "cudnn-8-for-9": Case(
        "xformers", "uv", over("nvidia-cudnn-cu12==8.9.2.26"), TORCH_CUDNN, CUDNN
    ),
    "cudnn-9-for-8": Case(
        "torch-2.2-numpy-2", "uv", over("nvidia-cudnn-cu12==9.10.2.21"), TORCH_NUMPY, CUDNN
    ),
    # Libraries that were removed or never installed.
    "no-cudnn": Case("torch-1.13", "uv", without("nvidia-cudnn-cu11"), TORCH, CUDNN),
    "no-cupti": Case("xformers", "pip", without("nvidia-cuda-cupti-cu12"), TORCH, CUDNN),
    "no-cusparselt": Case("torch-newest", "uv", without("nvidia-cusparselt-cu13"), TORCH, CUDNN),
    "jax-no-cufft": Case("jax", "uv", without("nvidia-cufft-cu12"), JAX, CUDNN),
    "faiss-no-cublas": Case(
        "faiss",
        "uv",
        without("nvidia-cublas-cu12"),
        FAISS,
        CUBLAS,
    ),
    "whisper-no-cublas": Case("faster-whisper", "uv", as_it_is, WHISPER, CUBLAS, exports=True),
    "whisper-beside-cuda-13": Case(
        "bitsandbytes",
        "uv",
        lambda ward: ward.install("ctranslate2==4.9.5"),
        WHISPER,
        CUBLAS,
        exports=True,
    ),
    # A full disk or a broken download.
    "short-library": Case(
        "xformers",
        "pip",
        lambda ward: ward.cut_short("nvidia/cuda_runtime/lib/libcudart.so.12"),
        TORCH,
        CUDNN,
    ),
    "deleted-module": Case(
        "cupy",
        "pip",
        lambda ward: ward.delete("cupy_backends/cuda/api/runtime.*.so"),
        "import cupy",
        CUBLAS,
    ),
    # Packages that must match.
    "old-torchvision": Case(
        "torch-newest", "uv", over("torchvision==0.25.0"), VISION, "torchvision/_C*.so"
    ),
    "new-torchvision": Case(
        "torch-1.13", "pip", over("torchvision==0.15.2"), VISION, "torchvision/_C*.so"
    ),
    "numpy-2": Case("torch-2.2-numpy-2", "pip", as_it_is, TORCH_NUMPY, CUDNN),
    "numpy-2-held-by-opencv": Case(
        "torch-2.2-numpy-2",
        "uv",
        lambda ward: ward.install("opencv-python-headless>=4.12"),
        f"{TORCH_NUMPY}; import cv2",
        CUDNN,
    ),
    "old-bitsandbytes": Case("bitsandbytes-old", "pip", as_it_is, BNB, "bitsandbytes/*cuda130.so"),
    "old-jax-plugin": Case("jax", "uv", over("jax-cuda12-plugin==0.6.2"), JAX, CUDNN),
    # Two distributions of one module.
    "onnxruntime-over-gpu": Case("onnxruntime", "uv", cpu_runtime_last, ORT, ORT_CODE),
    "onnxruntime-required": Case(
        "faster-whisper", "uv", cpu_runtime_last, ORT, ORT_CODE, exports=True
    ),
    "onnxruntime-uninstalled": Case(
        "onnxruntime", "uv", came_and_went("onnxruntime==1.32.0"), ORT, ORT_CODE
    ),
    # No code for the GPU.
    "jax-on-volta": Case("jax", "uv", as_it_is, JAX, CUDNN, "V100", "550"),
    "tensorflow-on-volta": Case(
        "tensorflow", "uv", as_it_is, "import tensorflow", CUDNN, "V100", "550"
    ),
    "old-torch-on-blackwell": Case(
        "torch-2.2-numpy-2", "uv", as_it_is, TORCH_NUMPY, "torch/lib/libtorch_cuda.so", "RTX 5090"
    ),
    # conda's environments.
    "conda-with-pips-wheels": Case("python312", "pip", wheels_without_runtime, FAISS, CUBLAS),
    "conda-cpu-build": Case(
        "torch-2.10",
        "micromamba",
        lambda ward: ward.conda("install", "-c", "conda-forge", "pytorch=2.10.0=cpu*"),
        f"{TORCH}; assert torch.version.cuda",
        "lib/libcublas.so.12",
        driver="575",
    ),
    "conda-no-cudnn": Case(
        "torch-1.6", "micromamba", force_removed("cudnn"), TORCH, "lib/libcudnn.so.7", "RTX 2080 Ti"
    ),
    "conda-no-toolkit": Case(
        "torch-1.6",
        "micromamba",
        force_removed("cudatoolkit"),
        TORCH,
        "lib/libcublas.so.10",
        "RTX 2080 Ti",
    ),
    "conda-no-cufft": Case(
        "torch-2.10", "micromamba", force_removed("libcufft"), TORCH, "lib/libcublas.so.12"
    ),
    "conda-short-library": Case(
        "torch-2.10",
        "conda",
        lambda ward: ward.cut_short("lib/libcudart.so.12"),
        TORCH,
        "lib/libcublas.so.12",
    ),
    "conda-deleted-library": Case(
        "torch-2.10",
        "mamba",
        lambda ward: ward.delete("lib/libnvJitLink.so.12"),
        TORCH,
        "lib/libcublas.so.12",
    ),
}
# The fix is a build from PyTorch's own index.
FROM_OTHER_INDEX = {
    "new-torch-on-old-driver": Case(
        "bitsandbytes",
        "uv",
        as_it_is,
        f"{TORCH}; assert torch.version.cuda < '13'",
        CUDNN,
        driver="535",
    ),
}


def works(ward, case):
    return ward.has_code(case.gpu_code, case.gpu) and ward.mapped_by(case.code) is not None


def is_optional_compiler(ward, path):
    """The cuSPARSELt inside torch 2.2 opens any libnvrtc.so of the machine's, or does without."""
    return "/libnvrtc." in path and bool(
        list(ward.prefix.glob("lib/*/*/torch/lib/libcusparseLt-*"))
    )


def obey_exports(ward, output):
    """Does what the last report asks of the user's shell."""
    line = re.findall(r"^ +export (LD_LIBRARY_PATH=.*)", output, re.M)[-1]
    shell = ward.run("sh", "-c", f'{line}; printf %s "$LD_LIBRARY_PATH"')
    ward.variables["LD_LIBRARY_PATH"] = shell.stdout


@pytest.mark.parametrize("name", [*CASES, *FROM_OTHER_INDEX])
def test_it_is_mended(scratch, name):
    case = (CASES | FROM_OTHER_INDEX)[name]
    ward = Ward(scratch, case.base, case.installer)
    machine = [f"--gpu={case.gpu}", f"--driver={case.driver}"]
    case.harm(ward)
    assert not works(ward, case)
    complaints, files = ward.complaints(), ward.files()

    done = ward.whycuda("fix", "--yes", ward.prefix, *machine)
    print(done.stdout, done.stderr)
    assert ward.complaints() <= complaints
    if name in FROM_OTHER_INDEX and "Stopped: the installer ended" in done.stdout:
        assert (done.returncode, ward.files()) == (1, files)
        pytest.skip(f"{name} is left as it was, since its index cannot be reached")
    if case.exports:
        obey_exports(ward, done.stdout)
        done = ward.whycuda("fix", ward.prefix, *machine)
    assert done.returncode == 0
    mapped = ward.mapped_by(case.code)
    assert mapped is not None and ward.has_code(case.gpu_code, case.gpu)
    unforeseen = mapped - ward.predicted(machine)
    assert {path for path in unforeseen if not is_optional_compiler(ward, path)} == set()

    assert ward.whycuda("fix", "--undo", "--yes", ward.prefix).returncode == 0
    assert ward.files() == files
