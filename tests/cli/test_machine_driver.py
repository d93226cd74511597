"""The causes that lie in the driver: loading, libraries, fit and devices."""

import pytest
from support.machine_cases import (
    LIB,
    RTX_3090,
    checker,
    driver,
    gaps,
    library,
    log,
    only_gpu,
    summary,
)

KERNEL = "lib/modules/6.8.0-45-generic"
NO_UVM = "proc/modules = nvidia 56868864 0 - Live\ndrop dev/nvidia-uvm"
NVSWITCH = "pci 0000:c4:00.0 10de:1af1 068000 nvidia-nvswitch"
SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"


@pytest.fixture
def check(whycuda, tmp_path):
    return checker(whycuda, tmp_path)


class TestLoading:
    def test_missing(self, check):
        report = check("ubuntu", RTX_3090)
        assert "RTX 3090" in summary(report, "driver-missing")
        assert report.commands("driver-missing")

    def test_missing_with_nouveau(self, check):
        assert "nouveau" in summary(check("ubuntu", f"{RTX_3090} nouveau"), "driver-missing")

    def test_stub_is_no_driver(self, check):
        stub = library("libcuda", "1.0", "usr/local/cuda/lib64/stubs")
        report = check("ubuntu", RTX_3090, stub, LD_LIBRARY_PATH="/usr/local/cuda/lib64/stubs")
        assert report.problems == ["driver-missing"]

    @pytest.mark.parametrize(
        ("change", "reason"),
        [
            (f"{RTX_3090} nouveau", "nouveau holds"),
            ("sys/bus/pci/devices/0000:01:00.0/uevent = DRIVER=vfio-pci", "vfio-pci holds"),
            ("etc/modprobe.d/off.conf = blacklist nvidia", "blacklisted"),
            ("proc/cmdline = ro modprobe.blacklist=nouveau,nvidia", "blacklisted"),
            (rf"{SECURE_BOOT} = \x06\x00\x00\x00\x01", "Secure Boot"),
            (log("[ 4.1] Loading of unsigned module is rejected"), "Secure Boot refuses"),
            (f"drop {KERNEL}/updates", "no module for the running kernel"),
        ],
    )
    def test_says_why(self, check, change, reason):
        assert reason in summary(check("driver-down", change), "driver-not-loaded")

    @pytest.mark.parametrize(
        "change",
        [
            "etc/modprobe.d/fb.conf = blacklist nvidiafb",
            rf"{SECURE_BOOT} = \x06\x00\x00\x00\x00",
            "drop lib/modules",
            f"drop {KERNEL}/updates\n{KERNEL}/modules.dep = a/b/c/d/nvidia-current.ko.xz:",
        ],
    )
    def test_invents_no_reason(self, check, change):
        text = summary(check("driver-down", change), "driver-not-loaded")
        assert text.endswith("its kernel module is not loaded")

    def test_kernel_update_without_headers(self, check):
        report = check(
            "driver-down",
            "proc/sys/kernel/osrelease = 6.8.0-49-generic\nlib/modules/6.8.0-49-generic/",
        )
        assert "6.8.0-45-generic" in report.text("driver-not-loaded")
        assert "linux-headers" in report.commands("driver-not-loaded")[0]

    def test_obstacles_do_not_matter_once_it_runs(self, check):
        obstacles = rf"{SECURE_BOOT} = \x06\x00\x00\x00\x01", f"drop {KERNEL}/updates"
        assert check("workstation", *obstacles).problems == []

    def test_second_gpu_set_aside_for_a_virtual_machine(self, check):
        report = check("workstation", "pci 0000:02:00.0 10de:1b06 030000 vfio-pci")
        assert report.problems == []
        assert [gpu["visible"] for gpu in report["facts"]["gpus"]] == [True, False]


class TestLibraries:
    def test_incomplete(self, check):
        report = check("workstation", f"drop {LIB}/libcuda*")
        assert report.problems == ["driver-incomplete"]
        assert "libnvidia-compute-535" in report.commands("driver-incomplete")[0]

    def test_library_in_a_platform_folder(self, check):
        nixos = library("libcuda", "535.183.01", "run/opengl-driver/lib")
        assert check("workstation", f"drop {LIB}/libcuda*", nixos).problems == []

    def test_update_without_restart(self, check):
        report = check("workstation", library("libcuda", "535.216.01"))
        text = summary(report, "driver-version-mismatch")
        assert "535.216.01" in text
        assert "535.183.01" in text

    def test_nvml_alone_is_a_warning(self, check):
        report = check("workstation", library("libnvidia-ml", "550.54.14"))
        assert report.finding("driver-version-mismatch")["severity"] == "warning"

    def test_old_copy_on_the_path(self, check):
        old = library("libcuda", "470.57.02", "opt/old")
        report = check("workstation", old, LD_LIBRARY_PATH="/opt/old:/opt/keep")
        assert report.commands("driver-version-mismatch") == ["export LD_LIBRARY_PATH=/opt/keep"]
        assert check("workstation", old).problems == []

    @pytest.mark.parametrize("folder", ["usr/local/cuda/compat", "opt/forward"])
    def test_compatibility_copy_is_no_mismatch(self, check, folder):
        compat = library("libcuda", "580.65.06", folder)
        assert check("workstation", compat, LD_LIBRARY_PATH=f"/{folder}").problems == []

    def test_compatibility_copy_mounted_by_the_toolkit(self, check):
        copies = [library("libcuda", "580.65.06", f) for f in ("usr/local/cuda/compat", LIB)]
        report = check("docker", *copies)
        assert report.problems == []
        assert report["facts"]["driver"]["library_version"] == "535.183.01"


