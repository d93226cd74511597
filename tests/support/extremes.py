"""Inputs that are huge, deep or built to make a reader work forever, of every kind that is read.

Each function makes one in an empty folder and returns the arguments that hand it to whycuda.
"""

from __future__ import annotations

import gzip
import itertools
import json
import lzma
import os
import struct
import tarfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from support import binaries, images, machines

MB = 1 << 20
MACHINE = ["--gpu=A100", "--driver=580"]
SNAPSHOT = Path(__file__).resolve().parents[1] / "snapshots/format-1.json"
SITE = "env/lib/python3.12/site-packages"
ROOT: dict[str, bytes | str] = {
    "etc/os-release": b"ID=debian\n",
    "env/pyvenv.cfg": b"home = /usr/bin\nversion = 3.12.1\n",
    "env/bin/python": b"",
    f"{SITE}/torch/__init__.py": b"",
    f"{SITE}/torch/version.py": b"__version__ = '2.5.1'\ncuda = '12.4'\n",
}
BASE = "FROM nvidia/cuda:12.1.1-devel-ubuntu22.04\n"

Extreme = Callable[[Path], list[str]]
EXTREMES: dict[str, Extreme] = {}


def extreme(make: Extreme) -> Extreme:
    EXTREMES[make.__name__] = make
    return make


def save(folder: Path, content: bytes | str, name: str = "input") -> str:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def sparse(folder: Path, start: bytes, size: int = 4096 * MB) -> str:
    path = save(folder, start)
    os.truncate(path, size)
    return path


def numbered(form: str, size: int) -> str:
    """The form again and again, with a count for each {0}, up to about `size` characters."""
    count = size // len(form.format(size // len(form)))
    return "".join(form.format(number) for number in range(count))


def check(folder: Path, content: bytes | str) -> list[str]:
    return ["check", save(folder, content), *MACHINE]


def explain(folder: Path, content: bytes | str) -> list[str]:
    return ["explain", save(folder, content)]


def plan(folder: Path, content: str) -> list[str]:
    return ["plan", "-r", save(folder, content), "--python-version=3.12", *MACHINE]


# Binaries


def forged_elf(
    strings: bytes,
    tags: Iterable[tuple[int, int]] = (),
    tables: Mapping[int, bytes] | None = None,
    segments: int = 1,
) -> bytes:
    """A shared library with those dynamic tags. Each of `tables` gets a tag that points at it."""
    start = 64 + 56 * (segments + 1)
    body, entries = b"", [*tags, (10, len(strings))]
    for tag, table in {5: strings, **(tables or {})}.items():
        entries.append((tag, start + len(body)))
        body += table + bytes(-len(table) % 8)
    dynamic = b"".join(struct.pack("<QQ", *entry) for entry in [*entries, (0, 0)])
    at, size = start + len(body), start + len(body) + len(dynamic)
    head = b"\x7fELF\2\1\1" + bytes(9)
    head += struct.pack("<HHIQQQIHHHHHH", 3, 62, 1, 0, 64, 0, 0, 64, 56, segments + 1, 64, 0, 0)
    head += struct.pack("<II6Q", 1, 4, 0, 1 << 40, 0, 1, 1, 4096) * (segments - 1)
    head += struct.pack("<II6Q", 1, 4, 0, 0, 0, size, size, 4096)
    head += struct.pack("<II6Q", 2, 4, at, at, at, len(dynamic), len(dynamic), 8)
    return head + body + dynamic


def needing(names: Iterable[str], rpath: str = "") -> bytes:
    strings, tags = b"\0" + rpath.encode() + b"\0", [(15, 1)] if rpath else []
    for name in names:
        tags.append((1, len(strings)))
        strings += name.encode() + b"\0"
    return forged_elf(strings, tags)


@extreme
def elf_needs_thousands_from_a_thousand_folders(folder: Path) -> list[str]:
    rpath = ":".join(f"$ORIGIN/{number}" for number in range(1000))
    return check(folder, needing((f"libcu{number}.so" for number in range(4000)), rpath))


@extreme
def elf_chain_of_thousands(folder: Path) -> list[str]:
    for number in range(3000):
        save(folder, needing([f"lib{number + 1}.so"], "/none:$ORIGIN"), f"lib{number}.so")
    return ["inspect", str(folder / "lib0.so"), *MACHINE]


@extreme
def elf_with_a_megabyte_of_search_path(folder: Path) -> list[str]:
    return check(folder, needing([f"libcu{n}.so" for n in range(4000)], "$ORIGIN" * 140_000))


