"""What a real process has mapped, and what a snapshot says that it would."""

import json
import re

from packages import ensure
from real import H100, find, python_value, real_paths

CUDA_LIBRARY = re.compile(
    r"lib(cudart|cublas|cudnn|cudss|cufft|cufile|cupti|curand|cusolver|cusparse|magma|nccl"
    r"|nvJitLink|nvrtc|nvshmem_host|nvToolsExt)[^/]*$"
)
MAPPED = "[line.split()[-1] for line in open('/proc/self/maps')]"


def with_driver(prefix):
    """Variables under which a binary that links to the driver loads: the compat package holds a
    real one. CUDA_HOME keeps the Python code of a package away from this machine's toolkit."""
    return {"LD_LIBRARY_PATH": find("compat13", "cuda-compat"), "CUDA_HOME": prefix}


def cuda_libraries(paths):
    return real_paths(filter(CUDA_LIBRARY.search, paths))


def mapped_by(name, code):
    return python_value(ensure(name), code, MAPPED, with_driver(ensure(name)))


def predicted_for(whycuda, name):
    """The libraries of each GPU package, by its name."""
    machine = [f"--{key}={value}" for key, value in H100.items()]
    done = whycuda.run("snapshot", "--no-redact", *machine, ensure(name), statuses=(0,))
    components = json.loads(done.stdout)["target"]["frameworks"]
    return {component["name"]: component.get("libraries", []) for component in components}
