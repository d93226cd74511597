"""Plans and fixes for packages that are built against torch, and for those that no table has."""

import shlex

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from support import machines
from support.tables import rows_of


@pytest.fixture
def plan(whycuda):
    def ask(words, gpu="A100", driver="580", python="3.12"):
        machine = [f"--gpu={gpu}", f"--driver={driver}", f"--python-version={python}"]
        return whycuda.json("plan", *machine, *shlex.split(words))

    return ask


def first(report):
    best = report["plans"][0]
    return {package["name"]: package for package in best["packages"]}, best["commands"]


def row_of(package):
    rows = rows_of("extensions.tsv")
    key = (package["name"], package["version"])
    return next(row for row in rows if (row["package"], row["version"]) == key)


@pytest.mark.parametrize(
    ("gpu", "driver", "family", "code"),
    [
        ("T4", "580", "13.", "7.5"),
        ("V100", "580", "12.", "7.0"),
        ("A100", "535", "12.", "8.0"),
        ("RTX 5090", "580", "13.", "12.0"),
    ],
)
def test_vllm_comes_with_the_torch_that_it_pins(plan, gpu, driver, family, code):
    report = plan("vllm", gpu, driver)
    packages, commands = first(report)
    torch, vllm = packages["torch"], packages["vllm"]
    assert row_of(vllm)["torch"] == f"=={torch['version']}" and code in row_of(vllm)["sass"].split()
    assert torch["cuda"].startswith(family) and vllm["cuda"].startswith(family)
    assert commands == [f"python -m pip install torch=={torch['version']} vllm=={vllm['version']}"]
    assert report["plans"][0]["driver"] is None


def test_a_companion_takes_the_release_that_an_extension_pins(plan):
    packages, _ = first(plan("torchvision vllm==0.36.0"))
    assert f"torchvision=={packages['torchvision']['version']}" in row_of(packages["vllm"])["pins"]
    assert not plan("torchvision==0.29.0 vllm==0.36.0")["plans"]


@pytest.mark.parametrize(
    ("words", "machine", "obstacle"),
    [
        ("sglang", {"gpu": "T4"}, "sm_75"),
        ("flash-attn", {"gpu": "V100"}, "sm_70"),
        ("vllm==0.36.0", {"python": "3.10"}, "Python 3.10"),
        ("vllm --os windows", {}, "Windows"),
        ("vllm==0.36.0 torch==2.10.0", {}, "torch==2.10.0"),
    ],
)
def test_what_stands_in_the_way_is_named(plan, words, machine, obstacle):
    report = plan(words, **machine)
    assert not report["plans"] and obstacle in report["conflict"]["summary"]


def test_bitsandbytes_needs_a_binary_for_the_cuda_of_torch(plan):
    packages, _ = first(plan("bitsandbytes==0.46.1"))
    assert packages["torch"]["cuda"].startswith("12.")


def test_an_extension_keeps_its_extras(plan):
    assert "'sglang[all]==" in first(plan("sglang[all]", "H100"))[1][0]


def test_xformers_is_planned_without_the_release_that_needs_mslk(plan):
    assert first(plan("xformers"))[0]["xformers"]["version"] != "0.0.36"
    needed, _ = first(plan("xformers==0.0.36"))[1]
    assert " mslk " in needed and "download.pytorch.org" in needed


@pytest.mark.parametrize(("gigabytes", "jobs"), [(8, 1), (64, 7), (2048, 32)])
def test_a_source_build_is_given_whole(whycuda, tmp_path, gigabytes, jobs):
    root = machines.unfold(tmp_path / "root", "workstation")
    (root / "proc/meminfo").write_text(f"MemTotal: {gigabytes << 20} kB\n")
    report = whycuda.json("plan", "flash-attn", f"--root={root}", "--python-version=3.12")
    packages, commands = first(report)
    script = "\n".join(commands)
    assert f"cuda-version={packages['torch']['cuda']} cuda-nvcc" in script and "gxx=" in script
    # The GPU is an RTX 3090, and the source knows 8.0 and not 8.6.
    assert f"TORCH_CUDA_ARCH_LIST=8.0 MAX_JOBS={jobs} FLASH_ATTN_CUDA_ARCHS=80" in script
    assert "--no-build-isolation" in commands[-1] and "flash-attn==" in commands[-1]
    assert packages["torch"]["version"] in SpecifierSet(row_of(packages["flash-attn"])["torch"])


def test_a_package_without_a_framework_is_compiled_for_the_gpus(plan):
    packages, commands = first(plan("llama-cpp-python --gpu=H100"))
    assert [*packages] == ["llama-cpp-python"]
    assert "-DGGML_CUDA=on -DCMAKE_CUDA_ARCHITECTURES=80;90" in "\n".join(commands)


def test_ctranslate2_gets_the_libraries_that_it_opens(plan):
    install, *_, path = first(plan("faster-whisper ctranslate2==4.5.0", "V100", "550"))[1]
    wanted = {"faster-whisper", "nvidia-cublas-cu12", "nvidia-cudnn-cu12==9.*,<9.11"}
    assert wanted <= set(shlex.split(install)) and "nvidia/cudnn/lib" in path


