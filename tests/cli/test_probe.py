"""The probe, on this machine with a mock driver. tests/mock/mock.h explains the scripts."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import binaries, machines, mocks
from support.command import BINARY, REPOSITORY
from support.running import PATIENCE, diagnosis, run, state_of, wait_until

DRIVER_STEPS = ["load", "init", "devices", "nvml", "context", "kernel"]
TARGET_STEPS = ["fatbin", "runtime", "cublas", "cudnn", "convolution", "dropout"]
CALLS = {
    "load": "cuDriverGetVersion",
    "init": "cuInit",
    "devices": "cuDeviceGetCount",
    "nvml": "nvmlInit_v2",
    "context": "cuDevicePrimaryCtxRetain",
    "kernel": "cuCtxSynchronize",
    "fatbin": "fatbin",
    "runtime": "cudaFree",
    "cublas": "cublasCreate_v2",
    "cudnn": "cudnnCreate",
    "convolution": "cudnnConvolutionForward",
    "dropout": "cudnnSetDropoutDescriptor",
}
# Changes what whycuda itself reads and may do. The probe inherits it, and is not affected.
SHIM = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <fcntl.h>
#include <unistd.h>
int open64(const char *path, int flags, ...) {
    if (getenv("SHIM_RELEASE") && !strcmp(path, "/proc/sys/kernel/osrelease"))
        path = getenv("SHIM_RELEASE");
    return syscall(SYS_openat, AT_FDCWD, path, flags, 0600);
}
int memfd_create(const char *name, unsigned flags) {
    return getenv("SHIM_NO_MEMFD") ? (errno = ENOSYS, -1) : syscall(SYS_memfd_create, name, flags);
}
int kill(pid_t pid, int signal) {
    return getenv("SHIM_NO_KILL") ? 0 : syscall(SYS_kill, pid, signal);
}
"""


class Rig:
    def __init__(self, folder, whycuda):
        self.folder, self.whycuda = folder, whycuda
        self.driver = mocks.install(folder / "driver", mocks.DRIVER)
        self.program = mocks.program(folder)
        self.log = folder / "calls"

    def env(self, script="", **variables):
        mock = {"WHYCUDA_MOCK": script, "WHYCUDA_MOCK_LOG": self.log}
        return {"LD_LIBRARY_PATH": self.driver, **mock, **variables}

    def check(self, script="", *flags, **variables):
        flags += () if "--no-probe" in flags else ("--probe",)
        return self.whycuda.json("check", self.program, *flags, env=self.env(script, **variables))

    def check_stuck(self, script, **variables):
        """Time runs out in the script's call. A busy machine gets longer to come that far."""
        for self.timeout in (1.5, 6, 24):
            self.log.unlink(missing_ok=True)
            began = time.monotonic()
            report = self.check(script, f"--timeout={self.timeout}", **variables)
            self.seconds = time.monotonic() - began
            reached = script.split("=")[0] in [name for _, name in self.calls()]
            if reached and "unfinished" not in outcomes(report).values():
                break
        return report

    def start(self, script, *flags, **options):
        env = {**self.whycuda.environment, **self.env(script)}
        return subprocess.Popen(
            [BINARY, "check", self.program, "--probe", *flags], env=env, **options
        )

    def calls(self):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [line.split() for line in lines]

    def children(self):
        return {int(pid) for pid, _ in self.calls()}

    def shim(self, **variables):
        path = binaries.library(self.folder / "shim.so", source=SHIM, libc=True)
        return {"LD_PRELOAD": path, **variables}

    def wsl(self):
        (self.folder / "release").write_text("5.15.153.1-microsoft-standard-WSL2\n")
        return self.shim(SHIM_RELEASE=self.folder / "release")


@pytest.fixture
def rig(tmp_path, whycuda):
    if whycuda.check()["facts"]["gpus"] or Path("/dev/dxg").exists():
        pytest.skip(
            "this machine's real GPUs would be judged beside the mock's; see ./dev gpu-test"
        )
    return Rig(tmp_path, whycuda)


def outcomes(report):
    return {step["step"]: step["outcome"] for step in report["facts"]["probe"]["steps"]}


def tried(report):
    return [fix["commands"] for f in report["findings"] for fix in f["fixes"] if fix["tried"]]


def gaps(report):
    return " ".join(f"{gap['what']}: {gap['why']}" for gap in report["unchecked"])


