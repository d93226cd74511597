"""The files and locks of projects as targets. tests/lab has those that the real tools write."""

import json

import pytest

INDEX = "https://download.pytorch.org/whl"
PYPI = "https://pypi.org/simple"
LINUX = "cp311-cp311-manylinux_2_28_x86_64"
V100 = {"gpu": "V100", "driver": "535"}
A100 = {"gpu": "A100", "driver": "580"}


def pyproject(*dependencies, more="", python=">=3.11,<3.12"):
    return (
        f'[project]\nname = "mine"\nrequires-python = "{python}"\n'
        f"dependencies = {json.dumps(dependencies)}\n{more}\n"
    )


def uv_index(tag, explicit=True):
    flag = str(explicit).lower()
    return f'[[tool.uv.index]]\nname = "{tag}"\nurl = "{INDEX}/{tag}"\nexplicit = {flag}\n'


def locked(name, version, needs="", tag=LINUX, index=PYPI):
    """`needs` is the inside of its list of dependencies."""
    wheel = f"{name.replace('-', '_')}-{version.replace('+', '%2B')}-{tag}.whl"
    return (
        f'[[package]]\nname = "{name}"\nversion = "{version}"\n'
        f'source = {{ registry = "{index}" }}\ndependencies = [{needs}]\n'
        f'wheels = [{{ url = "https://example.org/{wheel}" }}]\n'
    )


def edges(*names):
    return ", ".join(f'{{ name = "{name}" }}' for name in names)


def uv_lock(needs, *packages, more="", python="==3.11.*"):
    return (
        f'version = 1\nrequires-python = "{python}"\n[[package]]\nname = "mine"\nversion = "1"\n'
        f'source = {{ virtual = "." }}\ndependencies = [{needs}]\n{more}\n' + "".join(packages)
    )


def libraries(cudnn="9.5.1.17"):
    tag = "py3-none-manylinux2014_x86_64"
    return locked("nvidia-cublas-cu12", "12.6.4.1", tag=tag) + locked(
        "nvidia-cudnn-cu12", cudnn, tag=tag
    )


LIBRARIES = edges("nvidia-cublas-cu12", "nvidia-cudnn-cu12")
TORCH = locked("torch", "2.7.1", LIBRARIES)
UV_LOCK = uv_lock(edges("torch"), TORCH, libraries())
JAX = locked("jax", "0.7.2", edges("jax-cuda12-plugin"), tag="py3-none-any") + locked(
    "jax-cuda12-plugin", "0.7.2", LIBRARIES
)
PYLOCK = f"""\
lock-version = "1.0"
requires-python = "==3.11.*"
extras = ["gpu"]
dependency-groups = ["test"]
default-groups = ["default"]
[[packages]]
name = "torch"
version = "2.7.1+cpu"
marker = "'gpu' not in extras and 'default' in dependency_groups"
wheels = [{{ name = "torch-2.7.1+cpu-{LINUX}.whl" }}]
[[packages]]
name = "torch"
version = "2.0.1+cu118"
marker = "'gpu' in extras"
wheels = [{{ path = "torch-2.0.1+cu118-{LINUX}.whl" }}]
"""
POETRY_LOCK = f"""\
[[package]]
name = "torch"
version = "2.0.1+cu118"
groups = ["main"]
markers = "sys_platform == 'linux'"
files = [{{file = "torch-2.0.1+cu118-{LINUX}.whl"}}]
source = {{type = "legacy", url = "{INDEX}/cu118"}}
[[package]]
name = "torch"
version = "2.0.1"
groups = ["main"]
markers = {{main = "sys_platform == 'darwin'"}}
[metadata]
lock-version = "2.1"
python-versions = "~3.11"
"""
POETRY = f"""\
[tool.poetry]
name = "mine"
[tool.poetry.dependencies]
python = "~3.11"
torch = [
    {{version = "~2.4.0", platform = "linux", source = "gpu"}},
    {{version = "^2.0", platform = "darwin"}},
]
jax = {{version = "0.7.2", extras = ["cuda12"], optional = true}}
[tool.poetry.extras]
gpu = ["jax"]
[[tool.poetry.source]]
name = "gpu"
url = "{INDEX}/cu118"
priority = "explicit"
"""
PIXI = f"""\
[workspace]
channels = ["conda-forge"]
platforms = ["linux-64", "osx-arm64"]
[dependencies]
python = "3.11.*"
[pypi-dependencies]
torch = "==2.6.0"
[target.linux-64.pypi-dependencies]
torch = {{ version = "==2.7.1", index = "{INDEX}/cu118" }}
[feature.gpu.dependencies]
pytorch = {{ version = "2.10.0", build = "cuda130*" }}
[environments]
gpu = {{ features = ["gpu"], no-default-feature = true }}
"""
ENVIRONMENT = """\
name: ml
channels: [pytorch, nvidia, conda-forge]
dependencies:
  - python=3.11
  - pytorch=2.4.1
  - torchvision
  - pytorch-cuda=11.8
  - pip
  - pip:
      - tqdm
"""
EXTRAS = pyproject(
    more='[project.optional-dependencies]\ncpu = ["torch==2.7.1"]\ngpu = ["torch==2.7.1"]\n'
    'all = ["mine[gpu]"]\n[tool.uv.sources]\n'
    'torch = [{ index = "cpu", extra = "cpu" }, { index = "cu118", extra = "gpu" }]\n'
    + uv_index("cpu")
    + uv_index("cu118")
)


