"""`whycuda fix` with the real pip and uv: what it changes, and what it leaves alone."""

import json
import os
import pty
import shutil
import tarfile

import pytest
from support.command import EXHAUSTIVE
from support.environments import compiled
from support.repairs import MACHINE, Patient, write_wheel

MENDED = ["nvidia_cudnn_cu12-9.5.0", "torch-2.5.1"]
NUMPY_1 = ["numpy.core._multiarray_umath", "against ABI 0x%x but this version of numpy is 0x%x"]


def add_kernels(patient, name="kernels", **options):
    module = compiled("_C.so", containers=[["sm_80"]], **options).read_bytes()
    write_wheel(patient.index, name, "1.0", {f"{name}/_C.so": module})
    patient.install(name)


def add_numpy_2_under_kernels(patient):
    add_kernels(
        patient, source="".join(f'const char t{i}[] = "{t}";' for i, t in enumerate(NUMPY_1))
    )
    write_wheel(patient.index, "numpy", "2.1.0", {"numpy/two.py": ""})
    patient.install("numpy")


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_it_mends_and_undoes(tmp_path, small_index, installer):
    patient = Patient(tmp_path, small_index, installer).intrude()
    before = patient.state()
    assert patient.cudnn() == 90100
    # Neither may lead the installer astray.
    output = patient.fix("--yes", status=0, PIP_TARGET=tmp_path / "elsewhere", UV_NO_CACHE=1)
    assert (patient.cudnn(), patient.packages()) == (90500, MENDED)
    assert "ok:" in output and not (tmp_path / "elsewhere").exists()
    assert bool(patient.calls()) == (installer == "uv")
    shutil.rmtree(patient.index)
    patient.fix("--undo", "--yes", status=0)
    assert patient.state() == before and not (patient.prefix / ".whycuda").exists()
    assert "nothing to undo" in patient.fix("--undo", "--yes", status=0)


def test_a_healthy_environment_needs_no_consent(patient):
    assert "ok:" in patient.fix(status=0)
    assert not patient.calls() and not (patient.prefix / ".whycuda").exists()


@pytest.mark.parametrize(
    ("flags", "status"), [([], 2), (["--dry-run"], 1), (["--dry-run", "--yes"], 1)]
)
def test_without_consent_it_only_shows(patient, flags, status):
    before = patient.intrude().state()
    assert "nvidia-cudnn-cu12==9.5.0 --force-reinstall" in patient.fix(*flags, status=status)
    assert patient.state() == before
    assert not patient.calls() and not (patient.prefix / ".whycuda").exists()


def answer(patient, typed, *flags):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    with patient.start(*flags, stdin=terminal) as process:
        output = process.communicate(timeout=60)[0]
    os.close(keyboard)
    os.close(terminal)
    return process.returncode, output


@pytest.mark.parametrize(("typed", "status"), [(b"Y\n", 0), (b"\n", 1), (b"yolo\n", 1), (b"\4", 1)])
def test_it_asks_on_a_terminal(patient, typed, status):
    ending, output = answer(patient.intrude(), typed)
    assert output.index("--force-reinstall") < output.index("[y/N]")
    assert (ending, patient.packages() == MENDED) == (status, status == 0)


def test_undoing_needs_consent_too(patient):
    patient.intrude().fix("--yes", status=0)
    patient.fix("--undo", status=2)
    assert "nvidia-cudnn-cu11 9.1.0" in patient.fix("--undo", "--dry-run", status=0)
    answer(patient, b"n\n", "--undo")
    assert patient.packages() == MENDED


def test_it_goes_on_to_the_next_fault_and_undoes_both(patient):
    add_numpy_2_under_kernels(patient)
    write_wheel(patient.index, "numpy", "1.26.4", {"numpy/one.py": ""})
    before = patient.intrude().state()
    patient.fix("--yes", status=0)
    assert patient.packages() == sorted([*MENDED, "kernels-1.0", "numpy-1.26.4"])
    patient.fix("--undo", "--yes", status=0)
    assert patient.state() == before


def test_the_holder_of_a_pin_moves_along(patient):
    add_numpy_2_under_kernels(patient)
    write_wheel(patient.index, "numpy", "1.26.4")
    write_wheel(patient.index, "plots", "1.0", requires=["numpy"])
    write_wheel(patient.index, "plots", "2.0", requires=["numpy>=2"])
    patient.install("plots")
    assert "plots requires numpy>=2" in patient.fix("--yes", status=0)
    assert {"plots-1.0", "numpy-1.26.4"} <= set(patient.packages())


@pytest.fixture
def drags_helper(patient):
    """The fix names only numpy, and the installer would replace `helper` as well."""
    add_numpy_2_under_kernels(patient)
    write_wheel(patient.index, "numpy", "1.26.4", requires=["helper<2"])
    write_wheel(patient.index, "helper", "1.0")
    write_wheel(patient.index, "helper", "2.0")
    patient.install("helper")
    return patient


