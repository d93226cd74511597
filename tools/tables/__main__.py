"""Regenerates the rows of data/ that are read from PyPI: `./dev tables [PACKAGE]...`."""

from __future__ import annotations

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from packaging.version import Version

from tables.packages import PACKAGES, Package, all_releases
from tables.rows import Row, wheels_for

DATA = Path(__file__).resolve().parents[2] / "data"
DOWNLOADS = 3


def rows_of(whycuda: Path, package: Package) -> list[Row]:
    releases = [
        release
        for release in all_releases(package.name)
        if release.version >= Version(package.first)
        and (release.source if package.from_source else wheels_for(release, "linux"))
    ]
    with ThreadPoolExecutor(DOWNLOADS) as pool:
        return [row for rows in pool.map(partial(package.read, whycuda), releases) for row in rows]


def replace_rows(table: Path, package: str, rows: list[Row]) -> None:
    """They take the place of the package's old ones, or go last."""
    lines = table.read_text().splitlines()
    columns = next(line for line in lines if not line.startswith("#")).split("\t")
    old = [number for number, line in enumerate(lines) if line.startswith(f"{package}\t")]
    start, end = (old[0], old[-1] + 1) if old else (len(lines), len(lines))
    lines[start:end] = ["\t".join(row[column] or "-" for column in columns) for row in rows]
    table.write_text("\n".join(lines) + "\n")


def main(whycuda: Path, wanted: list[str]) -> None:
    names = [package.name for package in PACKAGES]
    if not set(wanted) <= set(names):
        sys.exit(f"tables reads {', '.join(names)}; not {', '.join(sorted({*wanted} - {*names}))}")
    for package in PACKAGES:
        if package.name in (wanted or names):
            rows = rows_of(whycuda, package)
            if not rows:
                sys.exit(f"no release of {package.name} could be read, so its rows are kept")
            replace_rows(DATA / package.table, package.name, rows)
            print(f"{package.table}: {len(rows)} rows of {package.name}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