def wait_until_gone(pids):
    assert pids
    wait_until(lambda: all(state_of(pid) in (None, "Z") for pid in pids))


def test_every_step_passes_and_outranks_the_empty_bus(rig):
    report = rig.check()
    assert list(outcomes(report).items()) == [(s, "ok") for s in DRIVER_STEPS + TARGET_STEPS]
    assert (report["verdict"], report.problems) == ("ok", [])
    assert report["facts"]["driver"]["version"] == "580.65.06"
    assert report["facts"]["gpus"][0]["compute_capability"] == "8.6"
    assert report["facts"]["probe"]["gpus"][0]["uuid"] == "GPU-00112233-4455-6677-8899-aabbccddeeff"
    assert "GPU" not in gaps(report)
    assert len(rig.children()) == 1
    text = rig.whycuda.run("check", rig.program, "--probe", env=rig.env())
    assert "a kernel" in text.stdout and text.stderr == ""


@pytest.mark.parametrize("flags", [["--no-probe"], ["--gpu=H100"], ["--driver=580"], ["--root=/"]])
def test_no_probe_where_it_is_ruled_out(rig, flags):
    assert rig.check("", *flags)["facts"]["probe"] is None
    assert rig.calls() == []


def test_a_recorded_machine_says_that_it_was_not_called(whycuda, tmp_path):
    report = whycuda.json("check", "--root", machines.unfold(tmp_path / "root", "workstation"))
    assert "it was not called" in gaps(report)


def test_no_probe_without_a_libcuda_that_loads(rig):
    (rig.driver / "libcuda.so.1").write_bytes(b"")
    assert rig.check()["facts"]["probe"] is None


def test_the_driver_alone_where_there_is_no_target(rig):
    report = rig.whycuda.json("check", env=rig.env(), cwd=rig.folder)
    assert list(outcomes(report)) == DRIVER_STEPS and report["verdict"] == "ok"


@pytest.mark.parametrize("step", CALLS)
def test_a_hang_names_its_step(rig, step):
    report = rig.check_stuck(f"{CALLS[step]}=hang")
    assert list(outcomes(report).items())[-1] == (step, "hung")
    hung = report.finding("driver-hung")
    assert hung["severity"] == ("error" if step in DRIVER_STEPS and step != "nvml" else "warning")
    wait_until_gone(rig.children())


@pytest.mark.parametrize(
    ("gpus", "seconds", "severity"), [(1, 19, "error"), (8, 19, "warning"), (8, 119, "error")]
)
def test_a_server_gets_time_to_wake_its_gpus(rig, gpus, seconds, severity):
    path = rig.folder / "snapshot.json"
    rig.whycuda.run("snapshot", rig.program, "-o", path, env=rig.env(f"gpus={gpus}"))
    snapshot = json.loads(path.read_text())
    probe = snapshot["probe"]
    probe["gpus"], probe["steps"] = [], probe["steps"][:2]
    probe["steps"][1].update(outcome="hung", milliseconds=seconds * 1000)
    path.write_text(json.dumps(snapshot))
    assert rig.whycuda.json("check", path).finding("driver-hung")["severity"] == severity


@pytest.mark.parametrize("step", CALLS)
def test_a_crash_names_its_step(rig, step):
    report = rig.check(f"{CALLS[step]}=crash")
    assert list(outcomes(report).items())[-1] == (step, "crashed")
    assert "SIGSEGV" in report.text(
        "driver-crashed" if step in DRIVER_STEPS else "cuda-call-failed"
    )


