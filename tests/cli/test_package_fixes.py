"""The fixes of findings that install something."""

import pytest
from support.environments import SITE

TURING_ON = ["sm_75", "sm_80", "sm_90"]


def fixes(report, cause):
    return [(fix["checked"], "\n".join(fix["commands"])) for fix in report.finding(cause)["fixes"]]


def require_cudnn(world, specifier):
    world.distribution("torch", "2.5.1", requires=[f"nvidia-cudnn-cu12{specifier}"])


def test_a_missing_library_is_installed_and_checked(world):
    world.torch(cudnn="9.1.0")
    require_cudnn(world, "==9.1.0.70")
    world.remove("nvidia/cudnn")
    assert fixes(world.check(), "library-missing") == [
        (True, "/env/bin/python -m pip install nvidia-cudnn-cu12==9.1.0.70")
    ]


def test_a_cudnn_too_new_for_the_gpu_is_capped(world):
    world.torch(cudnn="9.1.0")
    require_cudnn(world, ">=9.1")
    world.cudnn("nvidia/cudnn/lib", "9.20.0", code=TURING_ON)
    assert fixes(world.check(gpu="V100", driver="550"), "gpu-too-old")[0] == (
        True,
        "/env/bin/python -m pip install 'nvidia-cudnn-cu12>=9.1,<9.11'",
    )


def test_no_older_cudnn_is_offered_to_a_build_that_refuses_it(world):
    world.torch(cudnn="9.20.0")
    require_cudnn(world, "==9.20.0.48")
    world.cudnn("nvidia/cudnn/lib", "9.20.0", code=TURING_ON)
    assert "nvidia-cudnn" not in str(fixes(world.check(gpu="V100", driver="550"), "gpu-too-old"))


def test_a_package_does_not_help_while_a_variable_chooses_the_library(world):
    world.torch(cudnn="9.5.0", route="runpath")
    world.remove("nvidia/cudnn")
    world.cudnn("/opt/old", "9.0.0")
    report = world.check(LD_LIBRARY_PATH="/opt/old")
    checked, commands = fixes(report, "library-version-mismatch")[-1]
    assert checked
    assert "pip install" in commands
    assert commands.endswith("unset LD_LIBRARY_PATH")


@pytest.mark.parametrize(
    ("cuda", "requirement"),
    [
        ("12.4", "torchvision==0.20.1 --force-reinstall --no-deps"),
        ("11.8", "torchvision==0.20.1+cu118 --force-reinstall --no-deps --index-url"),
    ],
)
def test_a_companion_comes_from_where_torch_did(world, cuda, requirement):
    world.torch("2.5.1", cuda)
    world.distribution("torchvision", "0.18.1")
    [(checked, command)] = fixes(world.check(), "package-mismatch")
    assert checked
    assert requirement in command


def test_cupy_13_gets_the_path_beside_the_wheel(world):
    world.write("cupy/__init__.py")
    world.library("cupy_backends/cuda/api/runtime.cpython-312-x86_64-linux-gnu.so")
    world.distribution("cupy-cuda12x", "13.6.0")
    checked, commands = fixes(world.check(), "library-missing")[0]
    assert checked
    assert "install nvidia-cuda-nvrtc-cu12" in commands
    assert f"export LD_LIBRARY_PATH={SITE}/nvidia/cuda_nvrtc/lib" in commands


@pytest.mark.parametrize(("gpu", "offered"), [("A100", True), ("RTX 3090", False)])
def test_cuda_compat_comes_between_a_package_and_the_driver(world, gpu, offered):
    world.torch("2.11.0", "13.0")
    found = world.check(gpu=gpu, driver="535").finding("driver-too-old")["fixes"]
    assert [fix["stopgap"] for fix in found] == ([False, True, False] if offered else [False] * 2)
    assert all(fix["checked"] for fix in found)


def test_a_source_build_where_no_release_serves(world):
    world.torch(code=["sm_80"])
    report = world.check(gpu="GTX 680", driver="470")
    assert "export TORCH_CUDA_ARCH_LIST=3.0 MAX_JOBS=2" in report.commands("gpu-too-old")


@pytest.mark.parametrize(
    ("facts", "command"),
    [
        ("CUDA used to build PyTorch: 9.0", "libcudnn7=7.6.5.32-1+cuda9.0"),
        ("CUDA used to build PyTorch: 9.0\ncuDNN version: 7.4.2", "'libcudnn7=7.4.2.*-1+cuda9.0'"),
        ("", "apt-cache madison libcudnn7"),
    ],
)
def test_libcudnn7_is_pinned_to_the_stack(whycuda, facts, command):
    text = f"In my docker container:\n{facts}\nRuntimeError: CUDNN_STATUS_NOT_INITIALIZED\n"
    report = whycuda.json("explain", "--driver=396.54", input=text)
    assert command in "\n".join(report.commands("library-cuda-mismatch"))