def conda(*lines, channels="[conda-forge]"):
    return f"channels: {channels}\ndependencies:\n" + "".join(f"  - {line}\n" for line in lines)


@pytest.fixture
def check(whycuda, tmp_path):
    def check(name, text, *flags, **machine):
        (tmp_path / name.partition("[")[0]).write_text(text)
        return whycuda.check(tmp_path / name, *flags, **(machine or A100))

    return check


def builds(report):
    return [(each["name"], each["version"], each["cuda"]) for each in report["facts"]["frameworks"]]


def gaps(report):
    return json.dumps(report["unchecked"])


UNDERSTOOD = [
    ("uv.lock", UV_LOCK, "torch 2.7.1 12.6"),
    ("script.py.lock", UV_LOCK, "torch 2.7.1 12.6"),
    ("uv.lock", uv_lock(edges("jax"), JAX, libraries("9.10.2.21")), "jax 0.7.2 12.9"),
    ("pylock.dev.toml[gpu]", PYLOCK, "torch 2.0.1+cu118 11.8"),
    ("poetry.lock", POETRY_LOCK, "torch 2.0.1+cu118 11.8"),
    ("pyproject.toml", POETRY, "torch 2.4.1 11.8"),
    ("pixi.toml", PIXI, "torch 2.7.1 11.8"),
    ("pixi.toml[gpu]", PIXI, "torch 2.10.0 13.0"),
    ("environment.yml", ENVIRONMENT, "torch 2.4.1 11.8"),
    ("gpu.yaml", conda("pytorch=2.7.1=cuda129_mkl_py311_h1_304"), "torch 2.7.1 12.9"),
    ("gpu.yaml", conda("pytorch-gpu 2.10.0", "cuda-version =12.9"), "torch 2.10.0 12.9"),
    ("gpu.yaml", conda("pytorch[version='2.10.0', build=cuda130*]"), "torch 2.10.0 13.0"),
    ("gpu.yaml", conda("pytorch::pytorch >=2.3, <2.5", "pytorch-cuda=12.1"), "torch 2.4.1 12.1"),
    (
        "environment.yaml",
        conda(f"pip: ['--extra-index-url {INDEX}/cu118', torch==2.7.1]"),
        "torch 2.7.1 11.8",
    ),
    ("pyproject.toml", pyproject("Torch == 2.7.1", "tqdm"), "torch 2.7.1 12.6"),
    ("pyproject.toml", pyproject("torch>=2,<2.5"), "torch 2.4.1 12.1"),
    ("pyproject.toml", pyproject("torchvision==0.19.0"), "torch 2.4.0 12.1"),
    ("pyproject.toml", pyproject("tensorflow[and-cuda]==2.18.1"), "tensorflow 2.18.1 12.5"),
    ("pyproject.toml", pyproject("torch==2.7.1", more=uv_index("cu118")), "torch 2.7.1 12.6"),
    (
        "pyproject.toml",
        pyproject("torch==2.7.1", more=uv_index("cu118", False)),
        "torch 2.7.1 11.8",
    ),
    ("pyproject.toml[gpu]", EXTRAS, "torch 2.7.1 11.8"),
    ("pyproject.toml[all]", EXTRAS, "torch 2.7.1 11.8"),
    (
        "pyproject.toml",
        pyproject(
            "torch==2.4.1; sys_platform == 'darwin'",
            "torch==2.7.1; os_name == 'posix' and python_version >= '3.11'",
        ),
        "torch 2.7.1 12.6",
    ),
    (
        "pyproject.toml",
        pyproject(more='[dependency-groups]\ndev = [{include-group = "a"}]\na = ["torch==2.7.1"]'),
        "torch 2.7.1 12.6",
    ),
    (
        "pyproject.toml",
        pyproject("torch==2.4.1", more='[tool.uv]\noverride-dependencies = ["torch==2.7.1"]'),
        "torch 2.7.1 12.6",
    ),
]


