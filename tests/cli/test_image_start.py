"""What an image does as it starts is followed, or known to be harmless, or rules out `ok`."""

import subprocess

import pytest
from support.environments import SITE
from support.image_world import Image
from support.snapshots import take

A100 = {"gpu": "A100", "driver": "580.65.06"}
NVIDIA = "/opt/nvidia/nvidia_entrypoint.sh"
HIDE = "export CUDA_VISIBLE_DEVICES=-1"


@pytest.fixture
def image(tmp_path, whycuda):
    image = Image(tmp_path, whycuda)
    image.torch(code=["sm_80"], route="runpath")
    image.stub("/stubs/libcuda.so.1")
    image.write("/hide.sh", HIDE)
    image.write("/env/bin/serve", "#!/env/bin/python\n").chmod(0o755)
    image.write("/env/bin/pip", "#!/env/bin/python\n").chmod(0o755)
    image.write("/usr/bin/server", "\x7fELF").chmod(0o755)
    return image


def add_environment(image, prefix, cuda):
    image.write(f"{prefix}/bin/python").chmod(0o755)
    site = SITE.replace("/env", prefix, 1)
    image.write(f"{site}/six.py")
    if cuda is not False:
        image.torch_files("2.5.1", cuda, site)


def outcome(image, path, *flags):
    """The first problem, or else the verdict. An unknown one has its reason first."""
    report = image.whycuda.check(path, *flags, **A100)
    if report["verdict"] == "unknown":
        assert report["unchecked"][0]["decisive"]
    return report.problems[0] if report.problems else report["verdict"]


def through_script(image, script, command=("python", "train.py")):
    image.write("/entry.sh", f"#!/usr/bin/env bash\n{script}\n").chmod(0o755)
    return image.started(Entrypoint=["/entry.sh"], Cmd=command)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ([], "ok"),
        (["/bin/bash"], "ok"),
        (["python", "-u", "train.py"], "ok"),
        (["serve", "--port", "80"], "ok"),
        (["sleep", "infinity"], "ok"),
        (["/usr/bin/tini", "-g", "--", "gosu", "app", "python"], "ok"),
        (["/bin/sh", "-c", "cd /env && python train.py > log 2>&1"], "ok"),
        (["env", "CUDA_VISIBLE_DEVICES=", "python"], "gpu-hidden"),
        (["/bin/sh", "-c", "CUDA_VISIBLE_DEVICES=-1 python train.py"], "gpu-hidden"),
        (["bash", "-ec", ". /hide.sh; serve"], "gpu-hidden"),
        (["env", "-i", "python"], "unknown"),
        (["bash", "-lc", "python train.py"], "unknown"),
        (["python", "-m", "pip", "install", "torch"], "unknown"),
        (["python", "-I", "train.py"], "unknown"),
        (["server"], "unknown"),
        (["/absent.sh"], "unknown"),
        (["uv", "run", "train.py"], "unknown"),
    ],
)
def test_the_images_command(image, command, expected):
    assert outcome(image, image.started(Cmd=command)) == expected


HARMLESS = [
    'set -euo pipefail\nmkdir -p "$HOME/x"\necho "at $(date)" >&2',
    f"cat <<EOF\n{HIDE}\nEOF",
    'log() {\n  echo "$1"\n}\nlog start',
    'if [[ -z "$A" && -z "$B" ]]; then\n  export A=1\nfi',
    'case "$1" in\n  a) echo a ;;\n  *) echo b ;;\nesac',
    "CUDA_VISIBLE_DEVICES=-1",
    "CUDA_VISIBLE_DEVICES=-1 true",
    f"{HIDE}\nunset CUDA_VISIBLE_DEVICES",
    f"sh -c '{HIDE}'",
]
HIDING = [
    HIDE,
    "N=-1; export CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES:-$N}",
    "declare -x CUDA_VISIBLE_DEVICES=-1",
    f"echo $(date); {HIDE}",
    f"mkdir -p . && {HIDE}",
    "export CUDA_VISIBLE_DEVICES=-\nCUDA_VISIBLE_DEVICES+=1",
]


