"""A GPU package that is no framework, in a SIF that Apptainer builds."""

import shutil

from real import find, link_copy
from sif import build_sif, root_with

SITE = "lib/python3.12/site-packages"


def test_faster_whisper_in_a_sif(whycuda, scratch):
    root = root_with("python312", scratch / "root")
    shutil.rmtree(root / "opt/conda" / SITE)
    link_copy(find("faster-whisper", SITE), root / "opt/conda" / SITE)
    image = build_sif(root, scratch / "whisper.sif")
    packed, plain = (whycuda.check(target, gpu="A100", driver="580") for target in (image, root))
    assert (packed["verdict"], packed.problems) == ("broken", ["library-missing"])
    assert packed.finding("library-missing")["package"] == "ctranslate2"
    assert packed["facts"]["gpu_packages"] == plain["facts"]["gpu_packages"]
