"""Packages that are found by their binaries, most of which no table names."""

import json

import pytest
from support import images
from support.environments import SITE, SYSTEM, assert_finding, assert_healthy

MODULE = "kernels/_C.cpython-312-x86_64-linux-gnu.so"
A100 = {"gpu": "A100", "driver": "580"}
NUMPY_1 = ["numpy.core._multiarray_umath", "against ABI 0x%x but this version of numpy is 0x%x"]


def strings(*texts):
    return "".join(f'const char text{i}[] = "{text}";' for i, text in enumerate(texts))


def install(world, name="kernels", requires=(), path=MODULE, version="1.0", **options):
    world.distribution(name, version, requires, files=[path])
    world.library(path, **options)


def runtime(world, cuda="12.4"):
    """NVIDIA's wheel, which is on no search path."""
    major = cuda.split(".")[0]
    folder = f"nvidia/cu{major}/lib"
    world.cudart(folder, cuda)
    world.distribution(
        f"nvidia-cuda-runtime-cu{major}", cuda, files=[f"{folder}/libcudart.so.{major}"]
    )


def gpu_packages(report):
    return {package["name"]: package for package in report["facts"]["gpu_packages"]}


def test_a_package_that_no_table_names(world):
    runtime(world)
    install(world, needed=["libcudart.so.12"], containers=[["sm_80", "compute_80"]])
    install(world, "parser", path="parser/_speedups.so")
    report = world.check(**A100)
    assert_healthy(report)
    assert report["facts"]["gpu_packages"] == [
        {"name": "kernels", "version": "1.0", "installer": "pip", "cuda": "12.0"}
        | {"sass": ["sm_80"], "ptx": ["compute_80"], "verdict": "ok"}
    ]
    assert report["facts"]["frameworks"] == []
    assert "parser" not in [package["name"] for package in report["facts"]["packages"]]


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        ({"gpu": "V100", "driver": "580"}, "gpu-too-old"),
        (A100 | {"driver": "470"}, "driver-too-old"),
    ],
)
def test_it_meets_the_same_rules(world, machine, cause):
    runtime(world)
    install(world, needed=["libcudart.so.12"], containers=[["sm_80"]])
    report = world.check(**machine)
    assert_finding(report, cause, "error")
    assert (report.finding(cause)["subject"], report.finding(cause)["package"]) == ("kernels",) * 2
    assert "_C." not in report.finding(cause)["summary"]
    assert gpu_packages(report)["kernels"]["verdict"] == "broken"


def test_a_library_that_it_links_to_is_missing(world):
    install(world, needed=["libcudart.so.12"], containers=[["sm_80"]])
    report = world.check(**A100)
    assert_finding(report, "library-missing", "error", "libcudart.so.12")
    assert report.finding("library-missing")["confidence"] == "certain"


def test_a_library_that_it_only_names_is_likely_missing(world):
    install(world, source=strings("libcublas.so.12", "libnccl.so.2"), containers=[["sm_80"]])
    finding = world.check(**A100).finding("library-missing")
    assert finding["confidence"] == "likely" and "nccl" not in finding["summary"]
    world.library(f"{SYSTEM}/libcublas.so.12")
    assert_healthy(world.check(**A100))


def test_of_several_named_releases_one_is_enough(world):
    runtime(world, "13.0")
    install(world, source=strings("libcudart.so.13", "libcudart.so.12", "no libcublas.so.11"))
    assert_healthy(world.check(**A100))


def test_a_row_can_say_that_wheels_are_not_searched(world):
    world.distribution("nvidia-cublas-cu12", "12.4", files=["nvidia/cublas/lib/libcublas.so.12"])
    world.library("nvidia/cublas/lib/libcublas.so.12")
    install(world, "ctranslate2", source=strings("libcublas.so.12"), containers=[["sm_80"]])
    assert_finding(world.check(**A100), "library-missing", "error", "LD_LIBRARY_PATH")
    assert_healthy(world.check_after_fix("library-missing", **A100))


