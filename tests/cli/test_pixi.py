"""The commands for pixi 0.71 and later."""

import pytest


@pytest.mark.parametrize(
    ("flags", "platform"),
    [
        (["--cpu=x86_64"], "linux-64"),
        (["--cpu=aarch64"], "linux-aarch64"),
        (["--os=windows"], "win-64"),
    ],
)
def test_pixi_is_told_of_cuda_on_the_platform(whycuda, flags, platform):
    machine = ["--gpu=A100", "--driver=580", "--python-version=3.13", *flags]
    plan = whycuda.run("plan", "torch==2.10.0", "--installer=pixi", *machine).stdout
    assert f"pixi workspace platform edit {platform} --cuda 13.0\n" in plan
