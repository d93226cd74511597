"""Projects, with the real uv, pip, Poetry, pixi, conda and micromamba.

Locks are made from PyPI. What is installed are small stand-ins with real binaries, from an index on
this machine that also stands for PyTorch's.
"""

import functools
import http.server
import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import uv
from edits import apply_fix
from packages import LAB
from packaging.requirements import Requirement
from support.command import Whycuda
from support.environments import SITE, World
from support.repairs import write_wheel

PYTHON = f"3.{sys.version_info.minor}"
OFFICIAL = "https://download.pytorch.org/whl"
NEW_GPUS = ["sm_75", "sm_80", "sm_120"]
OLD_GPUS = ["sm_50", "sm_60", "sm_70", "sm_80"]
PASCAL = {"gpu": "GTX 1080", "driver": "570"}
BLACKWELL = {"gpu": "RTX 5090", "driver": "580"}
A100 = {"gpu": "A100", "driver": "580"}


@pytest.fixture(scope="session")
def tools():
    prefix = Path(os.environ.get("WHYCUDA_MANAGERS") or LAB / "managers")
    if not (prefix / "bin" / "poetry").exists():
        packages = ["conda-forge", "pixi", "conda", "pip"]
        subprocess.run(["micromamba", "create", "-qyp", prefix, "-c", *packages], check=True)
        install = [prefix / "bin" / "python", "-m", "pip", "install", "-qU", "poetry", "pip"]
        subprocess.run(install, check=True)
    return prefix / "bin"


def publish(folder, name, version, files=None, requires=()):
    (folder / name).mkdir(parents=True, exist_ok=True)
    wheel = write_wheel(folder / name, name, version, files, requires)
    if name == "torch":
        wheel.rename(wheel.with_name(wheel.name.replace("-any", "-manylinux_2_17_x86_64")))