def test_a_missing_library_that_is_not_cudas_is_no_ok_and_no_error(world):
    world.library(f"{SYSTEM}/libc.so.6")
    install(world, needed=["libavcodec.so.61"], containers=[["sm_80"]])
    report = world.check(**A100)
    assert report["verdict"] == "unknown" and "libavcodec.so.61" in str(report["unchecked"])


def test_of_builds_for_two_cudas_one_is_enough(world):
    runtime(world)
    paths = {major: f"kernels/cu{major}/libk.so" for major in (12, 13)}
    world.distribution("kernels", "1.0", files=paths.values())
    for major, path in paths.items():
        world.library(path, needed=[f"libcudart.so.{major}"], containers=[["sm_80"]])
    assert_healthy(world.check(gpu="A100", driver="535"))
    world.remove(paths[13])  # as a slimmed image has it
    assert_healthy(world.check(gpu="A100", driver="535"))


@pytest.mark.parametrize(("payload", "problems"), [(4096, []), (64, ["gpu-too-old"])])
def test_a_binary_for_other_gpus_counts_only_where_it_is_the_bulk(world, payload, problems):
    world.distribution("kernels", "1.0", files=[MODULE, "kernels/hopper.so"])
    world.library(MODULE, containers=[["sm_80"]], payload=payload)
    world.library("kernels/hopper.so", containers=[["sm_90a"]], payload=8192)
    report = world.check(**A100)
    assert (report.problems, report["verdict"] == "broken") == (problems, False)


@pytest.mark.parametrize(
    ("requires", "severity"),
    [
        (["kernels"], "error"),  # its only way to the GPU
        (["kernels", "torch"], "warning"),
        (["kernels; extra == 'fast'", "torch"], "error"),  # so the user asked for it
        (["helper[fast]", "torch"], "warning"),
    ],
)
def test_severity_follows_who_requires_it(world, requires, severity):
    world.torch()
    world.distribution("app", "1.0", requires)
    world.distribution("helper", "1.0", ["kernels; extra == 'fast'"])
    install(world, needed=["libcublas.so.11"])
    assert_finding(world.check(**A100), "library-missing", severity, "kernels")


def test_a_part_for_other_gpus_is_a_note(world):
    world.torch()
    world.distribution("app", "1.0", ["torch", "kernels"])
    install(world, containers=[["sm_90a"]])
    report = world.check(**A100)
    assert_healthy(report)
    assert "app may do without it" in report.text("gpu-too-old")


@pytest.mark.parametrize("name", ["app-kernels", "flash-attn", "vllm"])
def test_a_part_that_its_requirer_is_made_of(world, name):
    world.torch()
    world.distribution("app", "1.0", ["torch", name])
    install(world, name, containers=[["sm_90"]])
    assert_finding(world.check(**A100), "gpu-too-old", "error", name)


def test_a_binding_cannot_do_without_its_library(world):
    runtime(world)
    install(world, "foo", ["libfoo"], needed=["libfoo.so", "libcudart.so.12"])
    options = {"needed": ["libcudart.so.12"], "containers": [["sm_90"]]}
    install(world, "libfoo", path="libfoo/lib64/libfoo.so", **options)
    assert_finding(world.check(**A100), "gpu-too-old", "error", "libfoo")


@pytest.mark.parametrize(
    "name", ["onnxruntime-genai-cuda", "cuda-kernels", "magma-ml", "scikit-ops", "pyqtorch"]
)
def test_a_name_like_one_in_the_table_hides_nothing(world, name):
    install(world, name, containers=[["sm_90"]])
    assert_finding(world.check(**A100), "gpu-too-old", "error", name)


@pytest.mark.parametrize("left", [None, "version https://git-lfs.github.com/spec/v1"])
def test_a_package_whose_only_binary_is_gone(world, left):
    world.torch()
    install(world, requires=["torch"], containers=[["sm_80"]])
    world.remove(MODULE)
    if left:
        world.write(MODULE, left)
    report = world.check(**A100)
    assert_finding(report, "library-corrupt", "error", "kernels")
    assert "_C." not in report.finding("library-corrupt")["summary"]


