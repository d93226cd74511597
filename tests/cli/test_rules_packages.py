"""Builds without CUDA, torch's companions, and compiled extensions."""

import shutil

import pytest
from support import binaries
from support.environments import (
    assert_finding,
    assert_healthy,
    compiled,
)

MODULE = "fast_ops/_C.cpython-312-x86_64-linux-gnu.so"
C10 = """
#include <string>
namespace c10 {
struct SourceLocation { int line; };
struct Error { Error(SourceLocation, std::string); };
int present(); int absent();
}
"""


def cxx_library(path, source, abi, flags=()):
    flags = [f"-D_GLIBCXX_USE_CXX11_ABI={abi}", f"-Wl,-soname={path.name}", *flags]
    path.parent.mkdir(parents=True)
    path.with_suffix(".cpp").write_text(C10 + source)
    binaries._run(
        ["g++", "-shared", "-fPIC", "-nostdlib", path.with_suffix(".cpp"), *flags, "-o", path]
    )
    return path


def c10(abi):
    source = "c10::Error::Error(SourceLocation, std::string) {} int c10::present() { return 0; }"
    return compiled("libc10.so", cxx_library, source=source, abi=abi)


def cxx_extension(body, abi=1):
    flags = ("-Wl,--no-as-needed", c10(abi))
    return compiled("_C.so", cxx_library, source=f"void use() {{ {body}; }}", abi=abi, flags=flags)


@pytest.fixture
def torch(world):
    if not shutil.which("g++"):
        pytest.skip("there is no g++")
    world.torch()
    world.copy(c10(abi=1), "torch/lib/libc10.so")
    world.distribution("fast-ops", "1.0", files=[MODULE])
    return world


@pytest.mark.parametrize(("hip", "named"), [(None, "CPU"), ("6.2", "ROCm")])
def test_a_torch_without_cuda(world, hip, named):
    world.torch_files("2.5.1", None, hip=hip)
    assert_finding(world.check(), "cpu-only-build", "error", "torch", named)


def test_a_cpu_framework_beside_a_cuda_torch_is_a_note(world):
    world.torch()
    world.distribution("onnxruntime", "1.22.0")
    world.write("onnxruntime/__init__.py")
    assert_finding(world.check(), "cpu-only-build", "note", "onnxruntime")


@pytest.mark.parametrize(
    ("name", "release", "requires", "severity"),
    [
        ("torchvision", "0.19.0", ["torch (==2.4.0)"], "error"),
        ("torchvision", "0.19.0", [], "error"),
        ("torchvision", "0.20.1+cu118", ["torch==2.5.1"], "error"),
        ("torchvision", "0.20.1+cpu", ["torch==2.5.1"], "warning"),
        ("torchaudio", "2.5.1+cu121", ["torch==2.5.1"], "error"),
        ("xformers", "0.0.27", ["numpy", "torch==2.3.1"], "error"),
    ],
)
def test_a_companion_that_does_not_fit(world, name, release, requires, severity):
    world.torch()
    world.distribution(name, release, requires)
    assert_finding(world.check(), "package-mismatch", severity, name)


@pytest.mark.parametrize(
    ("name", "release", "requires"),
    [
        ("torchvision", "0.20.1", []),
        ("torchvision", "0.20.0", ["torch==2.5.0"]),
        ("torchvision", "0.20.1+cu121", ["torch==2.5.1+cu121"]),
        ("torchvision", "0.99.0", []),
        ("torchaudio", "2.5.1+cu124", ["torch==2.5.1"]),
        ("xformers", "0.0.99", ["torch>=2.4", 'torch==2.1.0; extra == "old"']),
        ("xformers", "0.0.99", ['torch==2.2.2; sys_platform == "darwin"']),
    ],
)
def test_a_companion_that_fits(world, name, release, requires):
    world.torch()
    world.distribution(name, release, requires)
    assert_healthy(world.check())


def test_a_companion_that_an_earlier_copy_hides_is_not_judged(world):
    world.torch()
    world.distribution("torchvision", "0.19.0")
    world.distribution("torchvision", "0.20.1", site="/first")
    assert_healthy(world.check(PYTHONPATH="/first"))


def test_metadata_that_an_upgrade_left_behind_is_not_believed(world):
    world.torch()
    world.distribution("torchvision", "0.19.0", ["torch==2.4.0"])
    world.distribution("torchvision", "0.20.1", ["torch==2.5.1"])
    world.write("torchvision/version.py", "__version__ = '0.20.1+cu124'\n")
    assert_healthy(world.check())


def test_an_extension_that_uses_a_symbol_of_another_torch(torch):
    torch.copy(cxx_extension("c10::absent()"), MODULE)
    assert_finding(torch.check(), "extension-abi-mismatch", "error", "fast-ops", "_ZN3c106absentEv")
    torch.copy(cxx_extension("c10::present()"), MODULE)
    assert_healthy(torch.check())


