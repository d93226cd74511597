"""Images as targets: every format, their layers and variables, and what is put into them."""

import hashlib
import io
import json
import random
import struct
import tarfile
import zlib

import pytest
from support import binaries, images, machines
from support.environments import SITE, SYSTEM, assert_healthy, compiled, loaded
from support.image_world import Image
from support.images import COMPRESSORS, docker_save, oci_files, tar_of, tar_with
from support.terminal import on_terminal

A100 = {"gpu": "A100", "driver": "580.65.06"}
RUNTIME = f"{SITE}/nvidia/cuda_runtime/lib"[1:]
REQUIRE = "cuda>=12.4 brand=tesla,driver>=470,driver<471 brand=geforce,driver>=535,driver<536"


@pytest.fixture
def image(tmp_path, whycuda):
    image = Image(tmp_path, whycuda)
    image.torch(cudnn="9.1.0", code=["sm_80", "sm_86"], route="runpath")
    return image


FORMATS = {
    "folder": lambda i: i.root,
    "root tar": lambda i: i.save(tar_of(i.root)),
    "sif": lambda i: i.sif(),
    "simg": lambda i: i.save(images.LAUNCHER + images.squashfs(i.root, "xz")),
    "squashfs": lambda i: i.save(images.squashfs(i.root, "zstd")),
    "docker": lambda i: i.docker(),
    "oci layout": lambda i: i.layout(oci_files([tar_of(i.root)], "gzip")),
    "oci gzip": lambda i: i.save(tar_with(oci_files([tar_of(i.root)], "gzip"))),
    "oci zstd": lambda i: i.save(tar_with(oci_files([tar_of(i.root)], "zstd"))),
    "oci twice": lambda i: i.save(images.zstd(tar_with(oci_files([tar_of(i.root)], "gzip")))),
    **{
        f"docker {name}": lambda i, name=name: i.save(COMPRESSORS[name](i.docker().read_bytes()))
        for name in ("gzip", "zstd", "xz", "bzip2")
    },
}


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_facts_of_the_folder(image, whycuda, kind):
    path = FORMATS[kind](image)
    report = whycuda.check(path, **A100)
    assert_healthy(report)
    assert report["facts"]["frameworks"] == whycuda.check(image.root, **A100)["facts"]["frameworks"]
    assert loaded(report, "libcudnn.so.9")["version"] == "9.1.0"
    assert whycuda.check(path, gpu="V100", driver="580").problems == ["gpu-too-old"]


@pytest.mark.parametrize("kind", ["sif", "oci gzip"])
def test_a_snapshot_of_an_image_gives_its_findings(image, whycuda, tmp_path, kind):
    path, snapshot = FORMATS[kind](image), tmp_path / "snapshot.json"
    whycuda.run("snapshot", path, "--gpu=A100", "--driver=470", "--no-redact", "-o", snapshot)
    live = whycuda.check(path, gpu="A100", driver="470")
    assert live.problems == ["driver-too-old"]
    assert whycuda.check(snapshot)["findings"] == live["findings"]


@pytest.mark.parametrize("whiteout", [".wh.libcudart.so.12", ".wh..wh..opq"])
def test_a_whiteout_hides_lower_layers_only(image, whycuda, whiteout):
    library = f"{RUNTIME}/libcudart.so.12"
    gone = {f"{RUNTIME}/{whiteout}": b""}
    assert whycuda.check(image.docker(gone), **A100).problems == ["library-missing"]
    again = {library: (image.root / library).read_bytes(), **gone}
    assert_healthy(whycuda.check(image.docker(again), **A100))


def test_an_opaque_folder_in_place_of_a_link_leaves_the_links_target_alone(image, whycuda):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as layer:
        layer.add(image.folder, "cuda", recursive=False)
        layer.addfile(tarfile.TarInfo("cuda/.wh..wh..opq"))
    layers = [tar_of(image.root), tar_with({"cuda": f"/{RUNTIME}"}), output.getvalue()]
    assert_healthy(whycuda.check(image.save(docker_save(layers)), **A100))


