"""A fix must not break what works: Fabric Manager, a provider's driver, a shared machine."""

import itertools
import json
import shutil

import pytest
from support.machine_cases import (
    LIB,
    checker,
    distribution,
    driver,
    install_cuda_13_program,
    library,
    log,
    only_gpu,
)
from support.machines import unfold

OPEN = "Open Kernel Module for x86_64"
NO_LIBCUDA = f"drop {LIB}/libcuda*"
UPDATED = library("libcuda", "535.216.01")
SWITCH = "sys/bus/pci/devices/0000:c4:00.0"
GPU = "sys/bus/pci/devices/0000:01:00.0"
TOO_OLD = "RuntimeError: The NVIDIA driver on your system is too old (found version 11040).\n"
MISMATCH = "Failed to initialize NVML: Driver/library version mismatch\n"


def fixes(report):
    return [fix for finding in report["findings"] for fix in finding["fixes"]]


def commands(report):
    return [command for fix in fixes(report) for command in fix["commands"]]


def dpkg(*packages):
    """Each is a name, a version and a description."""
    records = [
        f"| Package: {name}\n| Status: install ok installed\n| Version: {version}-0ubuntu1\n"
        f"| Description: {description}\n|"
        for name, version, description in packages
    ]
    return "\n".join(["var/lib/dpkg/status:", *records])


@pytest.fixture
def check(whycuda, tmp_path):
    return checker(whycuda, tmp_path)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    root = tmp_path_factory.mktemp("program")
    install_cuda_13_program(root, "compute_75")
    return root / "app"


@pytest.fixture
def update(whycuda, tmp_path, program):
    """The new driver for a CUDA 13 program, which a snapshot of the machine must give too."""
    numbers = itertools.count()

    def new_driver(report):
        return next(f for f in report.finding("driver-too-old")["fixes"] if f["needs_restart"])

    def fix(machine, *changes):
        root = unfold(tmp_path / f"update{next(numbers)}", machine, *changes)
        shutil.copytree(program, root / "app")
        found = new_driver(whycuda.check("/app/main", "--root", root))
        whycuda.run("snapshot", "--no-probe", "/app/main", "--root", root, "-o", root / "snapshot")
        assert new_driver(whycuda.check(root / "snapshot")) == found
        return found

    return fix


@pytest.fixture
def explain(whycuda, tmp_path):
    def report(text):
        (tmp_path / "paste").write_text(text)
        return whycuda.json("explain", tmp_path / "paste")

    return report


class TestFabricManager:
    B200 = (only_gpu("2901"), driver("570.172.08", OPEN))

    @pytest.mark.parametrize("machine", [("hgx",), ("workstation", *B200)], ids=["h100", "b200"])
    def test_goes_along_with_the_driver(self, update, machine):
        fix = update(*machine)
        assert fix["commands"][0].split()[3:] == [
            "nvidia-driver-580-server-open",
            "nvidia-fabricmanager-580",
            "libnvidia-nscq-580",
        ]
        assert "Fabric Manager" in fix["summary"]

    @pytest.mark.parametrize(
        "system",
        [("rocky", "9.4", "rhel"), ("debian", "12"), ("debian", "13"), ("arch",), ("amzn", "2023")],
    )
    def test_no_command_leaves_it_behind(self, update, system):
        fix = update("hgx", distribution(*system))
        assert "Fabric Manager" in fix["summary"]
        assert not fix["commands"] or "fabricmanager" in fix["commands"][-2]

    @pytest.mark.parametrize("place", [".dockerenv", "etc/slurm/slurm.conf", "etc/dgx-release"])
    def test_whoever_else_changes_the_driver_is_told(self, update, place):
        fix = update("hgx", place)
        assert "Fabric Manager" in fix["summary"]
        assert fix["commands"] == []

    def test_comes_with_a_first_driver(self, check):
        bus = "pci 0000:01:00.0 10de:2330 030200\npci 0000:c4:00.0 10de:22a3 068000"
        assert "nvidia-fabricmanager-580" in check("ubuntu", bus).commands("driver-missing")[0]

    def test_a_restart_into_an_update_needs_it_too(self, check):
        assert "Fabric Manager" in fixes(check("hgx", UPDATED))[0]["summary"]

    def test_the_same_gpu_without_switches_needs_none(self, update):
        fix = update("hgx", f"drop {SWITCH}\ndrop proc/812")
        assert fix["summary"].startswith("Install driver 580")
        assert "Fabric" not in fix["summary"]
        assert fix["commands"] == ["sudo apt-get install nvidia-driver-580-server-open"]

    def test_a_rack_has_imex_instead(self, update):
        fix = update("workstation", only_gpu("2941"), driver("570.172.08", OPEN))
        assert "nvidia-imex" in fix["summary"]
        assert fix["commands"] == []

    @pytest.mark.parametrize(("gpu", "told"), [("H100", True), ("RTX 4090", False)])
    def test_a_plan_for_a_described_machine(self, whycuda, gpu, told):
        done = whycuda.run("plan", "torch==2.8.0", f"--gpu={gpu}", "--driver=470", "--json")
        assert ("Fabric Manager" in done.stdout) == told

    @pytest.mark.parametrize(
        "sign",
        [
            "GPU 0: NVIDIA A100-SXM4-80GB (UUID: GPU-)",
            "c4:00.0 Bridge: NVIDIA Corporation GA100 [A100 NVSwitch] (rev a1)",
        ],
    )
    def test_a_paste(self, explain, sign):
        changes = [fix for fix in fixes(explain(TOO_OLD + sign)) if fix["needs_restart"]]
        assert changes
        assert all("Fabric Manager" in fix["summary"] for fix in changes)