@pytest.mark.parametrize(
    ("gpu", "driver", "allowed", "refused"),
    [("A100", "535", "2.10.0", "2.11.0"), ("RTX 5090", "580", "2.8.0", "2.7.1")],
)
@pytest.mark.parametrize("name", ["unsloth", "transformers[sklearn]>=4", "vllm==0.4.0"])
def test_any_other_package_passes_within_the_bounds(plan, name, gpu, driver, allowed, refused):
    report = plan(shlex.quote(name), gpu, driver)
    [command] = first(report)[1]
    torch, passed = shlex.split(command)[-2:]
    bounds = Requirement(torch).specifier
    assert (passed, allowed in bounds, refused in bounds) == (name, True, False)
    [gap] = report["unchecked"]
    assert gap["what"] == Requirement(name).name and "not examined" in gap["why"]


def test_a_package_that_may_not_need_torch_does_not_get_it(plan):
    *writing, install = first(plan("some-solver", "V100", "550"))[1]
    assert install == "python -m pip install some-solver -c gpu-constraints.txt"
    assert "<=2.10.0" in writing[0] and "nvidia-cudnn-cu12<9.11" in writing[1]


def extension(world, name, version, requires=(), cuda=13, code=("sm_80",)):
    path = f"{name.replace('-', '_')}/_C.so"
    world.distribution(name, version, requires, files=[path])
    world.library(path, needed=["libc10.so", f"libcudart.so.{cuda}"], containers=[[*code]])


@pytest.fixture
def served(world):
    """vLLM with a part that only it needs, and one that the user has too."""
    world.torch("2.14.0+cu130", "13.0", code=["sm_75", "sm_80"])
    requires = ["torch==2.14.0", "torchvision==0.29.2", "kernels", "shared", "wrapper"]
    requires += ["torchcodec"]
    extension(world, "torchcodec", "0.17.0")
    extension(world, "vllm", "0.36.0", requires)
    extension(world, "kernels", "1.0", ["torch"])
    world.distribution("torchvision", "0.29.2", ["torch>=2.14"])
    world.distribution("wrapper", "1.0", ["kernels"])
    world.distribution("shared", "1.0", ["torch"])
    world.distribution("notebook", "1.0", ["shared"])
    return world


def test_a_fix_changes_the_package_that_pins_torch_and_says_so(served):
    fix = served.check(gpu="A100", driver="535").finding("driver-too-old")["fixes"][0]
    remove, install = (shlex.split(command)[4:] for command in fix["commands"])
    assert install == ["torch==2.10.0", "vllm==0.19.1", "torchvision==0.25.0"]
    assert {"kernels", "wrapper", "torchcodec"} <= set(remove) and "shared" not in remove
    assert "replaces vllm 0.36.0" in fix["summary"] and fix["checked"]


def test_a_fix_keeps_what_others_require_of_that_package(served):
    served.distribution("gateway", "1.0", ["vllm<0.18"])
    commands = served.check(gpu="A100", driver="535").commands("driver-too-old")
    assert "vllm==0.17.1" in commands[1].split()


def test_a_torch_that_was_put_under_vllm_goes_back(world):
    world.torch("2.13.0+cu130", "13.0")
    extension(world, "vllm", "0.36.0", ["torch==2.14.0"])
    commands = world.check(gpu="A100", driver="580").commands("package-mismatch")
    assert commands[1].endswith(" install torch==2.14.0 vllm==0.36.0")


def test_a_small_extension_follows_torch_and_is_not_compiled(world):
    world.torch("2.10.0+cu128", "12.8")
    extension(world, "torchcodec", "0.17.0")
    fix = world.check(gpu="A100", driver="580").finding("library-missing")["fixes"][0]
    assert fix["commands"] == ["/env/bin/python -m pip install torchcodec==0.10.0"]


def test_an_extension_that_has_only_a_source_is_compiled_again(world):
    world.torch("2.10.0+cu128", "12.8")
    extension(world, "flash-attn", "2.8.3", ["torch"])
    commands = world.check(gpu="A100", driver="580").commands("library-missing")
    assert "cuda-version=12.8" in commands[1] and "torch==" not in " ".join(commands)
    assert {"flash-attn==2.8.3", "--force-reinstall", "--no-deps"} <= set(commands[-1].split())


def test_a_holder_of_a_pin_that_the_tables_lack_is_left_to_the_installer(world):
    world.torch(code=["sm_80"])
    world.distribution("trainer", "1.0", ["torch==2.5.1"])
    fix = world.check(gpu="RTX 5090", driver="580").finding("gpu-too-new")["fixes"][0]
    [command] = fix["commands"]
    assert command.endswith(" trainer") and "torch==" in command and not fix["checked"]


def test_a_range_that_an_installed_package_requires_is_kept(world):
    world.torch(code=["sm_80"])
    world.distribution("trainer", "1.0", ["torch<2.9"])
    fix = world.check(gpu="RTX 5090", driver="580").finding("gpu-too-new")["fixes"][0]
    assert fix["commands"][-1].endswith(" torch==2.8.0") and fix["checked"]


def test_a_companion_has_fewer_pythons_than_its_torch(plan):
    report = plan("torch==2.5.1 torchvision", python="3.13")
    assert not report["plans"] and "Python 3.9 to 3.12" in str(report["conflict"]["fixes"])


def test_two_applications_that_pin_their_packages_get_no_common_plan(plan):
    report = plan("vllm sglang")
    assert not report["plans"] and report["conflict"]["constraints"] == ["vllm", "sglang"]


def test_pip_is_held_to_condas_framework(plan):
    packages, commands = first(plan("unsloth --installer=conda", gpu="V100", driver="535"))
    asked = [Requirement(word) for word in shlex.split(commands[-1])[4:]]
    assert [each.name for each in asked] == ["torch", "unsloth"]
    assert f"{packages['torch']['version']}.post100" in asked[0].specifier
    assert "2.14.1" not in asked[0].specifier
