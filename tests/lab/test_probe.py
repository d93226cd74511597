"""The probe with NVIDIA's real libraries and headers, and with an old glibc. No GPU is needed."""

import subprocess

import pytest
from packages import ensure
from real import find, in_site
from support import mocks
from support.command import BINARY

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def steps(report):
    return {step["step"]: step for step in report["facts"]["probe"]["steps"]}


def exports(library):
    lines = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True).splitlines()
    return {line.split()[-1].split("@")[0] for line in lines}


def test_the_real_stub_and_a_retry_without_it(whycuda, tmp_path):
    stubs = tmp_path / "stubs"
    stubs.mkdir()
    (stubs / "libcuda.so.1").symlink_to(find("tools", "lib/stubs/libcuda.so"))
    driver = mocks.install(tmp_path / "driver", mocks.DRIVER)
    report = whycuda.json("check", env={"LD_LIBRARY_PATH": f"{stubs}:{driver}"}, cwd=tmp_path)
    assert steps(report)["init"]["status"] == 34
    assert report.problems == ["driver-stub-loaded"]
    assert report.finding("driver-stub-loaded")["fixes"][0]["tried"]


@pytest.mark.parametrize(("name", "cuda"), [("compat12", "12.9"), ("compat13", "13.2")])
def test_the_real_libcuda_answers(whycuda, tmp_path, name, cuda):
    env = {"LD_LIBRARY_PATH": ensure(name) / "cuda-compat", **NO_GPU}
    report = whycuda.json("check", env=env, cwd=tmp_path)
    assert report["facts"]["probe"]["cuda"] == cuda
    init = steps(report)["init"]
    assert init["outcome"] == "failed" and init["message"].startswith("CUDA_ERROR_")
    assert not {"driver-crashed", "cuda-call-failed"} & set(report.problems)


@pytest.mark.parametrize("name", ["torch-1.6", "torch-1.13", "torch-2.10", "torch-newest"])
def test_real_torch_lends_its_code_and_its_runtime(whycuda, tmp_path, name):
    """The real runtime sees through the mock, so it must fail, and with a status."""
    env = {
        "LD_LIBRARY_PATH": mocks.install(tmp_path, mocks.DRIVER),
        "WHYCUDA_MOCK": "capability=75",
    }
    found = steps(whycuda.json("check", ensure(name), "--probe", "--timeout=100", env=env))
    assert found["fatbin"]["outcome"] == "ok" and "libtorch_cuda" in found["fatbin"]["library"]
    assert found["runtime"]["outcome"] == "failed"
    assert found["runtime"]["status"]


@pytest.mark.parametrize(
    ("name", "runtime"),
    [
        ("cuda-9.2", "libcudart.so.9.2"),
        ("torch-1.6", "libcudart.so.10.1"),
        ("torch-1.13", "libcudart.so.11.0"),
        ("torch-2.10", "libcudart.so.12"),
        ("tensorflow", "libcudart.so.12"),
        ("torch-newest", "libcudart.so.13"),
    ],
)
def test_real_libraries_open_without_the_targets_rpath(whycuda, tmp_path, name, runtime):
    """A mock runtime lets the probe reach them. Without a driver, they must fail with a status."""
    folder = mocks.install(tmp_path / "mocks", [*mocks.DRIVER, runtime])
    env = {"LD_LIBRARY_PATH": folder, "LD_PRELOAD": folder / runtime}
    found = steps(whycuda.json("check", ensure(name), "--probe", "--timeout=100", env=env))
    for step in ("cublas", "cudnn"):
        assert found[step]["call"].startswith(f"{step}Create"), found[step]
        assert found[step]["outcome"] == "failed", found[step]
        assert set(mocks.declared(step)) <= exports(found[step]["library"])


def test_the_real_libcuda_has_every_entry_point():
    library = find("compat13", "cuda-compat/libcuda.so.1")
    assert set(mocks.declared("cu[A-Z]")) <= exports(library)


def test_declarations_match_real_headers():
    nvml = find("probe", "targets/*/include/nvml.h").parent
    assert mocks.disagreement("NVML", [nvml]) == ""
    wheels = in_site("jax", "nvidia")
    cuda_12 = [wheels / part / "include" for part in ("cuda_runtime", "cuda_nvcc", "cuda_cccl")]
    for library, folder in [
        ("DRIVER", wheels),
        ("RUNTIME", wheels),
        ("CUBLAS", wheels / "cublas/include"),
        ("CUBLAS", in_site("torch-1.13", "nvidia/cublas/include")),
        ("CUDNN", wheels / "cudnn/include"),
        ("CUDNN", in_site("torch-1.13", "nvidia/cudnn/include")),
        ("CUDNN", ensure("cuda-9.2") / "include"),
    ]:
        assert mocks.disagreement(library, [folder, *cuda_12]) == "", folder


@pytest.mark.parametrize("architecture", ["sm_50", "sm_86", "sm_120"])
def test_ptxas_takes_the_kernel(tmp_path, architecture):
    ptxas = in_site("jax", "nvidia/cuda_nvcc/bin/ptxas")
    assert "'triple'" in mocks.assemble(ptxas, architecture, tmp_path)


def test_the_probe_starts_on_glibc_2_17():
    loader = find("probe", "*/sysroot/lib64/ld-2.17.so")
    probe = BINARY.with_name("whycuda-probe")
    words = [loader, "--library-path", loader.parent, probe, "driver", "libm.so.6"]
    said = subprocess.check_output(words, text=True)
    assert "end\tok" in said and said.endswith("done\n")