@extreme
def elf_whose_symbols_share_one_long_name(folder: Path) -> list[str]:
    count = 1_000_000
    symbols = struct.pack("<IBBHQQ", 1, 0x12, 0, 1, 0, 0) * count
    table = struct.pack("<III", 1, count, 0)
    library = forged_elf(b"\0" + b"a" * 4 * MB + b"\0", tables={4: table, 6: symbols})
    layer = images.tar_with({**ROOT, "lib/libcudart.so.12": library})
    return check(folder, gzip.compress(layer, 1))


@extreme
def elf_whose_sections_share_one_long_name(folder: Path) -> list[str]:
    count, names = 500_000, b"a" * 16 * MB + b"\0"
    data = bytearray(forged_elf(b"\0"))
    sections = struct.pack("<II16xQQI20x", 0, 1, 0, count, 1)
    sections += struct.pack("<II16xQQ24x", 0, 3, len(data), len(names)) * (count - 1)
    struct.pack_into("<Q", data, 40, len(data) + len(names))
    struct.pack_into("<HH", data, 60, 0, 0xFFFF)
    return ["inspect", save(folder, bytes(data) + names + sections), *MACHINE]


@extreme
def elf_with_sixty_thousand_segments(folder: Path) -> list[str]:
    return check(folder, forged_elf(b"\0", [(21, 0)] * 60_000, segments=60_000))


@extreme
def fatbin_of_unlike_containers(folder: Path) -> list[str]:
    kinds = itertools.islice(itertools.combinations(range(30, 230), 2), 4000)
    some = binaries.fatbin(([f"sm_{a}", f"sm_{b}"] for a, b in kinds), payload=0)
    return ["inspect", save(folder, some * 50), *MACHINE]


@extreme
def fatbin_of_padding(folder: Path) -> list[str]:
    return ["inspect", sparse(folder, binaries.fatbin([["sm_80"]]), 256 * MB), *MACHINE]


@extreme
def archive_of_a_million_members(folder: Path) -> list[str]:
    member = b"a.o/".ljust(48) + b"0".ljust(10) + b"`\n"
    return ["inspect", save(folder, b"!<arch>\n" + member * 1_000_000), *MACHINE]


@extreme
def cache_whose_entries_share_one_long_name(folder: Path) -> list[str]:
    count = 300_000
    cache = b"glibc-ld.so.cache1.1" + struct.pack("<II20x", count, 0)
    cache += struct.pack("<4IQ", 0x303, 48 + 24 * count, 0, 0, 0) * count + b"a" * 8 * MB + b"\0"
    save(folder, cache, "etc/ld.so.cache")
    save(folder, needing(["libcudart.so.12"]), "app")
    return ["check", "/app", f"--root={folder}", *MACHINE]


@extreme
def loader_configuration_of_endless_folders(folder: Path) -> list[str]:
    save(folder, numbered("/{0}\n", 4 * MB), "etc/ld.so.conf")
    save(folder, needing(["libcudart.so.12"]), "app")
    return ["check", "/app", f"--root={folder}", *MACHINE]


@extreme
def loader_configuration_that_globs_a_loop(folder: Path) -> list[str]:
    save(folder, "include /loop" + "/*" * 30 + "\n", "etc/ld.so.conf")
    (folder / "loop").mkdir()
    for name in "abcdefgh":
        (folder / "loop" / name).symlink_to(".")
    save(folder, needing(["libcudart.so.12"]), "app")
    return ["check", "/app", f"--root={folder}", *MACHINE]


# Text


@extreme
def text_of_gigabytes_of_zeros(folder: Path) -> list[str]:
    return ["explain", sparse(folder, b"CUDA error: out of memory\n", 2048 * MB)]


@extreme
def text_that_is_a_gzip_bomb(folder: Path) -> list[str]:
    return explain(folder, gzip.compress(gzip.compress(b"cuda error\n" * MB) * 200))


@extreme
def text_of_nested_brackets(folder: Path) -> list[str]:
    return explain(folder, '{"cells": ' + "[" * 50 * MB)


def _repeated_text(name: str, form: str) -> None:
    def make(folder: Path) -> list[str]:
        return explain(folder, numbered(form, 250_000))

    EXTREMES[f"text_of_{name}"] = make


