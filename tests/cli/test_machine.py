"""What `check` learns of a machine, and the causes in its hardware and platform."""

import pytest
from support.machine_cases import LIB, RTX_3090, checker, gaps, library, log, only_gpu, summary, xid
from support.machines import MACHINES


@pytest.fixture
def check(whycuda, tmp_path):
    return checker(whycuda, tmp_path)


class TestFacts:
    @pytest.mark.parametrize("path", sorted(MACHINES.glob("*.txt")), ids=lambda path: path.stem)
    def test_each_manifest_says_where_it_came_from(self, path):
        assert path.read_text().startswith(("# Constructed: ", "# Recorded: "))

    @pytest.mark.parametrize("name", ["workstation", "two-gpus", "docker", "wsl2", "jetson-orin"])
    def test_healthy_machines_have_no_problem(self, check, name):
        assert check(name).problems == []

    def test_workstation(self, check):
        facts = check("workstation")["facts"]
        assert [(g["name"], g["compute_capability"]) for g in facts["gpus"]] == [
            ("NVIDIA GeForce RTX 3090", "8.6")
        ]
        assert facts["driver"]["version"] == facts["driver"]["library_version"] == "535.183.01"
        assert facts["driver"]["open_modules"] is False
        assert facts["platform"]["glibc"] == "2.35"
        assert facts["platform"]["container"] is None

    def test_capability_needs_no_driver(self, check):
        assert check("ubuntu", RTX_3090)["facts"]["gpus"][0]["compute_capability"] == "8.6"

    def test_version_from_sysfs(self, check):
        report = check(
            "workstation",
            "drop proc/driver/nvidia\ndrop proc/modules\nsys/module/nvidia/version = 535.183.01",
        )
        assert report.problems == []
        assert report["facts"]["driver"]["version"] == "535.183.01"

    def test_gpus_from_the_driver_where_there_is_no_bus(self, check):
        report = check("workstation", "drop sys")
        assert report.problems == []
        assert report["facts"]["gpus"][0]["compute_capability"] == "8.6"

    def test_sandbox_that_hides_bus_and_module(self, check):
        report = check("vm-without-gpu", "dev/nvidia0", library("libcuda", "580.65.06"))
        assert report.problems == []
        assert report["facts"]["driver"]["version"] == "580.65.06"
        assert "which GPU" in gaps(report)

    def test_gpu_newer_than_the_tables_is_a_gap(self, check):
        report = check("workstation", only_gpu("7fff"))
        assert report.problems == []
        assert "10de:7fff" in gaps(report)

    @pytest.mark.parametrize(
        ("name", "area", "gap"),
        [
            ("ubuntu", "sys", "whether there is an NVIDIA GPU"),
            ("workstation", "dev", "device nodes"),
            ("workstation", "usr", "libcuda"),
            ("workstation", "var", "kernel log"),
        ],
    )
    def test_absent_area_is_a_gap_and_no_fault(self, check, name, area, gap):
        report = check(name, f"drop {area}")
        assert report.problems == []
        assert gap in gaps(report)

    def test_garbage_is_survived(self, check):
        report = check(
            "workstation",
            r"""
            proc/driver/nvidia/version = NVRM version: \xff\xfe 99999999999999999999
            proc/driver/nvidia/gpus/0000:01:00.0/information = Model: \xff%s%n
            proc/sys/kernel/osrelease
            proc/mounts = shm /dev/shm tmpfs size=
            proc/modules -> modules
            sys/bus/pci/devices/junk/vendor = zz
            var/log/dmesg = NVRM: Xid (\x00[NVRM: Xid (PCI:): 99999999999999999999
            """,
        )
        assert report.problems == []
        assert "junk" in gaps(report)

    def test_jetson(self, check):
        facts = check("jetson-orin")["facts"]
        assert facts["gpus"][0]["compute_capability"] == "8.7"
        assert facts["platform"]["jetson"]
        assert facts["driver"]["version"] is None