@pytest.mark.parametrize(("name", "text", "build"), UNDERSTOOD, ids=range(len(UNDERSTOOD)))
def test_the_build_is_found(check, name, text, build):
    report = check(name, text)
    assert builds(report) == [tuple(build.split())]
    assert report["verdict"] == "ok", gaps(report)


def with_torch(name, version="1.0", **options):
    return uv_lock(edges("torch", name), TORCH, libraries(), locked(name, version, **options))


OPEN = [
    ("uv.lock", with_torch("some-kernels"), "some-kernels"),
    ("uv.lock", with_torch("deepspeed", tag="py3-none-any"), "deepspeed"),
    ("uv.lock", with_torch("nvidia-cudnn-cu13", "9.19.0"), "write the same files"),
    ("uv.lock", uv_lock(edges("torch"), locked("torch", "2.7.1")), "does not bring it"),
    ("uv.lock", UV_LOCK.replace("2.7.1", "2.99.0"), "do not list"),
    ("uv.lock", UV_LOCK.replace("2.7.1", "2.7.1.dev1"), "do not list"),
    ("uv.lock", UV_LOCK.replace(LINUX, "cp311-cp311-linux_x86_64"), "do not describe"),
    ("uv.lock", UV_LOCK.replace("cp311", "cp310"), "has no wheel"),
    (
        "uv.lock",
        UV_LOCK.replace('"torch" }', '"torch", marker = "platform_release > \'5\'" }'),
        "condition",
    ),
    ("uv.lock", "supported-markers = [\"os_name == 'nt'\"]\n" + UV_LOCK, "other platforms"),
    ("poetry.lock", POETRY_LOCK.replace('"2.1"', '"2.0"'), "Poetry 1"),
    ("pyproject.toml", pyproject("tqdm"), "installs none"),
    ("pyproject.toml", pyproject("torch"), "pins no release"),
    ("pyproject.toml", pyproject("torch==2.7.1", "stranger"), "stranger"),
    ("pyproject.toml", pyproject("torch==2.7.1", "requests[odd]"), "requests"),
    ("pyproject.toml", pyproject("torch==2.7.1", "nvidia-nccl-cu13"), "nvidia-nccl-cu13"),
    ("pyproject.toml", pyproject("torch==2.8.0", "jax[cuda12]==0.7.2"), "jax beside torch"),
    ("pyproject.toml", pyproject("torch==2.1.2"), "numpy<2"),
    ("pyproject.toml", pyproject("tensorflow==2.18.1"), "does not bring it"),
    ("pyproject.toml", pyproject("torch @ git+https://example.org/torch"), "file or URL"),
    (
        "pyproject.toml",
        pyproject("torch==2.7.1", more='[tool.uv]\nindex-url = "https://a.b/c"'),
        "index",
    ),
    ("pyproject.toml", pyproject("torch==2.7.1", more='[[tool.pdm.source]]\nurl = "x"'), "index"),
    ("pyproject.toml", pyproject("torch==2.7.1", more='dynamic = ["dependencies"]'), "build"),
    (
        "pyproject.toml",
        pyproject(
            "torch==2.7.1", more="[tool.uv]\noverride-dependencies = [\"triton; os_name == 'x'\"]"
        ),
        "leaves out",
    ),
    ("pyproject.toml", EXTRAS, "pyproject.toml[gpu]"),
    ("pixi.toml", PIXI.replace('"linux-64", ', ""), "other platforms"),
    ("environment.yml", conda("pytorch=2.10.0"), "leaves its build to conda"),
    ("environment.yml", ENVIRONMENT + "      - -e .\n", "from its source"),
    ("environment.yml", ENVIRONMENT + "      - -r absent.txt\n", "cannot be read"),
    ("environment.yml", ENVIRONMENT + "variables: {CUDA_VISIBLE_DEVICES: ''}\n", "variable"),
]


