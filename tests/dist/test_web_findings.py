"""The page gives the command's answer on every report that the tests of the command hold.

WHYCUDA_REPORTS names more folders of *.txt reports, apart by colons.
"""

import base64
import json
import os
import re
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from support.browser import chromium, opened
from support.command import REPOSITORY

MORE_FOLDERS = list(filter(None, os.environ.get("WHYCUDA_REPORTS", "").split(":")))
# As a drop does it, but the core's own reply is kept too.
EXPLAIN = """async ({name, content, gpu, driver}) => {
    const client = explanation.client;
    let json = null;
    client.ask = async (...request) => {
        const answer = await Client.prototype.ask.apply(client, request);
        json = answer.json;
        return answer;
    };
    explainForm.elements.gpu.value = gpu;
    explainForm.elements.driver.value = driver;
    attach(new File([Uint8Array.from(atob(content), c => c.charCodeAt(0))], name));
    await explain(false);
    const marked = [...document.querySelectorAll("#listing:not([hidden]) .cited")];
    return {json, shown: explanation.place.textContent,
            marked: marked.map(row => `line ${row.dataset.number}`)};
}"""


@pytest.fixture(scope="module")
def page():
    with chromium() as launch, opened(launch()) as page:
        yield page


def cited_lines(findings):
    lines = set()
    for finding in findings:
        if finding["severity"] != "note":
            sources = {evidence["source"] or "" for evidence in finding["evidence"]}
            lines |= {source for source in sources if re.fullmatch(r"line \d+", source)}
            lines |= cited_lines(finding["consequences"])
    return lines


def needs_libarchive(data):
    """zstd, xz or bzip2, which the page is built without; also within gzip."""
    while data.startswith(b"\x1f\x8b"):
        data = zlib.decompressobj(wbits=31).decompress(data)
    return data.startswith((b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh"))


def difference(whycuda, page, path):
    """How the page's answer differs from the command's, or None."""
    beside = path.with_suffix(".flags")
    flags = json.loads(beside.read_text()) if beside.exists() else []
    # The page's field holds one line, so the command is given that line too.
    flags = [flag.replace("\n", ",") for flag in flags]
    gpus, drivers = (
        [flag.partition("=")[2] for flag in flags if flag.startswith(name)]
        for name in ("--gpu", "--driver")
    )
    content = base64.b64encode(path.read_bytes()).decode()
    fields = {"gpu": ",".join(gpus), "driver": "".join(drivers[-1:])}
    answer = page.evaluate(EXPLAIN, {"name": path.name, "content": content, **fields})
    done = whycuda.run("explain", "--format=all", path.name, *flags, cwd=path.parent)
    if "this page reads only gzip" in answer["shown"]:
        return None if needs_libarchive(path.read_bytes()) else "refused what it can unpack"
    if done.returncode == 2:
        refusal = done.stderr.strip().removeprefix("whycuda: ")
        return None if refusal in answer["shown"] else f"did not say: {refusal}"
    if answer["json"] != done.stdout:
        return f"answered otherwise: {answer['shown'][:200]}"
    findings = json.loads(done.stdout)["findings"]
    if not all(finding["id"] in answer["shown"] for finding in findings):
        return "did not show every finding"
    return None if set(answer["marked"]) == cited_lines(findings) else "marked other lines"


def assert_same_answers(whycuda, page, folder):
    paths = sorted(folder.glob("*.txt"))
    assert paths
    differences = {str(path): difference(whycuda, page, path) for path in paths}
    assert {path: how for path, how in differences.items() if how} == {}
    print(f"{len(paths)} reports of {folder} have the command's answer")


def test_every_report_of_the_tests(whycuda, page, tmp_path):
    tests = [
        p for p in (REPOSITORY / "tests/cli").glob("test_*.py") if '"explain"' in p.read_text()
    ]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "support.explain_recorder", *tests],
        cwd=REPOSITORY,
        env={**os.environ, "RECORDED_REPORTS": str(tmp_path), "PYTHONPATH": "tests"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert_same_answers(whycuda, page, tmp_path)


@pytest.mark.parametrize("folder", [str(REPOSITORY / "web/examples"), *MORE_FOLDERS])
def test_every_report_of_a_folder(whycuda, page, folder):
    assert_same_answers(whycuda, page, Path(folder))
