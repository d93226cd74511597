"""A failure or a kill at each of conda's steps. tests/cli has the same for pip and uv."""

import os
import shutil
import signal
import subprocess

import pytest
from support.command import BINARY
from ward import Ward

MACHINE = ["--gpu=A100", "--driver=580"]
# The solver is asked, the packages are downloaded, and they are installed.
STEPS = ["--dry-run", "--download-only", "--offline"]
ENDINGS = {"exit 1": 1, "kill -INT 0": -signal.SIGINT, "kill -KILL 0": -signal.SIGKILL}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("step", STEPS)
def test_the_environment_is_as_it_was_or_undoing_makes_it_so(scratch, step, ending):
    ward = Ward(scratch, "llama.cpp", "micromamba")
    ward.conda("remove", "--force", "libcublas")
    files = ward.files()
    wrapper = scratch / "bin" / "micromamba"
    wrapper.unlink()
    real = shutil.which("micromamba")
    wrapper.write_text(f'#!/bin/sh\n{real} "$@" || exit\ncase "$*" in *{step}*) {ending}; esac\n')
    os.chmod(wrapper, 0o755)

    command = [BINARY, "fix", "--yes", ward.prefix, *MACHINE]
    done = subprocess.run(command, env=ward.variables, start_new_session=True)
    assert done.returncode == ENDINGS[ending]
    assert (ward.files() != files) == (step == "--offline" and "KILL" in ending)
    assert ward.whycuda("fix", "--undo", "--yes", ward.prefix).returncode == 0
    assert ward.files() == files and not (ward.prefix / ".whycuda").exists()