def add_blob(files, content, kind):
    data = json.dumps(content).encode()
    digest = hashlib.sha256(data).hexdigest()
    files[f"blobs/sha256/{digest}"] = data
    return {"mediaType": f"application/vnd.{kind}", "digest": f"sha256:{digest}", "size": len(data)}


@pytest.mark.parametrize(
    ("kind", "config_kind", "config", "is_image"),
    [
        ("example.future.v9+json", "oci.image.config.v1+json", {"os": "linux"}, False),
        ("oci.image.manifest.v1+json", "oci.empty.v1+json", {}, False),
        ("oci.image.manifest.v1+json", "oci.image.config.v1+json", {"architecture": ""}, False),
        (
            "oci.image.manifest.v1+json",
            "oci.image.config.v1+json",
            {"os": "unknown", "architecture": "unknown"},
            False,
        ),
        (
            "docker.distribution.manifest.v2+json",
            "docker.container.image.v1+json",
            {"os": "windows", "architecture": "amd64"},
            True,
        ),
    ],
    ids=["unknown type", "artifact", "signature", "attestation", "windows"],
)
def test_what_an_index_lists_first_is_passed_over(
    image, whycuda, kind, config_kind, config, is_image
):
    files = oci_files([tar_of(image.root)])
    first = add_blob(files, {"config": add_blob(files, config, config_kind), "layers": []}, kind)
    listed = [first, *json.loads(files["index.json"])["manifests"]]
    files["index.json"] = json.dumps({"manifests": listed}).encode()
    report = whycuda.check(image.layout(files), **A100)
    assert_healthy(report)
    assert report["facts"]["frameworks"][0]["name"] == "torch"
    assert ("the other images" in str(report["unchecked"])) == is_image


def test_dockers_own_list_serves_beside_an_empty_index(image, whycuda):
    files = {
        "oci-layout": b"{}",
        "index.json": b'{"manifests": null}',
        "manifest.json": b'[{"Config": "c.json", "Layers": ["layer.tar"]}]',
        "c.json": json.dumps({"config": {"Env": []}}).encode(),
        "layer.tar": tar_of(image.root),
    }
    assert_healthy(whycuda.check(image.save(tar_with(files)), **A100))


def test_the_later_of_two_settings_holds(image, whycuda):
    image.stub("/stubs/libcuda.so.1")
    twice = docker_save([tar_of(image.root)], LD_LIBRARY_PATH="/lib", LD_LIBRARY_PAT2="/stubs")
    path = image.save(twice.replace(b"LD_LIBRARY_PAT2", b"LD_LIBRARY_PATH"))
    assert whycuda.check(path, **A100).problems == ["driver-stub-loaded"]


@pytest.mark.parametrize("kind", ["folder", "sif", "docker"])
@pytest.mark.parametrize("climb", ["", "../" * 20])
def test_no_link_leads_outside(image, whycuda, tmp_path, kind, climb):
    library, outside = f"/{RUNTIME}/libcudart.so.12", tmp_path / "outside.so"
    image.path(library).rename(outside)
    image.link(library, f"{climb}{outside}")
    assert whycuda.check(FORMATS[kind](image), **A100).problems == ["library-corrupt"]


def test_a_member_that_climbs_or_passes_a_link_stays_inside(image, whycuda):
    content = image.path(f"/{RUNTIME}/libcudart.so.12").read_bytes()
    image.remove(f"/{RUNTIME}/libcudart.so.12")
    layers = {"short": f"/{RUNTIME}"}, {"../../short/libcudart.so.12": content}
    assert_healthy(whycuda.check(image.docker(*layers), **A100))


