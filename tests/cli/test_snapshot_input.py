"""Every command reads a snapshot however it was saved or sent, or says why it cannot."""

import gzip
import html
import json
import lzma
import os
import subprocess
import textwrap

import pytest
from support.command import BINARY, REPOSITORY

CLEAN = (REPOSITORY / "tests/snapshots/format-1.json").read_text()
PRETTY = json.dumps(json.loads(CLEAN), indent=2, sort_keys=True) + "\n"
BANNER = 'Welcome to {cluster} "gpu\n* Driver 470.57.02 on each RTX 4090 {\nLast login: today\n'
ERROR = "RuntimeError: CUDA error: out of memory\n"


def quoted(text):
    return textwrap.indent(text, "> ")


WHOLE = {
    "BOM": CLEAN.encode("utf-8-sig"),
    "PowerShell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "xz of UTF-16": lzma.compress(PRETTY.encode("utf-16")),
    "sorted": PRETTY,
    "CR": PRETTY.replace("\n", "\r"),
    "blank lines and spaces": "\n" * 999 + PRETTY.replace("\n", " \n\n\t"),
    "no-break indentation": PRETTY.replace("  ", "\xa0\xa0"),
    "longer than a log that is read whole": PRETTY.replace("\n", "\n" + " " * 2000),
    "fenced": f"Here it is:\n\n```json\n{CLEAN}```\n",
    "in backticks": f"`{CLEAN.strip()}`",
    "quoted": quoted(quoted(f"```\n{PRETTY}```\n")),
    "ssh -t": f"{BANNER}{CLEAN}Connection to gpu07 closed.\n".replace("\n", "\r\n"),
    "banner in cp1251": "Добро пожаловать\n".encode("cp1251") + PRETTY.encode(),
    "between prompts": f"me@gpu07:~$ whycuda snapshot\n{CLEAN.strip()}me@gpu07:~$ ",
}
BROKEN = {
    "cut": (CLEAN[: len(CLEAN) // 2], "cut short"),
    "cut after a banner": (BANNER + CLEAN[:900], "cut short"),
    "without its start": (CLEAN[200:], "cut short"),
    "sorted and cut": (PRETTY[: len(PRETTY) // 2], "cut short"),
    "wrapped": (textwrap.fill(CLEAN, 80), "wraps it"),
    "wrapped narrowly": ("\n".join(CLEAN[i : i + 17] for i in range(0, len(CLEAN), 17)), "damaged"),
    "with a hole": (CLEAN.replace("GeForce", "\0" * 7), "damaged"),
    "UTF-16 with a hole": (CLEAN.replace("GeForce", "\0" * 7).encode("utf-16"), "damaged"),
    "escaped": (json.dumps({"log": CLEAN}), "escaped"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-4], "is a damaged gzip file"),
    "two": (CLEAN + PRETTY, "holds 2 snapshots"),
    "one and a half": (CLEAN[200:] + CLEAN, "a part of another"),
    "newer": (CLEAN.replace('snapshot":1', 'snapshot":99'), "use a newer whycuda"),
}


@pytest.fixture
def save(tmp_path):
    def write(content, name="node.json"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def commands(path, clean):
    return [
        ["check", path],
        ["check", clean, "--host", path],
        ["diff", clean, path],
        ["explain", path],
        ["fleet", path],
    ]


def outcome(whycuda, *words, **options):
    done = whycuda.run(*words, "--json", **options)
    return done.returncode, done.stdout, done.stderr


@pytest.fixture(scope="module")
def clean_outcomes():
    return []


@pytest.mark.parametrize("form", WHOLE)
def test_it_gives_the_clean_file_s_result(
    whycuda, save, tmp_path, monkeypatch, form, clean_outcomes
):
    monkeypatch.chdir(tmp_path)
    uses = commands(save(CLEAN).name, save(CLEAN, "clean.json").name)
    clean_outcomes[:] = clean_outcomes or [outcome(whycuda, *words) for words in uses]
    assert all(status < 2 for status, _, _ in clean_outcomes)
    save(WHOLE[form])
    assert [outcome(whycuda, *words) for words in uses] == clean_outcomes


@pytest.mark.parametrize("form", BROKEN)
def test_what_is_not_whole_is_refused_with_the_reason(whycuda, save, form):
    content, reason = BROKEN[form]
    *single, fleet = commands(save(content), save(CLEAN, "clean.json"))
    for words in single:
        status, answer, message = outcome(whycuda, *words)
        assert (status, answer) == (2, ""), words
        assert reason in message, words
    groups = whycuda.json(*fleet)["groups"]
    assert any(group["problem"] for group in groups) == (form != "two")


@pytest.mark.parametrize("text", [html.escape(CLEAN), CLEAN.replace('"', "”"), CLEAN[900:] + ERROR])
def test_diff_takes_no_altered_snapshot_for_prose(whycuda, save, text):
    for name in save(text), "-":
        status, _, message = outcome(whycuda, "diff", save(CLEAN, "clean"), name, input=text)
        assert status == 2 and "snapshot" in message


@pytest.mark.parametrize(
    "command",
    ["check {}", "check clean --host {}", "diff clean clean --host {}", "explain log --host {}"]
    + ["plan torch --host {}"],
)
def test_a_pipe_is_read_as_a_file_is(whycuda, save, tmp_path, command):
    def run(script):
        done = subprocess.run(
            ["bash", "-c", script, BINARY],
            cwd=tmp_path,
            env={**whycuda.environment, "PATH": os.environ["PATH"]},
            capture_output=True,
        )
        return done.returncode, done.stdout, done.stderr

    save(CLEAN, "clean")
    save(ERROR, "log")
    save(gzip.compress(WHOLE["ssh -t"].encode()), "sent")
    expected = run(f'"$0" {command.format("clean")} --json')
    assert expected[0] < 2
    for name in "-", "/dev/stdin", "<(cat sent)":
        assert run(f'cat sent | "$0" {command.format(name)} --json') == expected


@pytest.mark.parametrize(
    ("words", "text", "reason"),
    [
        (["check", "-"], "FROM ubuntu\n", "give any other target by its file"),
        (["check", "-"], ERROR, "whycuda explain"),
        (["check", "-"], "", "standard input is empty"),
        (["explain", "--host", "-"], CLEAN, "cannot both come from standard input"),
        (["diff", "-", "x", "--host", "-"], CLEAN, "cannot both come from standard input"),
    ],
    ids=range(5),
)
def test_what_standard_input_cannot_give(whycuda, words, text, reason):
    status, _, message = outcome(whycuda, *words, input=text)
    assert status == 2 and reason in message


def test_explain_takes_the_machine_from_a_snapshot_and_the_failure_from_the_text(whycuda):
    checked = whycuda.json("check", "-", "--gpu=K80", input=CLEAN)
    explained = whycuda.json("explain", "--gpu=K80", input=CLEAN)
    assert checked.problems
    assert (explained["verdict"], explained.problems) == (checked["verdict"], checked.problems)
    report = whycuda.json("explain", input=f"{PRETTY}{ERROR}")
    assert report["facts"]["driver"]["version"] == checked["facts"]["driver"]["version"]
    assert f'"line {len(PRETTY.splitlines()) + 1}"' in json.dumps(report["findings"])


def test_explain_reads_the_failure_beside_a_damaged_snapshot(whycuda):
    report = whycuda.json("explain", input=f"{CLEAN[:2000]}\n{ERROR}")
    assert report["findings"][0]["id"] == whycuda.json("explain", input=ERROR)["findings"][0]["id"]
    assert not report["facts"]["gpus"]
    assert "a snapshot in the text" in [gap["what"] for gap in report["unchecked"]]


def test_other_json_in_a_log_is_still_read(whycuda):
    record = json.dumps({"name": "train", "pid": 7, "host": "a", "message": ERROR, "version": 1})
    assert whycuda.json("explain", input=record).problems


@pytest.mark.parametrize(
    "content",
    [
        (CLEAN * 3).replace("\n", "\r"),
        (CLEAN * 3).replace("\n", " \r\n\r\n").encode("utf-16"),
        CLEAN.encode("utf-8-sig") * 3,
        gzip.compress(CLEAN.encode()) * 3,
        quoted(f"```json\n{PRETTY}{CLEAN}{PRETTY}```\n"),
        json.dumps([json.loads(CLEAN)] * 3, indent=2),
        f"{CLEAN}Connection to gpu07 closed.\r\n" * 3,
    ],
    ids=range(7),
)
def test_fleet_reads_several_from_one_file(whycuda, save, content):
    (group,) = whycuda.json("fleet", save(content))["groups"]
    assert len(group["nodes"]) == 3 and not group["problem"]


def test_fleet_tells_a_banner_from_a_node_that_failed(whycuda):
    assert len(whycuda.json("fleet", input=BANNER + CLEAN)["groups"]) == 1
    assert len(whycuda.json("fleet", input="ssh: no route to host\n" + CLEAN)["groups"]) == 2


def test_fleet_finds_compressed_snapshots_in_a_folder(whycuda, save, tmp_path):
    (tmp_path / "nodes").mkdir()
    unnamed = gzip.compress(CLEAN.replace('"name":"node1",', "").encode())
    for name, content in {"a.json.gz": unnamed, "b": unnamed, "c.json.gz": unnamed[:9]}.items():
        save(content, f"nodes/{name}")
    groups = whycuda.json("fleet", tmp_path / "nodes")["groups"]
    assert sorted(group["nodes"] for group in groups) == [["a", "b"], ["c"]]