@pytest.mark.parametrize(
    ("script", "cause", "severity", "words"),
    [
        ("cuInit=exit", "driver-crashed", "error", "ended the process"),
        ("cuInit=999", "driver-uvm-broken", "error", "CUDA_ERROR_UNKNOWN"),
        ("cuInit=802", "fabric-manager-down", "error", "cuInit returned 802"),
        ("cuInit=803", "driver-version-mismatch", "error", "803"),
        ("cuInit=805", "gpu-busy", "error", "MPS"),
        ("cuInit=2", "cuda-call-failed", "error", "ulimit -v"),
        ("cuInit=4242", "cuda-call-failed", "error", "4242"),
        ("cuInit=100 mig=0", "gpu-hidden", "error", "MIG"),
        ("cuDeviceGet=4242", "cuda-call-failed", "error", "listing the GPUs"),
        ("mode=3 holder=77 cuDevicePrimaryCtxRetain=46", "gpu-busy", "error", "process 77"),
        ("mode=2 cuDevicePrimaryCtxRetain=101", "gpu-busy", "error", "prohibited"),
        ("cuDevicePrimaryCtxRetain=214", "gpu-fault", "error", "ECC"),
        ("cuDevicePrimaryCtxRetain=2", "cuda-call-failed", "error", "OUT_OF_MEMORY"),
        ("nvmlInit_v2=9 cuDevicePrimaryCtxRetain=2", "gpu-memory-exhausted", "error", "used up"),
        ("free=20 holder=77", "gpu-memory-exhausted", "error", "process 77 (20000 MiB)"),
        ("free=700", "gpu-memory-exhausted", "warning", "700 of 24576 MiB"),
        ("ecc=3", "gpu-fault", "warning", "3 since"),
        ("cuLaunchKernel=wrong", "gpu-fault", "error", "wrong"),
        ("cuModuleLoadData=221", "driver-incomplete", "warning", "ptxjitcompiler"),
        ("fatbin=222", "ptx-too-new", "warning", "222"),
        (
            "cuda=11040 branch=470 cudaFree=35",
            "driver-too-old",
            "error",
            "cudaErrorInsufficientDriver",
        ),
        ("cublasCreate_v2=1", "cuda-call-failed", "error", "CUBLAS_STATUS_NOT_INITIALIZED"),
        ("cublasSgemm_v2=wrong", "cuda-call-failed", "error", "wrong numbers"),
        ("cudnnCreate=1001", "cuda-call-failed", "error", "CUDNN_STATUS_NOT_INITIALIZED"),
        ("cudnnConvolutionForward=wrong", "cuda-call-failed", "error", "wrong numbers"),
        ("cudnnConvolutionForward=abort", "library-missing", "warning", "libcudnn_cnn_infer"),
        ("cudnnSetDropoutDescriptor=5000", "cuda-call-failed", "error", "dropout state"),
    ],
)
def test_a_fault_finds_its_cause(rig, script, cause, severity, words):
    report = rig.check(script)
    assert (report.problems[0], report["findings"][0]["severity"]) == (cause, severity)
    assert words in report.text(cause)
    assert "program-error" not in report.problems and "(null)" not in str(report)


@pytest.mark.parametrize(
    ("script", "gap"),
    [
        ("mode=3", ""),
        ("mig=2", ""),
        ("free=700 nvmlDeviceGetMemoryInfo=3", ""),
        ("free=9000 holder=77", ""),
        ("cuInit=chatter", ""),
        ("cuInit=slow", ""),
        ("nvmlInit_v2=18", "nvmlInit_v2 returned 18"),
        ("cuModuleLoadData=223", "turned off"),
        ("cudnnConvolutionForward=3000", "algorithm"),
        ("cudnnConvolutionForward=3002", "algorithm"),
        ("cudnnSetDropoutDescriptor=2000", "sizes"),
        ("cuModuleLoadData=209", "own kernel"),
        ("cuModuleLoadData=218", "own kernel"),
        ("fatbin=200", "returned 200"),
        ("fatbin=209", "returned 209"),
        ("fatbin=302", "returned 302"),
        ("mig=2 free=2000", "another job may need it"),
        ("free=2000", "another job may need it"),
        ("cublasCreate_v2=killed", "killed from outside"),
    ],
)
def test_near_misses_raise_no_alarm(rig, script, gap):
    report = rig.check(script)
    assert report.problems == [] and gap in gaps(report)


def test_a_missing_entry_point_skips_its_step(rig):
    mocks.install(rig.driver, ["libcuda.so.1"], without=["cuLaunchKernel", "cuDeviceGetUuid"])
    report = rig.check()
    assert outcomes(report)["kernel"] == "skipped" and report.problems == []
    assert "has no cuLaunchKernel" in gaps(report)


def test_a_cudnn_without_code_for_the_gpu_is_a_fault(rig):
    report = rig.check("cudnnConvolutionForward=3007")
    assert (outcomes(report)["convolution"], report["verdict"]) == ("failed", "broken")


def test_a_full_gpu_under_wsl_can_still_take_a_job(rig):
    assert rig.check("free=20", **rig.wsl())["verdict"] == "degraded"


def test_a_full_gpu_gets_no_context(rig):
    rig.check("free=700")
    assert "cuDevicePrimaryCtxRetain" not in [name for _, name in rig.calls()]