def test_the_variables_are_the_images_and_the_fix_is_for_its_dockerfile(image, whycuda):
    image.stub("/stubs/libcuda.so.1")
    assert_healthy(whycuda.check(image.docker(), **A100, env={"LD_LIBRARY_PATH": "/stubs"}))
    report = whycuda.check(image.docker(LD_LIBRARY_PATH="/stubs:/lib"), **A100)
    assert report.commands("driver-stub-loaded") == ["ENV LD_LIBRARY_PATH=/lib"]
    assert "Dockerfile" in report.text("driver-stub-loaded")


@pytest.mark.parametrize(
    ("script", "found"),
    [
        ('export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:-"/stubs"}"', True),
        ("A='/st'; export LD_LIBRARY_PATH=${A}ubs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}", True),
        ("LD_LIBRARY_PATH=/stubs # note\nexport PATH LD_LIBRARY_PATH", True),
        ("LD_LIBRARY_PATH=/stubs", False),
        ("# export LD_LIBRARY_PATH=/stubs", False),
        ("export LD_LIBRARY_PATH=/stubs\nunset LD_LIBRARY_PATH", False),
    ],
)
def test_apptainers_scripts_are_read(image, whycuda, script, found):
    image.stub("/stubs/libcuda.so.1")
    report = whycuda.check(image.sif(script), **A100)
    assert report.problems == ["driver-stub-loaded"] * found
    if found:
        assert report.commands("driver-stub-loaded")[0] == "%environment"


@pytest.mark.parametrize(
    "script",
    ["export LD_LIBRARY_PATH=$(touch MARK)", "if true; then\nexport LD_LIBRARY_PATH=/stubs\nfi"],
)
def test_what_needs_a_shell_is_a_gap_and_is_not_run(image, whycuda, tmp_path, script):
    image.stub("/stubs/libcuda.so.1")
    report = whycuda.check(image.sif(script), **A100, cwd=tmp_path)
    assert (report["verdict"], report.problems) == ("unknown", [])
    assert "90-environment.sh" in json.dumps(report["unchecked"])
    assert not (tmp_path / "MARK").exists()


@pytest.mark.parametrize("kind", ["sif", "docker"])
def test_the_injected_driver_comes_before_a_stub_in_the_systems_folder(image, whycuda, kind):
    image.stub(f"{SYSTEM}/libcuda.so.1")
    assert_healthy(whycuda.check(FORMATS[kind](image), **A100))


@pytest.mark.parametrize(
    ("gpu", "driver", "variables", "refused"),
    [
        ("A100", "550.54.14", {}, False),
        ("RTX 3090", "535", {}, False),
        ("A100", "535", {}, True),
        ("RTX 3090", "525", {}, True),
        ("RTX 3090", "525", {"NVIDIA_DISABLE_REQUIRE": "1"}, False),
        ("A100", "580", {"NVIDIA_REQUIRE_DRIVER": "driver>=590"}, True),
    ],
)
def test_the_images_requirement(image, whycuda, gpu, driver, variables, refused):
    path = image.docker(NVIDIA_REQUIRE_CUDA=REQUIRE, **variables)
    report = whycuda.check(path, gpu=gpu, driver=driver)
    assert report.problems == ["driver-too-old"] * refused
    assert not refused or "NVIDIA_REQUIRE_" in report.text("driver-too-old")


def test_apptainer_ignores_the_requirement_and_compat(image, whycuda):
    image.libcuda("/usr/local/cuda/compat", "550.54.14")
    path = image.sif(f"export NVIDIA_REQUIRE_CUDA='{REQUIRE}'")
    assert_healthy(whycuda.check(path, gpu="A100", driver="535"))
    assert whycuda.check(path, gpu="A100", driver="470").problems == ["driver-too-old"]


def test_compat_serves_a_data_centre_gpu_on_an_older_driver(image, whycuda):
    image.libcuda("/usr/local/cuda/compat", "550.54.14")
    path = image.docker(NVIDIA_REQUIRE_CUDA=REQUIRE)
    assert_healthy(whycuda.check(path, gpu="A100", driver="470"))
    assert_healthy(whycuda.check(path, **A100))
    assert "driver-too-old" in whycuda.check(path, gpu="RTX 3090", driver="470").problems
    forced = image.docker(LD_LIBRARY_PATH="/usr/local/cuda/compat")
    assert whycuda.check(forced, **A100).problems == ["driver-compat-misused"]