class TestFit:
    OPEN = "Open Kernel Module for x86_64"

    @pytest.mark.parametrize(
        ("device", "installed", "words"),
        [
            ("2b85", driver("550.54.14", OPEN), "needs 570"),
            ("2b85", driver("580.65.06"), "needs the open"),
            ("1b06", driver("580.65.06", OPEN), "needs the proprietary"),
            ("1b06", driver("590.44.01"), "has dropped"),
        ],
    )
    def test_unfit(self, check, device, installed, words):
        failure = log("NVRM: GPU 0000:01:00.0: RmInitAdapter failed! (0x22:0x56:884)")
        report = check("workstation", only_gpu(device), installed, failure)
        assert words in summary(report, "driver-unfit-for-gpu")
        assert report["verdict"] == "broken"
        assert report.commands("driver-unfit-for-gpu")

    @pytest.mark.parametrize(
        ("device", "installed"), [("2b85", driver("570.86.16", OPEN)), ("1b06", driver("580.82"))]
    )
    def test_fit(self, check, device, installed):
        assert check("workstation", only_gpu(device), installed).problems == []

    def test_explains_why_the_module_is_down(self, check):
        report = check("driver-down", "pci 0000:01:00.0 10de:1024 030200")
        assert "has dropped" in summary(report, "driver-unfit-for-gpu")

    def test_the_log_speaks_for_an_unknown_gpu(self, check):
        refusal = log(
            "[ 5.1] NVRM: The NVIDIA GPU 0000:01:00.0 (PCI ID: 10de:7fff)",
            "       NVRM: installed in this system is not supported by the",
            "       NVRM: NVIDIA 535.183.01 driver release.",
        )
        report = check("driver-down", "pci 0000:01:00.0 10de:7fff 030000", refusal)
        assert report.problems == ["driver-unfit-for-gpu"]
        assert "10de:7fff) installed in this system" in report.text("driver-unfit-for-gpu")

    def test_ignored_gpu_beside_a_working_one(self, check):
        report = check("two-gpus", driver("590.44.01"))
        assert "1080 Ti" in summary(report, "driver-unfit-for-gpu")
        assert report["verdict"] == "degraded"

    def test_described(self, whycuda):
        report = whycuda.check(gpu="RTX 5090", driver="550")
        assert "5090" in summary(report, "driver-unfit-for-gpu")
        assert report["verdict"] == "broken"
        assert whycuda.check(gpu="RTX 5090", driver="580").problems == []


class TestDevices:
    PRIVATE = "chmod 660 dev/nvidia0\nproc/driver/nvidia/params = DeviceFileGID: 44"

    def test_user_outside_the_group(self, check):
        report = check("workstation", self.PRIVATE)
        assert report.problems == ["device-permission"]
        assert "usermod -aG video" in report.commands("device-permission")[0]

    @pytest.mark.parametrize("status", ["Groups: 27 44", "Uid: 0 0 0 0"])
    def test_member_and_root(self, check, status):
        assert check("workstation", self.PRIVATE, f"proc/self/status = {status}").problems == []

    def test_nodes_and_uvm_come_on_demand(self, check):
        assert check("workstation", NO_UVM, "drop dev/nvidia*").problems == []

    def test_no_nodes_and_no_helper(self, check):
        report = check("workstation", "drop dev/nvidia0", "drop usr/bin/nvidia-modprobe")
        assert report.problems == ["device-permission"]

    @pytest.mark.parametrize(
        "changes",
        [
            ("workstation", NO_UVM, "drop usr/bin/nvidia-modprobe"),
            ("workstation", NO_UVM, f"drop {KERNEL}/updates/dkms/nvidia-uvm*"),
            ("workstation", log("nvidia-uvm: uvm encountered global fatal error 0x60")),
            ("docker", "drop dev/nvidia-uvm"),
        ],
    )
    def test_uvm_broken(self, check, changes):
        assert check(*changes).problems == ["driver-uvm-broken"]

    def test_fabric_manager(self, check):
        assert check("workstation", NVSWITCH).problems == ["fabric-manager-down"]
        assert check("workstation", NVSWITCH, "proc/812/comm = nv-fabricmanage").problems == []

    def test_fabric_manager_is_out_of_a_containers_sight(self, check):
        report = check("docker", NVSWITCH)
        assert report.problems == []
        assert "Fabric Manager" in gaps(report)