for _name, _form in {
    "one_word": "a",
    "digits_and_dots": "1.",
    "quotes": "> ",
    "entities": "&amp;",
    "backslashes": "\\",
    "tags": "<a ",
    "colour_codes": "\x1b[",
    "gpus": "GPU {0}: NVIDIA GeForce RTX 3090 (UUID: GPU-{0})\n",
    "pci_devices": "{0:02x}:00.0 VGA compatible controller: NVIDIA Corporation Device 2204\n",
    "gpu_names": "rtx 3090 a100 ",
    "packages": "nvidia-p{0}-cu12==1.{0}\n",
    "releases": "torch 2.{0} cuda 11.{0} driver 5{0} ",
    "xids": "NVRM: Xid (PCI:0000:{0:02x}:00): {0}, pid=1\n",
    "missing_libraries": "libcu{0}.so.1: cannot open shared object file\n",
    "replies": "user{0} commented on Jan 1, 2024\nsame here, driver 5{0}.1\n",
    "banners": "| NVIDIA-SMI 535.{0} Driver Version: 535.{0} CUDA Version: 12.2 |\n",
    "architectures": "sm_{0} ",
}.items():
    _repeated_text(_name, _form)


# Snapshots


def _snapshot() -> Any:
    return json.loads(SNAPSHOT.read_text())


def _lengthened(value: Any, lengths: Mapping[str, int], key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _lengthened(item, lengths, name) for name, item in value.items()}
    if not isinstance(value, list) or not value:
        return value
    items = [_lengthened(item, lengths) for item in value]
    longer = itertools.islice(itertools.cycle(items), lengths.get(key, len(items)))
    return [
        {**item, "name": f"{item['name']}{number}"} if number and "name" in str(item)[:9] else item
        for number, item in enumerate(longer)
    ]


@extreme
def snapshot_of_gigabytes(folder: Path) -> list[str]:
    return ["check", sparse(folder, b'{"whycuda_snapshot":1,')]


@extreme
def snapshot_nested_a_million_deep(folder: Path) -> list[str]:
    return ["check", save(folder, '{"a":' * MB)]


@extreme
def snapshot_of_five_million_objects(folder: Path) -> list[str]:
    return ["check", save(folder, '{"whycuda_snapshot":1,"a":[' + "{}," * 5 * MB + "{}]}")]


@extreme
def snapshot_with_the_most_gpus_and_libraries(folder: Path) -> list[str]:
    longer = _lengthened(_snapshot(), {"gpus": 256, "libraries": 4096, "packages": 4096})
    return ["check", save(folder, json.dumps(longer))]


@extreme
def snapshot_with_the_most_frameworks(folder: Path) -> list[str]:
    longer = _lengthened(_snapshot(), {"gpus": 256, "frameworks": 256, "kernel_events": 256})
    return ["diff", str(SNAPSHOT), save(folder, json.dumps(longer))]


@extreme
def fleet_of_unlike_nodes(folder: Path) -> list[str]:
    text = SNAPSHOT.read_text()
    nodes = (text.replace("535.183.01", f"535.183.{number}") for number in range(2000))
    return ["fleet", save(folder, "".join(nodes), "nodes.jsonl")]


@extreme
def fleet_of_a_million_bad_lines(folder: Path) -> list[str]:
    return ["fleet", save(folder, "{x\n" * MB, "nodes.jsonl")]


@extreme
def fleet_of_endless_expected_nodes(_: Path) -> list[str]:
    return ["fleet", str(SNAPSHOT), "--nodes=a[0-99999]b[0-99999]c[0-99999]"]


# Images


def _image(folder: Path, more: Mapping[str, bytes | str], **variables: str) -> list[str]:
    layer = gzip.compress(images.tar_with({**ROOT, **more}), 1)
    return check(folder, images.docker_save([layer], **variables))


def _header(name: str, size: int = 0, kind: bytes = tarfile.REGTYPE) -> bytes:
    info = tarfile.TarInfo(name)
    info.size, info.type = size, kind
    return info.tobuf(tarfile.GNU_FORMAT)


@extreme
def image_that_is_a_gzip_bomb(folder: Path) -> list[str]:
    start = gzip.compress(_header("lib/libcudart.so.12", 8000 * MB))
    return check(folder, start + gzip.compress(bytes(16 * MB)) * 500)


@extreme
def image_with_a_gigabyte_of_xz_dictionary(folder: Path) -> list[str]:
    data = bytearray(lzma.compress(images.tar_with(ROOT), preset=0))
    data[16] = 38  # the dictionary's size, in the header of the first block
    struct.pack_into("<I", data, 20, zlib.crc32(data[12:20]))
    return check(folder, bytes(data))


@extreme
def image_with_a_gigabyte_long_name(folder: Path) -> list[str]:
    start = gzip.compress(_header("././@LongLink", 1024 * MB, tarfile.GNUTYPE_LONGNAME))
    return check(folder, start + gzip.compress(b"a" * 16 * MB) * 64)