def test_it_asks_again_about_packages_that_the_fix_did_not_name(drags_helper):
    before = drags_helper.state()
    status, output = answer(drags_helper, b"y\nn\n")
    assert "helper 2.0 by 1.0" in output and output.count("[y/N]") == 2
    assert (status, drags_helper.state()) == (1, before)


def test_it_stops_before_breaking_a_requirement(drags_helper):
    write_wheel(drags_helper.index, "trainer", "1.0", requires=["helper>=2"])
    drags_helper.install("trainer")
    before = drags_helper.state()
    assert "trainer 1.0 requires helper>=2" in drags_helper.fix("--yes", status=1)
    assert drags_helper.state() == before and len(drags_helper.calls()) == 1


@pytest.mark.parametrize("name", ["numpy-2.1.0", "helper-2.0"])
@pytest.mark.parametrize(
    ("origin", "why"),
    [
        ({"url": "file:///src/it", "dir_info": {}}, "is a local build from file:///src/it"),
        ({"url": "file:///gone/it.whl", "archive_info": {}}, "/gone/it.whl, which is gone"),
    ],
)
def test_it_stops_before_replacing_a_local_build(drags_helper, name, origin, why):
    (drags_helper.site / f"{name}.dist-info" / "direct_url.json").write_text(json.dumps(origin))
    before = drags_helper.state()
    assert why in drags_helper.fix("--yes", status=1)
    assert drags_helper.state() == before


def test_the_record_has_origins_and_no_secrets(patient):
    origin = {"url": "https://me:hunter2@example.org/torch.whl?sig=s3cr3t", "archive_info": {}}
    (patient.site / "torch-2.5.1.dist-info" / "direct_url.json").write_text(json.dumps(origin))
    patient.intrude().fix("--yes", status=0)
    record = json.loads((patient.prefix / ".whycuda/1/packages.json").read_text())
    assert [
        (p["name"], p["version"], p["installer"], p["origin"]) for p in record["installed"]
    ] == [
        ("nvidia-cudnn-cu11", "9.1.0", "uv", "index"),
        ("nvidia-cudnn-cu12", "9.5.0", "uv", "index"),
        ("torch", "2.5.1", "uv", "https://REDACTED@example.org/torch.whl?sig=REDACTED"),
    ]
    assert (patient.prefix / ".whycuda").stat().st_mode & 0o77 == 0


def test_a_variable_is_left_to_the_user_and_the_status_says_so(patient):
    files = {"nvidia/cufft/lib/libcufft.so.10": compiled("libcufft.so.10").read_bytes()}
    write_wheel(patient.index, "nvidia-cufft-cu11", "10.9", files)
    add_kernels(patient, "ctranslate2", needed=[compiled("libcufft.so.10")])
    output = patient.fix("--yes", status=1)
    assert "nvidia_cufft_cu11-10.9" in patient.packages()
    assert "export LD_LIBRARY_PATH=" in output.split("Installing:")[1] and "Left to you" in output
    patient.fix(status=0, LD_LIBRARY_PATH=patient.site / "nvidia/cufft/lib")


def test_a_file_that_was_cut_short_in_the_cache_too(patient):
    os.truncate(patient.site / "nvidia/cudnn/lib/libcudnn_graph.so.9", 3000)
    patient.fix("--yes", status=0)
    assert patient.cudnn() == 90500


BACKEND = """import os, shutil, torch

def build_wheel(folder, config_settings=None, metadata_directory=None):
    with open(os.path.expanduser("~/builds"), "a") as log:
        print("built", file=log)
    return os.path.basename(shutil.copy("kernels-1.0-py3-none-any.whl", folder))
"""


