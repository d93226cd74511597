"""Plans for the files and locks of projects."""

import pytest
from test_project_files import (
    ENVIRONMENT,
    EXTRAS,
    INDEX,
    PIXI,
    POETRY,
    PYLOCK,
    UV_LOCK,
    pyproject,
)


@pytest.fixture
def plan(whycuda, tmp_path):
    def plan(name, text, *flags, gpu="V100", status=0):
        (tmp_path / name.partition("[")[0]).write_text(text)
        words = ["plan", *flags, name, f"--gpu={gpu}", "--driver=570"]
        done = whycuda.run(*words, cwd=tmp_path, statuses=[status])
        return done.stdout + done.stderr

    return plan


@pytest.mark.parametrize("flags", [[], ["-r"]])
def test_the_plan_changes_the_file(plan, flags):
    text = plan("pyproject.toml", pyproject("torch<2.12", "torchvision", "tqdm"), *flags)
    assert f'url = "{INDEX}/cu126"' in text
    assert "uv add --no-sync torch==2.11.0 torchvision==0.26.0\n" in text


def test_another_installer_gets_plain_commands(plan):
    text = plan("pyproject.toml", pyproject("torch<2.12"), "--installer=pip")
    assert "python -m pip install torch==2.11.0+cu126 " in text


@pytest.mark.parametrize(
    ("name", "text", "title", "command"),
    [
        (
            "pyproject.toml[gpu]",
            EXTRAS,
            "torch 2.7.1 for CUDA 11.8",
            "uv add --no-sync --optional gpu",
        ),
        ("pyproject.toml", POETRY, "torch 2.4.1 for CUDA 11.8", "poetry add --lock --source"),
        ("pixi.toml", PIXI, "torch 2.7.1 for CUDA 11.8", "[target.linux-64.pypi-dependencies]"),
        ("uv.lock", UV_LOCK, "torch 2.7.1 for CUDA 12.6", "uv add --no-sync torch==2.7.1"),
        ("pylock.toml[gpu]", PYLOCK, "torch 2.0.1 for CUDA 11.8", "pip install torch==2.0.1+cu118"),
        (
            "environment.yml",
            ENVIRONMENT,
            "torch 2.4.1 and torchvision",
            "env update -f environment.yml",
        ),
    ],
    ids=range(6),
)
def test_each_format_is_planned_for_within_its_index(plan, name, text, title, command):
    printed = plan(name, text)
    assert printed.startswith(f"Plan: {title}") and command in printed


def test_the_python_is_one_that_the_file_allows(plan):
    text = pyproject("torch", python="==3.9.*")
    assert plan("pyproject.toml", text, gpu="A100").startswith("Plan: torch 2.8.0 ")
    assert "does not allow" in plan("pyproject.toml", text, "--python-version=3.12", status=2)


def test_a_pin_that_cannot_run_has_no_plan(plan):
    assert "torch==2.15.0" in plan("uv.lock", UV_LOCK.replace("2.7.1", "2.15.0"), status=1)


def test_a_package_that_the_tables_lack_is_bound_in_the_file(plan):
    text = plan("pyproject.toml", pyproject("tqdm"), "stranger")
    assert "uv add --no-sync 'torch>=1.13.0,<=2.10.0' stranger\n" in text


def test_a_fault_names_its_line(plan):
    text = plan("pyproject.toml", pyproject("torch @ git+https://example.org/t"), status=2)
    assert "line 4 of pyproject.toml: " in text


def test_a_file_that_is_absent_is_not_taken_for_a_package(whycuda, tmp_path):
    done = whycuda.run("plan", "pyproject.toml", "--gpu=A100", cwd=tmp_path, statuses=[2])
    assert "no project's file" in done.stderr


def test_what_is_compiled_finds_torch_installed(plan):
    text = plan("pyproject.toml", pyproject("torch", "flash-attn"), gpu="A100")
    assert "--no-sync" not in text and 'no-build-isolation-package = ["flash-attn"]' in text
    assert text.index("uv add torch==") < text.index("export ") < text.index("uv add flash-attn==")