class TestProviders:
    @pytest.mark.parametrize(
        ("mark", "words"),
        [
            ("etc/nvidia/gridd.conf", "GRID"),
            ("usr/bin/nvidia-gridd", "GRID"),
            ("proc/driver/nvidia/gpus/0000:01:00.0/information = Model: NVIDIA A10-4Q", "GRID"),
            (
                ".dockerenv\nproc/driver/nvidia/gpus/0000:01:00.0/information = Model: GRID T4-8C",
                "GRID",
            ),
            ("usr/bin/nvidia-vgpu-mgr", "vGPU Manager"),
            ("run/nvidia/driver/usr/bin/nvidia-smi", "GPU Operator"),
            ("home/kubernetes/bin/nvidia/", "node pool"),
            (distribution("cos"), "image"),
            ("usr/bin/nvidia-uninstall", ".run file"),
        ],
    )
    def test_their_driver_is_not_replaced(self, update, mark, words):
        fix = update("workstation", mark)
        assert words in fix["summary"]
        assert fix["commands"] == []

    @pytest.mark.parametrize(("subsystem", "virtual"), [("14bb", True), ("1482", False)])
    def test_a_guest_without_a_driver_is_known_by_its_ids(self, check, subsystem, virtual):
        ids = f"{GPU}/subsystem_vendor = 0x10de\n{GPU}/subsystem_device = 0x{subsystem}"
        report = check("ubuntu", "pci 0000:01:00.0 10de:2236 030200", ids)
        assert ("GRID" in report.text("driver-missing")) == virtual
        assert bool(commands(report)) != virtual

    @pytest.mark.parametrize(
        "fault",
        [NO_LIBCUDA, library("libcuda", "470.57.02"), f"{only_gpu('2b85')}\n{driver('580.65.06')}"],
        ids=["incomplete", "mismatch", "unfit"],
    )
    def test_no_other_cause_replaces_it(self, check, fault):
        report = check("workstation", "etc/nvidia/gridd.conf", fault)
        assert "GRID" in fixes(report)[0]["summary"]
        assert commands(report) == []

    def test_the_operators_libraries_are_the_drivers(self, check):
        theirs = library("libcuda", "535.183.01", f"run/nvidia/driver/{LIB}")
        assert check("workstation", NO_LIBCUDA, theirs).problems == []

    @pytest.mark.parametrize(
        "sign", ["GPU 0: GRID A100D-40C (UUID: GPU-)", "Virtualization Mode : VGPU"]
    )
    def test_a_paste(self, explain, sign):
        report = explain(f"{TOO_OLD}OS: Ubuntu 22.04\n{sign}")
        changes = [fix for fix in fixes(report) if fix["needs_restart"]]
        assert changes
        assert all("GRID" in fix["summary"] and not fix["commands"] for fix in changes)


