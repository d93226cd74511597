"""Machines that look broken and are not, each beside the twin that is."""

import json

import pytest
from support import binaries
from support.machine_cases import (
    LIB,
    checker,
    driver,
    gaps,
    install_cuda_13_program,
    library,
    log,
    only_gpu,
    summary,
    xid,
)
from support.machines import unfold

OPEN = "Open Kernel Module for x86_64"
HOUR_AGO, WEEK_AGO = 896000, 300000
GT_710_ON = "pci 0000:02:00.0 10de:128b 030000"


@pytest.fixture
def check(whycuda, tmp_path):
    return checker(whycuda, tmp_path)


def severity(report, cause):
    return next((f["severity"] for f in report["findings"] if f["id"] == cause), None)


class TestFabricManager:
    STOPPED = "drop proc/812"
    B200S = "\n".join(
        [
            only_gpu("2901"),
            driver("570.172.08", OPEN),
            *(f"pci 0000:0{n}:00.0 10de:2901 030200 nvidia" for n in range(2, 9)),
        ]
    )
    BRIDGE = (
        "pci 0000:ab:00.0 15b3:1021 020700 mlx5_core\n"
        r"sys/bus/pci/devices/0000:ab:00.0/vpd = \x82\x00ConnectX7\x00VA:SMDL=SW_MNG"
    )

    def test_running_and_stopped(self, check):
        assert check("hgx")["verdict"] == "ok"
        assert check("hgx", self.STOPPED).problems == ["fabric-manager-down"]

    @pytest.mark.parametrize(
        "blind",
        [
            ".dockerenv",
            ".singularity.d/",
            "proc/mounts = proc /proc proc rw,hidepid=invisible 0 0\ndrop proc/1\nproc/9/comm = sh",
            "proc/1/comm = bwrap",
        ],
    )
    def test_unseen_is_not_stopped(self, check, blind):
        report = check("hgx", self.STOPPED, blind)
        assert report.problems == []
        assert "Fabric Manager" in gaps(report)

    def test_a_container_that_shares_the_hosts_processes(self, check):
        report = check("hgx", self.STOPPED, ".lock\nproc/2/comm = kthreadd")
        assert report.problems == ["fabric-manager-down"]
        assert report.commands("fabric-manager-down") == []

    def test_a_switch_that_is_passed_through(self, check):
        passed = "pci 0000:c4:00.0 10de:22a3 068000 vfio-pci"
        assert check("hgx", self.STOPPED, passed).problems == []

    @pytest.mark.parametrize("proof", ["proc/cpuinfo = flags : fpu vme", BRIDGE])
    def test_b200s_with_switches_of_their_own(self, check, proof):
        assert check("workstation", self.B200S, proof).problems == ["fabric-manager-down"]
        running = "proc/812/comm = nv-fabricmanage"
        assert check("workstation", self.B200S, proof, running)["verdict"] == "ok"

    def test_b200s_whose_switches_may_be_the_hypervisors(self, check):
        report = check("workstation", self.B200S, "proc/cpuinfo = flags : fpu hypervisor")
        assert report.problems == []
        assert "Fabric Manager" in gaps(report)


