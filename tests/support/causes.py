"""The descriptors of data/causes.txt."""

import re

from support.command import REPOSITORY

TEXT = (REPOSITORY / "data/causes.txt").read_text(encoding="utf-8")
DESCRIPTORS = {
    name: dict(line.split(": ", 1) for line in lines.splitlines())
    for name, lines in re.findall(r"^\[(.+)\]\n((?:.+\n)+)", TEXT, re.M)
}