@pytest.mark.parametrize("abi", [0, 1])
def test_an_extension_with_the_other_cxx_abi(torch, abi):
    torch.copy(cxx_extension('c10::Error({1}, "")', abi), MODULE)
    torch.copy(c10(1 - abi), "torch/lib/libc10.so")
    assert_finding(torch.check(), "extension-abi-mismatch", "error", "fast-ops", "C++11 ABI")
    torch.copy(c10(abi), "torch/lib/libc10.so")
    assert_healthy(torch.check())


def test_an_extension_for_another_python_is_never_imported(torch):
    other = MODULE.replace("312", "39")
    torch.distribution("fast-ops", "1.0", files=[other, MODULE])
    torch.copy(cxx_extension("c10::absent()"), other)
    torch.copy(cxx_extension("c10::present()"), MODULE)
    assert_healthy(torch.check())


def test_a_package_with_a_module_for_each_torch(torch):
    modules = ["codec/core_pt24.so", "codec/core_pt25.so"]
    torch.distribution("codec", "1.0", files=modules)
    torch.copy(cxx_extension("c10::absent()"), modules[0])
    torch.copy(cxx_extension("c10::present()"), modules[1])
    assert_healthy(torch.check())


def test_a_symbol_of_a_library_that_the_package_loads_itself(torch):
    """Its own code may be in torch's namespaces, as torchaudio's and many forks' is."""
    torch.library(
        MODULE,
        needed=["libc10.so", "libfast_ops.so"],
        source="int _ZN2at4mineEv(void); int use(void) { return _ZN2at4mineEv(); }",
    )
    torch.library("fast_ops/lib/libfast_ops.so", source="int _ZN2at4mineEv(void) { return 0; }")
    assert_healthy(torch.check())


def test_a_c_function_of_the_package_that_is_named_like_torchs(torch):
    source = "int torch_scatter_sum(void); int use(void) { return torch_scatter_sum(); }"
    torch.library(MODULE, needed=["libc10.so", "libown.so"], runpath="$ORIGIN", source=source)
    torch.library("fast_ops/libown.so", source="int torch_scatter_sum(void) { return 0; }")
    assert_healthy(torch.check())


@pytest.mark.parametrize("kind", ["pth", "finder"])
def test_an_extension_in_an_editable_install(torch, kind):
    torch.write("/src/fast_ops/__init__.py")
    torch.copy(cxx_extension("c10::absent()"), f"/src/{MODULE}")
    if kind == "pth":
        torch.write("easy-install.pth", "/src\n")
        torch.write("/src/fast_ops.egg-info/PKG-INFO", "Name: fast-ops\nVersion: 1.0\n")
    else:
        torch.write(
            "__editable___fast_ops_1_0_finder.py", "MAPPING = {'fast_ops': '/src/fast_ops'}"
        )
    report = torch.check()
    assert_finding(report, "extension-abi-mismatch", "error", f"/src/{MODULE}")
    assert report.finding("extension-abi-mismatch")["subject"] in ("fast_ops", "fast-ops")


@pytest.mark.parametrize(
    ("needed", "cause"),
    [("libcudart.so.11.0", "library-missing"), ("libtorch_cuda_cu.so", "extension-abi-mismatch")],
)
def test_an_extension_that_needs_a_library_of_another_build(torch, needed, cause):
    torch.library(MODULE, needed=["libc10.so", needed])
    assert_finding(torch.check(), cause, "error", "fast-ops", needed)


def test_an_extension_without_code_for_the_gpu(torch):
    torch.library(MODULE, needed=["libc10.so", "libcudart.so.12"], containers=[["sm_80"]])
    assert_finding(torch.check(gpu="H100", driver="580"), "gpu-too-new", "error", "fast-ops")
    assert_healthy(torch.check())


def test_a_damaged_extension_is_no_silent_ok(torch):
    torch.distribution("fast-ops", "1.0", ["torch"], files=[MODULE])
    torch.copy(cxx_extension("c10::present()"), MODULE)
    torch.truncate(MODULE)
    report = torch.check()
    assert MODULE in str(report["findings"] + report["unchecked"])


def test_a_companions_undefined_symbol_is_folded_under_its_version(torch):
    torch.distribution("torchvision", "0.19.0", files=["torchvision/_C.so"])
    torch.copy(cxx_extension("c10::absent()"), "torchvision/_C.so")
    report = torch.check()
    assert_finding(report, "package-mismatch", "error", "torchvision")
    assert [f["id"] for f in report["findings"][0]["consequences"]] == ["extension-abi-mismatch"]
