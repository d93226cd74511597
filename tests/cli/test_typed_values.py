"""GPUs and drivers as people and their tools spell them: read whole, or refused with the reason."""

import itertools
import json

import pytest
from support.tables import rows_of

UUID = "5f1b4a2c-7d3e-4f60-8a9b-0c1d2e3f4a5b"
A100, H100, P100, T4, V100 = "A100", "H100", "Tesla P100", "Tesla T4", "Tesla V100"
RTX3090 = "GeForce RTX 3090"


def ask(whycuda, *flags):
    return whycuda.run("explain", "--json", *flags, input="CUDA")


def facts_of(whycuda, *flags):
    done = ask(whycuda, *flags)
    assert done.returncode != 2, done.stderr
    return json.loads(done.stdout)["facts"]


def gpus_of(whycuda, value, key="name"):
    return [gpu[key] for gpu in facts_of(whycuda, f"--gpu={value}")["gpus"]]


def refusal(whycuda, *flags):
    done = ask(whycuda, *flags)
    assert done.returncode == 2, json.loads(done.stdout)["facts"]
    return done.stderr


SEPARATORS = [",", ", ", "+", " + ", "/", ";", " and ", " & ", " ", "\n", "\r\n", "\t", "，", "|"]
NAMES = {
    **{f"H100{separator}P100": [H100, P100] for separator in SEPARATORS},
    "['H100', 'P100']": [H100, P100],
    "RTX 3080/3090": ["GeForce RTX 3080", RTX3090],
    "GTX 950 A100": ["GeForce GTX 950", A100],
    "GTX 960 M40": ["GeForce GTX 960", "Tesla M40"],
    "A100 40GB/80GB": [A100],
    "H100, sm_60": [H100, "sm_60"],
    "H100 6.0": [H100, "sm_60"],
    # Counts
    **dict.fromkeys(
        [
            *["8x A100", "8xA100", "8 x A100", "8×A100", "8*a100", "8 A100", "eight A100 GPUs"],
            *["A100 x8", "A100x8", "A100 × 8", "A100*8", "A100 (x8)", "A100 (8)", "A100 8x"],
            *["a100:8", "gpu:a100:8", "gpu:a100:8(S:0-1)", "--gres=gpu:a100:8", "A100-80GB:8"],
            *["gres/gpu:a100=8", "gres/gpu=8,gres/gpu:a100=8", "gpu:a100_80:8", "A100 80GBx8"],
            *["type=nvidia-tesla-a100,count=8", "gpu_8x_a100_80gb_sxm4", "x8 A100", "8 A100s"],
            "      8 NVIDIA A100-SXM4-80GB",
        ],
        [A100] * 8,
    ),
    "16x A100": [A100] * 16,
    "2x A100 + 3x T4": [A100] * 2 + [T4] * 3,
    "2x A100 3x T4": [A100] * 2 + [T4] * 3,
    "A100 x2 T4 x3": [A100] * 2 + [T4] * 3,
    "A100 x 2, T4": [A100] * 2 + [T4],
    "gpu:a100:2,gpu:t4:3": [A100] * 2 + [T4] * 3,
    "gpu:t4:2,mps:200": [T4] * 2,
    "2 T4s": [T4] * 2,
    "2x3090": [RTX3090] * 2,
    "dual 3090s": [RTX3090] * 2,
    "980 x 2": ["GeForce GTX 980"] * 2,
    "L40Sx2": ["L40S"] * 2,
    "K20 x2": ["Tesla K20"] * 2,
    # nvidia-smi
    f"GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-{UUID})\nGPU 1: Tesla T4 (UUID: GPU-{UUID})": [
        H100,
        T4,
    ],
    f"GPU 0: A100 (UUID: GPU-{UUID})\n  MIG 3g.20gb     Device  0: (UUID: MIG-{UUID})": [A100],
    "index, name, memory.total [MiB]\n0, Tesla T4, 15360 MiB\n1, Tesla T4, 15360 MiB": [T4] * 2,
    f"NVIDIA H100 PCIe, 9.0, GPU-{UUID}, 350.00 W, 0 %": [H100],
    "    Product Name        : NVIDIA GeForce RTX 3090": [RTX3090],
    "GPU 3 Tesla T4": [T4],
    "0: T4\n1: A100": [T4, A100],
    # lspci
    "01:00.0 VGA compatible controller: NVIDIA Corporation GA102 [GeForce RTX 3090] (rev a1)\n"
    "01:00.1 Audio device: NVIDIA Corporation GA102 High Definition Audio Controller (rev a1)": [
        RTX3090
    ],
    "00:1e.0 3D controller [0302]: NVIDIA Corporation TU104GL [Tesla T4] [10de:1eb8] (rev a1)": [
        T4
    ],
    "TU102GL [Quadro RTX 6000/8000]": ["Quadro RTX 6000"],
    # Labels and profiles
    "NVIDIA-A100-SXM4-80GB": [A100],
    "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb-SHARED": [A100],
    "cloud.google.com/gke-accelerator=nvidia-tesla-t4": [T4],
    "nvidia_h100_80gb_hbm3": [H100],
    "nvidia-h100-mega-80gb": [H100],
    "gpu:a100_3g.20gb:2": [A100] * 2,
    "GRID V100DX-16Q": [V100],
    "NVIDIA A10-24Q": ["A10"],
    "H100XM-80C": [H100],
    "v100sxm2": [V100],
    "V100S": ["Tesla V100S"],
    "rtxa6000": ["RTX A6000"],
    "GB200 NVL72": ["GB200"],
    "NVIDIA GH200 Grace Hopper Superchip": ["GH200"],
    "Orin (nvgpu)": ["Jetson AGX Orin"],
    " NVIDIA® GeForce RTX™\u00a03090 ": [RTX3090],
    "MSI GeForce RTX 3090 Gaming X Trio 24G": [RTX3090],
    "RTX 3090 PCIe 4.0 x16": [RTX3090],
    "RTX 3090 (sm_86)": [RTX3090],
    "4070tisuper": ["GeForce RTX 4070 Ti SUPER"],
    "NVIDIA GeForce RTX 3080 Ti Laptop GPU": ["GeForce RTX 3080 Ti"],
    "GeForce GTX 1650 with Max-Q Design": ["GeForce GTX 1650"],
}
CAPABILITIES = {
    "sm_90a": "9.0",
    "compute_86": "8.6",
    "SM 8.6": "8.6",
    "compute capability 12.0": "12.0",
    "8.0;8.6": "8.0 8.6",
    "7.5 8.6+PTX": "7.5 8.6",
    "9.0a,10.0f": "9.0 10.0",
    "75;86-real;120": "7.5 8.6 12.0",
    "sm_80,sm_90": "8.0 9.0",
    "sm_150": "15.0",
    "Hopper": "9.0",
    "ad102": "8.9",
    # One name, several chips
    "GT 730, 3.5": "3.5",
    "GK208B [GeForce GT 730]": "3.5",
    "RTX 6000 Turing": "7.5",
    "Pascal Titan X": "6.1",
    "NVIDIA RTX 6000 Ada Generation": "8.9",
    "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition": "12.0",
    # A suffix that changes the chip
    "GTX 950": "5.2",
    "GTX 950A": "5.0",
    "GTX 960A": "5.0",
    "GT 740A": "3.5",
    "GTX 960 laptop": "5.0",
    "mobile GTX 780": "3.0",
    "Quadro M2000 Mobile": "5.0",
    "RTX 3050 Laptop": "8.6",
    "RTX 3050 A": "8.9",
}
REFUSED_GPUS = {
    "H100,Z9000": '"Z9000"',
    "H100 Z9000": '"Z9000" is not understood',
    "H100, 6090": '"6090"',
    "H100, 30900": '"30900"',
    "H100, RTX": '"RTX"',
    "H100 570": '"570"',
    "H100, NVIDIA Graphics Device": '"NVIDIA Graphics Device"',
    "A100, 12.4": "12.4 is a version of CUDA",
    "A100/800": '"800"',
    "GTX 750M": '"M" is not understood',
    "RTX 3090 Super": '"Super" is not understood',
    "A100 Hopper": '"A100 Hopper"',
    "p4d.24xlarge": '"p4d.24xlarge"',
    "a2-highgpu-1g": '"highgpu-1g"',
    ">=sm_80": '">=sm_80"',
    "gpu:4": "count that belongs to no GPU",
    "2x A100 x4": "count that belongs to no GPU",
    "80GB": '"80GB"',
    ",": '","',
    "0x A100": "1 to 1024",
    "99999999999999999999x A100": "1 to 1024",
    "600x A100, 600x T4": "1 to 1024",
    "A100 " * 4000: "too long",
    "H100, MI300X": '"MI300X" names a GPU that is not NVIDIA\'s',
    "RTX 4060 + AMD Radeon 780M": "not NVIDIA's",
    "RX 580": "not NVIDIA's",
    "Apple M4": "not NVIDIA's",
    "H100, TITAN X": "5.2 and 6.1",
    "GeForce 710A": "2.1, 3.0 and 3.5",
    "Ampere": "8.0 and 8.6",
    "10de:ffff": "PCI id ffff",
}
DRIVERS = {
    **dict.fromkeys(
        [
            *["535", "v535", "R535", " 535\n", "535-server", "535-open", "535.xx", "535.*"],
            *["nvidia-driver-535-server", "cuda-drivers-535", "nvidia-535xx-dkms", "535 series"],
            "nvidia-driver:535-dkms",
        ],
        "535",
    ),
    **dict.fromkeys(
        [
            *["535.104.05-0ubuntu1", "535.104.05-0ubuntu0.22.04.1", "Driver Version: 535.104.05"],
            *["NVIDIA-Linux-x86_64-535.104.05.run", "nvidia-driver-535=535.104.05-1~deb12u1"],
            *["driver_version\r\n535.104.05\r\n535.104.05\r\n", "cuda_12.2.2_535.104.05_linux.run"],
            *["libcuda.so.535.104.05", "nvidia-driver-3:535.104.05-1.el9.x86_64"],
        ],
        "535.104.05",
    ),
    "32.0.15.7652": "576.52",
    "27.21.14.5671": "456.71",
    "| NVIDIA-SMI 550.120   Driver Version: 552.22   CUDA Version: 12.4 |": "552.22",
    "576.52": "576.52",
    "1000": "1000",
}
REFUSED_DRIVERS = {
    **dict.fromkeys(
        [
            *["12.4", "CUDA 12.4", "CUDA Version: 12.4", "cu121", "121", "12040", "535 12.4"],
            *["4090", "RTX 3090", "latest", ">=535", "535+", "535 or newer", "535.1o4", "R36.4"],
        ],
        "is not a driver version",
    ),
    **dict.fromkeys(
        ["535,550", "535-550", "535 or 550", "535.54.03 535.104.05"], "are different drivers"
    ),
}