def test_of_two_that_claim_one_file_the_gpu_build_is_kept(world):
    install(world, "index-cpu", containers=[["sm_80"]])
    world.distribution("index-gpu", "1.7", files=[MODULE])
    commands = world.check(**A100).finding("package-mismatch")["fixes"][0]["commands"]
    assert "index-gpu==1.7" in commands[-1]


@pytest.mark.parametrize("layout", ["no RECORD", "egg", "editable"])
def test_files_that_no_record_lists(world, layout):
    folder = "/src/project/ops" if layout == "editable" else "ops"
    world.write(f"{folder}/__init__.py")
    world.library(f"{folder}/lib/libops.so", containers=[["sm_90"]])
    if layout == "egg":
        world.write("my_ops-1.0-py3.12.egg-info/top_level.txt", "ops\n")
    else:
        world.distribution("my-ops", "1.0")
        world.write("my_ops-1.0.dist-info/top_level.txt", "ops\n")
    if layout == "no RECORD":
        world.remove("my_ops-1.0.dist-info/RECORD")
    if layout == "editable":
        world.write("my_ops.pth", "/src/project\n")
        origin = {"url": "file:///src/project", "dir_info": {"editable": True}}
        world.write("my_ops-1.0.dist-info/direct_url.json", json.dumps(origin))
    assert_finding(world.check(**A100), "gpu-too-old", "error", "my-ops 1.0")


def test_a_fault_of_the_framework_is_told_once(world):
    world.torch()
    install(world, needed=["libc10.so", "libcudart.so.12"], containers=[["sm_80"]])
    report = world.check(gpu="A100", driver="470")
    assert report.problems == ["driver-too-old"]
    assert [finding["package"] for finding in report["findings"][0]["consequences"]] == ["kernels"]


def test_an_extension_for_a_newer_cuda_than_the_driver_runs(world):
    world.torch()
    runtime(world, "13.0")
    install(world, needed=["libc10.so", "libcudart.so.13"], containers=[["sm_80"]])
    report = world.check(gpu="A100", driver="535")
    assert_finding(report, "driver-too-old", "error", "kernels")
    verdicts = {name: package["verdict"] for name, package in gpu_packages(report).items()}
    assert verdicts == {"torch": "ok", "kernels": "broken"}


def test_an_unmet_pin_on_the_framework(world):
    world.torch("2.5.1")
    install(world, requires=["torch==2.4.0"], needed=["libc10.so"])
    assert_finding(world.check(**A100), "package-mismatch", "error", "kernels", "2.4.0")


def bitsandbytes(world, version, builds):
    paths = [f"bitsandbytes/libbitsandbytes_cuda{build}.so" for build in builds]
    world.torch(cuda="12.4")
    world.distribution("bitsandbytes", version, ["torch"], files=paths)
    for build, path in zip(builds, paths):
        world.library(path, needed=[f"libcudart.so.{build // 10}"], containers=[["sm_80"]])


@pytest.mark.parametrize(
    ("version", "builds", "taken"),
    [
        ("0.46.1", [121, 124, 126], "12.4"),
        ("0.46.1", [121, 126], None),
        ("0.51.0", [120, 121, 126], "12.1"),
        ("0.51.0", [118, 126, 128], "12.6"),
        ("0.51.0", [118, 130], None),
    ],
)
def test_a_row_picks_the_binary(world, version, builds, taken):
    bitsandbytes(world, version, builds)
    report = world.check(**A100)
    if taken:
        assert_healthy(report)
        assert gpu_packages(report)["bitsandbytes"]["cuda"] == taken
    else:
        assert_finding(report, "package-mismatch", "error", "bitsandbytes", "CUDA 12.4")


def test_a_variable_picks_a_binary_that_is_not_there(world):
    bitsandbytes(world, "0.46.1", [124])
    assert_healthy(world.check_after_fix("package-mismatch", BNB_CUDA_VERSION="117", **A100))


def test_a_package_that_does_without_where_no_binary_fits(world):
    world.torch("2.14.0")
    path = "torch_c_dlpack_ext/libtorch_c_dlpack_addon_torch24-cuda.so"
    install(world, "torch-c-dlpack-ext", path=path, needed=["libtorch_cuda_cu.so"])
    assert_healthy(world.check(**A100))


