"""A compressed image is decompressed once, whichever of its usual files are read."""

import gzip
import random
import re
import subprocess

from support.command import BINARY
from support.image_world import Image

COMMENT = "# " + "x" * 2000 + "\n"
SMALL_FILES = {
    "/etc/passwd": "root:x:0:0::/root:/bin/sh\n",
    "/env/bin/activate": COMMENT,
    "/env/etc/conda/activate.d/a.sh": COMMENT,
    "/env/etc/conda/env_vars.d/a.json": "{}",
    "sitecustomize.py": COMMENT,
    "/srv/start.sh": f"#!/bin/sh\n{COMMENT}exec python train.py\n",
}


def test_one_pass(tmp_path, whycuda):
    image = Image(tmp_path, whycuda)
    image.torch(code=["sm_80"], route="runpath")
    # Too large to be kept whole, as a module with its debugging information is.
    image.library("large/_C.so", source="char large[41 << 20] = {1};")
    image.distribution("large", "1", files=["large/_C.so"])
    image.program("/env/bin/python")
    for path, text in SMALL_FILES.items():
        image.write(path, text).chmod(0o755)
    # Any second pass has to go through the first, and no window reaches back over the second.
    for name in ("/a-weights", "/z-weights"):
        image.path(name).write_bytes(random.Random(name).randbytes(4 << 20))
    plain = image.started(Entrypoint=["/srv/start.sh"])
    archive = image.save(gzip.compress(plain.read_bytes(), 1))
    script = '"$0" check "$1" --gpu A100 --driver 580; cat /proc/$$/io'
    said = subprocess.check_output(
        ["/bin/sh", "-c", script, BINARY, archive], env={"PATH": "/usr/bin:/bin"}, text=True
    )
    assert said.startswith("ok: ")
    assert 1 <= int(re.search(r"^rchar: (\d+)", said, re.M)[1]) / archive.stat().st_size < 1.2