class TestNoGpu:
    def test_recorded_vm(self, check):
        assert check("vm-without-gpu").problems == ["no-nvidia-gpu"]

    def test_other_vendors_are_named(self, check):
        report = check("ubuntu", "pci 0000:03:00.0 1002:744c 030000 amdgpu")
        assert "AMD" in summary(report, "no-nvidia-gpu")

    def test_nvidia_chipset_and_leftover_driver_are_no_gpu(self, check):
        report = check("driver-down", "pci 0000:01:00.0 10de:03ef 068000")
        assert report.problems == ["no-nvidia-gpu"]

    def test_login_node(self, check):
        report = check("ubuntu", "etc/slurm/slurm.conf")
        assert "login node" in summary(report, "no-nvidia-gpu")
        assert "--gres" in report.commands("no-nvidia-gpu")[0]

    @pytest.mark.parametrize("value", ["", "NoDevFiles"])
    def test_job_without_gpus(self, check, value):
        report = check("workstation", SLURM_JOB_ID="7", CUDA_VISIBLE_DEVICES=value)
        assert "job" in summary(report, "no-nvidia-gpu")

    def test_job_with_a_gpu(self, check):
        job = {"SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": "0"}
        assert check("workstation", CUDA_VISIBLE_DEVICES="0", **job).problems == []
        report = check("workstation", CUDA_VISIBLE_DEVICES="3", **job)
        assert report.problems == ["gpu-hidden"]
        assert report.commands("gpu-hidden") == []


class TestHidden:
    @pytest.mark.parametrize("value", ["", "-1", "1", "all", '"0"', "0,0", "GPU-ffff"])
    def test_hides_all(self, check, value):
        report = check("workstation", CUDA_VISIBLE_DEVICES=value)
        assert report.problems == ["gpu-hidden"]
        assert report.commands("gpu-hidden") == ["unset CUDA_VISIBLE_DEVICES"]

    @pytest.mark.parametrize("value", ["0", "0,", "0,1,2,3", "GPU-aa11", "MIG-1234"])
    def test_leaves_the_gpu(self, check, value):
        assert check("workstation", CUDA_VISIBLE_DEVICES=value).problems == []

    def test_bad_entry_that_hides_a_later_gpu(self, check):
        report = check("two-gpus", CUDA_VISIBLE_DEVICES="0,7,1")
        assert report.finding("gpu-hidden")["severity"] == "warning"
        assert [gpu["visible"] for gpu in report["facts"]["gpus"]] == [True, False]

    def test_container_counts_only_its_own_gpus(self, check):
        second_only = ("two-gpus", ".dockerenv", "drop dev/nvidia0")
        report = check(*second_only, CUDA_VISIBLE_DEVICES="0")
        assert [gpu["visible"] for gpu in report["facts"]["gpus"]] == [False, True]
        assert check(*second_only, CUDA_VISIBLE_DEVICES="1").problems == ["gpu-hidden"]

    def test_described_machine(self, whycuda):
        report = whycuda.check(gpu="A100", driver="580", env={"CUDA_VISIBLE_DEVICES": "1"})
        assert report.problems == ["gpu-hidden"]


class TestFaults:
    @pytest.mark.parametrize(
        ("line", "severity"),
        [
            (xid(79), "error"),
            (xid(79, time=10), "error"),
            (xid(48), "error"),
            (xid(119), "warning"),
            (xid(48, time=10), "note"),
            (xid(79, address="0000:65:00"), "note"),
            ("NVRM: GPU 0000:01:00.0: GPU has fallen off the bus.", "error"),
            ("NVRM: GPU 0000:01:00.0: RmInitAdapter failed! (0x26:0x56:1474)", "error"),
        ],
    )
    def test_severity(self, check, line, severity):
        assert check("workstation", log(line)).finding("gpu-fault")["severity"] == severity

    @pytest.mark.parametrize("number", [13, 31, 43, 45, 63, 92, 9999])
    def test_xids_that_are_no_fault(self, check, number):
        assert check("workstation", log(xid(number)))["findings"] == []

    @pytest.mark.parametrize("later", ["Linux version 6.8.0", "NVRM: loading NVIDIA UNIX x86_64"])
    def test_restart_outdates_a_fault(self, check, later):
        assert check("workstation", log(xid(79), f"[ 1.0] {later}"))["findings"] == []

    def test_names_the_gpu_and_its_gravest_event(self, check):
        events = log(*(xid(number, address="0000:02:00") for number in (119, 79, 154)))
        text = summary(check("two-gpus", events), "gpu-fault")
        assert "1080 Ti" in text
        assert "Xid 79" in text

    def test_gpu_that_is_not_in_use(self, check):
        events = log(xid(48, address="0000:02:00"))
        assert check("two-gpus", events, CUDA_VISIBLE_DEVICES="0").problems == []

    def test_gpu_that_vanished_from_the_bus(self, check):
        report = check("driver-down", "drop sys/bus/pci/devices/0000:01*", log(xid(79)))
        assert report.problems == ["gpu-fault"]


