"""`whycuda plan`, on described machines, recorded ones and snapshots."""

import shlex

import pytest
from support import machines
from support.command import REPOSITORY

INDEX = "https://download.pytorch.org/whl"


def flags(machine):
    """ "A100+T4, 470, 3.10" as options."""
    gpus, driver, python = machine.split(", ")
    described = [f"--gpu={gpu}" for gpu in gpus.split("+")]
    return [*described, f"--driver={driver}", f"--python-version={python}"]


@pytest.fixture
def plan(whycuda):
    return lambda machine, words: whycuda.json("plan", *flags(machine), *shlex.split(words))


def builds(plan):
    return {p["name"]: f"{p['version']} {p['cuda']}" for p in plan["packages"]}


def script(plan):
    return "\n".join(plan["commands"])


@pytest.mark.parametrize(
    ("machine", "build", "driver"),
    [
        ("GTX 1080 Ti, 580, 3.12", "2.14.1 12.6", None),
        ("RTX 5090, 570, 3.12", "2.13.0 12.9", None),
        ("RTX 5090, 550, 3.12", "2.13.0 12.9", "570"),
        ("A100, 470, 3.10", "2.7.1 11.8", None),
        ("RTX 2080 Ti, 410.104, 3.7", "1.4.0 10.0", None),
        ("Tesla K40c, 418.39, 3.7", "1.3.0 10.1", None),
        ("Tesla K80, 470, 3.10", "2.3.1 11.8", None),  # later ones bring cuDNN 9
        ("RTX 2080 Ti, 410.104, 3.12", "2.7.1 11.8", "450.80.02"),
        ("GTX 1080 Ti, 595, 3.12", "2.14.1 12.6", "525.60.13"),
        ("V100+H100, 580, 3.12", "2.14.1 12.6", None),
        ("RTX 4090, 535, 3.8", "2.4.1 12.1", None),
    ],
)
def test_the_first_plan_for_torch(plan, machine, build, driver):
    first = plan(machine, "torch")["plans"][0]
    assert (builds(first), first["driver"]) == ({"torch": build}, driver)


def test_a_driver_comes_first_and_names_its_modules(whycuda):
    text = whycuda.run("plan", "torch", *flags("RTX 5090, 550, 3.12")).stdout
    assert text.index("open kernel modules") < text.index("pip install")
    assert "needs root and a restart" in text


def test_later_plans_are_a_confirmed_one_and_the_newest(plan):
    first, confirmed, newest = plan("RTX 5090, 570, 3.12", "torch")["plans"]
    assert "unconfirmed" in first["notes"][0]
    assert (builds(confirmed), confirmed["driver"]) == ({"torch": "2.11.0 12.8"}, None)
    assert newest["driver"] == "580"