PIP = "/env/bin/python -m pip"


@pytest.fixture
def overwritten(world):
    """torch for CUDA 13, and then the cuDNN and NCCL for CUDA 12 installed without dependencies."""
    world.torch("2.14.0", "13.0", cudnn="9.24.0")
    needs = {"nvidia-cudnn-cu13": "9.24.0.43", "nvidia-nccl-cu13": "2.30.7"}
    world.distribution("torch", "2.14.0", [f"{name}=={pin}" for name, pin in needs.items()])
    intruders = {"nvidia-cudnn-cu12": "9.10.2.21", "nvidia-nccl-cu12": "2.27.3"}
    for name, release in (needs | intruders).items():
        world.distribution(name, release)
    world.cudnn("nvidia/cudnn/lib", "9.10.2", cuda="12.9")
    return world


def test_wheels_for_another_cuda_go_and_the_right_ones_are_forced(overwritten):
    assert fixes(overwritten.check(driver="580"), "library-version-mismatch") == [
        (
            True,
            f"{PIP} uninstall -y nvidia-cudnn-cu12 nvidia-nccl-cu12\n{PIP} install "
            "nvidia-cudnn-cu13==9.24.0.43 nvidia-nccl-cu13==2.30.7 --force-reinstall --no-deps",
        )
    ]


def test_an_intruder_that_a_package_requires_stays(overwritten):
    overwritten.distribution("trainer", "1.0", ["nvidia-cudnn-cu12"])
    [fix] = overwritten.check(driver="580").finding("library-version-mismatch")["fixes"]
    assert "since trainer requires it" in fix["summary"]
    assert fix["commands"] == [
        f"{PIP} install nvidia-cudnn-cu13==9.24.0.43 --force-reinstall --no-deps"
    ]


def test_a_library_keeps_what_every_package_requires_of_it(world):
    world.torch(cudnn="9.1.0")
    require_cudnn(world, ">=9.1")
    world.distribution("trainer", "1.0", ["nvidia-cudnn-cu12<9.8"])
    world.remove("nvidia/cudnn")
    assert world.check().commands("library-missing") == [
        f"{PIP} install 'nvidia-cudnn-cu12>=9.1,<9.8'"
    ]


@pytest.mark.parametrize(
    ("soname", "requirement", "folder"),
    [
        ("libcublas.so.12", "nvidia-cublas-cu12", "cublas"),
        ("libcublas.so.13", "'nvidia-cublas==13.*'", "cu13"),
        ("libcusolver.so.11", "nvidia-cusolver-cu12", "cusolver"),
        ("libcudnn.so.8", "'nvidia-cudnn-cu12==8.*'", "cudnn"),
        ("libnvToolsExt.so.1", "'nvidia-nvtx-cu12<12.9'", "nvtx"),
        ("libcublas.so.10", None, None),
        ("libcudnn.so.7", None, None),
    ],
)
def test_a_library_comes_from_the_wheel_that_holds_that_name(world, soname, requirement, folder):
    world.cudart("/usr/lib", "13.0")
    world.distribution("ctranslate2", "4.0", files=["ctranslate2/_C.so"])
    world.library("ctranslate2/_C.so", containers=[["sm_80"]], needed=["libcudart.so.13", soname])
    commands = world.check(gpu="A100", driver="580").commands("library-missing")
    assert commands[:1] == ([f"{PIP} install {requirement}"] if requirement else [])
    assert not folder or f"{SITE}/nvidia/{folder}/lib" in commands[1]


def test_the_environments_own_library_is_mended_though_the_machine_has_a_fitting_one(world):
    world.torch(cudnn="9.5.0")
    require_cudnn(world, "==9.5.0.50")
    world.distribution("nvidia-cudnn-cu12", "9.1.0.70")
    world.cudnn("nvidia/cudnn/lib", "9.1.0")
    world.cudnn("/usr/lib", "9.8.0")
    assert fixes(world.check(), "library-version-mismatch") == [
        (True, f"{PIP} install nvidia-cudnn-cu12==9.5.0.50")
    ]


def test_a_rival_that_a_package_requires_is_not_removed(world):
    for name in ("onnxruntime", "onnxruntime-gpu"):
        world.distribution(name, "1.20.1")
    world.distribution("faster-whisper", "1.0", ["onnxruntime"])
    [fix] = world.check().finding("package-mismatch")["fixes"]
    assert fix["commands"] == [] and "since faster-whisper requires it" in fix["summary"]
