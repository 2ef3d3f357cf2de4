#!/usr/bin/env python3
"""Draw docs/speed.svg, the README's chart, from the tables of docs/performance.md."""

import argparse
import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"


@dataclass(frozen=True)
class Bar:
    """A figure, found by its row's first cells and its column's heading."""

    label: str
    peer: str
    row: tuple[str, ...]
    column: str = "suite"


@dataclass(frozen=True)
class Panel:
    """A section of the page, and a pattern for the words in it that name its hardware."""

    section: str
    hardware: str
    colour: str
    bars: list[Bar]


GPU_BARS = [
    Bar("A·x, optimized", "cuSPARSE CSR", ("spmv/optimized", "CSR")),
    Bar("A·x, optimized", "cuSPARSE CSR or sliced ELL", ("spmv/optimized", "CSR or sliced ELL")),
    Bar("A·x, CSR in place", "cuSPARSE CSR", ("spmv/csr", "CSR")),
    Bar("transposed A·x, optimized", "cuSPARSE CSR", ("spmv-t/optimized",)),
    Bar("A·B, 64 columns, small matrices", "cuSPARSE", ("spmm/64",), "small"),
    Bar("A·B, sparse, small matrices", "cuSPARSE", ("spgemm",), "small"),
    Bar("triangular solve, small matrices", "cuSPARSE", ("trsv/solve",), "small"),
]
CPU_BARS = [
    Bar("A·x, optimized", "MKL or Eigen", ("spmv/optimized", "double")),
    Bar("triangular solve, small matrices", "MKL", ("trsv/solve",), "small"),
    Bar("A x = b, definite, with setup", "PETSc", ("geometric mean",), "ratio"),
]
PANELS = [
    Panel("GPU", r"NVIDIA \w+", "#2f81d6", GPU_BARS),
    Panel("CPU", r"\w+ virtual .+? cores", "#d9822b", CPU_BARS),
]

WIDTH, MARGIN, PEERS_X, BARS_X, BARS_WIDTH, LINE = 780, 14, 235, 430, 295, 20


def section_of(page: str, title: str) -> str:
    match = re.search(rf"^## {title}\n(.*?)(?=^## |\Z)", page, re.MULTILINE | re.DOTALL)
    if match is None:
        sys.exit(f"performance.md has no section {title}")
    return match[1]


def figures_of(bar: Bar, section: str) -> tuple[float, float | None]:
    """Give the mean, and the worst case if the table has it."""
    for table in re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE):
        headings, _, *rows = (
            [cell.strip() for cell in line.replace("`", "").split("|")[1:-1]]
            for line in table.splitlines()
        )
        for row in rows:
            if tuple(row[: len(bar.row)]) == bar.row and bar.column in headings:
                cells = dict(zip(headings, row, strict=True))
                # The worst case is that of all the classes.
                worst = cells.get("worst") if bar.column != "small" else None
                return number_in(cells[bar.column]), number_in(worst) if worst else None
    sys.exit(f"performance.md has no row {bar.row} with a column {bar.column!r}")


def number_in(cell: str) -> float:
    return float(re.split(r"[, †]", cell)[0])


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}'.rstrip() + f">{words}</text>"


def draw(page: str) -> str:
    sections = [section_of(page, panel.section) for panel in PANELS]
    figures = [
        [figures_of(bar, section) for bar in panel.bars]
        for panel, section in zip(PANELS, sections, strict=True)
    ]
    unit = BARS_WIDTH / math.ceil(max(mean for panel in figures for mean, _ in panel))
    bold, faint = 'font-weight="bold"', 'fill="#59636e"'

    y = 24
    shapes = [text(MARGIN, y, "Times the peer's speed, in double: geometric means", bold)]
    for panel, section, found in zip(PANELS, sections, figures, strict=True):
        hardware = re.search(panel.hardware, section)
        if hardware is None:
            sys.exit(f"performance.md names no hardware under {panel.section}")
        y += LINE + 6
        shapes += [text(MARGIN, y, hardware[0], bold), text(PEERS_X, y, "beside", faint)]
        for bar, (mean, worst) in zip(panel.bars, found, strict=True):
            y += LINE
            shapes += [
                text(MARGIN, y, bar.label),
                text(PEERS_X, y, bar.peer, faint),
                f'<rect x="{BARS_X}" y="{y - 11}" width="{mean * unit:.0f}" height="14"'
                f' fill="{panel.colour}"/>',
                text(BARS_X + mean * unit + 6, y, f"{mean:.2f}", bold),
            ]
            if worst is not None:
                shapes.append(dot(BARS_X + worst * unit, y))

    parity = BARS_X + unit
    shapes += [
        f'<path d="M{parity:.0f} 54V{y + 8}" stroke="#1f2328" stroke-dasharray="3 2"/>',
        text(parity, 50, "1\N{MULTIPLICATION SIGN}", 'text-anchor="middle"'),
        dot(WIDTH - 230, 24),
        text(WIDTH - 220, 24, "the worst matrix, where given", faint),
    ]
    height = y + MARGIN + 4
    # Its own background keeps it readable on a dark page.
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
            f' viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif"'
            ' font-size="13" fill="#1f2328">',
            "<!-- Drawn by scripts/draw_speed.py -->",
            '<rect width="100%" height="100%" rx="6" fill="#f6f8fa"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def dot(x: float, baseline: float) -> str:
    return f'<circle cx="{x:.0f}" cy="{baseline - 4}" r="3.5" fill="#fff" stroke="#1f2328"/>'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if the chart is stale")
    checks = parser.parse_args().check
    chart = draw((DOCS / "performance.md").read_text())
    path = DOCS / "speed.svg"
    if not checks:
        path.write_text(chart)
    elif path.read_text() != chart:
        sys.exit("docs/speed.svg is stale: run scripts/draw_speed.py")


if __name__ == "__main__":
    main()
