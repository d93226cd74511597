"""The libraries that `check` expects, against those that the real process maps."""

import os
import re
import shutil

import pytest
from maps import CUDA_LIBRARY, MAPPED
from packages import ensure
from real import H100, find, in_site, offer, python_value, real_paths, run_python

# As much of each framework's start as works without a GPU, and what only a GPU would add to it.
TORCH = "import torch; torch.backends.cudnn.version()"
CUDNN_PARTS = r"libcudnn_(?!graph|ops_infer)"
STARTS = {
    "torch-1.6": (TORCH, "libnvrtc"),
    "torch-1.13": (TORCH, f"{CUDNN_PARTS}|libnvrtc"),
    "torch-2.10": (TORCH, f"{CUDNN_PARTS}|libnvrtc|libcusolver|libmagma"),
    "torch-newest": (TORCH, CUDNN_PARTS),
    "jax": (
        "import jax_plugins.xla_cuda12 as plugin\n"
        "plugin._load_nvidia_libraries()\n"
        "plugin._import_extensions()\n"
        "plugin.cuda_versions.cudnn_get_version()",
        CUDNN_PARTS,
    ),
    "tensorflow": (
        "import ctypes, os, tensorflow as tf\n"
        "lib = ctypes.CDLL(os.path.dirname(tf.__file__) + '/libtensorflow_framework.so.2')\n"
        "status = ctypes.create_string_buffer(64)\n"
        "lib._ZN3tsl8internal9DsoLoader22TryDlopenCUDALibrariesEv(status)",
        "libcudnn_",
    ),
    "cupy": (
        "import cupy\n"
        "from cupy_backends.cuda.libs import nvrtc\n"
        "nvrtc.getVersion()\n"
        "from cupy_backends.cuda.libs import cublas, curand, cusolver, cusparse\n"
        "from cupy.cuda import cufft",
        "none",
    ),
    "onnxruntime": (
        "import ctypes, glob, os, onnxruntime\n"
        "onnxruntime.preload_dlls()\n"
        "ctypes.CDLL('libcudnn.so.9').cudnnGetVersion()",
        CUDNN_PARTS,
    ),
}

# Copies of other releases with the same SONAMEs: the environment that has them, and their folder.
CUDA_12 = ("torch-2.10", "lib")
CUDA_13 = ("onnxruntime", "lib/python3.*/site-packages/nvidia/cu13/lib")
NEW_CUDNN = ("jax", "lib/python3.*/site-packages/nvidia/cudnn/lib")


def assert_same_libraries(whycuda, name, env):
    start, only_with_gpu = STARTS[name]
    mapped = python_value(ensure(name), start, MAPPED, env)
    mapped = real_paths(filter(CUDA_LIBRARY.search, mapped))
    report = whycuda.check(ensure(name), **H100, env=env)
    paths = [library["path"] for library in report["facts"]["frameworks"][0]["libraries"]]
    expected = real_paths(path for path in paths if path and CUDA_LIBRARY.search(path))
    assert mapped
    assert mapped - expected == set()
    assert [p for p in expected - mapped if not re.match(only_with_gpu, os.path.basename(p))] == []


@pytest.mark.parametrize("name", STARTS)
def test_in_a_clean_shell(whycuda, name):
    assert_same_libraries(whycuda, name, {})


@pytest.mark.parametrize(
    ("name", "source", "patterns"),
    [
        ("torch-1.6", ("cuda-9.2", "lib"), "libcudnn.so*"),
        ("torch-2.10", NEW_CUDNN, "libcudnn*"),
        ("torch-newest", NEW_CUDNN, "libcudnn*"),
        ("torch-newest", CUDA_13, "libcublas* libnvJitLink* libcudart*"),
        ("torch-newest", CUDA_13, "libcublasLt*"),
        ("jax", CUDA_12, "libcublas* libnvJitLink* libcudnn*"),
        ("tensorflow", CUDA_12, "libcublas* libnvJitLink* libcudnn*"),
        ("cupy", CUDA_12, "libcublas* libnvJitLink* libnvrtc*"),
        ("onnxruntime", CUDA_12, "libcudnn*"),
    ],
)
def test_with_foreign_copies_on_the_library_path(whycuda, scratch, name, source, patterns):
    folder = offer(scratch / "foreign", find(*source), *patterns.split())
    assert_same_libraries(whycuda, name, {"LD_LIBRARY_PATH": folder})


def test_an_older_cudnn_is_an_error_where_torch_refuses_it(whycuda, copy_of):
    prefix = copy_of("torch-newest")
    folder = in_site(prefix, "nvidia/cudnn/lib")
    shutil.rmtree(folder)
    offer(folder, find(*CUDA_12), "libcudnn*")
    assert "cuDNN version incompatibility" in run_python(prefix, TORCH).stderr
    assert whycuda.check(prefix, **H100).problems[0] == "library-version-mismatch"
