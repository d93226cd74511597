"""The planner knows packages only from the tables, and takes any number of them."""

import re

import pytest
from support.command import REPOSITORY
from support.tables import DATA, rows_of

MACHINE = ["--gpu=A100", "--driver=580", "--python-version=3.12"]
# More than a machine word has bits.
MANY = [f"kit{number}" for number in range(70)]


def test_the_planner_names_no_framework():
    tables = ("releases.tsv", "companions.tsv", "extensions.tsv")
    names = {row["package"] for name in tables for row in rows_of(name)}
    assert {"torch", "xformers"} <= names
    named = {
        (path.name, word)
        for path in (REPOSITORY / "src" / "plan").rglob("*.[ch]")
        for word in re.findall("|".join(names), path.read_text(), re.I)
    }
    assert named == set()


def extend(folder, name, rows):
    (folder / name).write_text((DATA / name).read_text() + "".join(f"{row}\n" for row in rows))


def publish(folder, cudas):
    """Each package gets three releases, built for the CUDA versions that `cudas` gives for it."""
    releases = [
        f"{name}\t1.{minor}.0\t{cuda}\tlinux\tindex\t3.12\t8.0\tnone\t9.1\tpypi"
        for name in MANY
        for minor in range(3)
        for cuda in cudas.get(name, ["12.6", "13.0"])
    ]
    form = "1.0-\tindex\t{name}-cu{major}=={version}\t-\t-\tbundled\t-\tpypi"
    extend(folder, "releases.tsv", releases)
    extend(folder, "installs.tsv", [f"{name}\t{form}" for name in MANY])
    return [*MACHINE, f"--data={folder}"]


def test_the_last_of_many_packages_decides_for_all(whycuda, tmp_path):
    options = publish(tmp_path, {MANY[-1]: ["12.6"]})
    report = whycuda.json("plan", *MANY[:-1], f"{MANY[-1]}<1.2", *options)
    (command,) = report["plans"][0]["commands"]
    expected = [f"{name}-cu12==1.2.0" for name in MANY[:-1]] + [f"{MANY[-1]}-cu12==1.1.0"]
    assert command.split()[4:] == expected


def test_a_clash_of_the_last_two_is_not_sought_under_every_earlier_choice(whycuda, tmp_path):
    options = publish(tmp_path, {MANY[-2]: ["12.6"], MANY[-1]: ["13.0"]})
    report = whycuda.json("plan", *MANY, *options)
    assert (report["verdict"], report["plans"]) == ("broken", [])


def test_a_late_requirement_is_named_in_a_conflict(whycuda, tmp_path):
    options = publish(tmp_path, {MANY[0]: ["13.0"]})
    report = whycuda.json("plan", *MANY[:-1], f"{MANY[-1]}[cuda12]", *options)
    assert f"{MANY[-1]}[cuda12]" in report["conflict"]["constraints"]


def test_another_name_for_a_package_is_one_row(whycuda, tmp_path):
    extend(tmp_path, "planning.tsv", ["tf\t-\tmeans\ttensorflow\tpypi"])
    report = whycuda.json("plan", "tf", *MACHINE, f"--data={tmp_path}")
    assert "tensorflow[and-cuda]" in report["plans"][0]["commands"][0]


@pytest.mark.parametrize(
    ("name", "row", "problem"),
    [
        ("planning.tsv", "tf\t-\tmeens\ttensorflow\tpypi", "no fact 'meens'"),
        ("advice.tsv", "gpu-busy\t-\t-\tWait\texport A=1\tjudgement", "malformed"),
    ],
)
def test_a_row_that_cannot_be_read_is_refused(whycuda, tmp_path, name, row, problem):
    extend(tmp_path, name, [row])
    result = whycuda.run("plan", "torch", *MACHINE, f"--data={tmp_path}")
    assert result.returncode == 2 and problem in result.stderr


@pytest.mark.parametrize("name", ["planning.tsv", "advice.tsv"])
def test_every_built_in_row_can_be_read(whycuda, tmp_path, name):
    extend(tmp_path, name, ["# A table that differs from the built-in one is checked."])
    assert whycuda.run("plan", "torch", *MACHINE, f"--data={tmp_path}").returncode == 0
