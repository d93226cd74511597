"""Every wheel that a fix can name for a library exists on PyPI."""

import functools
import re
import subprocess
import sys

import pytest
from packaging.requirements import Requirement
from support.tables import rows_of

# From CUDA 13 on, only these keep the suffix in their names.
APART = {"cudnn", "nccl", "cusparselt", "nvshmem", "cudss", "cutensor", "tensorrt"}


def requirements():
    kinds = {row["file"].rstrip("*"): row for row in rows_of("libraries.tsv")}
    for row in rows_of("library_wheels.tsv"):
        kind = kinds[row["file"].rstrip("*")]
        for cuda in ("cu11", "cu12", "cu13"):
            suffix = f"-{cuda}" if cuda != "cu13" or kind["id"] in APART else ""
            for entry in set(row[cuda].split()) - {"-"}:
                yield kind["wheel"] + suffix + re.sub(r"^[\d.]+", "", entry)


@functools.cache
def releases(name):
    """Only the listing is read: TensorRT's packages are stubs that download as they are built."""
    command = [sys.executable, "-m", "pip", "index", "versions", name]
    listing = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    return re.search("Available versions: (.*)", listing)[1].split(", ")


@pytest.mark.parametrize("text", sorted(set(requirements())))
def test_it_has_a_release(text):
    requirement = Requirement(text)
    assert list(requirement.specifier.filter(releases(requirement.name)))