@pytest.mark.parametrize("script", HARMLESS + HIDING)
def test_a_script_that_is_followed_ends_as_it_does_in_bash(image, tmp_path, script):
    real = subprocess.run(
        ["bash", "-c", f"A= B=\n{script}\nprintenv CUDA_VISIBLE_DEVICES >seen", "-", "a"],
        env={"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        check=False,
    )
    hidden = (tmp_path / "seen").read_text() == "-1\n"
    assert hidden == (script in HIDING), real.stderr
    path = through_script(image, f'{script}\nexec "$@"')
    assert outcome(image, path) == ("gpu-hidden" if hidden else "ok")


UNFOLLOWED = [
    "pip install -r /app/requirements.txt",
    "rm -rf /env/lib",
    "ldconfig /stubs",
    "echo /stubs/libcuda.so.1 >> /etc/ld.so.preload",
    'eval "$SETUP$(cat /x)"',
    ". /absent.sh",
    "export $(cat /app/.env)",
    f"[ -f /x ] && {HIDE}",
    f"nvidia-smi || {HIDE}",
    f"f() {{ {HIDE}; }}\nf",
    "if [ -f /x ]; then . /hide.sh; fi",
    "if [ -f /x ]; then unset LD_LIBRARY_PATH; fi",
    "if [ -f /x ]; then D=/stubs; fi\nexport LD_LIBRARY_PATH=$D",
    "for d in /stubs; do :; done\nexport LD_LIBRARY_PATH=$d",
    "D=`pwd`\nexport LD_LIBRARY_PATH=${D:-/x}",
    "set -a\nCUDA_VISIBLE_DEVICES=-1",
    "conda activate absent",
]


@pytest.mark.parametrize("script", [*UNFOLLOWED, "shift", "/entry.sh", ". /entry.sh"])
def test_an_entry_point_that_cannot_be_followed(image, script):
    assert outcome(image, through_script(image, f'{script}\nexec "$@"')) == "unknown"


@pytest.mark.parametrize("script", UNFOLLOWED)
def test_an_apptainer_script_that_cannot_be_followed(image, script):
    image.write("/.singularity.d/env/90-environment.sh", script)
    assert outcome(image, image.root) == "unknown"


def test_a_fix_by_env_is_not_checked_where_the_entry_point_overrides_it(image, whycuda):
    report = whycuda.check(through_script(image, f'{HIDE}\nexec "$@"'), **A100)
    assert not any(fix["checked"] for fix in report.finding("gpu-hidden")["fixes"])
    assert any("/entry.sh overrides ENV" in gap["why"] for gap in report["unchecked"])


def test_nvidias_entry_point_is_known_and_what_is_added_to_it_is_read(image):
    image.write(NVIDIA, '#!/bin/bash\nfor p in "${PARTS[@]}"; do source "$p"; done\nexec "$@"\n')
    image.write("/opt/nvidia/entrypoint.d/10-banner.sh", 'banner "=" "${NAME}" | sed s/a/b/\n')
    image.write(
        "/opt/nvidia/entrypoint.d/50-gpu-driver-check.sh",
        'if [[ -z "$(ldconfig -p | grep libcuda)" ]]; then\n  export NVIDIA_CPU_ONLY=1\nfi\n',
    )
    assert outcome(image, image.started(Entrypoint=[NVIDIA])) == "ok"
    assert outcome(image, image.started(Entrypoint=[NVIDIA], Cmd=["server"])) == "unknown"
    image.write("/opt/nvidia/entrypoint.d/99-mine.sh", "export LD_LIBRARY_PATH=/stubs\n")
    assert outcome(image, image.started(Entrypoint=[NVIDIA])) == "driver-stub-loaded"
    image.remove("/opt/nvidia/entrypoint.d/99-mine.sh")
    image.write(NVIDIA, f'#!/bin/bash\n{HIDE}\nexec "$@"\n')
    assert outcome(image, image.started(Entrypoint=[NVIDIA])) == "unknown"


@pytest.mark.parametrize(
    "command",
    [
        ["/opt/conda/envs/cpu/bin/python"],
        ["conda", "run", "--no-capture-output", "-n", "cpu", "python"],
        ["bash", "-c", ". /opt/conda/etc/profile.d/conda.sh && conda activate cpu && python"],
        ["bash", "-c", "source envs/cpu/bin/activate; exec bash"],
    ],
)
def test_the_python_that_is_started_is_the_one_examined(image, command):
    add_environment(image, "/opt/conda/envs/cpu", None)
    assert outcome(image, image.started()) == "ok"
    path = image.started(Cmd=command, WorkingDir="/opt/conda")
    assert outcome(image, path) == "cpu-only-build"
    assert outcome(image, path, "--python=/env") == "ok"


def test_a_started_python_without_a_framework(image):
    add_environment(image, "/opt/bare", False)
    assert outcome(image, image.started(Cmd=["/opt/bare/bin/python"])) == "unknown"


def test_one_of_several_pythons_is_not_guessed_at(image):
    add_environment(image, "/opt/cpu", None)
    assert outcome(image, image.docker()) == "unknown"
    assert outcome(image, image.docker(), "--python=/env") == "ok"


def test_one_of_several_images_is_not_guessed_at(image):
    assert outcome(image, image.started(copies=2)) == "unknown"


def test_the_users_own_packages_count(image):
    image.write("/env/pyvenv.cfg", "version = 3.12.1\ninclude-system-site-packages = true\n")
    image.write("/etc/passwd", "app:x:1000:1000::/home/app:/bin/sh\n")
    image.write("/home/app/.local/lib/python3.12/site-packages/x.pth", "import mine\n")
    assert outcome(image, image.started()) == "ok"
    assert outcome(image, image.started(User="1000:1000")) == "unknown"


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("NVIDIA_VISIBLE_DEVICES=all", "ok"),
        ("CUDA_VISIBLE_DEVICES=-1", "gpu-hidden"),
        ("CUDA_VISIBLE_DEVICES=", "gpu-hidden"),
        ("NVIDIA_DRIVER_CAPABILITIES=utility", "container-no-gpu-access"),
        ("CUDA_FORCE_PTX_JIT=1", "unknown"),
    ],
)
def test_the_images_variables_hold_in_its_snapshot_too(image, whycuda, tmp_path, setting, expected):
    path = image.started(Env=[setting])
    flags = [f"--{name}={value}" for name, value in A100.items()]
    host = take(whycuda, tmp_path / "host.json", *flags)
    snapshot = take(whycuda, tmp_path / "image.json", path, *flags)
    assert outcome(image, path) == expected
    assert outcome(image, snapshot) == expected
    assert outcome(image, snapshot, f"--host={host}") == expected
