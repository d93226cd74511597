"""The releases of a package on PyPI, and what lies in their files."""

from __future__ import annotations

import io
import json
import urllib.parse
import urllib.request
import zipfile
from dataclasses import dataclass, field
from email.message import Message
from email.parser import BytesParser
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.tags import Tag
from packaging.utils import (
    InvalidSdistFilename,
    InvalidWheelFilename,
    parse_sdist_filename,
    parse_wheel_filename,
)
from packaging.version import Version

INDEX = "https://pypi.org/simple/"
PATIENCE = 120
PIECE = 8 << 20


@dataclass(frozen=True)
class File:
    name: str
    url: str
    size: int
    pythons: SpecifierSet
    tags: frozenset[Tag]  # none for a source archive


@dataclass
class Release:
    package: str
    version: Version
    wheels: list[File] = field(default_factory=list)
    source: File | None = None


def releases_of(package: str) -> list[Release]:
    """Those that an installer takes unasked, oldest first."""
    address = f"{INDEX}{package}/"
    request = urllib.request.Request(
        address, headers={"Accept": "application/vnd.pypi.simple.v1+json"}
    )
    with urllib.request.urlopen(request, timeout=PATIENCE) as answer:
        entries = json.load(answer)["files"]
    releases: dict[Version, Release] = {}
    for entry in entries:
        name = entry["filename"]
        try:
            if name.endswith(".whl"):
                _, version, _, tags = parse_wheel_filename(name)
            else:
                version, tags = parse_sdist_filename(name)[1], frozenset()
        except (InvalidWheelFilename, InvalidSdistFilename):
            continue
        if entry.get("yanked") or version.is_prerelease:
            continue
        url = urllib.parse.urljoin(address, entry["url"])
        file = File(
            name, url, entry["size"], SpecifierSet(entry.get("requires-python") or ""), tags
        )
        release = releases.setdefault(version, Release(package, version))
        if tags:
            release.wheels.append(file)
        else:
            release.source = file
    return [releases[version] for version in sorted(releases)]


class RemoteFile(io.RawIOBase):
    """Fetches only the ranges that are read, since a wheel may have gigabytes."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.file.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        end = min(self.position + len(buffer), self.file.size)
        if end <= self.position:
            return 0
        wanted = {"Range": f"bytes={self.position}-{end - 1}"}
        request = urllib.request.Request(self.file.url, headers=wanted)
        with urllib.request.urlopen(request, timeout=PATIENCE) as answer:
            if answer.status != 206 and end - self.position < self.file.size:
                raise OSError(f"{self.file.url} is not served in ranges")
            count: int = answer.readinto(memoryview(buffer)[: end - self.position])
        self.position += count
        return count


def open_remote(file: File) -> io.BufferedReader:
    return io.BufferedReader(RemoteFile(file), PIECE)


def metadata_of(wheel: zipfile.ZipFile) -> Message:
    [name] = [
        name
        for name in wheel.namelist()
        if name.endswith(".dist-info/METADATA") and name.count("/") == 1
    ]
    return BytesParser().parsebytes(wheel.read(name))
