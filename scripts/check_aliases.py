#!/usr/bin/env python3
"""Find unused using-declarations and namespace aliases. In a group, clang-tidy misses them."""

import re
import subprocess
import sys
from pathlib import Path

ALIAS = re.compile(r"^\s*(?:using \S+::(\w+);|namespace (\w+) =)", re.MULTILINE)


def main() -> int:
    unused = [
        f"{path}: {name} is not used"
        for path in subprocess.check_output(["git", "ls-files", "*.cpp", "*.cu"], text=True).split()
        for text in [Path(path).read_text()]
        for name in map("".join, ALIAS.findall(text))
        if not re.search(rf"\b{name}\b", ALIAS.sub("", text))
    ]
    print(*unused, sep="\n", end="\n" * bool(unused))
    return bool(unused)


if __name__ == "__main__":
    sys.exit(main())
