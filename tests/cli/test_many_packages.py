"""An environment with many GPU packages: the report stays short, and nothing is said twice."""

import shutil

import pytest
from support import mocks
from support.command import REPOSITORY
from support.environments import PREFIX, SYSTEM, assert_finding, assert_healthy, compiled
from test_html import page_of
from test_probe import rig  # noqa: F401

PARTS = [f"part{letter}" for letter in "abcdefghijkl"]


def install(world, name, requires=(), needed=(), **options):
    path = f"{name}/_C.cpython-312-x86_64-linux-gnu.so"
    world.distribution(name, "1.0", requires, files=[path])
    world.cudart(SYSTEM, "12.1")
    world.library(path, containers=[["sm_86"]], needed=["libcudart.so.12", *needed], **options)


@pytest.fixture
def server(world):
    """What the user asked for requires a dozen packages, and starts without each."""
    world.torch(cuda="12.1")
    install(world, "server", ["torch", *PARTS])
    for name in PARTS:
        install(world, name)
    return world


def printed(world, *flags):
    return world.whycuda.run("check", PREFIX, f"--root={world.root}", *flags).stdout


def test_the_parts_of_a_healthy_environment_share_a_row(server):
    assert_healthy(server.check())
    first, _, *rows = printed(server).split("\n\nNot checked")[0].splitlines()
    assert first == "ok: found nothing that would stop torch 2.5.1 and server 1.0 on this machine"
    assert [row.split(None, 1) for row in rows[3:]] == [
        ["torch", "2.5.1, built for CUDA 12.1"],
        ["server", "1.0, built for CUDA 12"],
        ["optional", "parta, partb, partc and 9 more (see --verbose)"],
    ]
    assert all(f"\n  {name} " in printed(server, "--verbose") for name in PARTS)
    for form in ("markdown", "html"):
        assert "partc and 9 more" in printed(server, f"--format={form}")
        assert "partl" not in printed(server, f"--format={form}")


def test_many_packages_that_were_all_asked_for(world):
    for name in PARTS:
        install(world, name)
    text = printed(world)
    assert "would stop parta 1.0, partb 1.0 and 10 more on this machine\n" in text
    assert "\n  parth " in text
    assert ["also", "parti, partj, partk and partl"] in [r.split(None, 1) for r in text.split("\n")]


def test_two_notes_are_shown_and_the_rest_counted(world):
    world.torch(cuda="12.4")
    world.distribution("triton", "3.1.0")
    arguments = ["check", PREFIX, f"--root={world.root}"]
    notes = [finding["summary"] for finding in world.check()["findings"]]
    assert len(notes) == len(world.check().notes) > 2
    rest = f"{len(notes) - 2} more"
    text, markdown = printed(world), printed(world, "--format=markdown")
    assert text.count("\nNote: ") == 2 and f"\n{rest} note" in text
    assert markdown.split("**Harmless:**\n\n")[1].split("\n\n")[0].count("\n") == 2
    assert f"- {rest} note" in markdown
    assert all(note in printed(world, "--verbose") for note in notes)
    (folded,) = page_of(world.whycuda, *arguments).find("rest")
    assert "open" not in folded.attributes and len(folded.find("finding")) == len(notes) - 2


def test_a_stub_that_all_would_load_is_one_finding(server):
    server.stub("/stubs/libcuda.so.1")
    report = server.check(LD_LIBRARY_PATH="/stubs")
    assert_finding(report, "driver-stub-loaded", "error")
    assert report.finding("driver-stub-loaded")["package"] is None


def test_a_stub_that_only_a_dispensable_part_loads_is_a_warning(server):
    server.stub("/stubs/libcuda.so.1")
    install(server, "partc", rpath="/stubs", needed=["libcuda.so.1"])
    assert_finding(server.check(), "driver-stub-loaded", "warning", "for partc alone")


def test_nvcc_is_not_compared_with_a_discovered_package(world):
    install(world, "kernels")
    world.write("/usr/local/cuda/bin/nvcc").chmod(0o755)
    world.write("/usr/local/cuda/include/cuda.h", "#define CUDA_VERSION 11080\n")
    assert world.check()["findings"] == []
    world.torch(cuda="12.1")
    assert world.check().notes == ["toolkit-mismatch"]


@pytest.mark.parametrize(
    ("nvcc", "variables", "cause"),
    [
        (None, {}, "toolkit-missing"),
        (12010, {"CUDA_HOME": "/nowhere"}, "toolkit-missing"),
        (11080, {}, "toolkit-mismatch"),
        (12040, {}, None),
    ],
)
def test_a_package_that_runs_nvcc_needs_one_that_fits(world, tmp_path, nvcc, variables, cause):
    table = (REPOSITORY / "data/packages.tsv").read_text(encoding="utf-8")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/packages.tsv").write_text(f"{table}jit\t-\thost=torch compiles=nvcc\tx\n")
    world.torch(cuda="12.1")
    world.distribution("jit", "1.0", ["torch"])
    if nvcc:
        world.write("/usr/local/cuda/bin/nvcc").chmod(0o755)
        world.write("/usr/local/cuda/include/cuda.h", f"#define CUDA_VERSION {nvcc}\n")
    assert world.check(**variables).problems == []
    report = world.check(PREFIX, f"--data={tmp_path}/data", **variables)
    if cause:
        assert_finding(report, cause, "warning", "jit compiles its GPU code at first use")
        assert report.finding(cause)["package"] == "jit" and report.finding(cause)["fixes"]
    else:
        assert report.problems == []


@pytest.mark.parametrize(("with_runtime", "starts"), [([], 1), (["a"], 1), (["b", "c"], 2)])
def test_the_probe_starts_again_only_for_libraries_not_yet_tried(rig, with_runtime, starts):  # noqa: F811
    prefix = rig.folder / "env"
    site = prefix / "lib/python3.12/site-packages"
    runtime = mocks.install(rig.folder / "lib", ["libcudart.so.12"]) / "libcudart.so.12"
    for name in "abcd":
        (site / f"{name}-1.dist-info").mkdir(parents=True)
        (site / f"{name}-1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (site / f"{name}-1.dist-info/RECORD").write_text(f"{name}.so,,\n")
        needs = {"needed": [runtime], "runpath": str(runtime.parent)}
        options = needs if name in with_runtime else {}
        shutil.copy(compiled("k.so", containers=[["sm_86"]], **options), site / f"{name}.so")
    (prefix / "pyvenv.cfg").write_text("home = /usr/bin\nversion = 3.12.1\n")
    (prefix / "bin").mkdir()
    (prefix / "bin/python").touch(0o755)
    report = rig.whycuda.json("check", prefix, "--probe", env=rig.env())
    assert len(report["facts"]["gpu_packages"]) == 4
    assert [name for _, name in rig.calls()].count("cuLaunchKernel") >= 1
    assert len(rig.children()) == starts