def short(value):
    return ascii(value)[:50]


@pytest.mark.parametrize("value", NAMES, ids=short)
def test_every_gpu_of_a_value_is_read(whycuda, value):
    assert gpus_of(whycuda, value) == NAMES[value]


@pytest.mark.parametrize("value", CAPABILITIES)
def test_the_chip_is_the_one_that_is_meant(whycuda, value):
    assert gpus_of(whycuda, value, "compute_capability") == CAPABILITIES[value].split()


@pytest.mark.parametrize("value", REFUSED_GPUS, ids=short)
def test_a_gpu_that_is_not_understood_is_refused(whycuda, value):
    assert REFUSED_GPUS[value] in refusal(whycuda, f"--gpu={value}")


@pytest.mark.parametrize("separator", [",", "\n"])
def test_every_name_and_alias_reads_as_its_row(whycuda, separator):
    spelled = [
        (spelling, row["name"])
        for row in rows_of("gpus.tsv")
        for spelling in [row["name"], *row["aliases"].split(",")]
        if spelling != "-" and " " not in row["capability"]
    ]
    for start in range(0, len(spelled), 200):
        spellings, names = zip(*spelled[start : start + 200], strict=True)
        assert gpus_of(whycuda, separator.join(spellings)) == list(names)


def test_no_name_is_lost_beside_a_word_of_the_table(whycuda):
    names = [row["name"] for row in rows_of("gpus.tsv") if " " not in row["capability"]]
    words = itertools.cycle(["80GB", "PCIe", "SXM4", "GPU", "NVL", "MIG 1g.5gb", "x1", "", "and"])
    for start in range(0, len(names), 200):
        some = names[start : start + 200]
        assert gpus_of(whycuda, " ".join(f"{name} {next(words)}" for name in some)) == some