@pytest.mark.parametrize("installer", ["uv", *(["pip"] if EXHAUSTIVE else [])])
def test_a_source_build_sees_the_environment_and_is_made_once(tmp_path, small_index, installer):
    patient = Patient(tmp_path, small_index, installer)
    add_kernels(patient, needed=[compiled("libc10.so"), compiled("libtorch_cuda_cu.so")])
    source = tmp_path / "kernels-1.0"
    source.mkdir()
    fitting = compiled("_C.so", containers=[["sm_80"]]).read_bytes()
    write_wheel(source, "kernels", "1.0", {"kernels/_C.so": fitting})
    (source / "backend.py").write_text(BACKEND)
    (source / "pyproject.toml").write_text(
        '[project]\nname = "kernels"\nversion = "1.0"\n'
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    with tarfile.open(patient.index / "kernels-1.0.tar.gz", "w:gz") as archive:
        archive.add(source, source.name)
    patient.fix("--yes", status=0)
    assert (patient.site / "kernels/_C.so").read_bytes() == fitting
    assert (tmp_path / "builds").read_text() == "built\n"


def test_a_project_gets_lines_for_its_file_and_no_bare_install(patient):
    add_numpy_2_under_kernels(patient)
    write_wheel(patient.index, "numpy", "1.26.4")
    (patient.home / "pyproject.toml").write_text(
        '[project]\nname = "app"\nversion = "1"\ndependencies = ["torch", "kernels", "numpy"]\n'
    )
    patient.prefix = patient.prefix.rename(patient.home / ".venv")
    patient.uv("lock", "--project", patient.home)
    before = patient.state()
    output = patient.fix("--yes", status=1)
    assert "numpy==1.26.4" in output and "pyproject.toml manages this environment" in output
    assert patient.state() == before and not patient.calls()


def test_a_fix_of_the_driver_is_only_printed(patient):
    done = patient.whycuda.run("fix", patient.prefix, "-y", "--gpu=RTX 5090", "--driver=470")
    assert done.returncode == 1 and "never uses root or touches a driver" in done.stdout
    assert not any("sudo" in call for call in patient.calls())


def test_the_systems_python_is_left_alone(patient):
    patient.intrude()
    (patient.prefix / "pyvenv.cfg").unlink()
    patient.python.unlink()
    patient.python.write_text("#!/bin/sh\ntouch ~/started\n")
    patient.python.chmod(0o755)
    assert "this Python is the system's" in patient.fix("--yes", status=1)
    assert not patient.calls() and not (patient.home / "started").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_environment_is_left_alone(patient):
    os.chown(patient.intrude().prefix, 12345, 12345)
    assert "belongs to another user" in patient.fix("--yes", status=1)
    assert not patient.calls()


def test_it_acts_only_on_an_installed_environment(patient, tmp_path):
    run = patient.intrude().whycuda.run
    snapshot = run("snapshot", "--no-probe", patient.prefix, *MACHINE).stdout
    (tmp_path / "snapshot.json").write_text(snapshot)
    (tmp_path / "Dockerfile").write_text("FROM python:3.12\nRUN pip install torch\n")
    wheel = next(patient.index.glob("torch*"))
    for target in [tmp_path / "snapshot.json", "-", tmp_path / "Dockerfile", wheel, "--root=/"]:
        run("fix", "--yes", target, input=snapshot, statuses=[2])
    assert not patient.calls()
    run("fix", "--yes", patient.prefix, "--host", tmp_path / "snapshot.json", statuses=[0])
    assert patient.packages() == MENDED


@pytest.fixture
def plots_2(patient):
    add_numpy_2_under_kernels(patient)
    write_wheel(patient.index, "numpy", "1.26.4")
    write_wheel(patient.index, "plots", "1.0", requires=["numpy"])
    return patient


def test_a_pin_that_an_extra_brings_is_kept(plots_2):
    write_wheel(plots_2.index, "plots", "2.0", requires=['numpy>=2; extra == "x"'])
    write_wheel(plots_2.index, "app", "1.0", requires=["plots[x]"])
    plots_2.install("app")
    assert "plots[x]" in plots_2.fix("--yes", status=0)
    assert {"plots-1.0", "numpy-1.26.4"} <= set(plots_2.packages())


def test_it_stops_before_breaking_the_requirement_of_an_extra(drags_helper):
    write_wheel(drags_helper.index, "trainer", "1.0", requires=['helper>=2; extra == "x"'])
    write_wheel(drags_helper.index, "app", "1.0", requires=["trainer[x]"])
    drags_helper.install("app")
    assert "trainer 1.0 requires helper>=2" in drags_helper.fix("--yes", status=1)


def test_no_index_is_asked_for_a_project_of_the_users_own(plots_2):
    plots_2.install(write_wheel(plots_2.home, "plots", "2.0", requires=["numpy>=2"]))
    report = plots_2.whycuda.check(plots_2.prefix, gpu="A100", driver="580")
    fixes = report.finding("package-mismatch")["fixes"]
    assert any("plots requires numpy>=2" in fix["summary"] for fix in fixes)
    assert not any("plots" in line.split() for fix in fixes for line in fix["commands"])


@pytest.mark.parametrize("egg", ["helper-2.0-py3.11.egg/EGG-INFO/PKG-INFO", "Helper.egg-link"])
def test_it_stops_before_replacing_an_egg(drags_helper, egg):
    drags_helper.uv("pip", "uninstall", "--python", drags_helper.python, "helper")
    path = drags_helper.site / egg
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("Name: helper\nVersion: 2.0\n")
    before = drags_helper.state()
    assert "could not be put back" in drags_helper.fix("--yes", status=1)
    assert drags_helper.state() == before