class TestFaults:
    RECOVERY = "[899100.1] NVRM: Xid (PCI:0000:01:00): 154, GPU recovery action changed from"
    UVM = "NVRM: nvGpuOpsReportFatalError: uvm encountered global fatal error 0x60"

    @pytest.mark.parametrize(
        ("time", "expected"), [(899900, "error"), (HOUR_AGO, "warning"), (WEEK_AGO, "note")]
    )
    def test_a_reset_may_have_left_no_trace(self, check, time, expected):
        assert severity(check("workstation", log(xid(48, time))), "gpu-fault") == expected

    @pytest.mark.parametrize(
        "line",
        [
            f"{RECOVERY} 0x1 (GPU Reset Required) to 0x0 (None)",
            "[899100.1] nvidia 0000:01:00.0: reset done",
            "[899100.1] pci 0000:01:00.0: [10de:2204] type 00 class 0x030000",
        ],
    )
    def test_recovery_clears_the_earlier_faults_of_that_gpu(self, check, line):
        assert check("two-gpus", log(xid(48), xid(79), line))["findings"] == []
        assert check("two-gpus", log(line, xid(48))).problems == ["gpu-fault"]
        assert check("two-gpus", log(xid(48, address="0000:02:00"), line)).problems == ["gpu-fault"]

    def test_no_reset_stands_in_for_a_restart(self, check):
        needs = f"{self.RECOVERY} 0x0 (None) to 0x2 (Node Reboot Required)"
        assert severity(check("workstation", log(xid(48, WEEK_AGO), needs)), "gpu-fault") == "error"

    @pytest.mark.parametrize(
        ("version", "time", "expected"),
        [
            ("535.183.01", WEEK_AGO, "error"),
            ("580.65.06", 899900, "error"),
            ("580.65.06", HOUR_AGO, "warning"),
            ("580.65.06", WEEK_AGO, "note"),
        ],
    )
    def test_newer_drivers_reload_uvm_in_silence(self, check, version, time, expected):
        report = check("workstation", driver(version), log(f"[{time}.1] {self.UVM}"))
        assert severity(report, "driver-uvm-broken") == expected

    def test_a_reload_that_the_kernel_tells_of(self, check):
        again = "[899950.1] nvidia_uvm: module uses symbols x from proprietary module nvidia"
        assert check("workstation", log(f"[899900.1] {self.UVM}", again))["findings"] == []

    def test_a_mig_instance_may_be_on_another_gpu(self, check):
        two = f"{only_gpu('20b0')}\npci 0000:02:00.0 10de:20b0 030200 nvidia"
        report = check("workstation", two, log(xid(48)), CUDA_VISIBLE_DEVICES="MIG-1234")
        assert severity(report, "gpu-fault") == "warning"

    @pytest.mark.parametrize(
        ("address", "age", "expected"),
        [("0000:01:00", 60, "warning"), ("0000:01:00", 4000, "note"), ("0000:02:00", 60, "note")],
    )
    def test_a_kernel_that_runs_on_the_one_visible_gpu(
        self, whycuda, tmp_path, address, age, expected
    ):
        events = log(xid(48, 900000 - age, address))
        root = unfold(tmp_path / "root", "two-gpus", events, CUDA_VISIBLE_DEVICES="0")
        snapshot = whycuda.run("snapshot", "--no-probe", "--root", root).stdout
        steps = [
            {"kind": step, "library": f"/{LIB}/libcuda.so.1", "outcome": "ok", "gpu": gpu}
            for step, gpu in [("load", -1), ("init", -1), ("devices", -1), ("kernel", 0)]
        ]
        probe = {"steps": steps, "gpus": [{"pci_address": "0000:01:00.0"}]}
        (tmp_path / "probed").write_text(json.dumps({**json.loads(snapshot), "probe": probe}))
        assert severity(whycuda.check(tmp_path / "probed"), "gpu-fault") == expected

    def test_an_unknown_xid_is_not_passed_over(self, check):
        assert "Xid 149" in gaps(check("workstation", log(xid(149))))


class TestContainers:
    COMPAT = "libcuda.so.580.65.06"

    @pytest.mark.parametrize(
        ("changes", "variables", "kind"),
        [
            ([], {}, "enroot"),
            ([".dockerenv"], {}, "enroot"),
            (["drop proc/self/mountinfo"], {}, "enroot"),
            (["drop proc/self/mountinfo\ndrop .lock"], {"ENROOT_PID": "7"}, "enroot"),
            (["drop proc/self/mountinfo\nrun/systemd/system/"], {"ENROOT_CACHE_PATH": "/c"}, None),
            (["drop .lock\nproc/mounts = tmpfs /proc/driver/nvidia tmpfs rw 0 0"], {}, "other"),
        ],
    )
    def test_recognition(self, check, changes, variables, kind):
        report = check("enroot", *changes, **variables)
        assert report["facts"]["platform"]["container"] == kind
        assert report.problems == []

    def test_enroot_without_the_drivers_libraries(self, check):
        report = check("enroot", f"drop {LIB}/libcuda*")
        assert report.problems == ["container-no-gpu-access"]
        assert "NVIDIA_VISIBLE_DEVICES" in report.text("container-no-gpu-access")

    @pytest.mark.parametrize("machine", ["docker", "enroot"])
    @pytest.mark.parametrize(
        "origin",
        [
            f"usr/local/cuda-13.0/compat/{COMPAT}",
            f"usr/local/cuda/compat/lib.real/{COMPAT}",
            f"proc/self/mountinfo = 9 8 0:5 /opt/compat/{COMPAT} /{LIB}/{COMPAT} ro - overlay o rw",
        ],
    )
    def test_mounted_compatibility_library(self, check, machine, origin):
        assert check(machine, library("libcuda", "580.65.06"), origin).problems == []

    @pytest.mark.parametrize(
        ("gpu", "problems"), [("20b0", []), ("2204", ["driver-compat-misused"])]
    )
    def test_a_program_that_loads_it(self, whycuda, tmp_path, gpu, problems):
        copies = [library("libcuda", "580.65.06", f) for f in (LIB, "usr/local/cuda/compat")]
        root = unfold(tmp_path / "root", "enroot", only_gpu(gpu), *copies)
        source = 'const char version[] = "580.65.06";'
        binaries.library(root / LIB / self.COMPAT, soname="libcuda.so.1", source=source)
        install_cuda_13_program(root, "sm_80")
        report = whycuda.check("/app/main", "--root", root)
        assert report.problems[:1] == problems
        assert not problems or "out of the image" in report.text(problems[0])

    def test_another_drivers_library_in_the_image(self, check):
        report = check("docker", library("libcuda", "580.65.06"))
        assert report.problems == ["driver-version-mismatch"]


