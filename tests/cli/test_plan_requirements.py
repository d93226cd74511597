"""`whycuda plan` goes by a wheel, an index and the rest of a requirements file, or says why not."""

import codecs

import pytest

INDEX = "https://download.pytorch.org/whl"
NAME = "torch-2.1.0+cu118-cp311-cp311-linux_x86_64.whl"
WHEEL = f"{INDEX}/cu118/{NAME.replace('+', '%2B')}"


@pytest.fixture
def ask(whycuda, tmp_path):
    """Plans for a file of this text or these bytes, and returns the report or the refusal."""

    def plan(content, *flags, gpu="A100", driver="580", python="3.11", refused=False, env=None):
        (tmp_path / "r.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        machine = [f"--gpu={gpu}", f"--driver={driver}"]
        machine += [f"--python-version={python}"] if python else []
        words = ["plan", "-r", "r.txt", *machine, *flags]
        if refused:
            return whycuda.run(*words, statuses=[2], cwd=tmp_path, env=env).stderr
        return whycuda.json(*words, cwd=tmp_path, env=env)

    return plan


def first(report):
    return ", ".join(
        f"{p['name']} {p['version']} {p['cuda']}" for p in report["plans"][0]["packages"]
    )


def notes(report):
    return "\n".join(report["plans"][0]["notes"])


@pytest.mark.parametrize(
    "line",
    [
        WHEEL,
        f"torch @ {WHEEL}",
        f"Torch@{WHEEL}#sha256=00 ; sys_platform == 'linux'",
        f"{WHEEL}#egg=torch --hash=sha256:00",
        f"./wheels/{NAME}",
        f"file:///wheels/{NAME}",
        NAME,
        f"-i {INDEX}/cpu\ntorch>=2\n{WHEEL}",
        f"https://a.org/torch-2.2.0-cp311-none-macosx_11_0_arm64.whl ; os_name == 'mac'\n{WHEEL}",
    ],
)
def test_a_wheel_decides_the_release_and_its_cuda(ask, line):
    report = ask(line)
    assert [first(report), len(report["plans"])] == ["torch 2.1.0 11.8", 1]
    assert "cu118-cp311-cp311-linux_x86_64.whl" in report["plans"][0]["commands"][0]


def test_a_wheel_as_an_operand_brings_its_companions(whycuda):
    machine = ["--gpu=A100", "--driver=580", "--python-version=3.11", "--installer=conda"]
    report = whycuda.json("plan", WHEEL, "torchvision", *machine)
    assert first(report) == "torch 2.1.0 11.8, torchvision 0.16.0 11.8"
    assert not any("conda" in command for command in report["plans"][0]["commands"])


@pytest.mark.parametrize(
    ("text", "planned"),
    [
        ("torchvision-0.19.1+cu124-cp311-cp311-linux_x86_64.whl", "torch 2.4.1 12.4, torchvision"),
        ("torch-2.6.0-cp311-cp311-manylinux1_x86_64.whl", "torch 2.6.0 12.4"),
        ("cupy_cuda11x-13.0.0-cp311-cp311-manylinux2014_x86_64.whl", "cupy 13.0.0 11.8"),
        ("jaxlib==0.4.25+cuda11.cudnn86", "jax 0.4.25 11.8"),
        ("torch==2.1.0+cu118\ntorchtext==0.16.0+cpu", "torch 2.1.0 11.8, torchtext"),
        ("xformers>0.0.28.post1,<0.0.28.post3", "torch 2.5.0"),
        ("torch>=2.5.0a0,<2.5.1rc1", "torch 2.5.0"),
        ("torch==v2.4.1,", "torch 2.4.1"),
        (f"--index-url {INDEX}/cu118\ntorch", "torch 2.7.1 11.8"),
        (f"torch<2.5\n-i{INDEX}/cu124/", "torch 2.4.1 12.4"),
        (f"-i {INDEX}/cpu\n--index-url={INDEX}/cu118\ntorch", "torch 2.7.1 11.8"),
        ("-i https://mirror.example.org/wheels/cu118\ntorch", "torch 2.7.1 11.8"),
        (f"--no-index\n-f {INDEX}/cu118/torch_stable.html\ntorch", "torch 2.7.1 11.8"),
        (f"--extra-index-url {INDEX}/cu118\ntorch==2.4.1", "torch 2.4.1 11.8"),
        (f"--extra-index-url {INDEX}/cu118\ntorch==2.8.0", "torch 2.8.0 12.8"),
        (f"--extra-index-url {INDEX}/cu124\n-f {INDEX}/cu118\ntorch==2.4.1", "torch 2.4.1 12.4"),
        (f"--extra-index-url {INDEX}/cpu\n-f {INDEX}/cu118\ntorch", "torch 2.7.1 11.8"),
        (f"--extra-index-url {INDEX}/cpu\ntorch==2.4.1+cu124", "torch 2.4.1 12.4"),
        (f"--extra-index-url {INDEX}/nightly/cu128\ntorch==2.4.1", "torch 2.4.1 12.1"),
        ("--extra-index-url https://llama.example.org/whl/cpu\ntorch==2.4.1", "torch 2.4.1 12.1"),
        (f"--extra-index-url {INDEX}/cpu\njax[cuda12]==0.4.35", "jax 0.4.35"),
    ],
)
def test_the_build_is_the_one_that_the_file_asks_for(ask, text, planned):
    assert first(ask(text)).startswith(planned)


@pytest.mark.parametrize("text", [f"-i {INDEX}/cu121\ntorch==2.4.1", "torch==2.4.1+cu121"])
def test_a_build_that_pypi_has_too_keeps_its_tag(ask, text):
    [command] = ask(text)["plans"][0]["commands"]
    assert command.endswith(f"torch==2.4.1+cu121 --index-url {INDEX}/cu121")


@pytest.mark.parametrize(
    ("text", "machine", "words"),
    [
        (WHEEL, {"gpu": "RTX 5090"}, ["sm_120", NAME]),
        (WHEEL, {"python": "3.10"}, ["built for Python 3.11", "Python 3.10"]),
        (WHEEL, {"gpu": "GH200"}, ["linux_x86_64", "Arm"]),
        (WHEEL.replace("linux_x86_64", "win_amd64"), {}, ["win_amd64", "Linux"]),
        (NAME.replace("cu118", "cpu"), {}, ["the CPU", "cannot use an NVIDIA GPU"]),
        ("torch==2.4.1+rocm6.1", {}, ["ROCm"]),
        (f"-i {INDEX}/cu118\ntorch", {"gpu": "RTX 5090"}, ["sm_120", "whl/cu118"]),
        (f"-i {INDEX}/cu130\ntorch", {"gpu": "V100"}, ["sm_70", "whl/cu130"]),
        (f"-i {INDEX}/cu118\ntorch==2.8.0", {}, ["torch==2.8.0", "whl/cu118"]),
        (f"-i {INDEX}/cu118\ntorch==2.4.1+cu124", {}, ["+cu124", "whl/cu118"]),
        (f"-i {INDEX}/cpu\ntorchvision", {}, ["whl/cpu", "the CPU"]),
        (f"--extra-index-url {INDEX}/cpu\ntorch", {}, ["whl/cpu", "the CPU"]),
        (f"--pre -i {INDEX}/nightly/cpu\ntorch", {}, ["the CPU"]),
        (f"-i {INDEX}/rocm6.1\ntorch", {}, ["ROCm"]),
        (f"-i {INDEX}/xpu\ntorch", {}, ["XPU"]),
    ],
)
def test_a_choice_that_cannot_run_is_named(ask, text, machine, words):
    report = ask(text, **machine)
    assert (report["verdict"], report["plans"]) == ("broken", [])
    assert all(word in report["conflict"]["summary"] for word in words)
    assert any("plan again" in fix["summary"] for fix in report["conflict"]["fixes"])


@pytest.mark.parametrize("text", [f"-i {INDEX}/cu121\ntorch", NAME.replace("cu118", "cu121")])
def test_a_choice_that_needs_another_driver_says_what_does_not(ask, text):
    report = ask(text, driver="470")
    assert report["plans"][0]["driver"] == "525.60.13"
    assert "without that, it runs torch 2.7.1 for CUDA 11.8" in notes(report)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"--pre\n-i {INDEX}/nightly/cu128\ntorch", "nightly"),
        (f"--pre\n--extra-index-url {INDEX}/nightly/cu128\ntorch", "nightly"),
        ("torch==2.6.0.dev20241112+cu121", "nightly"),
        ("torch==2.5.0rc1", "pre-release"),
        (f"-i {INDEX}/cu190\ntorch", "CUDA 19.0"),
        (f"-i {INDEX}/${{CUDA}}\ntorch", "CUDA is not set"),
        ("torch==${TORCH}", "TORCH is not set"),
        ("-e git+https://example.org/pytorch.git#egg=torch", "no wheel"),
        ("torch @ git+https://example.org/pytorch.git@v2.4.0", "no wheel"),
        ("torch-2.4.0-cp311-cp311-linux_x86_64.whl", "does not tell which CUDA"),
        (NAME.replace("cu118", "git1234"), "+git1234"),
        ("torch-2.4.0.whl", "NAME-VERSION"),
        (f"jax @ {WHEEL}", "one of torch"),
        (f"{WHEEL}\n{NAME.replace('2.1.0', '2.1.1')}", "different wheels"),
        ("torch\n-r https://example.org/r.txt", "r.txt:2: '-r https://example.org/r.txt' is on"),
        ("torch\n--index-urll a", "r.txt:2: pip has no option --index-urll"),
        ("jax\npip install torch==2.4.1", "r.txt:2: "),
        ("jax\nnumpy==1.26 torch==2.4.1", "r.txt:2: "),
        ("torch; platform_release > '5'", "not known"),
    ],
)
def test_what_cannot_be_judged_is_refused_with_the_reason(ask, text, reason):
    assert reason in ask(text, refused=True)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("-i https://example.org/simple", "example.org/simple: the tables do not know"),
        ("--no-index -f ./wheels", "./wheels: the tables do not know"),
        (f"-f {INDEX}/torch_stable.html", "the tag that sorts last"),
        (f"--extra-index-url {INDEX}/cu118", "would take a newer torch from PyPI"),
        (f"--extra-index-url {INDEX}/cu118\ntorch>2.8", "not from --extra-index-url"),
        (f"--extra-index-url {INDEX}/cu118\n-i https://pypi.org/simple", "pip drops it"),
        ("--pre", "releases only"),
        ("--no-binary :all:", "source to compile"),
        ("onnxruntime", "the CPU's package"),
        ("jax; python_full_version >= '3.11.2'", "latest patch"),
    ],
)
def test_what_the_plan_leaves_aside_is_noted(ask, line, said):
    assert said in notes(ask(f"{line}\ntorch"))


