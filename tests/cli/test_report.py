"""What reaches a terminal, a pipe and a JSON reader. tests/unit/test_report.c has the layout."""

import os
import re

import pytest
from support.binaries import library
from support.command import REPOSITORY
from support.terminal import on_terminal

H100 = ["--gpu", "H100", "--driver", "580"]
A100 = ["--gpu", "A100", "--driver", "580"]
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@pytest.fixture
def kernels(tmp_path):
    library(tmp_path / "lib/libcudart.so.12")
    return library(
        tmp_path / "libkernels.so",
        needed=["libcudart.so.12"],
        runpath="$ORIGIN/lib",
        containers=[["sm_90", "compute_90"], ["sm_90"], ["sm_90", "compute_90"]],
    )


@pytest.mark.parametrize(
    ("flags", "env", "coloured"),
    [
        ([], {}, True),
        ([], {"NO_COLOR": "1"}, False),
        ([], {"NO_COLOR": ""}, True),
        ([], {"TERM": "dumb"}, False),
        (["--color=never"], {}, False),
        (["--color=always"], {"NO_COLOR": "1"}, True),
        (["--color=always", "--json"], {}, False),
    ],
)
def test_colour_on_a_terminal(whycuda, flags, env, coloured):
    assert ("\x1b" in on_terminal(whycuda, "causes", *flags, env=env)) == coloured


def test_a_pipe_gets_colour_only_when_asked(whycuda, kernels):
    plain = whycuda.run(kernels, *A100).stdout
    coloured = whycuda.run(kernels, *A100, "--color", "always").stdout
    assert coloured != plain
    assert COLOUR.sub("", coloured) == plain


@pytest.mark.parametrize(("columns", "width"), [(60, 60), (0, 80), (250, 100)])
def test_prose_wraps_to_the_terminal_and_loses_nothing(whycuda, columns, width):
    shown = COLOUR.sub("", on_terminal(whycuda, "causes", "no-nvidia-gpu", columns=columns))
    assert width - 10 < max(map(len, shown.splitlines())) <= width
    piped = whycuda.run("causes", "no-nvidia-gpu").stdout
    assert max(map(len, piped.splitlines())) > 100
    assert shown.split() == piped.split()


def test_the_text_says_what_the_json_says(whycuda, kernels):
    first = whycuda.check(kernels, *A100)["findings"][0]
    lines = whycuda.run(kernels, *A100).stdout.splitlines()
    assert lines[0].startswith(f"error[{first['id']}]: {first['summary']}")
    assert len(lines) <= 24
    narrow = COLOUR.sub("", on_terminal(whycuda, kernels, *A100, columns=40))
    commands = [command for fix in first["fixes"] for command in fix["commands"]]
    for command in filter(None, [*commands, first["confirm"]]):
        assert f" {command}\n" in narrow


def test_a_healthy_report_is_short_and_verbose_shows_the_stack(whycuda, kernels):
    short = whycuda.run(kernels, *H100).stdout
    assert short.startswith("ok: found nothing that would stop libkernels.so on the described")
    assert re.search(r"GPU +H100, compute capability 9.0\n +driver +580", short)
    assert "~/lib/libcudart.so.12" not in short
    verbose = whycuda.run(kernels, *H100, "-v").stdout
    assert re.search(r"~/lib/libcudart.so.12 +through the RUNPATH of libkernels.so", verbose)


def test_inspect_json(whycuda, kernels):
    gpus = ["--gpu=H100", "--gpu=RTX 5090", "--gpu=A100", "--driver=580"]
    (file,) = whycuda.json("inspect", kernels, *gpus)["files"]
    assert (file["path"], file["soname"]) == (str(kernels), "libkernels.so")
    assert (file["sass"], file["ptx"]) == ({"sm_90": 3}, {"compute_90": 2})
    assert [fit["fit"] for fit in file["fits"]] == ["sass", "ptx", "none"]
    assert (file["library"], file["flavour"], file["problem"]) == (None, None, None)
    assert file["loads"] == [
        {
            "soname": "libcudart.so.12",
            "path": str(kernels.parent / "lib/libcudart.so.12"),
            "via": "the RUNPATH of libkernels.so",
        }
    ]


def test_inspect_text(whycuda, kernels, tmp_path):
    needy = library(tmp_path / "libneedy.so", needed=["libabsent.so.1"])
    text = whycuda.run("inspect", kernels, needy, *H100).stdout
    assert text.startswith(f"{kernels}\n")
    assert f"\n\n{needy}\n" in text
    for row in [
        "SASS +sm_90:3",
        "PTX +compute_90:2",
        "for +H100: has machine code",
        "libcudart.so.12 +~/lib/libcudart.so.12 +the RUNPATH of libkernels.so",
        "libabsent.so.1 +not found",
    ]:
        assert re.search(f"^ +{row}$", text, re.M), row


@pytest.mark.parametrize("command", ["check", "inspect"])
def test_a_strange_name_stays_text(whycuda, kernels, command):
    strange = kernels.rename(kernels.with_name(os.fsdecode(b"lib\x1b[2J\n\xff\xc2\x9b\xc3\xa9.so")))
    visible = r"lib\x1b[2J\x0a\xff\xc2\x9bé.so"
    text = whycuda.run(command, strange, *A100, "--verbose").stdout
    assert visible in text
    assert text.replace("\n", "").isprintable()
    assert whycuda.run(command, strange, *A100, "--json").stdout.isascii()
    assert ascii("lib\x1b[2J\n\ufffd\x9bé.so")[1:-1] in ascii(whycuda.json(command, strange, *A100))
    strange.unlink()
    assert visible in whycuda.run(command, strange).stderr


def keys_of(value, skip):
    if isinstance(value, dict):
        inner = [keys_of(item, skip) for key, item in value.items() if key not in skip]
        return set(value).union(*inner)
    if isinstance(value, list):
        return set().union(*(keys_of(item, skip) for item in value))
    return set()


def test_every_json_key_is_documented(whycuda, kernels):
    reports = [whycuda.check(kernels, *A100), whycuda.json("inspect", kernels, *A100)]
    keys = keys_of(reports, skip={"facts", "sass", "ptx"})
    assert keys >= {"schema", "verdict", "findings", "unchecked", "facts", "files", "evidence"}
    page = (REPOSITORY / "docs/json.md").read_text()
    assert {key for key in keys if f"`{key}`" not in page} == set()