def test_a_busy_gpu_beside_a_free_one(rig):
    script = "gpus=4 mode=3 cuDevicePrimaryCtxRetain@2=46"
    report = rig.check(script, CUDA_VISIBLE_DEVICES="2,3")
    assert (report["verdict"], report.problems) == ("degraded", ["gpu-busy"])
    assert report.commands("gpu-busy")[0] == "export CUDA_VISIBLE_DEVICES=3"
    assert outcomes(report)["dropout"] == "ok"


def test_the_gpu_that_the_driver_names_is_judged_against_all_the_code(rig):
    rig.program = mocks.program(rig.folder / "big", [["sm_70"]] * 9 + [["sm_70", "sm_90"]] * 90)
    assert rig.check("capability=90").problems == []
    report = rig.check("capability=120 fatbin=209")
    assert report.problems == ["gpu-too-new"] and report["verdict"] == "broken"
    assert "209" in report.text("gpu-too-new")


def test_findings_of_the_files_keep_their_severity(rig):
    (rig.folder / "lib" / "libcublas.so.12").unlink()
    report = rig.check("cuInit=999")
    assert report.finding("library-missing")["severity"] == "error"
    assert report.finding("driver-uvm-broken")["severity"] == "error"


@pytest.mark.parametrize(
    ("script", "outcome", "cause"),
    [
        ("cudnnCreate=compile", "compiling", "ptx-jit-stall"),
        ("cudnnCreate=spin", "hung", "driver-hung"),
        ("cuCtxSynchronize=compile", "hung", "driver-hung"),
    ],
)
def test_a_compile_is_told_from_a_hang(rig, script, outcome, cause):
    binaries.library(rig.driver / "libnvidia-ptxjitcompiler.so.1")
    report = rig.check_stuck(script)
    assert list(outcomes(report).values())[-1] == outcome and report.problems == [cause]


def test_many_slow_steps_are_no_hang(rig):
    report = rig.check("gpus=8 cuDevicePrimaryCtxRetain=slow", "--timeout=10")
    assert report.problems == [] and "--timeout" in gaps(report)


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ("gpus=4 poison=2", "export CUDA_VISIBLE_DEVICES=0,1,3"),
        ("gpus=2 order=1", "export CUDA_DEVICE_ORDER=PCI_BUS_ID"),
    ],
)
def test_wsl_gets_the_setting_that_was_seen_to_work(rig, script, command):
    report = rig.check(script, **rig.wsl())
    assert report.problems == ["wsl-multi-gpu-init"] and tried(report) == [[command]]
    assert len(rig.children()) == 1 + len(report["facts"]["probe"]["retries"])
    name, value = command.removeprefix("export ").split("=")
    assert rig.check(script, **rig.wsl(), **{name: value}).problems == []


def test_one_gpu_under_wsl_is_not_retried(rig):
    report = rig.check("cuInit=2", **rig.wsl())
    assert "wsl-multi-gpu-init" not in report.problems and len(rig.children()) == 1


def test_retries_keep_to_the_gpus_that_were_given(rig):
    report = rig.check("gpus=8 poison=5", CUDA_VISIBLE_DEVICES="5,6")
    assert [retry["value"] for retry in report["facts"]["probe"]["retries"]] == ["5", "6"]
    assert report.problems == ["gpu-fault"]
    assert tried(report) == [["export CUDA_VISIBLE_DEVICES=6"]]


@pytest.mark.parametrize(
    ("soname", "script", "cause"),
    [
        ("libcudnn.so.7", "cudnnCreate=1001", "library-shadowed"),
        ("libcuda.so.1", "cuInit=803", "library-shadowed"),
    ],
)
def test_a_retry_without_the_suspect_entry(rig, soname, script, cause):
    stray = mocks.install(rig.folder / "stray", [soname], script)
    path = f"{stray}:{rig.driver}"
    report = rig.check(LD_LIBRARY_PATH=path)
    assert report.problems == [cause]
    assert tried(report) == [[f"export LD_LIBRARY_PATH={rig.driver}"]]
    assert len(rig.children()) == 2
    assert (
        "(seen to work)"
        in rig.whycuda.run(rig.program, "--probe", env=rig.env(LD_LIBRARY_PATH=path)).stdout
    )


