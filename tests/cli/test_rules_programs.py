"""Plain programs and libraries as targets, on a GPU and on GPGPU-Sim."""

import pytest
from support import machines
from support.environments import (
    World,
    assert_finding,
    assert_healthy,
)

SIMULATOR = 'const char *g_gpgpusim_version_string = "GPGPU-Sim Simulator Version 4.2.0";'


@pytest.fixture(params=[(World.program, "/app/run"), (World.library, "/app/libkernels.so")])
def build(request, world):
    make, path = request.param
    world.cudart("/app", "12.4")

    def with_code(*code):
        make(world, path, needed=["libcudart.so.12"], runpath="$ORIGIN", containers=[code])
        return path

    return with_code


def test_it_is_judged_by_its_code_and_its_runtime(world, build):
    path = build("sm_80")
    report = world.check(path)
    assert_healthy(report)
    assert report["facts"]["frameworks"][0]["cuda"] == "12.4"
    assert_finding(world.check(path, gpu="H100", driver="580"), "gpu-too-new", "error", "sm_90")
    assert_finding(world.check(path, gpu="A100", driver="470"), "driver-too-old", "error", "12.4")
    world.remove("/app/libcudart.so.12")
    assert_finding(world.check(path), "library-missing", "error", "libcudart.so.12")


def test_a_little_ptx_is_compiled_quickly(world, build):
    assert_finding(world.check(build("compute_70")), "ptx-jit-stall", "note")


def test_a_program_without_cuda_gives_no_ok(world):
    world.program("/app/plain")
    report = world.check("/app/plain")
    assert (report["verdict"], report.problems) == ("unknown", [])


def test_a_truncated_library_as_the_target(world):
    world.library("/app/libkernels.so", containers=[["sm_80"]])
    world.truncate("/app/libkernels.so")
    assert_finding(world.check("/app/libkernels.so"), "library-corrupt", "error", "libkernels.so")


@pytest.fixture
def simulate(world):
    """Checks a program for CUDA 10.1 on a machine with no GPU."""
    world.root = machines.unfold(world.root.with_name("bare"), "ubuntu")
    world.library("/sim/libcudart.so", source=SIMULATOR)
    world.link("/sim/libcudart.so.10.1", "libcudart.so")
    world.cudart("/cuda", "10.1")
    world.library("/cuda/libcublas.so.10")

    def check(code, needed=(), path="/sim:/cuda"):
        needed = ["libcudart.so.10.1", *needed]
        world.program("/app/run", needed=needed, containers=[code], ptx_isa="6.4")
        return world.check("/app/run", LD_LIBRARY_PATH=path)

    return check


def test_the_simulator_needs_no_gpu(simulate):
    assert_healthy(simulate(["compute_70"]))


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_the_ok_of_a_simulated_program_names_the_simulator(simulate, world, form):
    simulate(["compute_70"])
    done = world.whycuda.run("check", "/app/run", f"--root={world.root}", f"--format={form}")
    assert "would stop run on the GPGPU-Sim simulator" in done.stdout
    assert "/sim/libcudart.so.10.1" in done.stdout


def test_the_simulator_behind_the_real_runtime_is_not_used(simulate):
    assert simulate(["compute_70"], path="/cuda:/sim").problems == ["no-nvidia-gpu"]


def test_the_simulator_with_a_shared_cublas(simulate):
    report = simulate(["compute_70"], ["libcublas.so.10"])
    assert_finding(report, "simulator-incompatible", "error", "libcublas.so.10", "/sim")


def test_the_simulator_with_no_ptx(simulate):
    assert_finding(simulate(["sm_70"]), "simulator-incompatible", "error", "PTX")
