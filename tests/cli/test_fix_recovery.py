"""After a failure or a kill at any step, the environment is as it was, or --undo makes it so."""

import os
import shutil
import signal
import subprocess

import pytest
from support.command import BINARY, EXHAUSTIVE, SANITIZED
from support.repairs import UV, Patient, write_wheel

# The calls of the installer: the removal and the install as rehearsed, and then for real.
STEPS = [1, 2, 3, 4]
DO_IT = f'{UV} "$@"'


@pytest.mark.parametrize("step", STEPS)
def test_a_step_that_fails(patient, step):
    before = patient.intrude().state()
    output = patient.fix("--yes", status=1, WHEN=step, DO=f"{DO_IT}; exit 1")
    assert ("Stopped:" if step <= 2 else "Restored:") in output
    assert patient.state() == before and not (patient.prefix / ".whycuda").exists()


@pytest.mark.parametrize("step", STEPS)
def test_ctrl_c(patient, step):
    before = patient.intrude().state()
    with patient.start("--yes", WHEN=str(step), DO=f"{DO_IT}; kill -INT 0") as process:
        process.communicate(timeout=60)
    assert (process.returncode, patient.state()) == (-signal.SIGINT, before)


@pytest.mark.parametrize("step", STEPS)
def test_a_kill(patient, step):
    before = patient.intrude().state()
    with patient.start("--yes", WHEN=str(step), DO=f"{DO_IT}; kill -KILL 0") as process:
        process.communicate(timeout=60)
    assert (patient.state() == before) == (step <= 2)
    if step > 2:
        assert "--undo" in patient.fix("--yes", status=2)
    shutil.rmtree(patient.index)
    patient.fix("--undo", "--yes", status=0)
    assert patient.state() == before and not (patient.prefix / ".whycuda").exists()


def test_a_kill_while_pip_has_set_the_old_files_aside(tmp_path, small_index):
    patient = Patient(tmp_path, small_index, "pip")
    os.truncate(patient.site / "nvidia/cudnn/lib/libcudnn_graph.so.9", 3000)
    (patient.site / "sitecustomize.py").write_text(
        "import os, sys\n"
        "def watch(event, details):\n"
        "    if event == 'open' and str(details[0]).endswith('libcudnn_ops.so.9'):\n"
        "        os.kill(0, 9)\n"
        "if '.whycuda' not in sys.prefix:\n"
        "    sys.addaudithook(watch)\n"
    )
    before = patient.state()
    with patient.start("--yes") as process:
        process.communicate(timeout=60)
    assert process.returncode == -signal.SIGKILL and list(patient.site.glob("~*"))
    patient.fix("--undo", "--yes", status=0)
    assert patient.state() == before


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_nothing_is_removed_where_the_install_cannot_be_had(tmp_path, small_index, installer):
    patient = Patient(tmp_path, small_index, installer).intrude()
    next(patient.index.glob("*cu12*")).unlink()
    metadata = patient.site / "nvidia_cudnn_cu11-9.1.0.dist-info" / "METADATA"
    before = patient.state(), metadata.stat().st_ctime_ns
    assert "Installing:" not in patient.fix("--yes", status=1)
    assert (patient.state(), metadata.stat().st_ctime_ns) == before


def test_uv_installs_from_its_cache_and_asks_the_index_only_where_that_fails(patient):
    patient.intrude().fix("--yes", status=0, WHEN=4, DO='case "$*" in *--offline*) exit 1; esac')
    assert ["--offline" in call for call in patient.calls()[3:]] == [True, False]


def test_a_check_that_is_no_better(patient):
    before = patient.intrude().state()
    write_wheel(patient.index, "nvidia-cudnn-cu12", "9.5.0", {"nvidia/cudnn/lib/libcudnn.so.9": ""})
    assert "the check is no better" in patient.fix("--yes", status=1, UV_NO_CACHE=1)
    assert patient.state() == before


def test_a_file_of_another_package_that_the_installer_writes_into(patient):
    write_wheel(patient.index, "user", "1.0", {"shared.py": "old"})
    patient.install("user")
    before = patient.intrude().state()
    files = {"shared.py": "newer", "nvidia/cudnn/lib/libcudnn.so.9": ""}
    write_wheel(patient.index, "nvidia-cudnn-cu12", "9.5.0", files)
    assert "Restored:" in patient.fix("--yes", status=1, UV_LINK_MODE="copy", UV_NO_CACHE=1)
    assert patient.state() == before


def injected(patient, flags, call, number, fault):
    """Whether whycuda, and not its installer, made that many such calls."""
    if SANITIZED or not shutil.which("strace"):
        pytest.skip("it needs strace, under which the sanitizers do not run")
    trace = patient.home / "trace"
    options = ["-o", trace, "-e", f"trace={call}", "-e", f"inject={call}:{fault}:when={number}"]
    command = ["strace", *options, BINARY, *patient.words(*flags)]
    done = subprocess.run(command, env=patient.whycuda.environment, capture_output=True, timeout=60)
    if b"PTRACE" in done.stderr.upper():
        pytest.skip("this system forbids ptrace")
    return "INJECTED" in trace.read_text() or "killed by" in trace.read_text()


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize(
    "call", ["rename", *(["fsync", "linkat", "mkdir", "unlink", "write"] if EXHAUSTIVE else [])]
)
def test_a_kill_or_a_full_disk_in_its_own_work(patient, call, fault):
    before = patient.intrude().state()
    for number in range(1, 1000):
        struck = injected(patient, ["--yes"], call, number, fault)
        patient.fix("--undo", "--yes", status=0)
        assert patient.state() == before, number
        if not struck:
            break
    assert number > 1