def test_the_examples_of_the_table_hold(whycuda):
    for row in rows_of("spellings.tsv"):
        example = row["example"]
        if row["field"] == "gpu" and example != "-":
            assert gpus_of(whycuda, example, "compute_capability") == ["8.0"], example
        elif row["field"] == "driver":
            version = facts_of(whycuda, f"--driver={example}")["driver"]["version"]
            assert version.startswith("535"), example


def test_a_report_that_names_a_gtx_950a_gets_its_chip(whycuda):
    report = whycuda.json("explain", input="GPU 0: NVIDIA GeForce GTX 950A\n")
    assert [gpu["compute_capability"] for gpu in report["facts"]["gpus"]] == ["5.0"]


@pytest.mark.parametrize("value", DRIVERS, ids=short)
def test_a_driver_is_read(whycuda, value):
    assert facts_of(whycuda, f"--driver={value}")["driver"]["version"] == DRIVERS[value]


@pytest.mark.parametrize("value", REFUSED_DRIVERS)
def test_what_is_not_one_driver_is_refused(whycuda, value):
    assert REFUSED_DRIVERS[value] in refusal(whycuda, f"--driver={value}")


def test_a_driver_beside_the_gpu_counts(whycuda):
    line = "--gpu=Tesla T4, 535.104.05"
    assert facts_of(whycuda, line)["driver"]["version"] == "535.104.05"
    assert "are different drivers" in refusal(whycuda, line, "--driver=550")


