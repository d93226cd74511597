"""No value on the command line is dropped, and each may be spelt as people spell it."""

import pytest

PLAN = ["torch", "--gpu=A100", "--driver=550", "--python-version=3.11"]


@pytest.mark.parametrize(
    "words",
    [
        ["check", "--host=a.json", "--host=b.json"],
        ["snapshot", "-o", "a.json", "-o", "b.json"],
        ["plan", *PLAN, "--python-version=3.9"],
    ],
)
def test_a_second_value_is_refused(whycuda, tmp_path, words):
    assert "is given twice" in whycuda.run(*words, statuses=[2], cwd=tmp_path).stderr


def test_drivers_must_agree(whycuda):
    report = whycuda.check("--driver=550.54.14", gpu="A100", driver="550")
    assert report["facts"]["driver"]["version"] == "550.54.14"
    refusal = whycuda.run("--gpu=A100", "--driver=470", "--driver=550", statuses=[2]).stderr
    assert "470" in refusal and "550" in refusal


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("--os=Windows", "--os=windows"),
        ("--cpu=arm64", "--cpu=aarch64"),
        ("--timeout=2m", "--timeout=120"),
    ],
)
def test_a_choice_as_people_spell_it(whycuda, typed, plain):
    assert whycuda.json("plan", *PLAN, typed) == whycuda.json("plan", *PLAN, plain)
