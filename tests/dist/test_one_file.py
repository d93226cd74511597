"""The static program on an old cluster: glibc 2.17, no root, and nowhere to write.

The root is conda-forge's sysroot, and the driver a mock built against it. The other processor's
program runs under qemu-user, which is registered in a private namespace and not on this machine.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from lab.packages import ensure
from support import images, mocks
from support.environments import World
from support.release import released

from dist import debian, notices

SYSROOTS = {"x86_64": "probe", "aarch64": "sysroot-aarch64"}
ELF_MACHINES = {"x86_64": 0x3E, "aarch64": 0xB7}
NOBODY = 65534
SURROUNDINGS = r"""
#include <gnu/libc-version.h>
#include <stdio.h>
#include <unistd.h>
int main(void) {
    int writable = access("/home/me", W_OK) == 0;
    return printf("%s %d %d", gnu_get_libc_version(), (int)getuid(), writable) < 0;
}
"""
REGISTER = 'mount -t binfmt_misc none "$1" && printf %s "$2" >"$1/register" && shift 2 && exec "$@"'


class Cluster:
    def __init__(self, processor, folder):
        self.processor, self.root = processor, folder / "root"
        sysroot = next(ensure(SYSROOTS[processor]).glob(f"{processor}-conda-linux-gnu/sysroot"))
        self.compiler = [f"{processor}-linux-gnu-gcc", f"--sysroot={sysroot}"]
        self.compiler += [f"-B{sysroot}/usr/lib64", "-isystem", f"{sysroot}/usr/include"]
        self.compiler += [f"-L{sysroot}/usr/lib64", f"-L{sysroot}/lib64"]
        for name in ("proc", "dev", "tmp", "home/me", "lib64"):
            (self.root / name).mkdir(parents=True)
        for library in sysroot.glob("lib64/*.so*"):
            shutil.copy(library, self.root / "lib64")
        (self.root / "lib").symlink_to("lib64")
        shutil.copy(released(f"whycuda-*-linux-{processor}"), self.root / "whycuda")
        mocks.install(self.root / "lib64", mocks.DRIVER, compiler=self.compiler)

    def compile(self, name, source, *flags):
        command = [*self.compiler, "-xc", "-", "-xnone", *flags, "-o", self.root / name]
        subprocess.run(command, input=source, text=True, check=True)

    def emulation(self):
        if self.processor == platform.machine():
            return []
        magic = r"\x7fELF" + r"\x00" * 14 + rf"\x{ELF_MACHINES[self.processor]:02x}"
        mask = r"\xff" * 4 + r"\x00" * 14 + r"\xff"
        rule = f":qemu:M::{magic}:{mask}:{shutil.which(f'qemu-{self.processor}-static')}:F"
        return ["unshare", "-Urm", "sh", "-c", REGISTER, "-", "/proc/sys/fs/binfmt_misc", rule]

    def run(self, *command, env=None, **options):
        subprocess.run(["chmod", "-R", "a+rX", self.root.parent], check=True)
        jail = ["bwrap", "--unshare-user", "--unshare-net", "--uid", "1000", "--gid", "1000"]
        jail += ["--ro-bind", self.root, "/", "--bind", "/proc", "/proc", "--chdir", "/home/me"]
        jail += ["--dev-bind", "/dev", "/dev", "--tmpfs", "/dev/shm", "--remount-ro", "/dev/shm"]
        nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        done = subprocess.run(
            [*self.emulation(), *jail, *command],
            env={"HOME": "/home/me", "PATH": "/usr/bin:/bin", **(env or {})},
            cwd="/",
            capture_output=True,
            **nobody,
            **options,
        )
        assert done.returncode in (0, 1) and not done.stderr, done.stderr
        return done.stdout.decode()

    def json(self, *arguments, **options):
        return json.loads(self.run("/whycuda", *arguments, "--json", **options))


@pytest.fixture(params=SYSROOTS)
def processor(request):
    return request.param


@pytest.fixture
def cluster(processor):
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        yield Cluster(processor, Path(folder))


def outcomes(report):
    return {step["step"]: step["outcome"] for step in report["facts"]["probe"]["steps"]}


def test_it_is_static_and_small(processor):
    program = released(f"whycuda-*-linux-{processor}")
    headers = subprocess.check_output(["readelf", "-ld", program], text=True)
    assert "LOAD" in headers and "INTERP" not in headers and "NEEDED" not in headers
    assert program.stat().st_size < 6_000_000
    assert bytes(debian.CACHE) not in program.read_bytes()


def test_the_cluster_is_old_and_closed(cluster):
    cluster.compile("surroundings", SURROUNDINGS)
    assert cluster.run("/surroundings") == "2.17 1000 0"


def test_the_probe_runs_every_step(cluster):
    libraries = mocks.install(cluster.root / "lib64", mocks.LIBRARIES, compiler=cluster.compiler)
    needed = ["-Wl,--no-as-needed", *(libraries / name for name in mocks.LIBRARIES), "-ldl"]
    cluster.compile("train", "int main(void) { return 0; }", *needed)
    report = cluster.json("check", "--probe", "/train")
    steps = outcomes(report)
    assert {steps[name] for name in ("init", "nvml", "kernel", "cublas", "convolution")} == {"ok"}
    assert report["verdict"] == "ok"


def test_a_crash_in_the_driver_is_a_finding(cluster):
    report = cluster.json("check", env={"WHYCUDA_MOCK": "cuInit=crash"})
    assert "driver-crashed" in [finding["id"] for finding in report["findings"]]


def test_the_tables_and_the_decoder_are_inside(cluster):
    text = "torch 1.13.1+cu117, RTX 5090\n请帮忙看看 CUDA error: no kernel image is available"
    finding = cluster.json("explain", input=text.encode("utf-16"))["findings"][0]
    assert finding["id"] == "gpu-too-new"
    assert any("请帮忙看看" in evidence["text"] for evidence in finding["evidence"])
    assert cluster.json("plan", "torch", "--gpu=H100", "--driver=580")["plans"]


@pytest.mark.parametrize("form", ["gzip", "xz", "zstd", "lz4", "layers"])
def test_it_reads_images_with_no_library_installed(cluster, whycuda, tmp_path, form):
    world = World(tmp_path / "image", whycuda)
    world.torch("2.5.1", "12.4", code=["sm_80"])
    if form == "layers":
        files = images.oci_files([images.zstd(images.tar_of(world.root))], "+zstd", PATH="/env/bin")
        image = images.tar_with(files)
    else:
        image = images.sif(images.squashfs(world.root, form))
    (cluster.root / "image").write_bytes(image)
    report = cluster.json("check", "/image", "--python=/env", "--gpu=RTX 5090", "--driver=580")
    assert "gpu-too-new" in [finding["id"] for finding in report["findings"]]


def test_the_notices_are_inside_and_beside_it(cluster):
    beside = released(f"THIRD-PARTY-NOTICES-{cluster.processor}.txt").read_text()
    assert beside in cluster.run("/whycuda", "licenses")
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in beside and "Jean-loup Gailly" in beside


def test_no_library_is_under_the_gpl_alone():
    for library in notices.FETCHED + notices.OF_TOOLCHAIN:
        assert not re.search(r"\bA?GPL(?!.* WITH GCC-exception)", library.license), library


def test_a_library_without_a_notice_stops_the_build():
    with pytest.raises(SystemExit, match=r"liblzo2\.a"):
        notices.require_covered("/usr/lib/libc.a(printf.o)\n/usr/lib/liblzo2.a(lzo1x_d2.o)")