@pytest.mark.parametrize(("name", "text", "why"), OPEN, ids=range(len(OPEN)))
def test_what_is_not_understood_rules_out_ok(check, name, text, why):
    report = check(name, text)
    assert (report["verdict"], report.problems) == ("unknown", [])
    assert why in gaps(report)


def test_a_pure_wheel_of_a_lock_is_harmless(check):
    assert check("uv.lock", with_torch("stranger", tag="py3-none-any"))["verdict"] == "ok"


FAULTS = [
    ("pyproject.toml", pyproject("torch==2.11.0"), V100, "gpu-too-old"),
    ("pyproject.toml", pyproject("torch"), V100, "gpu-too-old"),
    ("pyproject.toml", pyproject("jax[cuda12]==0.7.2"), V100, "gpu-too-old"),
    ("uv.lock", uv_lock(edges("jax"), JAX, libraries("9.12.0.46")), V100, "gpu-too-old"),
    ("uv.lock", UV_LOCK, {"gpu": "RTX 5090", "driver": "580"}, "gpu-too-new"),
    ("uv.lock", UV_LOCK, {"gpu": "A100", "driver": "470"}, "driver-too-old"),
    (
        "uv.lock",
        uv_lock(edges("torch"), TORCH, libraries("9.1.0.70")),
        A100,
        "library-version-mismatch",
    ),
    ("uv.lock", with_torch("torchvision", "0.19.0"), A100, "package-mismatch"),
    ("pylock.toml", PYLOCK, A100, "cpu-only-build"),
    ("pyproject.toml[cpu]", EXTRAS, A100, "cpu-only-build"),
    ("environment.yml", conda("pytorch", "cpuonly", channels="[pytorch]"), A100, "cpu-only-build"),
    ("pyproject.toml", pyproject("torch==2.1.2", "numpy==2.1.0"), A100, "package-mismatch"),
    (
        "pyproject.toml",
        pyproject(
            "torch==2.7.1",
            "torchvision",
            more='[tool.uv.sources]\ntorch = { index = "cu118" }\n' + uv_index("cu118"),
        ),
        A100,
        "package-mismatch",
    ),
]


@pytest.mark.parametrize(("name", "text", "machine", "cause"), FAULTS, ids=range(len(FAULTS)))
def test_a_fault_is_found_and_its_line_cited(check, name, text, machine, cause):
    report = check(name, text, **machine)
    assert report.problems[0] == cause
    assert f" of {name.partition('[')[0]}" in report.text(cause)


@pytest.mark.parametrize(
    "dependencies",
    [["torch", "stranger"], ["torch", "torchvision<0.20"], ["torch", "vllm"]],
)
def test_an_open_torch_is_not_blamed_where_another_package_may_hold_it_back(check, dependencies):
    assert check("pyproject.toml", pyproject(*dependencies), **V100).problems == []


def test_a_bound_on_cudnn_is_enough(check):
    text = pyproject("jax[cuda12]==0.7.2", "nvidia-cudnn-cu12<9.11")
    assert check("pyproject.toml", text, **V100)["verdict"] == "ok"


def fork(version, marker):
    source = f'source = {{ registry = "{PYPI}" }}'
    return f'{{ name = "torch", version = "{version}", {source}, marker = "{marker}" }}'