def write_index(folder):
    world = World(folder / "parts", Whycuda(folder))
    main, cu126 = folder / "simple", folder / "pytorch" / "cu126"

    def files(*folders):
        site = world.path(SITE)
        paths = [path for name in folders for path in (site / name).rglob("*") if path.is_file()]
        tag = f"cpython-3{sys.version_info.minor}"
        return {str(p.relative_to(site)).replace("cpython-312", tag): p.read_bytes() for p in paths}

    needs = ["nvidia-cudnn-cu12==9.10.2", "nvidia-cublas-cu12"]
    for index, release, cuda, code in [
        (main, "2.9.1", "12.8", NEW_GPUS),
        (cu126, "2.9.1+cu126", "12.6", OLD_GPUS),
    ]:
        world.torch(release, cuda, cudnn="9.10.2", code=code)
        publish(index, "torch", release, files("torch", "nvidia/cuda_runtime"), needs)
    publish(main, "nvidia-cudnn-cu12", "9.10.2", files("nvidia/cudnn"))
    world.cudnn("nvidia/cudnn/lib", "9.1.0", cuda="11.8")
    publish(main, "nvidia-cudnn-cu11", "9.1.0", files("nvidia/cudnn"))
    world.torch("2.8.0", "12.8", cudnn="9.10.2", code=OLD_GPUS)
    publish(main, "holder", "1.0", requires=["nvidia-cudnn-cu12==9.12.0"])
    needs = ["nvidia-cudnn-cu12>=9.10.2"]
    publish(main, "torch", "2.8.0", files("torch", "nvidia/cuda_runtime"), needs)
    world.cudnn("nvidia/cudnn/lib", "9.12.0", code=NEW_GPUS)
    publish(main, "nvidia-cudnn-cu12", "9.12.0", files("nvidia/cudnn"))
    publish(main, "torch", "2.1.2")
    publish(main, "nvidia-cublas-cu12", "12.8.4")
    module = {"onnxruntime/__init__.py": "__version__ = '1.22.0'\n"}
    publish(main, "onnxruntime", "1.22.0", module)
    world.library("onnxruntime/capi/libonnxruntime_providers_cuda.so", containers=[OLD_GPUS])
    publish(main, "onnxruntime-gpu", "1.22.0", module | files("onnxruntime"))
    publish(main, "listener", "1.0", requires=["onnxruntime"])


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    write_index(folder)
    handler = functools.partial(Quiet, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Project:
    """Subclasses write the file, and know the command that makes the environment match it."""

    def __init__(self, folder, tools, index, whycuda):
        self.folder = folder / "my project"
        self.folder.mkdir()
        self.index, self.whycuda = index, whycuda
        dropped = ("VIRTUAL_ENV", "CONDA_PREFIX", "PIP_FIND_LINKS")
        self.variables = {k: v for k, v in os.environ.items() if k not in dropped} | {
            "PATH": f"{Path(uv.find_uv_bin()).parent}:{tools}:{os.environ['PATH']}",
            "UV_PYTHON": sys.executable,
            "UV_SYSTEM_CERTS": "1",
            "UV_CACHE_DIR": str(folder / "uv"),
            "POETRY_CACHE_DIR": str(folder / "poetry"),
            "POETRY_KEYRING_ENABLED": "false",
            "PIP_NO_CACHE_DIR": "1",
            "CONDA_ALWAYS_YES": "1",
            "CONDA_REGISTER_ENVS": "0",
        }

    def run(self, command, folder=None, **variables):
        done = subprocess.run(
            command.replace(OFFICIAL, f"{self.index}/pytorch"),
            shell=True,
            cwd=folder or self.folder,
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout.strip()

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)

    def table(self, requirements, python=f"=={PYTHON}.*"):
        return (
            f'[project]\nname = "mine"\nversion = "1"\nrequires-python = "{python}"\n'
            f"dependencies = {json.dumps(requirements)}\n"
        )

    def check(self, target=None, **machine):
        return self.whycuda.check(target or self.prefix, **machine, cwd=self.folder)

    def mend(self, target=None, cause=None, saying="", **machine):
        """Applies the first such fix, and syncs once more. Returns what was printed."""
        report = self.check(target, **machine)
        cause = cause or report.problems[0]
        fixes = [fix for fix in report.finding(cause)["fixes"] if saying in fix["summary"]]
        assert fixes, report.text(cause)
        lines = fixes[0]["commands"]
        print(*lines, sep="\n")
        local = [line.replace(OFFICIAL, f"{self.index}/pytorch") for line in lines]
        # What a plain command would take from PyPI.
        pypi = {"PIP_INDEX_URL": f"{self.index}/simple"}
        apply_fix(local, lambda command, folder: self.run(command, folder, **pypi))
        if not target:
            assert cause not in self.check(**machine).problems
        self.run(self.sync)
        return "\n".join(lines)

    def installed(self):
        paths = self.prefix.glob(f"lib/python{PYTHON}/site-packages/*.dist-info")
        return {path.stem for path in paths}


class Uv(Project):
    sync = "uv sync"

    def start(self, *requirements, more=""):
        default = f'[[tool.uv.index]]\nname = "main"\nurl = "{self.index}/simple"\ndefault = true\n'
        self.write("pyproject.toml", self.table(requirements) + more + default)
        self.prefix = self.folder / ".venv"
        self.run(self.sync)


class Poetry(Project):
    sync = "poetry sync"

    def start(self, *requirements):
        source = f'[[tool.poetry.source]]\nname = "main"\nurl = "{self.index}/simple"\n'
        settings = "[tool.poetry]\npackage-mode = false\n"
        self.write("pyproject.toml", self.table(requirements) + settings + source)
        self.run(f"poetry env use {sys.executable} && {self.sync}")
        self.prefix = Path(self.run("poetry env info --path"))


class Pixi(Project):
    sync = "pixi install"

    def start(self, *requirements):
        wanted = map(Requirement, requirements)
        self.write(
            "pixi.toml",
            '[workspace]\nchannels = ["conda-forge"]\nplatforms = ["linux-64"]\n'
            f'conda-pypi-map = {{}}\n[dependencies]\npython = "{PYTHON}.*"\n'
            f'[pypi-options]\nindex-url = "{self.index}/simple"\n[pypi-dependencies]\n'
            + "".join(f'{each.name} = "{each.specifier or "*"}"\n' for each in wanted),
        )
        self.prefix = self.folder / ".pixi/envs/default"
        self.run(self.sync)


class Conda(Project):
    sync = "conda env update -p ./env -f environment.yml"

    def start(self, *requirements):
        wheels = json.dumps([f"--index-url {self.index}/simple", *requirements])
        self.write(
            "environment.yml",
            f"channels: [conda-forge]\ndependencies: [python={PYTHON}, pip, pip: {wheels}]\n",
        )
        self.prefix = self.folder / "env"
        self.run("conda env create -p ./env -f environment.yml")


@pytest.fixture
def make(tmp_path, tools, index, whycuda):
    yield lambda kind: kind(tmp_path, tools, index, whycuda)
    shutil.rmtree(tmp_path)


MANAGERS = [Uv, Poetry, Pixi, Conda]


@pytest.mark.parametrize("kind", MANAGERS)
def test_another_build_survives_a_sync(make, kind):
    project = make(kind)
    project.start("torch==2.9.1")
    project.mend(**PASCAL)
    assert "torch-2.9.1+cu126" in project.installed()
    assert project.check(**PASCAL)["verdict"] == "ok"
    project.mend(**BLACKWELL)
    assert "torch-2.9.1" in project.installed()
    assert project.check(**BLACKWELL)["verdict"] == "ok"


@pytest.mark.parametrize("kind", MANAGERS)
def test_damaged_files_need_no_edit(make, kind):
    project = make(kind)
    project.start("torch==2.9.1")
    files = {path: path.read_text() for path in project.folder.glob("[pe]*.*")}
    python = project.prefix / "bin/python"
    project.run(f"uv pip install -p '{python}' -i {project.index}/simple nvidia-cudnn-cu11")
    project.mend(**A100)
    assert project.check(**A100)["verdict"] == "ok"
    assert {path: path.read_text() for path in files} == files


@pytest.mark.parametrize("kind", [Uv, Pixi])
def test_a_dependency_of_another_package_is_dropped(make, kind):
    project = make(kind)
    project.start("listener", "onnxruntime-gpu")
    assert "onnxruntime-1.22.0" in project.installed()
    project.mend(cause="package-mismatch", **A100)
    assert project.installed() >= {"listener-1.0", "onnxruntime_gpu-1.22.0"}
    assert "onnxruntime-1.22.0" not in project.installed()


@pytest.mark.parametrize("kind", [Uv, Pixi])
def test_the_pin_of_another_package_is_overridden(make, kind):
    project = make(kind)
    project.start("torch==2.8.0", "holder")
    project.mend(saying="cuDNN 9.10", gpu="V100", driver="570")
    assert project.installed() >= {"torch-2.8.0", "nvidia_cudnn_cu12-9.10.2"}


def test_a_package_of_conda_is_changed_in_environment_yml(make, tmp_path):
    project = make(Project)
    project.variables["CONDA_ENVS_PATH"] = str(tmp_path / "envs")
    project.prefix, project.sync = tmp_path / "envs/ml", "true"
    needs = f"[python={PYTHON}, numpy=2.3.5, pip, pip: [torch==2.1.2]]"
    project.write("environment.yml", f"name: ml\nchannels: [conda-forge]\ndependencies: {needs}")
    project.mend("environment.yml", **A100)
    assert "numpy-1.26.4" in project.installed()
    assert project.check("environment.yml", **A100)["verdict"] == "ok"


def test_a_package_of_conda_is_changed_in_the_pyproject_of_pixi(make):
    project = make(Project)
    project.sync = "pixi lock --check"
    project.write(
        "pyproject.toml",
        project.table(["torch==2.1.2"])
        + '[tool.pixi.workspace]\nchannels = ["conda-forge"]\nplatforms = ["linux-64"]\n'
        + 'conda-pypi-map = {}\n[tool.pixi.dependencies]\nnumpy = "==2.3.5"\n',
    )
    project.mend("pyproject.toml", **A100)
    assert "/numpy-1.26.4-" in (project.folder / "pixi.lock").read_text()
    assert project.check("pyproject.toml", **A100)["verdict"] == "ok"


def test_the_pin_is_changed_in_the_extra_that_has_it(make):
    project = make(Uv)
    project.sync = "uv sync --extra gpu"
    project.start(
        more="[project.optional-dependencies]\ngpu = [\"torch==2.9.1; os_name == 'posix'\"]\n"
    )
    project.mend(**PASCAL)
    assert "torch-2.9.1+cu126" in project.installed()
    project.run("uv sync")
    assert not project.installed()


def test_the_pin_is_changed_in_the_member_that_has_it(make):
    project = make(Uv)
    project.sync = "uv sync --all-packages"
    project.write("part/pyproject.toml", project.table(["torch==2.9.1"]).replace("mine", "part"))
    project.start(more='[tool.uv.workspace]\nmembers = ["part"]\n')
    assert "--package part" in project.mend(**PASCAL)
    assert "torch-2.9.1+cu126" in project.installed()


@pytest.mark.parametrize(("kind", "lock"), [(Uv, "uv.lock"), (Poetry, "poetry.lock")])
def test_the_fix_of_a_lock_mends_it(make, kind, lock):
    project = make(kind)
    project.start("torch==2.9.1")
    project.mend(lock, **PASCAL)
    assert project.check(lock, **PASCAL)["verdict"] == "ok"
    assert "torch-2.9.1+cu126" in project.installed()


def frameworks(report):
    return {each["name"]: each["version"] for each in report["facts"]["frameworks"]}


def test_the_lock_that_pip_writes(make, index, tools):
    project = make(Project)
    indexes = f"-i {index}/simple --extra-index-url {index}/pytorch/cu126"
    project.run(f"{tools}/pip lock {indexes} torch")
    report = project.check("pylock.toml", **PASCAL)
    assert (report["verdict"], frameworks(report)) == ("ok", {"torch": "2.9.1+cu126"})


def test_micromamba_makes_and_exports_an_environment(make):
    project = make(Project)
    project.write("ml.yml", f"channels: [conda-forge]\ndependencies: [python={PYTHON}, numpy]\n")
    project.run(
        "micromamba create -y -p ./env -f ml.yml && micromamba env export -p ./env > out.yml"
    )
    assert [gap["what"] for gap in project.check("out.yml", **A100)["unchecked"]] == ["frameworks"]
    snapshot = project.whycuda.run("snapshot", "--no-probe", project.folder / "env").stdout
    assert '"manager": "conda"' in snapshot or '"manager":"conda"' in snapshot


@pytest.mark.parametrize(
    "requirements",
    [
        ["torch==2.0.1", "numpy<2"],
        ["torch==2.3.1", "torchvision"],
        ["torch==2.6.0", "torchvision", "torchaudio==2.6.0"],
        ["torch==2.8.0", "transformers", "datasets", "accelerate", "jupyterlab"],
        ["torch==2.11.0", "torchvision", "torchaudio"],
        ["torch==2.14.1"],
        ["jax[cuda12]==0.7.2"],
        ["tensorflow[and-cuda]==2.19.0"],
        ["cupy-cuda12x[ctk]==14.0.*"],
    ],
    ids=lambda requirements: requirements[0],
)
def test_a_sound_lock_from_pypi_raises_no_alarm(make, requirements):
    project = make(Project)
    project.write("pyproject.toml", project.table(requirements))
    project.run("uv lock && uv export --format pylock.toml -o pylock.toml")
    for name in ("uv.lock", "pylock.toml"):
        report = project.check(name, **A100)
        assert report.problems == []
        assert report["verdict"] == "ok" or "transformers" in requirements, report["unchecked"]


@pytest.mark.parametrize("python", ["3.10", "3.11", "3.13"])
@pytest.mark.parametrize("extra", ["old", "new"])
def test_of_a_forked_lock_the_part_that_uv_would_install(make, python, extra):
    project = make(Project)
    project.write(
        "pyproject.toml",
        project.table(["jax[cuda12]<0.9"], ">=3.10,<3.14")
        + '[project.optional-dependencies]\nold = ["torch==2.8.0"]\nnew = ["torch==2.9.1"]\n'
        + '[tool.uv]\nconflicts = [[{ extra = "old" }, { extra = "new" }]]\n',
    )
    listed = project.run(f"uv export -q --extra {extra} --no-hashes --no-annotate --no-header")
    markers = {"python_version": python, "python_full_version": f"{python}.9"}
    expected = {
        each.name: str(each.specifier)[2:]
        for each in map(Requirement, listed.splitlines())
        if each.name in ("torch", "jax") and (not each.marker or each.marker.evaluate(markers))
    }
    target = f"uv.lock[{extra}]"
    report = project.whycuda.check(target, f"--python-version={python}", **A100, cwd=project.folder)
    assert frameworks(report) == expected and len(expected) == 2


def test_a_real_lock_gets_a_cudnn_for_an_old_gpu(make):
    project = make(Project)
    project.sync = "uv lock --upgrade"
    project.write("pyproject.toml", project.table(["jax[cuda12]==0.7.2"]))
    project.run("uv lock")
    project.mend("uv.lock", gpu="V100", driver="570")
    assert project.check("uv.lock", gpu="V100", driver="570")["verdict"] == "ok"


def test_a_real_lock_of_vllm_is_moved_to_a_release_for_an_old_gpu(make):
    project = make(Project)
    project.sync = "uv lock --check"
    project.write("pyproject.toml", project.table(["vllm"]))
    project.run("uv lock")
    project.mend("uv.lock", gpu="V100", driver="570")
    assert project.check("uv.lock", gpu="V100", driver="570").problems == []


def test_the_plan_for_a_pyproject_can_be_locked(make):
    project = make(Project)
    project.write("pyproject.toml", project.table(["torch<2.11", "torchvision", "tqdm"]))
    machine = ["--gpu=V100", "--driver=535"]
    printed = project.whycuda.run("plan", "pyproject.toml", *machine, cwd=project.folder).stdout
    apply_fix([line[6:] for line in printed.split("\n\n")[1].splitlines()], project.run)
    assert project.check("uv.lock", gpu="V100", driver="535")["verdict"] == "ok"
