"""A fix that installs a driver must suit the GPUs and the place where it is read."""

import pytest
from support.machine_cases import checker, distribution, install_cuda_13_program
from support.machines import unfold

AMPERE, BLACKWELL, PASCAL, KEPLER = "2204", "2b85", "1b06", "1024"


def gpus(*devices):
    return "\n".join(f"pci 0000:0{n + 1}:00.0 10de:{d} 030000" for n, d in enumerate(devices))


def driver_fixes(report):
    """Only these fixes restart the machine after an installation."""
    fixes = [fix for finding in report["findings"] for fix in finding["fixes"]]
    return [fix for fix in fixes if fix["needs_root"] and fix["needs_restart"]]


@pytest.fixture
def first_driver(whycuda, tmp_path):
    """The fix for a machine that has those GPUs and no driver."""
    check = checker(whycuda, tmp_path)

    def fix(*changes):
        report = check("ubuntu", *changes)
        assert report.problems == ["driver-missing"]
        return driver_fixes(report)[0]

    return fix


@pytest.fixture
def update(whycuda, tmp_path):
    """The fix for a CUDA 13 program on a machine whose driver is older."""

    def fix(machine, *changes, flags=(), **variables):
        root = unfold(tmp_path / "root", machine, *changes, **variables)
        install_cuda_13_program(root)
        report = whycuda.check("/app/main", "--root", root, *flags)
        assert report.problems[0] == "driver-too-old"
        return driver_fixes(report)[0]

    return fix


@pytest.mark.parametrize(
    ("system", "gpu", "package", "origin"),
    [
        (("ubuntu", "24.04"), BLACKWELL, "nvidia-driver-580-open", None),
        (("ubuntu", "22.04"), PASCAL, "nvidia-driver-580", None),
        (("ubuntu", "22.04"), KEPLER, "nvidia-driver-470", None),
        (("ubuntu", "20.04"), AMPERE, "nvidia-driver-535", None),
        (("linuxmint", "21.3", "ubuntu debian"), AMPERE, "nvidia-driver-580-open", None),
        (("debian", "12"), AMPERE, "nvidia-driver", "non-free"),
        (("debian", "12"), BLACKWELL, "nvidia-open", "NVIDIA's repository"),
        (("debian", "13"), BLACKWELL, "nvidia-open", "NVIDIA's repository"),
        (("rocky", "9.4", "rhel centos fedora"), AMPERE, "nvidia-driver:580-open", "NVIDIA's"),
        (("rhel", "8.10", "fedora"), PASCAL, "nvidia-driver:580-dkms", "NVIDIA's repository"),
        (("almalinux", "10.0", "rhel centos fedora"), AMPERE, "nvidia-open", "NVIDIA's"),
        (("fedora", "45"), AMPERE, "akmod-nvidia", "RPM Fusion"),
        (("fedora", "45"), PASCAL, "akmod-nvidia-580xx", "RPM Fusion"),
        (("arch",), BLACKWELL, "nvidia-open-dkms", None),
        (("opensuse-leap", "15.6", "suse opensuse"), PASCAL, "nvidia-driver-G06-kmp-meta", "SDB"),
    ],
    ids=lambda value: "-".join(value[:2]) if isinstance(value, tuple) else None,
)
def test_the_command_suits_the_distribution_and_the_gpu(first_driver, system, gpu, package, origin):
    fix = first_driver(distribution(*system), gpus(gpu))
    assert package in " ".join(fix["commands"]).split()
    assert origin in fix["summary"] if origin else " from " not in fix["summary"]
    assert fix["checked"]


@pytest.mark.parametrize(
    ("system", "gpu", "origin"),
    [
        (("arch",), PASCAL, "AUR package nvidia-580xx-dkms"),
        (("debian", "13"), KEPLER, "nvidia.com/drivers"),
        (("ubuntu", "20.04"), BLACKWELL, "nvidia.com/drivers"),
        (("amzn", "2023", "fedora"), AMPERE, "nvidia.com/drivers"),
        (("nixos", "26.05"), AMPERE, "nvidia.com/drivers"),
    ],
)
def test_without_a_package_the_origin_is_named_and_no_command(first_driver, system, gpu, origin):
    fix = first_driver(distribution(*system), gpus(gpu))
    assert fix["commands"] == []
    assert origin in fix["summary"]


def test_the_summary_gives_the_range_and_the_kind_of_module(first_driver):
    assert first_driver(gpus(BLACKWELL))["summary"] == (
        "Install driver 580 with the open kernel modules (the minimum is 570)"
    )
    assert first_driver(gpus(AMPERE, PASCAL))["summary"] == (
        "Install driver 580 with the proprietary kernel modules "
        "(the minimum is 455; 580 is the last for this GPU)"
    )


@pytest.mark.parametrize("old", [KEPLER, PASCAL])
def test_no_driver_is_offered_for_gpus_that_share_none(whycuda, tmp_path, old):
    report = checker(whycuda, tmp_path)("ubuntu", gpus(BLACKWELL, old))
    assert report["verdict"] == "broken"
    assert [fix for fix in driver_fixes(report) if fix["checked"]] == []


def test_an_update_names_the_branch_that_serves(update):
    fix = update("workstation")
    assert fix["summary"] == "Install driver 580"
    assert fix["commands"] == ["sudo apt-get install nvidia-driver-580-open"]
    assert fix["checked"]


def test_under_wsl_the_driver_is_windows_own(update):
    fix = update("wsl2")
    assert fix["summary"].startswith("On Windows, not inside WSL")
    assert fix["commands"] == ["wsl.exe --shutdown"]


def test_in_a_container_the_driver_is_the_hosts(update):
    fix = update("docker")
    assert fix["summary"].startswith("On the host")
    assert fix["commands"] == []


def test_on_a_cluster_the_administrators_are_asked(update):
    fix = update("workstation", SLURM_JOB_ID="7", CUDA_VISIBLE_DEVICES="0")
    assert "administrators" in fix["summary"]
    assert fix["commands"] == []


def test_a_jetson_gets_its_driver_from_jetpack(update):
    fix = update("ubuntu", flags=["--gpu=Jetson AGX Orin", "--driver=540"])
    assert "JetPack" in fix["summary"]
    assert fix["commands"] == []


def test_a_described_machine_does_not_get_this_ones_commands(update):
    fix = update("docker", flags=["--gpu=RTX 3090", "--driver=535"])
    assert fix["summary"].startswith("Install driver 580")
    assert fix["commands"] == []
