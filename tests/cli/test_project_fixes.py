"""Fixes in an environment that a file manages. tests/lab applies them with the real tools."""

import json
import shlex

import pytest

PASCAL = {"gpu": "GTX 1080", "driver": "570"}
INDEX = "https://download.pytorch.org/whl/cu126"
PYPROJECT = '[project]\nname = "mine"\nrequires-python = ">=3.12"\ndependencies = ["torch"]\n'
PIXI = '[workspace]\nchannels = ["conda-forge"]\n[pypi-dependencies]\ntorch = "*"\n'
ENVIRONMENT = "name: ml\ndependencies:\n  - pip:\n      - torch\n"
CACHED = "/home/me/.cache/pypoetry/virtualenvs/mine-a1B2-3_4-py3.12"
SITE = "lib/python3.12/site-packages"


@pytest.fixture
def fix(world):
    """The first fix for a torch that has no code for the GPU, with the environment at `prefix`."""

    def fix(prefix, files, conda=False):
        world.torch("2.9.1", "12.8", code=["sm_80"])
        if conda:
            world.remove("/env/pyvenv.cfg")
            world.write("/env/conda-meta/history")
        world.move("/env", prefix)
        for path, text in files.items():
            world.write(path, text)
        return world.check(prefix, **PASCAL).finding("gpu-too-old")["fixes"][0]["commands"]

    return fix


def test_uv_gets_an_index_for_torch_alone(fix):
    lines = fix("/a b/.venv", {"/a b/pyproject.toml": PYPROJECT, "/a b/uv.lock": ""})
    assert lines == [
        "cd '/a b'",
        "# Merge into pyproject.toml, in place of what it says of the same packages:",
        "[tool.uv.sources]",
        'torch = [{ index = "pytorch-cu126", marker = "sys_platform != \'darwin\'" }]',
        "[[tool.uv.index]]",
        'name = "pytorch-cu126"',
        f'url = "{INDEX}"',
        "explicit = true",
        "# Then run:",
        "uv add torch==2.9.1",
    ]


def test_a_pin_is_changed_in_its_own_group(fix):
    text = PYPROJECT.replace('"torch"', "") + '[dependency-groups]\ntrain = ["torch==2.9.1"]\n'
    lines = fix("/p/.venv", {"/p/pyproject.toml": text, "/p/uv.lock": ""})
    assert lines[-1] == "uv add --group train torch==2.9.1"


@pytest.mark.parametrize("prefix", ["/p/.venv", CACHED])
def test_poetry_gets_its_own_commands(fix, prefix):
    files = {"/p/pyproject.toml": PYPROJECT, "/p/poetry.lock": "", f"{prefix}/{SITE}/m.pth": "/p"}
    assert fix(prefix, files) == [
        "cd /p",
        f"poetry source add --priority explicit pytorch-cu126 {INDEX}",
        "poetry add --lock --source pytorch-cu126 torch==2.9.1+cu126",
        "poetry install --no-root",
    ]


def test_pixi_gets_the_feature_and_the_environment(fix):
    text = PIXI.replace("[pypi", "[feature.ml.pypi") + '[environments]\ngpu = ["ml"]\n'
    lines = fix("/p/.pixi/envs/gpu", {"/p/pixi.toml": text}, conda=True)
    assert lines[2:] == [
        "[feature.ml.pypi-dependencies]",
        f'torch = {{ version = "==2.9.1+cu126", index = "{INDEX}" }}',
        "# Then run:",
        "pixi install --environment gpu",
    ]


def test_a_detached_environment_of_pixi(fix):
    record = json.dumps({"manifest_path": "/p/pixi.toml"})
    files = {"/p/pixi.toml": PIXI, "/far/envs/default/conda-meta/pixi": record}
    lines = fix("/far/envs/default", files, conda=True)
    assert (lines[0], lines[-1]) == ("cd /p", "pixi install")


@pytest.mark.parametrize(
    ("file", "history"),
    [
        ("/environment.yml", ""),
        ("/p/gpu.yml", "# cmd: /conda/bin/conda-env create --file=/p/gpu.yml\n"),
    ],
)
def test_conda_gets_lines_for_the_file_that_made_the_environment(fix, file, history):
    files = {file: ENVIRONMENT, "/conda/envs/ml/conda-meta/history": history}
    lines = fix("/conda/envs/ml", files, conda=True)
    assert '      - "torch==2.9.1+cu126"' in lines
    assert lines[-1].endswith(f" env update -p /conda/envs/ml -f {file.split('/')[-1]}")


@pytest.mark.parametrize(
    ("prefix", "files"),
    [
        ("/p/.venv", {"/p/pyproject.toml": PYPROJECT}),
        ("/p/other", {"/p/pyproject.toml": PYPROJECT, "/p/uv.lock": ""}),
        ("/p/.venv", {"/p/pyproject.toml": "[broken", "/p/uv.lock": ""}),
        ("/p/.venv", {"/p/pyproject.toml": "[tool.uv]\nmanaged = false", "/p/uv.lock": ""}),
        (CACHED, {"/pyproject.toml": PYPROJECT.replace("mine", "other"), "/poetry.lock": ""}),
        ("/conda/envs/other", {"/environment.yml": ENVIRONMENT}),
    ],
)
def test_where_unsure_the_command_is_the_plain_one(fix, prefix, files):
    lines = fix(prefix, files, conda="conda" in prefix)
    assert all("pip " in line for line in lines) and "torch==2.9.1+cu126" in lines[-1]


def test_names_from_the_file_stay_text(fix):
    name = "$(id)`id`\n; id"
    text = (
        PYPROJECT.replace('"torch"', "") + f'optional-dependencies.{json.dumps(name)} = ["torch"]'
    )
    lines = fix("/p/.venv", {"/p/pyproject.toml": text, "/p/uv.lock": ""})
    assert shlex.split(lines[-1]) == ["uv", "add", "--optional", name, "torch==2.9.1"]
    assert not set("$`") & set("".join(lines[:-1]))


def test_a_snapshot_keeps_the_project(fix, world, whycuda, tmp_path):
    lines = fix("/p/.venv", {"/p/pyproject.toml": PYPROJECT, "/p/uv.lock": ""})
    saved = tmp_path / "saved.json"
    saved.write_text(whycuda.run("snapshot", f"--root={world.root}", "/p/.venv").stdout)
    assert whycuda.check(saved, **PASCAL).finding("gpu-too-old")["fixes"][0]["commands"] == lines


def test_pixi_leaves_other_platforms_alone(fix):
    text = PIXI.replace("[pypi", 'platforms = ["linux-64", "osx-arm64"]\n[pypi')
    lines = fix("/p/.pixi/envs/default", {"/p/pixi.toml": text}, conda=True)
    assert lines[2] == "[target.linux-64.pypi-dependencies]"