FORKED = uv_lock(
    fork("2.6.0", "python_full_version < '3.11'")
    + ","
    + fork("2.7.1", "python_full_version >= '3.11'"),
    locked("torch", "2.6.0", LIBRARIES, tag=LINUX.replace("311", "310")),
    TORCH,
    libraries(),
    python=">=3.10",
)


def test_a_lock_that_forks_by_python_needs_one(check, tmp_path):
    report = check("uv.lock", FORKED)
    assert report["verdict"] == "unknown" and "torch 2.6.0" in gaps(report)
    report = check("uv.lock", FORKED, "--python-version=3.10")
    assert (report["verdict"], builds(report)) == ("ok", [("torch", "2.6.0", "12.4")])
    (tmp_path / ".python-version").write_text("3.11.9\n")
    report = check("uv.lock", FORKED)
    assert (report["verdict"], builds(report)) == ("ok", [("torch", "2.7.1", "12.6")])


def test_a_pyproject_gives_way_to_its_lock_while_that_is_up_to_date(check, tmp_path):
    (tmp_path / "uv.lock").write_text(UV_LOCK)
    report = check("pyproject.toml", pyproject("torch>=2"))
    assert (report["verdict"], builds(report)) == ("ok", [("torch", "2.7.1", "12.6")])
    report = check("pyproject.toml", pyproject("torch==2.8.0"))
    assert (report["verdict"], builds(report)) == ("unknown", [("torch", "2.8.0", "12.8")])


JAX_LOCK = uv_lock('{ name = "jax", extra = ["cuda12"] }', JAX, libraries())
NEVER = """[tool.uv]\noverride-dependencies = ["nvidia-cudnn-cu12; sys_platform == 'never'"]"""
CPU_BY_DEFAULT = f'[[tool.uv.index]]\nurl = "{INDEX}/cpu"\ndefault = true'


@pytest.mark.parametrize(
    ("lock", "text", "stale"),
    [
        (JAX_LOCK, pyproject("jax[cuda12]==0.7.2"), False),
        (JAX_LOCK, pyproject("jax[cuda13]==0.7.2"), True),
        (JAX_LOCK, pyproject("jax==0.7.2"), True),
        (UV_LOCK, pyproject("torch==2.7.1", more=CPU_BY_DEFAULT), True),
        (UV_LOCK, pyproject("torch==2.7.1", more=NEVER), True),
        (UV_LOCK, pyproject("nvidia-cublas-cu12"), True),
    ],
    ids=["same", "other extra", "no extra", "index", "override", "removed"],
)
def test_what_makes_a_lock_stale(check, tmp_path, lock, text, stale):
    (tmp_path / "uv.lock").write_text(lock)
    report = check("pyproject.toml", text)
    assert ("locked again" in gaps(report)) == stale
    assert not stale or report["verdict"] != "ok"


def test_a_fix_that_changes_only_an_extra_is_for_the_file(check):
    report = check("pyproject.toml", pyproject("jax[cuda13]==0.7.2"), gpu="A100", driver="535")
    commands = report.finding("driver-too-old")["fixes"][0]["commands"]
    assert commands[1:] == ["uv remove --frozen jax", "uv add --no-sync 'jax[cuda12]==0.7.2'"]


def test_requirements_in_a_file_of_their_own(check, tmp_path):
    (tmp_path / "needs.txt").write_text("tqdm\ntorch==2.11.0\n")
    text = '[project]\ndynamic = ["dependencies"]\n[tool.setuptools.dynamic]\n'
    report = check("pyproject.toml", text + 'dependencies = {file = "needs.txt"}', **V100)
    assert "line 2 of needs.txt" in report.text("gpu-too-old")


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("utf-8", "\r\n")]
)
@pytest.mark.parametrize(
    ("name", "text"), [("uv.lock", UV_LOCK), ("ml.yml", ENVIRONMENT)], ids=["toml", "yaml"]
)
def test_a_file_as_windows_saves_it(whycuda, check, tmp_path, name, text, encoding, end):
    expected = check(name, text, gpu="RTX 5090", driver="580")
    (tmp_path / name).write_bytes(text.replace("\n", end).encode(encoding))
    assert whycuda.check(tmp_path / name, gpu="RTX 5090", driver="580") == expected