def test_lines_that_choose_no_build_draw_no_note(ask):
    text = "-i https://pypi.org/simple\n--prefer-binary\n--no-binary lxml\ntorch==2.4.1"
    assert ask(text)["plans"] == ask("torch==2.4.1")["plans"]


def test_packages_that_may_change_the_builds_are_not_lost_among_the_rest(ask):
    rest = "".join(f"p{number}\n" for number in range(9))
    wheel = "https://example.org/ops-1.0+cu122torch2.3-cp311-cp311-linux_x86_64.whl"
    text = f"torch\n{rest}pytz>=2011k\nvllm==0.4.0\n{wheel}\n-e .\nwmi; os_name == 'nt'"
    gaps = [gap["what"] for gap in ask(text)["unchecked"]]
    assert gaps == ["vllm and ops", ".", "p0, p1, p2, p3, p4 and 5 more"]


def test_variables_are_put_in_and_never_printed(ask):
    text = f"-i {INDEX}/${{CUDA}}\ntorchvision\ntorch @ https://example.org/${{KEY}}/{NAME}"
    report = ask(text, env={"CUDA": "cu118", "KEY": "hunter2"})
    assert first(report).startswith("torch 2.1.0 11.8")
    assert "hunter2" not in str(report)


def test_included_files_count_where_they_stand(ask, tmp_path):
    (tmp_path / "a b").mkdir()
    (tmp_path / "a b/base.txt").write_text(f"-i {INDEX}/cu121\n-c limits.txt\n")
    (tmp_path / "a b/limits.txt").write_text("torch<2.5\n")
    assert first(ask(f"-r 'a b/base.txt'\n-i {INDEX}/cu118\ntorch")) == "torch 2.4.1 11.8"
    (tmp_path / "a b/limits.txt").write_text("\ntorch=2\n")
    assert "whycuda: ./a b/limits.txt:2: " in ask("-r 'a b/base.txt'", refused=True)