@pytest.mark.parametrize(
    ("machine", "words", "command"),
    [
        ("A100, 550, 3.12", "torch==2.4.* torchvision", "install torch==2.4.1 torchvision==0.19.1"),
        ("A100, 550, 3.12", "torchvision==0.19.0", "torch==2.4.0 torchvision==0.19.0"),
        ("A100, 550, 3.12", "torch==2.4.1+cu118", f"2.4.1+cu118 --index-url {INDEX}/cu118"),
        ("A100, 550, 3.12", "'torch>=2.3' 'torch<2.4'", "torch==2.3.1"),
        ("A100, 550, 3.10", "torch==1.12.1", f"'numpy<2' --extra-index-url {INDEX}/cu116"),
        (
            "T4, 410, 3.7",
            "torchvision torchaudio",
            f"torchvision==0.5.0+cu100 torchaudio==0.4.0 -f {INDEX}/torch_stable.html",
        ),
        ("T4, 410, 3.7", "torch==1.1.0", f"--no-index --no-deps -f {INDEX}/cu100/torch_stable"),
        ("T4, 450, 3.7", "torch==1.6.0 --os windows", "torch===1.6.0 -f"),
        ("A100, 550, 3.12", "torch==2.5.1 --os windows", f"+cu124 --index-url {INDEX}/cu124"),
        ("A100, 550, 3.12", "torch==2.5.1 --os wsl", "python -m pip install torch==2.5.1"),
        ("T4, 550, 3.10", "tensorflow --os windows", 'install "tensorflow==2.10.*" "numpy<2"'),
        ("GH200, 570, 3.12", "torch==2.10.0", f"+cu128 --index-url {INDEX}/cu128"),
        ("A100, 570, 3.12", "torch==2.10.0 --cpu aarch64", "torch==2.10.0+cu128"),
        ("A100, 550, 3.12", "torch==2.5.1 --installer uv", "uv pip install torch==2.5.1"),
        ("A100, 550, 3.12", "torch==2.5.1 --installer conda", "pytorch-cuda=12.4 -c pytorch"),
        ("T4, 410, 3.7", "torch --installer conda", "'pytorch=1.4.0=*cuda*' cudatoolkit=10.0"),
        (
            "A100, 550, 3.12",
            "torch==2.4.1 torchvision --installer conda",
            "*cuda*' torchvision==0.19.1 ",
        ),
        ("GH200, 570, 3.12", "torch==2.9.1 torchvision", "+cu128 torchvision==0.24.1 --index-url"),
        ("GB10, 580, 3.12", "torch==2.9.1", "torch==2.9.1+cu130"),
        ("RTX 4090, 535, 3.10", "torch==2.0.1", "torch==2.0.1+cu118"),
        ("T4, 470, 3.11", "tensorflow", "'tensorflow==2.14.*' 'numpy<2' nvidia-"),
        (
            "V100, 580, 3.13",
            "torch==2.10.0 --installer conda",
            "=cuda129*' cuda-version=12.9 'cudnn<9.11'",
        ),
        ("A100, 580, 3.13", "torch==2.10.0 --installer pixi", "pixi add 'pytorch=2.10.0=cuda130*'"),
        ("A100, 580, 3.13", "jax --installer pixi", "pixi add --pypi 'jax[cuda13]"),
        ("A100, 580, 3.13", "jax --installer conda", "python -m pip install 'jax[cuda13]"),
        ("A100, 580, 3.12", "jax[cuda12]==0.4.35", "'jax[cuda12]==0.4.35'"),
        ("A100, 580, 3.12", "'jax<0.4.36'", "'jax[cuda12]==0.4.35'"),
        ("A100, 580, 3.12", "cupy-cuda12x", "'cupy-cuda12x[ctk]=="),
        ("A100, 470, 3.12", "cupy", '"$site"/nvidia/cuda_nvrtc/lib'),
        ("A100, 550, 3.12", "onnxruntime-gpu", "'onnxruntime-gpu[cuda,cudnn]==1.26.*'"),
    ],
)
def test_the_form_of_the_command(plan, machine, words, command):
    assert command in script(plan(machine, words)["plans"][0])


@pytest.mark.parametrize("package", ["tensorflow", "jax", "onnxruntime-gpu"])
def test_an_open_cudnn_is_pinned_only_before_turing(plan, package):
    assert "nvidia-cudnn-cu12<9.11" in script(plan("V100, 550, 3.12", package)["plans"][0])
    assert "nvidia-cudnn" not in script(plan("T4, 550, 3.12", package)["plans"][0])


def test_kepler_gets_no_cudnn_after_8_7(plan):
    """conda-forge's build for CUDA 11.8 needs cuDNN 8.9."""
    assert "-c pytorch" in script(plan("K80, 470, 3.10", "torch --installer conda")["plans"][0])
    assert "cuDNN 8.2 to 8.7" in plan("K80, 470, 3.10", "onnxruntime-gpu")["plans"][0]["notes"][0]


@pytest.mark.parametrize(
    ("wish", "release"),
    [("2.15.0", "2.15.0.post1"), ("2.15.0.post1", "2.15.0.post1"), ("2.15.*", "2.15.1")],
)
def test_tensorflow_2_15_0_is_asked_for_as_its_post_release(plan, wish, release):
    """The extra of 2.15.0 itself needs a TensorRT that PyPI does not have."""
    first = plan("A100, 580, 3.10", f"tensorflow=={wish}")["plans"][0]
    assert f"'tensorflow[and-cuda]=={release}'" in script(first)


def test_frameworks_share_one_cuda(plan):
    first = plan("A100, 580, 3.12", "tensorflow jax torch cupy")["plans"][0]
    assert {package["cuda"].split(".")[0] for package in first["packages"]} == {"12"}
    assert len(first["packages"]) == 4