@extreme
def image_of_millions_of_folders(folder: Path) -> list[str]:
    members = {f"{number}/" + "a/" * 200 + "x": b"" for number in range(11_000)}
    return _image(folder, members)


@extreme
def image_of_links_in_circles(folder: Path) -> list[str]:
    links = {f"l{number}": "./" * 2000 + f"l{(number + 1) % 50}" for number in range(50)}
    return _image(folder, {**links, **{f"l0/{number}": b"" for number in range(20_000)}})


@extreme
def image_with_a_long_library_path(folder: Path) -> list[str]:
    path = numbered("/a/{0}:", 2 * MB)
    return _image(folder, {}, LD_LIBRARY_PATH=path, PATH=path[:MB] + "/env/bin")


@extreme
def image_with_countless_variables(folder: Path) -> list[str]:
    return _image(folder, {}, **{f"V{number}": "" for number in range(250_000)})


@extreme
def image_with_countless_packages(folder: Path) -> list[str]:
    names = (f"{SITE}/nvidia_p{number}_cu12-1.dist-info/RECORD" for number in range(50_000))
    return _image(folder, dict.fromkeys(names, b"a.so,,\n"))


@extreme
def image_with_a_long_python_path(folder: Path) -> list[str]:
    return _image(folder, {f"{SITE}/a.pth": numbered("/env/../{0}/..\n", 4 * MB).encode()})


@extreme
def image_whose_script_doubles_a_variable(folder: Path) -> list[str]:
    script = b"export A=aaaa\n" + b'export A="$A$A"\n' * 1000
    return check(folder, images.tar_with({**ROOT, ".singularity.d/env/90-a.sh": script}))


@extreme
def image_whose_script_sets_countless_variables(folder: Path) -> list[str]:
    script = numbered("export V{0}=1\n", 4 * MB).encode()
    return check(folder, images.tar_with({**ROOT, ".singularity.d/env/90-a.sh": script}))


@extreme
def image_whose_entry_point_copies_a_long_value_and_calls_itself(folder: Path) -> list[str]:
    script = "#!/bin/sh\nexport A=" + "a" * 16000 + "\n" + 'B=$A; /e "$@" "$@"\n' * 100_000
    config = {"os": "linux", "config": {"Entrypoint": ["/e"], "Cmd": ["x"] * 1000}}
    files = {
        "l.tar": images.tar_with({**ROOT, "e": script.encode()}),
        "c.json": json.dumps(config).encode(),
        "manifest.json": b'[{"Config": "c.json", "Layers": ["l.tar"]}]',
    }
    return check(folder, images.tar_with(files))


@extreme
def image_whose_manifests_are_all_objects(folder: Path) -> list[str]:
    padding = ',"a":[' + "{}," * 1_390_000 + "{}]}"
    index = '{"manifests":[{"digest":"a:b"}]' + padding
    files = {"oci-layout": b"{}", "index.json": index.encode(), "blobs/a/b": index.encode()}
    return check(folder, images.tar_with(files))


@extreme
def image_of_many_large_libraries(folder: Path) -> list[str]:
    count = 2_000_000
    table = struct.pack("<4I", count, 1, 0, 0) + bytes(4 * count)
    library = forged_elf(b"\0", tables={0x6FFFFEF5: table})
    library += bytes(-len(library) % 512)
    member = gzip.compress(_header("lib/libcu.so", len(library)) + library)
    start = gzip.compress(_header("etc/os-release") + _header("a", 8 * MB) + bytes(8 * MB), 0)
    return check(folder, start + member * 140)


@extreme
def wheel_that_claims_endless_members(folder: Path) -> list[str]:
    wide = b"PK\6\6" + bytes(28) + struct.pack("<3Q", 1 << 60, 0, 0)
    end = b"PK\6\7" + struct.pack("<IQI", 0, 4, 1) + b"PK\5\6" + bytes(18)
    return check(folder, b"PK\3\4" + wide + end)


@extreme
def wheel_of_countless_libraries(folder: Path) -> list[str]:
    library = needing(["libcudart.so.12"])
    members = {f"a/libcu{number}.so": library for number in range(20_000)}
    return check(folder, images.zip_with({**members, "a-1.dist-info/METADATA": b"Name: a\n"}))


@extreme
def squashfs_with_a_huge_text(folder: Path) -> list[str]:
    (folder / "root").mkdir()
    (folder / "root/etc").mkdir()
    Path(sparse(folder, b"ID=a\n", 1500 * MB)).rename(folder / "root/etc/os-release")
    return check(folder, images.squashfs(folder / "root"))


