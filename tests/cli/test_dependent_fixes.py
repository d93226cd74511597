"""A fix is for a whole environment: it breaks no other package unawares, and invents no command."""

import pytest

OLD_DRIVER = {"gpu": "A100", "driver": "470"}


def install(world, name, requires=(), version="1.0", **options):
    world.distribution(name, version, requires, files=[f"{name}/_C.so"])
    world.library(f"{name}/_C.so", containers=[["sm_80"]], **options)


def fixes(report, cause):
    return report.finding(cause)["fixes"]


def test_packages_that_follow_torch_do_not_change_its_fix(world):
    world.torch(cudnn="9.1.0")
    for wheel in ("nvidia-cudnn-cu12", "nvidia-nccl-cu12"):
        world.distribution(wheel, "9.1.0")
    alone = fixes(world.check(**OLD_DRIVER), "driver-too-old")
    assert alone[0]["checked"]
    assert alone[0]["commands"][0].endswith(" torch nvidia-cudnn-cu12 nvidia-nccl-cu12")
    install(world, "triton", needed=["libcuda.so.1"])
    world.distribution("trainer", "1.0", ["torch>=2", "triton"])
    assert fixes(world.check(**OLD_DRIVER), "driver-too-old") == alone


def test_a_build_that_strands_an_extension_says_so_and_comes_last(world):
    world.torch()
    install(world, "engine", ["torch"], needed=["libc10.so", "libcudart.so.12"])
    *others, build = fixes(world.check(**OLD_DRIVER), "driver-too-old")
    assert "+cu118" in build["commands"][-1]
    assert "engine is made for the present torch" in build["summary"] and not build["checked"]
    assert others and all(fix["checked"] for fix in others)


@pytest.mark.parametrize(("pin", "stranded"), [("==2.5.1", True), (">=2.5", False)])
def test_a_later_release_strands_what_pins_the_present_one(world, pin, stranded):
    world.torch(code=["sm_80"])
    world.distribution("trainer", "1.0", [f"torch{pin}"])
    build = fixes(world.check(gpu="RTX 5090", driver="580"), "gpu-too-new")[0]
    assert ("trainer" in build["summary"], build["checked"]) == (stranded, not stranded)


def test_the_build_that_lacks_the_code_is_not_offered_again(world):
    world.torch("2.5.1+cu124", code=["sm_80"])
    commands = world.check(gpu="T4", driver="580").commands("gpu-too-old")
    assert "torch==2.5.1+cu121" in commands[-1].split()


def test_a_package_that_the_tables_lack_gets_words(world):
    install(world, "kernels")
    (fix,) = fixes(world.check(gpu="V100", driver="580"), "gpu-too-old")
    assert "kernels" in fix["summary"] and (fix["commands"], fix["checked"]) == ([], False)


def test_a_library_is_that_of_the_package_and_not_the_newest(world):
    install(world, "ctranslate2", source='const char name[] = "libcublas.so.12";')
    report = world.check(gpu="A100", driver="580")
    command, variable = report.commands("library-missing")
    assert command == "/env/bin/python -m pip install nvidia-cublas-cu12"
    assert variable.startswith("export LD_LIBRARY_PATH=") and "/nvidia/cublas/lib" in variable


def test_no_wheel_is_installed_over_the_one_that_torch_loads(world):
    world.torch(cudnn="9.1.0")
    world.distribution("nvidia-cudnn-cu12", "9.1.0")
    world.cudart("/usr/lib", "11.8")
    install(world, "legacy", needed=["libcudart.so.11.0", "libcudnn.so.8"])
    (fix,) = fixes(world.check(gpu="A100", driver="580"), "library-missing")
    assert fix["commands"] == [] and "environment of its own" in fix["summary"]


def test_a_local_build_is_not_asked_of_an_index(world):
    world.distribution("kernels", "1.0+cu124", files=["kernels/_C.so", "kernels/gone.so"])
    world.library("kernels/_C.so", containers=[["sm_80"]])
    (fix,) = fixes(world.check(gpu="A100", driver="580"), "library-corrupt")
    assert fix["commands"] == [] and "kernels==1.0+cu124 from where it came" in fix["summary"]


def test_going_back_names_the_package_that_needs_the_later_release(world):
    marks = ["numpy.core._multiarray_umath", "against ABI 0x%x but this version of numpy is 0x%x"]
    source = "".join(f'const char text{i}[] = "{mark}";' for i, mark in enumerate(marks))
    install(world, "kernels", source=source)
    world.distribution("numpy", "2.1.0")
    world.distribution("plots", "1.0", ["numpy>=2"])
    world.distribution("gallery", "1.0", ["plots>=1"])
    back, _ = fixes(world.check(gpu="A100", driver="580"), "package-mismatch")
    assert "plots requires numpy>=2" in back["summary"] and not back["checked"]
    assert back["commands"] == ["/env/bin/python -m pip install numpy==1.26.4 plots gallery"]
    install(world, "solver", ["numpy>=2"])
    later, back = fixes(world.check(gpu="A100", driver="580"), "package-mismatch")
    assert "a later kernels" in later["summary"]
    assert "but plots requires numpy>=2" in back["summary"] and not back["checked"]