def test_compat_is_left_out_where_it_does_not_accept_the_driver(image, whycuda):
    text = b'{"CUDA version":"12.4","driver":[470]}'.ljust(64, b"\0")
    note = struct.pack("<III", 4, len(text), 1) + b"NVI\0" + text
    sections = {".note.cuda.fwd_compatibility": note}
    image.libcuda("/usr/local/cuda/compat", "550.54.14", sections=sections)
    assert_healthy(whycuda.check(image.docker(), gpu="A100", driver="470"))
    assert whycuda.check(image.docker(), gpu="A100", driver="510").problems == ["driver-too-old"]


def test_an_image_is_judged_for_a_recorded_machine_and_never_probed(image, whycuda, tmp_path):
    machine, snapshot = machines.unfold(tmp_path / "machine", "workstation"), tmp_path / "host.json"
    whycuda.run("snapshot", f"--root={machine}", "-o", snapshot)
    path = image.docker(NVIDIA_REQUIRE_CUDA="cuda>=12.4")
    assert whycuda.check(path, f"--host={snapshot}").problems == ["driver-too-old"]
    image.stub("/stubs/libcuda.so.1")
    assert whycuda.json("check", image.docker(LD_LIBRARY_PATH="/stubs"))["facts"]["probe"] is None


def test_only_the_container_toolkit_renews_a_stale_cache(image, whycuda):
    image.move(f"/{RUNTIME}/libcudart.so.12", "/late/libcudart.so.12")
    image.write("/etc/ld.so.conf", "/late\n")
    image.write("/etc/ld.so.cache", "glibc-ld.so.cache1.1".ljust(48, "\0"))
    assert_healthy(whycuda.check(image.docker(), **A100))
    assert whycuda.check(image.sif(), **A100).problems == ["library-missing"]


def test_capabilities_must_include_compute(image, whycuda):
    assert_healthy(whycuda.check(image.docker(NVIDIA_DRIVER_CAPABILITIES="compute"), **A100))
    report = whycuda.check(image.docker(NVIDIA_DRIVER_CAPABILITIES="utility"), **A100)
    assert report.commands("container-no-gpu-access") == [
        "ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility"
    ]


def test_python_picks_an_environment(image, whycuda):
    image.write("/opt/conda/envs/cpu/bin/python").chmod(0o755)
    image.torch_files("2.5.1", None, site="/opt/conda/envs/cpu/lib/python3.12/site-packages")
    path = image.docker(PATH="/env/bin")
    report = whycuda.check(path, **A100)
    assert_healthy(report)
    assert "/opt/conda/envs/cpu" in json.dumps(report["unchecked"])
    for name in ("cpu", "/opt/conda/envs/cpu", "/opt/conda/envs/cpu/bin/python"):
        report = whycuda.check(path, f"--python={name}", **A100)
        assert all(line.startswith("RUN ") for line in report.commands("cpu-only-build"))
    activated = image.sif(". /opt/conda/etc/profile.d/conda.sh\nconda activate cpu")
    assert whycuda.check(activated, **A100).problems == ["cpu-only-build"]
    assert "/env/bin/python" in whycuda.run("check", path, "--python=/absent").stderr
    assert whycuda.run("check", image.root / "env", "--python=cpu").returncode == 2


def test_without_python_the_libraries_and_package_records_are_judged(tmp_path, whycuda):
    image = Image(tmp_path, whycuda)
    image.remove("/env")
    image.cudart("/usr/local/cuda/lib64", "9.2")
    image.library(f"{SYSTEM}/libcudnn.so.7")
    for cuda, problems in [("9.2", []), ("10.1", ["library-cuda-mismatch"])]:
        record = f"Package: libcudnn7\nStatus: install ok installed\nVersion: 7.6.5-1+cuda{cuda}\n"
        image.write("/var/lib/dpkg/status", f"Package: bash\n\n{record}\n")
        assert whycuda.check(image.sif(), gpu="TITAN Xp", driver="396").problems == problems