@extreme
def squashfs_that_claims_endless_fragments(folder: Path) -> list[str]:
    save(folder, "ID=a\n", "root/etc/os-release")
    data = bytearray(images.squashfs(folder / "root"))
    struct.pack_into("<I", data, 16, 400_000_000)
    return check(folder, bytes(data))


# Recipes and requirements


@extreme
def recipe_of_gigabytes(folder: Path) -> list[str]:
    return ["check", sparse(folder, BASE.encode()), *MACHINE]


@extreme
def recipe_that_doubles_a_variable(folder: Path) -> list[str]:
    return check(folder, BASE + "ENV A=aaaa\n" + "ENV A=$A$A\n" * 1000)


@extreme
def recipe_of_countless_variables(folder: Path) -> list[str]:
    return check(folder, BASE + numbered("ENV V{0}=1\n", 250_000))


@extreme
def recipe_of_countless_installs(folder: Path) -> list[str]:
    return check(folder, BASE + numbered("RUN pip install torch==2.{0} p{0} flash-attn\n", 250_000))


@extreme
def recipe_of_nested_expansions(folder: Path) -> list[str]:
    return check(folder, BASE + "RUN " + "${A:-" * 25_000 + "$(" * 50_000)


@extreme
def recipe_of_nested_shells(folder: Path) -> list[str]:
    return check(folder, BASE + "RUN " + "bash -c sudo env " * 14_000)


@extreme
def compose_of_a_billion_laughs(folder: Path) -> list[str]:
    levels = "".join(f"x{n + 1}: &a{n + 1} [{f'*a{n},' * 9}*a{n}]\n" for n in range(30))
    service = "services:\n  a: {image: a, environment: *a30, deploy: *a30, <<: *a30}\n"
    return check(folder, "x0: &a0 [gpu]\n" + levels + service)


@extreme
def compose_that_merges_everything(folder: Path) -> list[str]:
    keys = ",".join(f"{'k' * 40}{number}: 1" for number in range(1000))
    merges = "".join(f"y{number}: {{<<: *b}}\n" for number in range(1000))
    return check(folder, f"services: {{}}\nx: &a {{{keys}}}\nz: &b [{'*a,' * 1000}]\n{merges}")


@extreme
def compose_nested_deep(folder: Path) -> list[str]:
    return check(folder, "services: " + "[" * 250_000)


@extreme
def requirements_of_gigabytes(folder: Path) -> list[str]:
    return ["plan", "-r", sparse(folder, b"torch\n"), *MACHINE]


@extreme
def requirements_of_countless_packages(folder: Path) -> list[str]:
    return plan(folder, "torch\n" + numbered("p{0}\n", 7 * MB))


@extreme
def requirements_that_repeat_one_package(folder: Path) -> list[str]:
    return plan(folder, numbered("torch!=1.{0}\n", 7 * MB))


@extreme
def requirements_with_one_endless_specifier(folder: Path) -> list[str]:
    return plan(folder, "torch" + numbered("!=1.{0},", 7 * MB) + ">1")


@extreme
def requirements_that_include_themselves(folder: Path) -> list[str]:
    return plan(folder, "-r input\n" * 800_000)


@extreme
def requirements_of_empty_lines(folder: Path) -> list[str]:
    return plan(folder, "\n" * 7 * MB + "torch")


@extreme
def requirements_with_nested_markers(folder: Path) -> list[str]:
    return plan(folder, "torch;" + "(" * MB)


# Machines


@extreme
def machine_with_thousands_of_gpus(folder: Path) -> list[str]:
    gpus = (f"pci {number:04x}:01:00.0 10de:2204 030000" for number in range(2000))
    root = machines.unfold(folder / "root", "workstation", "\n".join(gpus))
    return ["check", f"--root={root}"]


@extreme
def machine_with_an_endless_kernel_log(folder: Path) -> list[str]:
    root = machines.unfold(folder / "root", "workstation")
    line = "[ 899000.0] NVRM: Xid (PCI:0000:{0:02x}:00): {0}, pid=1\n"
    save(root, numbered(line, 30 * MB), "var/log/dmesg")
    return ["check", f"--root={root}"]


@extreme
def machine_whose_files_are_gigabytes(folder: Path) -> list[str]:
    root = machines.unfold(folder / "root", "workstation")
    for path in filter(Path.is_file, root.rglob("*")):
        os.truncate(path, 2048 * MB)
    return ["check", f"--root={root}"]