@pytest.mark.parametrize(
    ("marks", "numpy", "problems"),
    [
        (NUMPY_1, "2.1.0", ["package-mismatch"]),
        (NUMPY_1, "1.26.4", []),
        ([*NUMPY_1, "numpy._core._multiarray_umath"], "2.1.0", []),
        (["numpy.core.multiarray"], "2.1.0", []),  # pybind11's, which works with both
    ],
)
def test_the_abi_of_numpy(world, marks, numpy, problems):
    world.distribution("numpy", numpy)
    install(world, source=strings(*marks), containers=[["sm_80"]])
    assert world.check(**A100).problems == problems


def test_files_that_went_with_a_rival(world):
    provider = "onnxruntime/capi/libonnxruntime_providers_cuda.so"
    module = "onnxruntime/capi/onnxruntime_pybind11_state.so"
    world.distribution("onnxruntime-gpu", "1.22.0", files=[provider, module])
    world.library(provider, needed=["libcudart.so.12"], containers=[["sm_80"]])
    report = world.check(**A100)
    assert_finding(report, "library-corrupt", "error", "onnxruntime-gpu", module)
    assert "onnxruntime-gpu==1.22.0" in report.commands("library-corrupt")[0]


def test_two_packages_claim_one_file(world):
    install(world, "kernels-gpu", containers=[["sm_80"]])
    world.distribution("kernels-cpu", "1.0", files=[MODULE])
    assert_finding(world.check(**A100), "package-mismatch", "warning", "kernels-cpu", "kernels-gpu")


def test_a_cpu_package_that_another_asks_for_is_a_note(world):
    world.distribution("app", "1.0", ["onnxruntime"])
    world.distribution("onnxruntime", "1.22.0")
    world.write("onnxruntime/__init__.py")
    report = world.check(**A100)
    assert (report["verdict"], report.notes) == ("unknown", ["cpu-only-build"])


def conda(world, name, files, depends=()):
    record = {"depends": list(depends), "files": files, "name": name}
    world.write(f"/conda/conda-meta/{name}-7880-cuda129_0.json", json.dumps(record))


def test_a_conda_environment_without_python(world):
    conda(world, "llama.cpp", ["lib/libggml-cuda.so"], ["cuda-version >=12.9,<13", "cuda-cudart"])
    conda(world, "cuda-cudart", ["lib/libcudart.so.12"])
    world.cudart("/conda/lib", "12.9")
    options = {"needed": ["libcudart.so.12"], "rpath": "$ORIGIN", "containers": [["sm_86"]]}
    world.library("/conda/lib/libggml-cuda.so", **options)
    report = world.check("/conda", gpu="V100", driver="580")
    assert_finding(report, "gpu-too-old", "error", "llama.cpp")
    assert gpu_packages(report)["llama-cpp"]["installer"] == "conda"
    world.library("/conda/lib/libggml-cuda.so", soname="libggml-cpu.so")
    conda(world, "llama.cpp", ["lib/libggml-cpu.so"])
    world.move("/conda/lib/libggml-cuda.so", "/conda/lib/libggml-cpu.so")
    assert_finding(world.check("/conda", **A100), "cpu-only-build", "error", "llama.cpp")


def test_a_conda_package_with_its_gpu_code_in_a_program(world):
    world.torch()
    record = {"depends": ["cuda-version >=12.9"], "files": ["lib/libhelper.so", "bin/gmx"]}
    world.write("/env/conda-meta/gromacs-1-cuda_0.json", json.dumps(record))
    world.library("/env/lib/libhelper.so")
    world.program("/env/bin/gmx", containers=[["sm_90"]])
    assert_finding(world.check(**A100), "gpu-too-old", "error", "gromacs")


def test_a_program_that_looks_for_its_back_end(world):
    world.program("/opt/llama/llama-server")
    assert_finding(world.check("/opt/llama/llama-server", **A100), "cpu-only-build", "error")
    world.library("/opt/llama/libggml-cuda.so", containers=[["sm_90"]])
    assert_finding(world.check("/opt/llama/llama-server", **A100), "gpu-too-old", "error")