class TestSalloc:
    SALLOC = {"SLURM_JOB_ID": "7", "SLURM_GPUS": "1", "SLURM_SUBMIT_HOST": "login1"}  # noqa: RUF012

    @pytest.mark.parametrize("more", [{}, {"CUDA_VISIBLE_DEVICES": ""}])
    def test_its_shell_is_on_the_login_node(self, check, more):
        report = check("ubuntu", **self.SALLOC, **more)
        assert "login node" in summary(report, "no-nvidia-gpu")
        assert report.commands("no-nvidia-gpu") == ["srun --pty bash"]
        assert report["facts"]["platform"]["slurm"] == "login"

    @pytest.mark.parametrize(
        ("change", "more"),
        [
            ("", {"SLURMD_NODENAME": "cpu1"}),
            ("proc/self/cgroup = 0::/system.slice/slurmstepd.scope/job_7/step_extern", {}),
        ],
    )
    def test_a_job_on_a_node_without_gpus(self, check, change, more):
        report = check("ubuntu", change, **self.SALLOC, **more)
        assert "job runs on a node" in summary(report, "no-nvidia-gpu")


class TestSetAside:
    @pytest.mark.parametrize("holder", ["vfio-pci", "pci-stub", "nouveau"])
    def test_an_old_card_that_cuda_never_sees(self, check, holder):
        report = check("workstation", f"{GT_710_ON} {holder}", log(xid(79, address="0000:02:00")))
        assert report["verdict"] == "ok"

    def test_one_that_nothing_drives(self, check):
        assert severity(check("workstation", GT_710_ON), "driver-unfit-for-gpu") == "warning"

    def test_it_does_not_choose_the_driver(self, check):
        new = "pci 0000:01:00.0 10de:2b85 030000"
        report = check("ubuntu", new, f"{GT_710_ON} vfio-pci")
        assert "nvidia-driver-580-open" in report.commands("driver-missing")[0]

    def test_it_is_not_why_the_module_is_down(self, check):
        report = check("driver-down", f"{GT_710_ON} vfio-pci")
        assert summary(report, "driver-not-loaded").endswith("is not loaded")

    def test_a_fitting_card_that_is_set_aside_does_not_help(self, check):
        report = check("workstation", "pci 0000:01:00.0 10de:2204 030000 vfio-pci", GT_710_ON)
        assert severity(report, "driver-unfit-for-gpu") == "error"


@pytest.mark.parametrize(
    ("change", "gap"),
    [
        ("proc/driver/nvidia/gpus/0000:01:00.0/information = GPU Excluded: Yes", "has taken a GPU"),
        ("pci 0000:01:00.0 10de:2204 030000", "has taken a GPU"),
        ("proc/driver/nvidia/version = unheard of", "libcuda is of the module's version"),
    ],
)
def test_what_the_files_leave_open_is_a_gap(check, change, gap):
    report = check("workstation", change)
    assert report.problems == []
    assert gap in gaps(report)
