"""Installed packages whose versions are not plain releases, and machines without any Python."""

import pytest
from support import binaries
from support.environments import SITE, assert_finding, assert_healthy

NIGHTLY = "2.6.0.dev20241112"


@pytest.mark.parametrize(
    ("torch", "name", "release", "requires"),
    [
        (NIGHTLY + "+cu124", "torchvision", "0.20.0.dev20241112+cu124", f"torch=={NIGHTLY}+cu124"),
        (NIGHTLY, "torchaudio", "2.5.0.dev20241113", "torch (==2.6.0.dev20241113)"),
        (NIGHTLY, "xformers", "0.0.29.dev941", "torch>=2.6"),
        ("2.5.0a0+872d972e41.nv24.8", "torchvision", "0.20.0a0", "torch"),
        ("2.5.0a0+git1234567", "torchvision", "0.20.0", "torch==2.5.0"),
        ("2.5.0a0+git1234567", "torchvision", "0.20.0a0+abc", "torch===2.5.0a0+git1234567"),
        ("2.5.0rc1", "xformers", "0.0.99", "torch<2.5.0rc2"),
        ("2.5.1.post303", "torchvision", "0.20.1", "torch==2.5.1"),
        ("2.5.1", "xformers", "0.0.99", "torch>=1.7.*"),
    ],
)
def test_a_pre_release_goes_with_the_companions_of_its_series(
    world, torch, name, release, requires
):
    world.torch(torch)
    world.distribution(name, release, [requires])
    assert_healthy(world.check())


def test_a_nightly_beside_an_earlier_companion_is_not_sent_to_a_release(world):
    world.torch(NIGHTLY)
    world.distribution("torchvision", "0.20.1", ["torch==2.5.1"])
    report = world.check()
    assert_finding(report, "package-mismatch", "error", "torchvision")
    assert "together" in report.text("package-mismatch")
    assert "torchvision==" not in str(report.commands("package-mismatch"))


@pytest.mark.parametrize(
    ("jaxlib", "requires", "fits"),
    [
        ("0.4.31.dev20240702", "jaxlib<=0.4.31.dev20240701,>=0.4.30", True),
        ("0.4.31.dev20240702", "jaxlib<=0.4.31,>=0.4.31", True),
        ("0.4.32.dev20240802", "jaxlib<=0.4.31,>=0.4.31", False),
    ],
)
def test_jax_goes_by_the_numbers_of_jaxlib(world, jaxlib, requires, fits):
    world.distribution("jax", "0.4.31", [requires])
    world.distribution("jaxlib", jaxlib)
    assert ("package-mismatch" not in world.check().problems) == fits


def test_metadata_with_crlf_ends_at_its_description(world):
    world.torch()
    world.distribution("xformers", "0.0.99")
    headers = "Name: xformers\r\n\r\nRequires-Dist: torch==1.0\r\n"
    world.path(f"{SITE}/xformers-0.0.99.dist-info/METADATA").write_bytes(headers.encode())
    assert_healthy(world.check())


@pytest.mark.parametrize("command", ["check", "snapshot"])
@pytest.mark.parametrize("damage", ["needs a missing library", "needs cudart", "is cut short"])
def test_a_broken_driver_library_without_a_python(whycuda, tmp_path, command, damage):
    needed = "libcudart.so.12" if "cudart" in damage else "libabsent.so.1"
    library = binaries.library(tmp_path / "libcuda.so.1", needed=[needed])
    if damage == "is cut short":
        library.write_bytes(library.read_bytes()[:200])
    done = whycuda.run(command, env={"LD_LIBRARY_PATH": tmp_path}, cwd=tmp_path, statuses=(0, 1))
    assert done.stdout
