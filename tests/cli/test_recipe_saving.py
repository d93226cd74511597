"""A recipe, and the files that it reads, mean the same however an editor saved them."""

import codecs
import json
import re

import pytest

NEEDS = "# pinned\n-i https://download.pytorch.org/whl/cu118\ntorch==2.4.1 \\\n --hash=sha256:0\n"
DOCKERFILE = """\
# syntax=docker/dockerfile:1
ARG CUDA=12.4.1
FROM nvidia/cuda:${CUDA}-runtime-ubuntu22.04
COPY needs.txt .
RUN <<END
mkdir /data
END
RUN apt-get update && \\
    pip install \\
    -r needs.txt
CMD ["python3", "app.py"]
"""
DEFINITION = """\
Bootstrap: docker
From: nvidia/cuda:12.4.1-runtime-ubuntu22.04
%files
    needs.txt /needs.txt
%post
    pip install \\
        -r /needs.txt
%environment
    export LC_ALL=C
"""
COMPOSE = """\
services:
  a:
    image: pytorch/pytorch:${TAG}
    gpus: all
    env_file: job.env
"""
PROJECTS = {
    "dockerfile": {"recipe": DOCKERFILE, "needs.txt": NEEDS},
    "definition": {"recipe": DEFINITION, "needs.txt": NEEDS},
    "compose": {
        "recipe": COMPOSE,
        ".env": "TAG=2.4.1-cuda12.1-cudnn9-runtime\nA=1\n",
        "job.env": "CUDA_VISIBLE_DEVICES=0\nA=1\n",
    },
}
SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n")).encode(),
    "spaces after": lambda text: text.replace("\n", " \t\n").encode(),
    "spaces before": lambda text: re.sub("(?m)^", "  ", text).encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("project", PROJECTS)
def test_the_result_is_that_of_the_clean_files(whycuda, tmp_path, project, saving):
    def result(save, gpu):
        for name, text in PROJECTS[project].items():
            (tmp_path / name).write_bytes(save(text))
        done = whycuda.run("check", tmp_path / "recipe", "--json", "--gpu", gpu, "--driver=580")
        report = json.loads(re.sub(r"line \d+", "line", done.stdout))
        return report["verdict"], report["findings"], report["unchecked"]

    for gpu, verdict in (("A100", "ok"), ("RTX 5090", "broken")):
        clean = result(str.encode, gpu)
        assert clean[0] == verdict
        assert result(SAVINGS[saving], gpu) == clean