@pytest.fixture
def recipe(tmp_path):
    path = tmp_path / "Dockerfile"
    path.write_text("FROM python:3.12\nRUN pip install torch==2.10.0\n")
    return path


def test_a_list_is_judged_like_repeated_options(whycuda, recipe):
    listed = whycuda.check(recipe, gpu="H100,P100", driver="v580")
    assert listed == whycuda.check(recipe, gpu=["H100", "P100"], driver="580")
    assert "P100" in listed.text("gpu-too-old")


@pytest.mark.parametrize(("gpu", "driver"), [("P100", 580), ("K80", 580), ("B200", 535)])
def test_a_count_repeats_no_finding(whycuda, recipe, gpu, driver):
    one, eight = (whycuda.check(recipe, gpu=each, driver=driver) for each in (gpu, f"8x {gpu}"))
    assert one.problems
    assert [f["summary"] for f in eight["findings"] if f["id"] in one.problems] == [
        f["summary"] for f in one["findings"] if f["id"] in one.problems
    ]


def test_a_count_gives_that_many_devices(whycuda):
    def problems(gpu):
        variables = {"CUDA_VISIBLE_DEVICES": "3"}
        return whycuda.check(gpu=gpu, driver=580, env=variables).problems

    assert problems("8x A100") == []
    assert problems("2x A100") == ["gpu-hidden"]


@pytest.mark.parametrize("nodes", ["gpu[1-2, 4]", "gpu1;gpu2; gpu4", " gpu1\r\ngpu[2,4]\r\n"])
def test_a_list_of_nodes_is_read(whycuda, nodes):
    (group,) = json.loads(whycuda.run("fleet", "--json", f"--nodes={nodes}", input="").stdout)[
        "groups"
    ]
    assert group["nodes"] == ["gpu1", "gpu2", "gpu4"]


@pytest.mark.parametrize(
    ("option", "plain", "spellings"),
    [
        ("os", "windows", ["Windows", "Win11", " win32 ", "Windows 10"]),
        ("os", "wsl", ["WSL2", "wsl 2"]),
        ("os", "linux", ["Linux", "Ubuntu 22.04"]),
        ("cpu", "aarch64", ["ARM64", "sbsa"]),
        ("cpu", "x86_64", ["AMD64", "x86-64", "x64"]),
        ("installer", "conda", ["mamba", "micromamba", "Miniconda"]),
        ("python-version", "3.11", ["Python 3.11.4", "python3.11", "py311", "cp311", "3.11.*"]),
        ("timeout", "120", ["120s", "2m", "2 min", " 120 "]),
    ],
)
def test_other_values_may_be_spelled_in_other_ways(whycuda, option, plain, spellings):
    def plan(value):
        machine = ["--gpu=A100", "--driver=580"]
        return whycuda.run("plan", "torch", *machine, f"--{option}={value}", statuses=[0]).stdout

    assert {plan(each) for each in spellings} == {plan(plain)}


@pytest.mark.parametrize(
    "flags",
    [
        ["--os=macos"],
        ["--os=linux,windows"],
        ["--cpu=x86"],
        ["--timeout=0x10"],
        ["--timeout=500ms"],
        ["--python-version=3.13t"],
        ["--python-version=3.11,3.12"],
        ["--driver=535", "--driver=550"],
    ],
    ids=" ".join,
)
def test_other_values_are_not_read_in_part(whycuda, flags):
    done = whycuda.run("plan", "torch", "--gpu=A100", *flags, statuses=[2])
    assert flags[-1].partition("=")[2] in done.stderr


def test_a_newer_table_with_a_bad_pattern_is_refused(whycuda, tmp_path):
    (tmp_path / "spellings.tsv").write_text(
        "field\tkind\tpattern\texample\tsource\ngpu\tnote\t(sxm\t-\tusage\n"
    )
    assert "does not compile" in refusal(whycuda, f"--data={tmp_path}", "--gpu=A100")