def test_a_retry_that_fails_too_blames_no_entry(rig):
    stray = mocks.install(rig.folder / "stray", ["libcudnn.so.7"])
    report = rig.check("cudnnCreate=1001", LD_LIBRARY_PATH=f"{stray}:{rig.driver}")
    assert tried(report) == [] and report.problems[0] != "library-shadowed"


def test_explain_here_asks_the_driver(rig):
    paste = "RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable\n"
    env = rig.env("mode=3 holder=77 cuDevicePrimaryCtxRetain=46")
    words = ["explain", "--here", "--target", rig.program]
    report = rig.whycuda.json(*words, "--probe", input=paste, env=env)
    assert report.problems[0] == "gpu-busy" and "process 77" in report.text("gpu-busy")
    assert rig.whycuda.json(*words, "--no-probe", input=paste, env=env)["facts"]["probe"] is None


@pytest.mark.parametrize("flags", [[], ["--no-probe"]])
def test_run_asks_the_driver_after_a_failure(rig, flags):
    fail = "echo 'RuntimeError: CUDA error: out of memory' >&2; exit 1"
    done = rig.whycuda.run(
        "run", *flags, "--", "/bin/sh", "-c", fail, env=rig.env("free=20 holder=77")
    )
    assert ("process 77" in done.stderr) == (not flags), done.stderr


@pytest.mark.parametrize(
    "message",
    [
        "RuntimeError: CUDA error: out of memory",
        "RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 2: out of memory",
    ],
)
def test_what_a_retry_showed_outranks_a_guess(rig, message):
    env = rig.env("gpus=2 poison=1")
    explained = rig.whycuda.json("explain", "--here", input=message + "\n", env=env)
    fail = ["/bin/sh", "-c", 'echo "$0" >&2; exit 1', message]
    for report in (explained, diagnosis(run(rig.whycuda, fail, "--json", env=env))):
        assert report.problems[0] == "gpu-fault" and "gpu-memory-exhausted" not in report.problems
        assert tried(report) == [["export CUDA_VISIBLE_DEVICES=0"]]


def test_what_a_retry_showed_does_not_explain_a_compiler_s_error(rig):
    paste = "nvcc fatal   : Unsupported gpu architecture 'compute_120'\n"
    report = rig.whycuda.json("explain", "--here", input=paste, env=rig.env("gpus=2 poison=1"))
    assert report.problems[0] == "toolkit-arch-unsupported"


def test_run_keeps_to_the_timeout(rig):
    fail = ["/bin/sh", "-c", "echo 'RuntimeError: CUDA error: unknown error' >&2; exit 1"]
    done = run(rig.whycuda, fail, "--json", "--timeout=1", env=rig.env("cuInit=hang"), patience=15)
    assert done.returncode == 1 and diagnosis(done).problems


def test_it_ends_in_time_when_the_child_cannot_be_killed(rig):
    shim = rig.shim(SHIM_NO_KILL=1)

    def ends_in_time():
        assert "driver-hung" in rig.check_stuck("cuInit=hang", **shim).problems
        return rig.seconds < rig.timeout + 1

    assert any(ends_in_time() for _ in range(5))  # a busy machine can delay any one run


def test_the_child_dies_with_whycuda(rig):
    with rig.start("cuInit=hang") as process:
        wait_until(rig.calls)
        process.kill()
    wait_until_gone(rig.children())


def test_a_temporary_file_where_memory_cannot_be_run(rig):
    folder = rig.folder / "tmp"
    folder.mkdir()
    os.utime(folder, (0, 0))
    assert rig.check(**rig.shim(SHIM_NO_MEMFD=1, TMPDIR=folder))["verdict"] == "ok"
    assert folder.stat().st_mtime > 0 and not list(folder.iterdir())


def test_odd_parents_do_not_matter(rig):
    def be_odd():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        os.close(0)
        os.close(2)

    with rig.start("cuInit=crash", stdout=subprocess.PIPE, preexec_fn=be_odd) as process:
        assert b"SIGSEGV" in process.stdout.read()


@pytest.mark.parametrize("script", ["cuInit=hang", ""])
def test_progress_on_a_terminal_after_one_second(rig, script):
    ours, theirs = pty.openpty()
    began, seen = time.monotonic(), b""

    def read_until(pattern):
        nonlocal seen
        while not re.search(pattern, seen):
            assert select.select([ours], [], [], PATIENCE)[0], seen
            seen += os.read(ours, 4096)

    with rig.start(script, stdout=subprocess.DEVNULL, stderr=theirs) as process:
        if script:
            read_until(rb"starting CUDA \(\d+ s\)")
            os.kill(*rig.children(), signal.SIGKILL)
        process.wait(PATIENCE)
    quick = time.monotonic() - began < 1
    os.write(theirs, b"#")
    read_until(b"#")
    os.close(ours)
    os.close(theirs)
    assert seen == b"#" or (not quick and seen.endswith(b"\r\x1b[K#"))