def test_a_build_with_only_ptx_says_so_and_needs_the_driver_that_compiles_it(plan):
    first = plan("H100, 525.60.13, 3.11", "tensorflow==2.15.*")["plans"][0]
    assert first["driver"] == "535.54.03"
    assert "only PTX" in first["notes"][0]


@pytest.mark.parametrize(
    ("machine", "words", "colliding", "fix"),
    [
        ("K40c, 470, 3.12", "torch", ["sm_35", "Python 3.12"], "TORCH_CUDA_ARCH_LIST=3.5"),
        ("RTX 5090, 580, 3.12", "torch==2.4.*", ["sm_120", "2.4.*"], "TORCH_CUDA_ARCH_LIST=12.0"),
        ("V100+T4, 580, 3.12", "torch==2.16.0", ["sm_70", "2.16.0"], "LIST='7.0;7.5'"),
        ("K40c+RTX 5090, 470, 3.7", "torch", ["sm_35", "sm_120"], "machine of its own"),
        ("A100, 580, 3.12", "torch==2.4.1 torchvision==0.21.0", ["0.21.0", "2.4.1"], "0.19.1"),
        ("A100, 580, 3.12", "jax --os windows", ["Windows", "jax"], "WSL"),
    ],
)
def test_no_plan_names_what_collides(plan, machine, words, colliding, fix):
    report = plan(machine, words)
    assert (report["verdict"], report["plans"]) == ("broken", [])
    constraints = report["conflict"]["constraints"]
    assert len(constraints) == 2
    assert all(word in constraint for word, constraint in zip(colliding, constraints))
    lines = [line for f in report["conflict"]["fixes"] for line in [f["summary"], *f["commands"]]]
    assert any(fix in line for line in lines)


@pytest.mark.parametrize(
    ("machine", "words", "offered"),
    [
        ("A100, 535, 3.12", "", True),
        ("A100, 550, 3.12", "", False),  # a branch that it does not accept
        ("RTX 3090, 535, 3.12", "", False),
        ("A100, 535, 3.12", "--os wsl", False),
    ],
)
def test_cuda_compat_only_where_it_works(plan, machine, words, offered):
    [step] = plan(machine, f"torch==2.16.0 {words}")["plans"][0]["driver_steps"]
    assert ("cuda-compat" in str(step)) == offered


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("paddlepaddle", "ask for paddlepaddle-gpu"),
        ("vlml", "did you mean 'vllm'"),
        ("troch", "did you mean 'torch'"),
        ("torch=2.4", "a version must follow"),
        ("torch==", "a version is missing"),
        ("torch==2.x", "not that of a release"),
        ("'torch>=2.*'", "not that of a release"),
        ("torch==2.4,,<3", "a version must follow"),
        ("torch==2.4.1+cpu", "only a CUDA tag"),
        ("torch[", "not closed"),
        ("==2", "does not start with"),
        ("'torch; python_version <'", "marker"),
        ("torch==9.9", "know no GPU build"),
        ("jax[cuda12] jax[cuda13]", "different CUDA"),
        ("torch --installer apt", "pip|uv|conda"),
        ("-r /nonexistent", "cannot read /nonexistent"),
        ("", "nothing to plan"),
    ],
)
def test_a_bad_request_is_an_error(whycuda, words, message):
    done = whycuda.run("plan", *flags("A100, 580, 3.12"), *shlex.split(words))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_python_version_that_is_none_is_an_error(whycuda):
    done = whycuda.run("plan", "torch", *flags("A100, 580, 12"), statuses=[2])
    assert "not a Python version" in done.stderr


def test_a_requirements_file(plan, tmp_path):
    (tmp_path / "limits.txt").write_text("torch<2.6\njax<0.5\n")
    (tmp_path / "base.txt").write_text("TorchVision  # images\r\nnumpy>=1\r\n")
    (tmp_path / "all.txt").write_text(
        "--extra-index-url https://example.org/whl\n-r base.txt\n-c limits.txt\n"
        "torch >= 2.1 ; (sys_platform == 'linux' or os_name == 'nt') "
        "and python_version > '3.8' \\\n"
        "    --hash=sha256:00\ntorch==2.0.0; platform_system == 'Darwin'\n"
    )
    report = plan("A100, 550, 3.12", f"-r {tmp_path}/all.txt")
    assert builds(report["plans"][0]) == {"torch": "2.5.1 12.4", "torchvision": "0.20.1 12.4"}
    assert [gap["what"] for gap in report["unchecked"]] == ["numpy"]