class TestSharedMachines:
    @pytest.mark.parametrize("machine", ["docker", "enroot"])
    @pytest.mark.parametrize(
        "fault",
        [
            UPDATED,
            "drop dev/nvidia-uvm",
            log("nvidia-uvm: uvm encountered global fatal error 0x60"),
            log("NVRM: GPU 0000:01:00.0: GPU has fallen off the bus."),
            f"{only_gpu('2b85')}\n{driver('580.65.06')}",
        ],
        ids=["mismatch", "no-uvm", "uvm-fatal", "off-bus", "unfit"],
    )
    def test_a_container_is_sent_to_its_host(self, check, machine, fault):
        report = check(machine, fault)
        assert report["verdict"] == "broken"
        assert "host" in fixes(report)[0]["summary"]
        assert commands(report) == []

    @pytest.mark.parametrize(
        ("place", "reader"),
        [
            ("I run it inside a docker container.", "On the host"),
            ("I start it with enroot.", "On the host"),
            ("srun --container-image=nvcr.io#nvidia/pytorch:24.05-py3", "administrators"),
        ],
    )
    def test_a_paste_from_one_too(self, explain, place, reader):
        report = explain(MISMATCH + place)
        assert reader in fixes(report)[0]["summary"]
        assert "sudo reboot" not in json.dumps(fixes(report))

    def test_a_job_does_not_restart_its_node(self, check):
        report = check("workstation", UPDATED, SLURM_JOB_ID="7", SLURM_JOB_GPUS="0")
        assert "administrators" in fixes(report)[0]["summary"]
        assert commands(report) == []

    def test_ones_own_machine_is_restarted(self, check, explain):
        assert commands(check("workstation", UPDATED)) == ["sudo reboot"]
        assert commands(explain(MISMATCH))[0] == "sudo reboot"


class TestUbuntusLibrary:
    VERSION = "535.183.01"

    @pytest.mark.parametrize(
        ("installed", "package"),
        [
            ("", "libnvidia-compute-535"),
            (
                dpkg(("nvidia-dkms-535-server-open", VERSION, "DKMS")),
                "libnvidia-compute-535-server",
            ),
            (f"var/lib/dkms/nvidia-srv/{VERSION}/", "libnvidia-compute-535-server"),
            ("lib/modules/6.8.0-45-generic/kernel/nvidia-535srv/", "libnvidia-compute-535-server"),
            (
                dpkg(
                    ("nvidia-driver-525-server", VERSION, "Transitional package"),
                    ("nvidia-utils-470-server", "470.256.02", "left behind"),
                    ("nvidia-kernel-common-535", VERSION, "Shared files"),
                ),
                "libnvidia-compute-535",
            ),
        ],
    )
    def test_is_named_and_held_to_the_modules_version(self, check, installed, package):
        report = check("workstation", NO_LIBCUDA, installed)
        assert commands(report)[0].split()[-1] == f"{package}='{self.VERSION}-*'"

    def test_nvidias_repository_has_no_branch_in_the_name(self, check):
        installed = dpkg(("nvidia-dkms-open", "595.45.04", "DKMS"))
        report = check("workstation", driver("595.45.04", OPEN), NO_LIBCUDA, installed)
        assert commands(report)[0].split()[-1] == "libnvidia-compute='595.45.04-*'"

    def test_a_paste(self, explain):
        report = explain(
            "ImportError: libcuda.so.1: cannot open shared object file: No such file or directory\n"
            "| NVIDIA-SMI 580.95.05   Driver Version: 580.95.05   CUDA Version: N/A |\n"
            "ii  libnvidia-compute-550:amd64  550.163.01-0ubuntu1  amd64  NVIDIA libcompute "
            "package (transitional package)\n"
            "ii  nvidia-dkms-580-server  580.95.05-0ubuntu1  amd64  NVIDIA DKMS package\n"
        )
        assert "libnvidia-compute-580-server " in report.text("driver-incomplete")
        assert report["facts"]["driver"]["library_version"] is None