@pytest.fixture
def mixed(world):
    """A sound torch, and a broken package that an application needs."""
    world.torch()
    world.distribution("app", "1.0", ["kernels"])
    world.distribution("requests", "2.32.0", ["idna>=2.5", "pysocks; extra == 'socks'"])
    install(world, containers=[["sm_90"]])
    return world


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize(
    ("name", "verdict", "judged"),
    [
        ("torch", "ok", ["torch"]),
        ("App", "broken", ["kernels"]),
        ("kernels", "broken", ["kernels"]),
        ("requests", "unknown", []),
    ],
)
def test_one_package_and_what_it_needs(mixed, tmp_path, recorded, name, verdict, judged):
    report = narrowed(mixed, tmp_path, recorded, name)
    assert (report["verdict"], list(gpu_packages(report))) == (verdict, judged)


def narrowed(world, tmp_path, recorded, name):
    target = ["/env", f"--root={world.root}"]
    if recorded:
        world.whycuda.run("snapshot", *target, "-o", tmp_path / "snapshot")
        target = [tmp_path / "snapshot"]
    return world.whycuda.check(*target, f"--package={name}", **A100)


@pytest.mark.parametrize("recorded", [False, True])
def test_one_package_still_meets_a_numpy_that_it_does_not_require(world, tmp_path, recorded):
    world.distribution("numpy", "2.1.0")
    install(world, source=strings(*NUMPY_1), containers=[["sm_80"]])
    assert narrowed(world, tmp_path, recorded, "kernels").problems == ["package-mismatch"]


@pytest.mark.parametrize("recorded", [False, True])
def test_a_doubt_about_a_part_counts_once_it_is_asked_about(world, tmp_path, recorded):
    world.torch()
    world.distribution("app", "1.0", ["torch", "kernels"])
    install(world, needed=["libavcodec.so.60"], containers=[["sm_80"]])
    assert narrowed(world, tmp_path, recorded, "app")["verdict"] == "ok"
    assert narrowed(world, tmp_path, recorded, "kernels")["verdict"] == "unknown"


def test_a_package_that_is_not_installed_is_refused(mixed):
    done = mixed.whycuda.run("/env", f"--root={mixed.root}", "--package=vllm", statuses=[2])
    assert "vllm is not installed" in done.stderr


def test_a_snapshot_holds_every_distribution(mixed):
    snapshot = json.loads(mixed.whycuda.run("snapshot", "/env", f"--root={mixed.root}").stdout)
    packages = {package["name"]: package for package in snapshot["target"]["packages"]}
    assert packages["requests"]["requirements"] == [{"name": "idna", "specifier": ">=2.5"}]
    assert packages["kernels"]["native_files"] == [MODULE]
    assert packages["kernels"]["installer"] == "pip"


def test_an_image_gives_the_same_answer(world, tmp_path):
    install(world, containers=[["sm_90"]])
    for path in ("/proc", "/sys", "/dev"):
        world.remove(path)
    (tmp_path / "image").write_bytes(images.zstd(images.tar_of(world.root)))
    assert_finding(world.whycuda.check(tmp_path / "image", **A100), "gpu-too-old", "error")


@pytest.mark.parametrize("working_variant", [False, True])
def test_a_stored_snapshot_with_extensions(world, tmp_path, working_variant):
    """Format 1 could hold a package's modules under the framework that they link to."""
    world.torch()
    snapshot = json.loads(world.whycuda.run("snapshot", "/env", f"--root={world.root}").stdout)

    def extension(name, **more):
        module = {"name": name, "path": f"{SITE}/ops/{name}", "needed_by": "torch"}
        return {"package": "ops", "module": module, **more}

    extensions = [extension("pt24.so", undefined=["_ZN3c106absentEv"])]
    snapshot["target"]["frameworks"][0]["extensions"] = (
        extensions + [extension("pt25.so")] * working_variant
    )
    (tmp_path / "old").write_text(json.dumps(snapshot))
    report = world.whycuda.check(tmp_path / "old")
    assert report.problems == ["extension-abi-mismatch"] * (not working_variant)
    assert [framework["name"] for framework in report["facts"]["frameworks"]] == ["torch"]