@pytest.mark.parametrize(
    ("text", "message"), [("numpy\ntorch=>2\n", "r.txt:2: "), ("-r r.txt\n", "includes itself")]
)
def test_a_bad_requirements_file(whycuda, tmp_path, text, message):
    (tmp_path / "r.txt").write_text(text)
    done = whycuda.run("plan", *flags("A100, 580, 3.12"), "-r", "r.txt", cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr


def test_this_machine_and_its_environment(whycuda, world):
    world.distribution("torch", "2.5.1+cpu")
    world.write("/proc/self/environ", "PATH=/env/bin\0VIRTUAL_ENV=/env\0")
    report = whycuda.json("plan", "torch==2.5.1", f"--root={world.root}")
    assert report["plans"][0]["commands"] == [
        "/env/bin/python -m pip uninstall -y torch",
        "/env/bin/python -m pip install torch==2.5.1",
    ]


def test_a_machine_without_a_gpu_must_be_described(whycuda, tmp_path):
    done = whycuda.run(
        "plan", "torch", f"--root={machines.unfold(tmp_path / 'root', 'vm-without-gpu')}"
    )
    assert done.returncode == 2
    assert "--gpu" in done.stderr


def test_one_plan_serves_every_snapshot(whycuda, tmp_path):
    hosts = []
    root = machines.unfold(tmp_path / "root", "workstation")
    for name, gpu, driver in [
        ("new", "H100", "580"),
        ("old", "V100", "470"),
        ("next", "B200", "570"),
    ]:
        done = whycuda.run("snapshot", f"--root={root}", f"--gpu={gpu}", f"--driver={driver}")
        (tmp_path / name).write_text(done.stdout)
        hosts.append(f"--host={name}")
    request = ["plan", "torch", "--python-version=3.12"]
    first = whycuda.json(*request, *hosts[:2], cwd=tmp_path)["plans"][0]
    assert (builds(first), first["driver"]) == ({"torch": "2.7.1 11.8"}, None)
    first = whycuda.json(*request, *hosts, cwd=tmp_path)["plans"][0]
    assert builds(first) == {"torch": "2.10.0 12.8"}
    assert [step["hosts"] for step in first["driver_steps"]] == [["old"]]


def test_the_matrix(whycuda):
    rows = whycuda.json("plan", "--matrix", "torch==2.7.1")["matrix"]
    assert {(row["cuda"], row["driver"]) for row in rows} >= {("11.8", "450.80.02")}
    assert {row["version"] for row in rows} == {"2.7.1"}
    text = whycuda.run("plan", "--matrix").stdout
    assert all(f"\n{name} " in text for name in ["torch", "tensorflow", "jax", "cupy"])


def test_every_key_is_documented(whycuda, plan):
    report = plan("RTX 5090, 550, 3.12", "torch")
    first = report["plans"][0]
    parts = [report, first, first["packages"][0], first["driver_steps"][0]]
    parts += [plan("K40c, 470, 3.12", "torch")["conflict"]]
    parts += whycuda.json("plan", "--matrix", "jax")["matrix"][:1]
    page = (REPOSITORY / "docs/json.md").read_text()
    assert {key for part in parts for key in part if f"`{key}`" not in page} == set()


def test_the_driver_is_named_once(whycuda):
    assert whycuda.run("plan", "torch", "--gpu=A100").stdout.count("driver 580 or newer") == 1


def test_a_source_build_does_not_silently_break_a_requirement(plan):
    fixes = plan("RTX 5090, 580, 3.11", "torch==2.4.*")["conflict"]["fixes"]
    assert "does not meet torch==2.4.*" in fixes[-1]["summary"]
    assert "does not meet" not in str(plan("K40c, 470, 3.12", "torch")["conflict"])


def test_a_jetson_is_sent_to_jetpack(whycuda, tmp_path):
    root = machines.unfold(tmp_path / "root", "jetson-orin")
    for machine in (f"--root={root}", "--gpu=sm_87"):
        [fix] = whycuda.json("plan", "torch", machine)["conflict"]["fixes"]
        assert "JetPack" in fix["summary"]
