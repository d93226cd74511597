"""Each command that the tables yield for PyPI or conda-forge, in a dry run of its installer."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from packages import LAB, ensure, micromamba
from support.tables import numbers, rows_of

AT_ONCE = 6
NEWEST_PYTHON = [3, 13]
OLDEST_FOR_UV = [3, 7]
TABLES = ("releases.tsv", "companions.tsv", "extensions.tsv")
PACKAGES = list(dict.fromkeys(row["package"] for name in TABLES for row in rows_of(name)))


def python_for(*rows):
    """The newest that all of them take."""

    def takes(row, minor):
        spans = [span.partition("-") for span in row.get("pythons", "-").split() if span != "-"]
        return not spans or any(
            numbers(low) <= [3, minor] and (dash and not high or [3, minor] <= numbers(high or low))
            for low, dash, high in spans
        )

    minors = [m for m in range(4, NEWEST_PYTHON[1] + 1) if all(takes(row, m) for row in rows)]
    return f"3.{minors[-1]}" if minors else None


def is_of_conda(row):
    return row.get("channels") == "conda-forge"


def requests_of(package):
    """Each release with each CUDA family that it has, and a GPU that it has code for."""
    for name in TABLES:
        for row in rows_of(name):
            if row["package"] != package:
                continue
            codes = [code for code in row.get("sass", "-").split() if code[-1].isdigit()]
            gpu = next((code for code in ("8.0", "7.5", "7.0", "6.0") if code in codes), None)
            release = row["version"].split("-")[-1]
            release += ".*" if name == "releases.tsv" and release.count(".") < 2 else ""
            major = row.get("cuda", "-").split(".")[0]
            spelt = {"jax": f"jax[cuda{major}]", "cupy": f"cupy-cuda{major}x"}.get(package, package)
            tag = f"+cu{row['cuda'].replace('.', '')}" if is_of_conda(row) else ""
            yield row, f"{spelt}=={release}{tag}", gpu


def plans_of(whycuda, row, request, gpu):
    installer = "conda" if is_of_conda(row) else "uv"
    newest = python_for(row)
    for minor in range(numbers(newest)[1] if newest else 0, 3, -1):
        for capability in [gpu] if gpu else ["7.5", "6.0"]:
            machine = [f"--gpu=sm_{capability.replace('.', '')}", "--driver=580"]
            options = [f"--python-version=3.{minor}", f"--installer={installer}", "--json"]
            done = whycuda.run("plan", request, *machine, *options)
            if done.returncode == 0:
                return f"3.{minor}", whycuda.json("plan", request, *machine, *options[:2])["plans"]
    return None, []


def dry_run(command, python, folder):
    """The arguments that resolve it and change nothing; None for any other step."""
    words = shlex.split(command)
    variables = dict(word.split("=") for word in words[:1] if word.startswith("CONDA_"))
    words = words[len(variables) :]
    if words[:2] == ["conda", "install"] and "--override-channels" in words:
        start = ["micromamba", "--no-rc", "--root-prefix", LAB / ".mamba", "create", "--dry-run"]
        return [*start, "-y", "-p", folder / "conda", f"python={python}", *words[2:]], variables
    if words[:3] != ["uv", "pip", "install"] or any("https:" in word for word in words):
        return None
    asked = [*words[3:], "--dry-run", f"--python-version={python}", f"--target={folder}"]
    if numbers(python) < OLDEST_FOR_UV:
        # Its pip has no dry run.
        own = [ensure("python36") / "bin/python", "-m", "pip", "download", "-q", "--no-cache-dir"]
        return [*own, "-d", tempfile.mkdtemp(dir=folder), *words[3:]], {}
    start = [sys.executable, "-m", "uv", "-q", "--system-certs", "--cache-dir", LAB / ".uv"]
    return [*start, "pip", "install", "--python", ensure("python310"), *asked], {}


def failure_of(arguments, variables):
    done = subprocess.run(
        arguments, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    said = " ".join((done.stdout + done.stderr).split())[-600:]
    return f"status {done.returncode}: {said}" if done.returncode else None


@pytest.mark.parametrize("package", PACKAGES)
def test_each_command_resolves(whycuda, scratch, package):
    runs = {}
    for row, request, gpu in requests_of(package):
        if is_of_conda(row):
            continue
        python, plans = plans_of(whycuda, row, request, gpu)
        for command in plans[0]["commands"] if plans else []:
            if not (run := dry_run(command, python, scratch)):
                break  # the later ones build on it
            runs[f"{python}: {command}"] = run
    with ThreadPoolExecutor(AT_ONCE) as pool:
        failures = pool.map(lambda run: failure_of(*run), runs.values())
    failed = {command: why for command, why in zip(runs, failures) if why}
    print(f"{package}: {len(runs) - len(failed)} of {len(runs)} commands resolve")
    for command, why in failed.items():
        print(f"UNRESOLVED {command}\n    {why}")
    assert not failed


OF_CONDA = [each for name in PACKAGES for each in requests_of(name) if is_of_conda(each[0])]


@pytest.fixture(scope="module")
def served():
    """A mirror may hold only some of conda-forge's builds."""
    found = json.loads(micromamba("search", "--json", "pytorch"))["result"]["pkgs"]
    assert found
    return [f"{each['version']}={each['build']}" for each in found]


@pytest.mark.parametrize("asked", OF_CONDA, ids=[request for _, request, _ in OF_CONDA])
def test_each_command_for_conda_forge_resolves(whycuda, scratch, served, asked):
    row, request, gpu = asked
    build = request.partition("==")[2].replace("+cu", "=cuda")
    minors = [re.search(r"py3(\d+)", each)[1] for each in served if each.startswith(build)]
    pythons = [f"3.{minor}" for minor in minors if int(minor) <= NEWEST_PYTHON[1]]
    if not pythons:
        pytest.skip(f"conda-forge, as it is served here, has no pytorch={build}*")
    python, plans = plans_of(whycuda, row | {"pythons": " ".join(pythons)}, request, gpu)
    failure = failure_of(*dry_run(plans[0]["commands"][0], python, scratch))
    if re.search(rf"pytorch ={build[:4]}.* it requires .* which does not exist", failure or ""):
        pytest.skip(f"conda-forge, as it is served here, lacks what pytorch={build}* requires")
    assert not failure
