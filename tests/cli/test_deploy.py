"""The scripts of deploy/, run as they are, with mocks of Slurm's commands and of kubectl."""

import json
import re
import shlex
import subprocess

import pytest
from support import fleets
from support.command import BINARY, REPOSITORY
from support.environments import PREFIX
from support.machine_cases import log
from support.machines import unfold

DEPLOY = REPOSITORY / "deploy"


class Tools:
    """A folder of mock commands, which comes first on PATH."""

    def __init__(self, folder, whycuda):
        folder.mkdir()
        self.folder = folder
        self.environment = {**whycuda.environment, "PATH": f"{folder}:/usr/bin:/bin"}

    def add(self, name, text):
        (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / name).chmod(0o755)

    def run(self, script, *arguments, **variables):
        return subprocess.run(
            [DEPLOY / script, *arguments],
            env={**self.environment, **variables},
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )


@pytest.fixture
def tools(tmp_path, whycuda):
    made = Tools(tmp_path / "bin", whycuda)
    made.add("whycuda", f'exec {shlex.quote(str(BINARY))} "$@"')
    return made


def drains(tools, root, *operands, gres="gpu:8", reason="none", system="running", **variables):
    """What the health check asks of scontrol; empty for nothing."""
    tools.add("sinfo", f'case "$*" in *%G*) echo "{gres}" ;; *%E*) echo "{reason}" ;; esac')
    tools.add("scontrol", 'echo "$@"')
    tools.add("systemctl", f"echo {system}")
    variables["SLURMD_NODENAME"] = "gpu1"
    return tools.run("slurm/health-check.sh", f"--root={root}", *operands, **variables).stdout


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (fleets.UNLOADED, "driver-not-loaded"),
        (fleets.NEWER_DRIVER[:2], "driver-version-mismatch"),
        (
            (*fleets.HEALTHY, log("NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus.")),
            "gpu-fault",
        ),
    ],
)
def test_a_node_is_drained_for_its_own_fault(tools, tmp_path, machine, cause):
    asked = drains(tools, unfold(tmp_path / "root", *machine))
    assert asked.startswith(f"update NodeName=gpu1 State=DRAIN Reason=whycuda: error[{cause}]")


def test_each_cause_that_drains_exists(whycuda):
    faults = "|".join(
        re.findall(
            r"""^faults=.(?:\$faults\|)?(.*).$""",
            (DEPLOY / "slurm/health-check.sh").read_text(),
            re.M,
        )
    )
    names = re.sub(r"driver-\((.*?)\)", lambda m: re.sub(r"(^|\|)", r"\1driver-", m[1]), faults)
    assert {whycuda.run("causes", name).returncode for name in names.split("|")} == {0}


def test_no_node_is_drained_for_its_python(tools, world, whycuda):
    world.torch("2.5.1", code=["sm_50"])
    path = f"{tools.environment['PATH']}:{PREFIX}/bin"
    assert whycuda.check("--root", world.root, env={"PATH": path})["verdict"] == "broken"
    assert drains(tools, world.root, PATH=path) == ""
    assert drains(tools, world.root, PREFIX) == ""


@pytest.mark.parametrize(
    "variables", [{"LD_LIBRARY_PATH": "/opt/old"}, {"CUDA_VISIBLE_DEVICES": ""}], ids=str
)
def test_no_node_is_drained_for_the_variables_of_the_caller(tools, world, whycuda, variables):
    world.libcuda("/opt/old", "470.57.02")
    assert whycuda.check("--root", world.root, env=variables)["verdict"] == "broken"
    assert drains(tools, world.root, **variables) == ""


def test_no_node_is_drained_for_having_another_makers_gpus(tools, tmp_path):
    root = unfold(tmp_path / "root", "vm-without-gpu", "pci 0000:c1:00.0 1002:74a1 120000 amdgpu")
    assert drains(tools, root, gres="gpu:mi300x:1") == ""


@pytest.mark.parametrize(
    "state",
    [{"gres": "(null)"}, {"gres": ""}, {"reason": "repair"}, {"system": "starting"}],
    ids=str,
)
def test_a_broken_node_is_left_alone(tools, tmp_path, state):
    assert drains(tools, unfold(tmp_path / "root", *fleets.UNLOADED), **state) == ""


@pytest.mark.parametrize(
    "failure", ["exit 1", "exit 2", "exit 127", "echo 'error[gpu-fault]: cut'; kill -KILL $$"]
)
def test_no_node_is_drained_for_a_failure_of_whycuda(tools, tmp_path, failure):
    tools.add("whycuda", failure)
    assert drains(tools, unfold(tmp_path / "root", *fleets.UNLOADED)) == ""


def test_the_kubernetes_survey_reads_the_last_whole_snapshot_of_each_pod(tools, whycuda, tmp_path):
    healthy = fleets.snapshot_of(whycuda, tmp_path / "healthy", fleets.HEALTHY)
    broken = fleets.snapshot_of(whycuda, tmp_path / "broken", fleets.UNLOADED)

    def long(snapshot, name):
        return fleets.named(snapshot, name).replace("}\n", " " * 40_000 + "}\n")

    (tools.folder / "pod-a").write_text(long(broken, "a") + long(healthy, "a"))
    (tools.folder / "pod-b").write_text(long(healthy, "b") + long(broken, "b"))
    tools.add(
        "kubectl",
        """case "$*" in
        "get nodes "*) printf 'a b c' ;;
        "get pods "*) printf 'pod-a pod-pending pod-b' ;;
        "logs --since=15m "*) cat "$3" ;;
        esac""",
    )
    groups = json.loads(tools.run("kubernetes/survey.sh", "--json").stdout)["groups"]
    assert [(group["verdict"], group["nodes"]) for group in groups] == [
        ("broken", ["b"]),
        ("unknown", ["c"]),
        ("ok", ["a"]),
    ]