def test_a_wheel_cannot_pose_as_an_option(ask):
    assert (
        " ./--index-url=a/torch-" in ask(f"torch @--index-url=a/{NAME}")["plans"][0]["commands"][0]
    )


def test_a_wheel_names_its_python_where_none_is_known(ask):
    assert "it needs Python 3.11" in notes(ask(WHEEL, python=None))


def test_the_matrix_keeps_to_the_index(ask, whycuda, tmp_path):
    (tmp_path / "r.txt").write_text(f"-i {INDEX}/cu118\ntorch")
    rows = whycuda.json("plan", "--matrix", "-r", tmp_path / "r.txt")["matrix"]
    assert {row["cuda"] for row in rows} == {"11.8"}


CLEAN = (
    f"--index-url {INDEX}/cu118\n# pinned for the café's server\ntorch==2.4.1 \\\n"
    "    --hash=sha256:00\ntorchvision ; os_name == 'posix'  # images\nnumpy\n"
)
SAVED = {
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.rstrip().encode(),
    "blank lines": ("\n \n" + CLEAN.replace("\n", "\n\n")).encode(),
    "stray spaces": ("  " + CLEAN.replace("\n", " \t\n ")).encode(),
    "tabs": CLEAN.replace(" ", "\t").encode(),
    "no-break spaces": CLEAN.replace(" ", "\xa0").encode(),
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
    "joined files with marks": CLEAN.replace("\nt", "\n\ufefft").encode(),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_way_a_file_is_saved_changes_nothing(ask, way):
    report = ask(SAVED[way])
    assert first(report) == "torch 2.4.1 11.8, torchvision 0.19.1 11.8"
    assert report == ask(CLEAN)
