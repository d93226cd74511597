"""The tables of statuses, cuDNN limits and cuda-compat against NVIDIA's own files."""

import json
import re
import subprocess
import sys

import pytest
from packages import ensure
from real import find, in_site
from support import statuses
from support.tables import rows_of

RUNTIMES = {
    "9.2": lambda: find("cuda-9.2", "lib/libcudart.so.9.2"),
    "10.1": lambda: find("torch-1.6", "lib/libcudart.so.10.1"),
    "11": lambda: in_site("torch-1.13", "nvidia/cuda_runtime/lib/libcudart.so.11.0"),
    "12": lambda: find("torch-2.10", "lib/libcudart.so.12"),
    "13": lambda: in_site("torch-newest", "nvidia/cu13/lib/libcudart.so.13"),
}


def numbers_of(runtime):
    return {name: number for name, (number, _) in statuses.in_runtime(runtime).items()}


def editions(library):
    """The library's statuses in the newest headers, and in those that numbered them otherwise."""
    nvidia = in_site("torch-newest", "nvidia")
    folders = {
        "cudnn": [
            nvidia / "cudnn/include",
            in_site("torch-1.13", "nvidia/cudnn/include"),
            ensure("cuda-9.2") / "include",
        ],
        "curand": [in_site("tensorflow", "nvidia/curand/include")],
        "nccl": [nvidia / "nccl/include"],
        "nvml": [find("probe", "targets/*/include/nvml.h").parent],
    }.get(library, [nvidia / "cu13/include"])
    return [statuses.in_headers(library, folder) for folder in folders]


@pytest.mark.parametrize("library", statuses.HEADERS)
def test_names_and_numbers_are_those_of_the_headers(library):
    known = editions(library)
    for values in known:
        assert values and statuses.unlisted(library, values) == {}
    older = [numbers_of(RUNTIMES["9.2"]())] if library == "cuda" else []
    assert statuses.unfounded(library, known + older) == []


@pytest.mark.parametrize("cuda", RUNTIMES)
def test_numbers_and_wordings_are_those_of_the_runtime(cuda):
    runtime = RUNTIMES[cuda]()
    assert statuses.misworded(statuses.in_runtime(runtime)) == {}
    reused = {4, 6, 7} if cuda == "9.2" else set()
    assert set(statuses.unlisted("cuda", numbers_of(runtime)).values()) == reused


@pytest.mark.parametrize(("release", "serves"), [("8.7", True), ("8.8", False)])
def test_the_last_cudnn_for_kepler(whycuda, scratch, release, serves):
    uv = [sys.executable, "-m", "uv", "-q", "--system-certs", "--no-cache", "pip", "install"]
    wanted = ["--no-deps", f"--target={scratch}", f"nvidia-cudnn-cu11=={release}.*"]
    subprocess.run([*uv, f"--python={sys.executable}", *wanted], check=True)
    [row] = [row for row in rows_of("architectures.tsv") if row["capability"] == "3.5"]
    for part in ("ops_infer", "cnn_infer"):
        read = whycuda.inspect(scratch / f"nvidia/cudnn/lib/libcudnn_{part}.so.8")
        assert ("sm_35" in read["sass"]) == serves == (release <= row["last_cudnn"])


@pytest.mark.parametrize("row", rows_of("compat.tsv"), ids=lambda row: row["cuda"])
def test_a_compat_row_equals_the_librarys_note(row):
    library = find(f"compat{row['cuda'][:2]}", f"cuda-compat/libcuda.so.{row['driver']}")
    note = json.loads(re.search(rb'\{"format":1,[^}]+\}', library.read_bytes())[0])
    assert note["CUDA version"] == row["cuda"]
    assert note["driver"] == [int(branch) for branch in row["branches"].split()]