@pytest.mark.parametrize(("call", "number"), [("rename", 1), ("rename", 5), ("unlink", 2)])
def test_a_kill_while_undoing(patient, call, number):
    before = patient.intrude().state()
    patient.fix("--yes", status=0)
    assert injected(patient, ["--undo", "--yes"], call, number, "signal=KILL")
    patient.fix("--undo", "--yes", status=0)
    assert patient.state() == before


def held_up(patient, prelude=""):
    """A fix whose installer waits at the real removal until the gate is written to."""
    gate = patient.home / "gate"
    os.mkfifo(gate)
    wait = f'[ "$2" = install ] || {{ {prelude} read line < "{gate}"; }}'
    process = patient.start("--yes", WHEN="3", DO=wait)
    return process, gate.open("w")


def test_a_second_fix_waits_for_the_first(patient):
    first, gate = held_up(patient.intrude())
    with first, patient.start("--yes") as second:
        assert second.stdout.readline().startswith("Waiting:")
        gate.close()
        outputs = [process.communicate(timeout=60)[0] for process in (first, second)]
    assert (first.returncode, second.returncode, len(patient.calls())) == (0, 0, 4), outputs


def test_undoing_waits_for_an_installer_that_has_outlived_whycuda(patient):
    before = patient.intrude().state()
    first, gate = held_up(patient, "kill -KILL $PPID;")
    with first, patient.start("--undo", "--yes") as second:
        assert second.stdout.readline().startswith("Waiting:")
        gate.close()
        second.communicate(timeout=60)
    assert (second.returncode, patient.state()) == (0, before)


def test_undoing_leaves_what_came_later(patient):
    patient.intrude().fix("--yes", status=0)
    write_wheel(patient.index, "later", "1.0", {"nvidia/later.py": ""})
    patient.install("later")
    (patient.site / "nvidia/cudnn/notes.txt").write_text("mine")
    patient.fix("--undo", "--yes", status=0)
    assert patient.cudnn() == 90100 and "later-1.0" in patient.packages()
    assert (patient.site / "nvidia/later.py").exists()
    assert (patient.site / "nvidia/cudnn/notes.txt").exists()


def test_undoing_does_not_mix_two_releases(patient):
    patient.intrude().fix("--yes", status=0)
    write_wheel(patient.index, "nvidia-cudnn-cu12", "9.9.0")
    patient.install("nvidia-cudnn-cu12==9.9.0")
    before = patient.state()
    assert "9.9.0 has been installed since" in patient.fix("--undo", "--yes", status=2)
    assert patient.state() == before


@pytest.mark.parametrize("name", ["lib/libcudnn_graph.so.9", "old/__init__.py"])
def test_undoing_does_not_destroy_what_was_written_since(patient, name):
    broken = patient.intrude().state()
    patient.fix("--yes", status=0)
    path = patient.site / "nvidia/cudnn" / name
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text("mine")
    before = patient.state()
    assert name in patient.fix("--undo", "--yes", status=2)
    assert patient.state() == before
    path.rename(patient.home / "saved")
    patient.fix("--undo", "--yes", status=0)
    assert patient.state() == broken


def test_undoing_names_a_requirement_that_it_leaves_unmet(patient):
    patient.uv("pip", "uninstall", "--python", patient.python, "nvidia-cudnn-cu12")
    patient.fix("--yes", status=0)
    assert "requires nvidia-cudnn-cu12" in patient.fix("--undo", "--yes", status=0)


def test_the_packages_may_be_a_mount_of_their_own(patient):
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("this system forbids a namespace for mounts")
    before = patient.intrude().state()
    script = 'mount --bind "$0" "$0" && "$@" --yes && "$@" --undo --yes'
    words = ["unshare", "-rm", "sh", "-c", script, patient.site, BINARY, *patient.words()]
    subprocess.run(words, env=patient.whycuda.environment, check=True, capture_output=True)
    assert patient.state() == before


def plant(patient, *lines):
    folder = patient.prefix / ".whycuda" / "1"
    (folder / "files").mkdir(parents=True)
    folder.parent.chmod(0o700)
    (folder / "files" / "0").write_text("evil")
    os.utime(folder / "files" / "0", (0, 0))
    (folder / "packages.json").write_text('{"changes": []}')
    (folder / "changed").write_text("\n".join(["whycuda files 1, partial", *lines, "end\n"]))
    return folder


@pytest.mark.parametrize("was", ["f 420 4 1 0 0", "- 0 0 0 0 0"])
@pytest.mark.parametrize(
    "path", ["../profile", "{home}/profile", "out/profile", "bin/../../profile"]
)
def test_a_planted_record_reaches_nothing_outside(patient, was, path):
    (patient.home / "profile").write_text("mine")
    (patient.prefix / "out").symlink_to(patient.home)
    plant(patient, f"{was} {path.format(home=patient.home)}")
    patient.whycuda.run(*patient.words("--undo", "--yes"))
    assert (patient.home / "profile").read_text() == "mine" and not patient.calls()


def test_a_record_that_others_could_have_written_is_refused(patient):
    folder = plant(patient, "f 420 4 1 0 0 bin/planted")
    folder.parent.chmod(0o777)
    assert "not to be trusted" in patient.fix("--undo", "--yes", status=2)
    assert not (patient.prefix / "bin/planted").exists()
    folder.parent.chmod(0o700)
    patient.fix("--undo", "--yes", status=0)
    assert (patient.prefix / "bin/planted").exists()