class TestContainers:
    BARE = f"drop dev/nvidia*\ndrop {LIB}/libcuda*\ndrop {LIB}/libnvidia*"

    @pytest.mark.parametrize(
        ("mark", "advice"),
        [
            (".dockerenv", "--gpus all"),
            ("run/.containerenv", "--device nvidia.com/gpu"),
            (".singularity.d/", "--nv"),
            ("proc/1/cgroup = 0::/kubepods/burstable/pod1", "resources.limits"),
        ],
    )
    def test_started_without_gpus(self, check, mark, advice):
        report = check("docker", self.BARE, "drop .dockerenv", mark)
        assert report.problems == ["container-no-gpu-access"]
        assert advice in report.text("container-no-gpu-access")

    def test_capabilities_without_compute(self, check):
        report = check("docker", f"drop {LIB}/libcuda*", NVIDIA_DRIVER_CAPABILITIES="utility")
        assert report.problems == ["container-no-gpu-access"]
        assert "compute,utility" in report.text("container-no-gpu-access")

    def test_apptainer_libraries_come_before_the_images(self, check):
        report = check(
            "docker",
            library("libcuda", "470.57.02"),
            library("libcuda", "535.183.01", ".singularity.d/libs"),
            LD_LIBRARY_PATH="/.singularity.d/libs",
        )
        assert report.problems == []

    def test_void_under_cdi(self, check):
        assert check("docker", NVIDIA_VISIBLE_DEVICES="void").problems == []

    def test_shared_memory(self, check):
        assert check("docker").notes == ["container-shm-too-small"]
        assert check("docker", "proc/mounts = shm /dev/shm tmpfs rw,size=8388608k 0 0").notes == []

    def test_described_machine_ignores_this_ones_state(self, check):
        report = check("docker", self.BARE, flags=("--gpu=A100", "--driver=580"))
        assert report["findings"] == []


class TestWsl:
    LINUX_DRIVER = library("libcuda", "535.183.01")

    def test_facts(self, check):
        facts = check("wsl2")["facts"]
        assert facts["driver"]["version"] == "551.61"
        assert (facts["platform"]["wsl"], facts["platform"]["container"]) == (2, None)

    def test_several_drivers_in_the_store(self, check):
        report = check("wsl2", "usr/lib/wsl/drivers/nv_dispi.inf_amd64_ffff/libcuda.so.1.1")
        assert report["facts"]["driver"]["version"] is None

    @pytest.mark.parametrize(
        ("change", "words"),
        [
            ("drop proc/sys\nproc/version = Linux version 4.4.0-19041-Microsoft (gcc)", "WSL 1"),
            ("drop dev/dxg", "passes no GPU"),
            ("drop usr/lib/wsl", "no libcuda"),
        ],
    )
    def test_no_support(self, check, change, words):
        assert words in summary(check("wsl2", change), "wsl-no-gpu-support")

    def test_linux_driver_comes_first(self, check):
        report = check("wsl2", self.LINUX_DRIVER, f"etc/ld.so.conf.d/a.conf = /{LIB}")
        assert report.problems == ["wsl-linux-driver-installed"]
        assert "/usr/lib/wsl/lib" in report.commands("wsl-linux-driver-installed")[0]

    def test_linux_driver_comes_second(self, check):
        report = check("wsl2", self.LINUX_DRIVER)
        assert (report.problems, report.notes) == ([], ["wsl-linux-driver-installed"])

    def test_docker_desktop(self, check):
        container = f".dockerenv\ndrop usr/lib/wsl/lib\n{LIB}/libcuda.so.1"
        assert check("wsl2", container).problems == []
        report = check("wsl2", ".dockerenv\ndrop dev/dxg\ndrop usr/lib/wsl")
        assert report.problems == ["container-no-gpu-access"]