REFUSED = [
    ("uv.lock", "[[package]\n", "not valid TOML"),
    ("uv.lock", "a = é\n", "on line 1"),
    ("uv.lock", "[\n", "not valid TOML"),
    ("uv.lock", "a = " + "[" * 9999, "nested"),
    ("uv.lock", "[" + 'a . "=".' * 99999 + "a]", "nested"),
    ("uv.lock", "\n" * 200000, "lines"),
    ("uv.lock", "#" * (17 << 20), "16 MB"),
    ("uv.lock", UV_LOCK.replace("version = 1", "version = 2"), "version 2 of its format"),
    ("uv.lock", uv_lock(edges("torch")), "line 7 of uv.lock needs a package that the lock lacks"),
    ("uv.lock[gpu]", UV_LOCK, "no extra, group or environment 'gpu'"),
    ("Cargo.toml", "[package]\n", "not a pyproject.toml"),
    ("pixi.lock", "version: 6\n", "pixi.toml"),
    ("pyproject.toml", pyproject("torch=2"), "line 4 of pyproject.toml is no requirement"),
    ("pyproject.toml", '[dependency-groups]\ndev = [{include-group = "dev"}]', "includes itself"),
    (
        "pyproject.toml",
        pyproject("torch", more='[tool.uv.sources]\ntorch = {index = "x"}'),
        "lacks",
    ),
    ("environment.yml", "name: x\n", "no list of dependencies"),
    ("environment.yml", "dependencies: " + "[" * 999, "nested"),
]


@pytest.mark.parametrize(("name", "text", "why"), REFUSED, ids=range(len(REFUSED)))
def test_bad_input_is_refused(whycuda, tmp_path, name, text, why):
    (tmp_path / name.partition("[")[0]).write_text(text)
    assert why in whycuda.run("check", tmp_path / name, "--gpu=A100", statuses=[2]).stderr


def test_a_python_must_suit_the_file_and_the_target(whycuda, tmp_path):
    (tmp_path / "uv.lock").write_text(UV_LOCK)
    for target, why in [(tmp_path / "uv.lock", "does not allow"), ("/bin/sh", "its own Python")]:
        assert why in whycuda.run("check", target, "--python-version=3.9", statuses=[2]).stderr


@pytest.mark.parametrize("command", ["check", "plan", "snapshot"])
def test_the_password_of_an_index_is_not_printed(whycuda, tmp_path, command):
    index = uv_index("cu128", explicit=False).replace("//", "//me:hunter2@")
    (tmp_path / "pyproject.toml").write_text(pyproject("torch==2.11.0", more=index))
    flags = ["--gpu=V100", "--driver=535", "--format=all"] if command != "snapshot" else []
    done = whycuda.run(command, tmp_path / "pyproject.toml", *flags, statuses=[0, 1])
    assert "2.11.0" in done.stdout and "hunter2" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("name", "version", "machine", "verdict", "problems"),
    [
        ("vllm", "0.10.0", A100, "ok", []),
        ("xformers", "0.0.31", A100, "ok", []),
        ("xformers", "0.0.31", V100, "broken", ["gpu-too-old"]),
        ("xformers", "0.0.28", A100, "broken", ["package-mismatch"]),
        ("torchcodec", "0.4.0", A100, "ok", []),
        ("torchcodec", "0.9.0", A100, "broken", ["package-mismatch"]),
        ("vllm", "0.11.0", A100, "broken", ["package-mismatch"]),
        ("bitsandbytes", "0.46.1", V100, "ok", []),
        ("flash-attn", "2.8.3", A100, "unknown", []),
        ("flash-attn", "2.8.3", V100, "broken", ["gpu-too-old"]),
    ],
)
def test_an_extension_is_judged_by_its_own_row(check, name, version, machine, verdict, problems):
    report = check("uv.lock", with_torch(name, version), **machine)
    assert (report["verdict"], report.problems) == (verdict, problems)
