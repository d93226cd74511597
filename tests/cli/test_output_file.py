"""-o writes where it is told to, and destroys nothing else."""

import json
import shlex
import subprocess

import pytest
from support.command import BINARY

SNAPSHOT = "snapshot --no-probe --gpu A100 --driver 550"


@pytest.fixture
def shell(tmp_path, whycuda):
    def run(script):
        script = f'whycuda() {{ {shlex.quote(str(BINARY))} "$@"; }}; {script}'
        return subprocess.run(
            ["/bin/sh", "-c", script],
            cwd=tmp_path,
            env=whycuda.environment,
            capture_output=True,
            text=True,
            check=False,
        )

    (tmp_path / "nodes").mkdir()
    assert run(f"whycuda {SNAPSHOT} -o nodes/in.json").returncode == 0
    return run


@pytest.mark.parametrize("command", [SNAPSHOT, "fleet nodes --json"])
@pytest.mark.parametrize("option", ["-o -", "--output -", "--output=-"])
def test_a_dash_is_standard_output(shell, tmp_path, command, option):
    assert json.loads(shell(f"whycuda {command} {option}").stdout)
    assert not (tmp_path / "-").exists()


@pytest.mark.parametrize(
    "command",
    [
        "fleet nodes/in.json -o nodes/in.json",
        "fleet nodes -o ./nodes/../nodes/in.json",
        "fleet nodes/in.json -o link",
        "fleet link -o nodes/in.json",
        "fleet -o nodes/in.json < nodes/in.json",
        f"{SNAPSHOT} Dockerfile -o Dockerfile",
        f"{SNAPSHOT} Dockerfile -o r.txt",
    ],
)
def test_an_input_is_never_overwritten(shell, tmp_path, command):
    (tmp_path / "link").symlink_to("nodes/in.json")
    (tmp_path / "Dockerfile").write_text("FROM python:3.12\nCOPY r.txt .\nRUN pip install -r r.txt")
    (tmp_path / "r.txt").write_text("torch==2.4.1\n")
    inputs = [tmp_path / name for name in ("nodes/in.json", "Dockerfile", "r.txt")]
    before = [path.read_bytes() for path in inputs]
    done = shell(f"whycuda {command}")
    assert done.returncode == 2 and "is one of the inputs" in done.stderr
    assert [path.read_bytes() for path in inputs] == before


@pytest.mark.parametrize(
    ("output", "redirection"),
    [
        ("/dev/fd/1", ""),
        ("/dev/stdout", ""),
        ("/proc/self/fd/1", ""),
        ("/dev/stderr", "2>&1"),
        ("/dev/fd/7", "7>&1"),
        ("link", ""),
        ("log", ""),
        ("./nodes/../log", "2>&1 >/dev/null"),
    ],
)
@pytest.mark.parametrize(("sign", "kept"), [(">>", ["old"]), (">", [])])
def test_a_descriptor_is_written_where_it_stands(shell, tmp_path, output, redirection, sign, kept):
    (tmp_path / "log").write_text("old\n")
    (tmp_path / "link").symlink_to("/dev/stdout")
    shell(f"{{ echo first; whycuda {SNAPSHOT} -o {output} {redirection}; echo last; }} {sign} log")
    snapshot = (tmp_path / "nodes" / "in.json").read_text().strip()
    assert (tmp_path / "log").read_text().splitlines() == [*kept, "first", snapshot, "last"]


def test_an_earlier_result_is_replaced(shell, tmp_path):
    assert shell(f"whycuda {SNAPSHOT} --name new -o nodes/in.json").returncode == 0
    assert json.loads((tmp_path / "nodes" / "in.json").read_text())["name"] == "new"