def test_a_library_whose_tables_follow_much_code_is_read_in_one_pass(image, whycuda):
    """The code outweighs all that an excerpt may hold."""
    code = binaries.fatbin([["sm_80"]] * 110, payload=1 << 20)
    noise = random.Random(0).randbytes(12 << 20)
    sections = {".noise": noise, **binaries.fatbin_sections(code)}
    binaries.library(image.path("torch/lib/libtorch_cuda.so"), sections=sections)
    path = image.save(COMPRESSORS["gzip"](tar_of(image.root)))
    assert whycuda.check(path, gpu="V100", driver="580").problems == ["gpu-too-old"]
    words = ["check", path, "--gpu=A100", "--driver=580"]
    bar = on_terminal(whycuda, *words, stream="stderr")
    assert "reading [===" in bar
    assert bar.endswith("\r\x1b[K")
    assert whycuda.run(*words).stderr == ""


def test_a_file_that_was_not_kept_is_decompressed_again(image, whycuda):
    image.copy(compiled("libcudart.so.12"), "/opt/runtime")
    image.link(f"/{RUNTIME}/libcudart.so.12", "/opt/runtime")
    image.write("/zz", "filler " * 300_000)
    assert_healthy(whycuda.check(FORMATS["oci gzip"](image), **A100))


def refusal(whycuda, path):
    done = whycuda.run("check", path, "--gpu=A100", "--driver=580")
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


@pytest.mark.parametrize("kind", [k for k in FORMATS if k not in ("folder", "oci layout")])
def test_a_truncated_image_is_refused(image, whycuda, kind):
    data = FORMATS[kind](image).read_bytes()
    assert "truncated" in refusal(whycuda, image.save(data[: len(data) // 2 + 1]))


def bomb():
    packer = zlib.compressobj(9, wbits=31)
    start = packer.compress(tar_with({"etc/os-release": b""})) + packer.flush()
    packer = zlib.compressobj(9, wbits=31)
    return start + (packer.compress(bytes(16 << 20)) + packer.flush()) * 100


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: images.sif(b"LUKS", filesystem=5), "is encrypted"),
        (lambda: images.sif(bytes(64), filesystem=2), "other than squashfs"),
        (lambda: images.LAUNCHER + bytes(1080) + b"\x53\xef\x01", "ext3"),
        (lambda: tar_with(oci_files([b"x"], "gzip+encrypted")), "is encrypted"),
        (lambda: images.sif(b"").replace(b"\x0001\0", b"\x0002\0"), "another version than 1"),
        (lambda: images.sif(b"data", filesystem=7), "other than squashfs"),
        (lambda: tar_with({"notes.txt": b""}), "without an image's manifest"),
        (lambda: docker_save([tar_with({"a/" * 300 + "b": b""})]), "limit of 256"),
        (lambda: docker_save([b""] * 600), "limit of 512"),
        (bomb, "expands beyond the limit"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_reason(tmp_path, whycuda, make, reason):
    (tmp_path / "image").write_bytes(make())
    assert reason in refusal(whycuda, tmp_path / "image")


@pytest.mark.parametrize("kind", ["sif", "docker", "oci zstd", "docker gzip"])
def test_damage_never_crashes(image, whycuda, kind):
    data, chance = FORMATS[kind](image).read_bytes(), random.Random(1)
    for _ in range(25):
        damaged = bytearray(data)
        for _ in range(4):
            damaged[chance.randrange(len(data))] = chance.randrange(256)
        done = whycuda.run("check", image.save(damaged), "--gpu=A100", "--driver=580")
        assert done.stdout or done.stderr