@pytest.mark.parametrize("value", ["0", "soon", "3 parsecs", "nan", "1e9"])
def test_a_bad_timeout_is_refused(whycuda, value):
    done = whycuda.run(f"--timeout={value}")
    assert done.returncode == 2 and "--timeout takes" in done.stderr


@pytest.mark.parametrize(("script", "failed"), [("", False), ("cuLaunchKernel=wrong", True)])
def test_the_trial_for_real_hardware_can_tell(rig, script, failed):
    trial = [sys.executable, REPOSITORY / "tests/gpu/on_hardware.py", BINARY, rig.program]
    env = {**rig.whycuda.environment, **rig.env(script)}
    done = subprocess.run(
        [*trial, "--snapshots", rig.folder], env=env, capture_output=True, text=True, check=False
    )
    assert "ok    init" in done.stdout and "ok    CUDA_VISIBLE_DEVICES=-1" in done.stdout, (
        done.stderr
    )
    assert ("FAIL  kernel" in done.stdout) == failed
    assert done.returncode == failed, done.stdout
    assert rig.whycuda.check(rig.folder / "mock-gpu-580.65.06.json")["facts"]["probe"]


@pytest.mark.parametrize(
    "script", ["", "gpus=2 poison=0", "free=20 holder=77", "cuInit=crash", "cudnnCreate=1001"]
)
def test_a_snapshot_keeps_what_the_driver_said(rig, script):
    path = rig.folder / "snapshot.json"
    assert (
        rig.whycuda.run(
            "snapshot", rig.program, "--probe", "-o", path, env=rig.env(script)
        ).returncode
        == 0
    )
    live, replayed = rig.check(script), rig.whycuda.json("check", path)
    assert (replayed.problems, tried(replayed)) == (live.problems, tried(live))
    assert (outcomes(replayed), replayed["verdict"]) == (outcomes(live), live["verdict"])
    assert "00112233" not in path.read_text()
    assert rig.whycuda.json("check", path, "--gpu=H100")["facts"]["probe"] is None


def test_plan_asks_the_driver_for_gpus_that_no_file_names(rig):
    words = ["plan", "torch==2.5.1", "--python-version=3.12"]
    report = rig.whycuda.json(*words, env=rig.env())
    assert report["facts"]["gpus"][0]["compute_capability"] == "8.6"
    assert report["plans"][0]["driver"] is None
    assert rig.whycuda.run(*words, "--no-probe", env=rig.env()).returncode == 2


def test_diff_and_fleet_tell_nodes_apart_by_what_the_driver_said(rig):
    nodes = rig.folder / "nodes"
    nodes.mkdir()
    for name, script in {"a": "", "b": "", "c": "cudnnCreate=crash"}.items():
        rig.whycuda.run("snapshot", rig.program, "--probe", "-o", nodes / name, env=rig.env(script))
    assert [group["nodes"] for group in rig.whycuda.json("fleet", nodes)["groups"]] == [
        ["c"],
        ["a", "b"],
    ]
    change = rig.whycuda.json("diff", nodes / "a", nodes / "c")["changes"][0]
    assert (change["what"], change["b"], change["matters"]) == ("probe", "cuDNN: crashed", True)


@pytest.mark.parametrize("call", ["cuInit", "cuDevicePrimaryCtxRetain"])
def test_waiting_for_mps_is_no_hung_driver(rig, call):
    (rig.folder / "control").touch()
    report = rig.check_stuck(f"{call}=hang", CUDA_MPS_PIPE_DIRECTORY=rig.folder)
    assert "gpu-busy" in report.problems and "driver-hung" not in report.problems
    assert "MPS" in report.finding("gpu-busy")["summary"]
    assert not any(fix["needs_restart"] for fix in report.finding("gpu-busy")["fixes"])


def test_a_hang_without_an_mps_daemon_is_the_drivers(rig):
    report = rig.check_stuck("cuInit=hang", CUDA_MPS_PIPE_DIRECTORY=rig.folder)
    assert report.problems[0] == "driver-hung"