@pytest.mark.parametrize(
    ("package", "problems"), [("ops", ["extension-abi-mismatch"]), ("torch-c-dlpack-ext", [])]
)
def test_a_stored_extension_that_its_package_does_without(world, tmp_path, package, problems):
    world.torch()
    snapshot = json.loads(world.whycuda.run("snapshot", "/env", f"--root={world.root}").stdout)
    module = {"name": "pt24.so", "path": f"{SITE}/ops/pt24.so", "needed_by": "torch"}
    snapshot["target"]["frameworks"][0]["extensions"] = [
        {"package": package, "module": module, "undefined": ["_ZN3c106absentEv"]}
    ]
    (tmp_path / "old").write_text(json.dumps(snapshot))
    assert world.whycuda.check(tmp_path / "old").problems == problems


def test_a_program_in_a_wheel(world):
    runtime(world)
    world.program("solver/bin/solve", needed=["libcudart.so.12"], containers=[["sm_90"]])
    world.distribution("solver", "1.0")
    size = world.path("solver/bin/solve").stat().st_size
    world.write("solver-1.0.dist-info/RECORD", f"solver/bin/solve,sha256=0,{size}\n")
    assert_finding(world.check(**A100), "gpu-too-old", "error", "solver")
    assert_healthy(world.check(gpu="H100", driver="580"))


@pytest.mark.parametrize(
    ("names", "problems"),
    [(["conv2d.so", "conv3d.so"], ["library-missing"]), (["ops_cu12.so", "ops.so"], [])],
)
def test_which_binaries_are_alternatives(world, names, problems):
    runtime(world)
    files = [f"kernels/{name}" for name in names]
    world.distribution("kernels", "1.0", files=files)
    for file, needed in zip(files, ["libcudart.so.12", "libcudart.so.11.0"]):
        world.library(file, needed=[needed], containers=[["sm_80"]])
    assert world.check(**A100).problems == problems


def test_of_builds_for_two_cudas_the_one_for_the_gpu_is_judged(world):
    files = ["kernels/ops_cu12.so", "kernels/ops_cu13.so"]
    world.distribution("kernels", "1.0", files=files)
    for file, cuda, code in zip(files, ["12.4", "13.0"], ["sm_80", "sm_120"]):
        runtime(world, cuda)
        world.library(file, needed=[f"libcudart.so.{cuda[:2]}"], containers=[[code]])
    assert_healthy(world.check(gpu="RTX 5090", driver="580"))
    assert_healthy(world.check(gpu="A100", driver="535"))
    assert world.check(gpu="RTX 5090", driver="570").problems == ["driver-too-old"]


def test_a_package_whose_modules_are_for_another_python(world):
    install(world, path=MODULE.replace("312", "310"), containers=[["sm_80"]])
    install(world, "parser", path="parser/_speedups.cpython-310-x86_64-linux-gnu.so")
    report = world.check(**A100)
    assert_finding(report, "package-mismatch", "error", "for Python 3.10", "kernels==1.0")


@pytest.mark.parametrize(("present", "verdict"), [("other", "unknown"), ("helper-lite", "ok")])
def test_a_requirement_that_is_not_installed(world, present, verdict):
    install(world, requires=["helper", "absent; extra == 'more'"], containers=[["sm_80"]])
    world.distribution(present, "1.0")
    report = world.check(**A100)
    assert report["verdict"] == verdict
    assert ("requires helper, which" in json.dumps(report["unchecked"])) == (verdict == "unknown")


def test_an_egg_says_what_it_requires(world):
    world.torch()
    install(world, needed=["libcublas.so.11"])
    world.write("app-1.0.egg-info/PKG-INFO", "Name: app\n")
    world.write("app-1.0.egg-info/requires.txt", "torch\n\n[fast]\nkernels\n")
    assert_finding(world.check(**A100), "library-missing", "error")
    world.write("app-1.0.egg-info/requires.txt", 'torch\n\n[:os_name=="posix"]\nkernels\n')
    assert_finding(world.check(**A100), "library-missing", "warning")
