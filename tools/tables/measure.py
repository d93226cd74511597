"""What one wheel requires and holds. Files on PyPI never change, so each is read once."""

from __future__ import annotations

import fnmatch
import hashlib
import json
import os
import re
import subprocess
import tempfile
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

from tables.index import File, metadata_of, open_remote

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "whycuda" / "tables"
LIBRARY_NAME = re.compile(rb"libcu(?:blas|dnn|dart)\w*\.so\.[\d.]*\d")
LARGEST_SEARCHED = 200 << 20


@dataclass
class Binary:
    path: str
    cuda: str | None
    sass: dict[str, int]  # an architecture to the number of source files compiled for it
    ptx: dict[str, int]
    libraries: list[str]  # that it links to or names


@dataclass
class Contents:
    requirements: list[str]
    description: str
    binaries: list[Binary]


def read_binary(whycuda: Path, path: Path, name: str) -> Binary:
    done = subprocess.run(
        [whycuda, "inspect", "--json", path], capture_output=True, text=True, check=False
    )
    [file] = json.loads(done.stdout)["files"]
    libraries = {load["soname"] for load in file["loads"]}
    if path.stat().st_size <= LARGEST_SEARCHED:
        libraries |= {found.decode() for found in LIBRARY_NAME.findall(path.read_bytes())}
    return Binary(name, file["cuda"], file["sass"], file["ptx"], sorted(libraries))


def read_wheel(whycuda: Path, file: File, patterns: tuple[str, ...]) -> Contents:
    binaries = []
    with zipfile.ZipFile(open_remote(file)) as wheel:
        metadata = metadata_of(wheel)
        for name in wheel.namelist():
            if any(fnmatch.fnmatch(name, pattern) for pattern in patterns):
                with tempfile.TemporaryDirectory() as folder:
                    binaries.append(read_binary(whycuda, Path(wheel.extract(name, folder)), name))
    requirements = [str(line) for line in metadata.get_all("Requires-Dist", [])]
    return Contents(requirements, str(metadata.get_payload()), binaries)


def measure(whycuda: Path, file: File, patterns: tuple[str, ...]) -> Contents:
    """`patterns` choose the binaries."""
    key = hashlib.sha256(repr(patterns).encode()).hexdigest()[:8]
    kept = CACHE / f"{file.name}.{key}.json"
    if not kept.exists():
        text = json.dumps(asdict(read_wheel(whycuda, file, patterns)))
        CACHE.mkdir(parents=True, exist_ok=True)
        kept.write_text(text)
    stored = json.loads(kept.read_text())
    return Contents(**{**stored, "binaries": [Binary(**each) for each in stored["binaries"]]})
