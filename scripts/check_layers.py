#!/usr/bin/env python3
"""Check the layer rule of docs/architecture.md, whose first table gives the layers' order."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = "docs/architecture.md"
SOURCES = ["*.c", "*.h", "*.cpp", "*.hpp", "*.cu", "*.cuh", ":!tests"]
INCLUDE = re.compile(r'\s*#\s*include\s*[<"](.+?)[>"]')


def read_layers() -> list[str]:
    introduction = (ROOT / PAGE).read_text().split("\n## ")[0]
    return re.findall(r"^\| `(\S+/)` \|", introduction, re.MULTILINE)


def layer_of(path: str, layers: list[str]) -> str | None:
    return next((layer for layer in layers if path.startswith(layer)), None)


def resolve(name: str, includer: str, layers: list[str]) -> str | None:
    """Find an included file wherever a build could be told to look. A system header is None."""
    tops = dict.fromkeys(Path(path).parts[0] for path in [includer, *layers])
    for folder in [str(Path(includer).parent), *tops, "."]:
        path = os.path.normpath(Path(folder, name))
        if (ROOT / path).is_file():
            return path
    return None


def violations(file: str, layers: list[str]) -> Iterator[str]:
    own = layer_of(file, layers)
    if own is None:
        yield f"{file}: its folder is no layer in {PAGE}"
        return
    for number, line in enumerate((ROOT / file).read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        target = resolve(match[1], file, layers) if match else None
        if target is None:
            continue
        other = layer_of(target, layers)
        if other not in layers[: layers.index(own) + 1]:
            yield f"{file}:{number}: {target} is in no layer above {own}"
        elif target.startswith("src/") and not own.startswith("src/"):
            yield f"{file}:{number}: {target} is no public header"


def main() -> int:
    layers = read_layers()
    files = subprocess.check_output(["git", "ls-files", "--", *SOURCES], cwd=ROOT, text=True)
    present = [file for file in files.splitlines() if (ROOT / file).exists()]
    found = [violation for file in present for violation in violations(file, layers)]
    for violation in found:
        print(violation, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
