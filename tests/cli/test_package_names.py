"""Rules and reports know packages by their traits in data/packages.tsv, never by name."""

import re

from support.command import REPOSITORY

TABLE = (REPOSITORY / "data/packages.tsv").read_text(encoding="utf-8")
NAMES = {*re.findall(r"\b(?:framework|host|companion)=(\w+)", TABLE), "pytorch", "onnx", "triton"}
NAMES |= {"bitsandbytes", "deepspeed", "flash", "vllm", "xformers", "xgboost"}


def named_in(source):
    """Those in a string of the code, as a word or the start of one."""
    pieces = re.findall(r"""/\*.*?\*/|'(?:\\.|[^'\\])*'|("(?:\\.|[^"\\])*")""", source, re.S)
    return set(re.findall(rf"\b(?:lib)?({'|'.join(NAMES)})", " ".join(pieces).lower()))


def test_no_rule_and_no_report_names_a_package():
    assert {"torch", "tensorflow", "jax", "cupy", "onnxruntime"} <= NAMES
    folders = [REPOSITORY / "src" / name for name in ("rules", "report")]
    paths = [path for folder in folders for path in folder.rglob("*.[ch]")]
    assert paths
    assert [(path.name, name) for path in paths for name in named_in(path.read_text())] == []


def test_the_search_tells_strings_from_comments():
    code = """/* "cupy" */ c = '"'; f("TORCH_CUDA_ARCH_LIST", "mathjax", "libtensorflow.so");"""
    assert named_in(code) == {"torch", "tensorflow"}
