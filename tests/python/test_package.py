"""The package in a process of its own: importing, the command, the example and the manual."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*words, **options):
    return subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)


@pytest.mark.parametrize("order", ["stipple, {}", "{}, stipple"])
@pytest.mark.parametrize("other", ["scipy.sparse.linalg", "torch"])
def test_importing_in_either_order(order, other):
    pytest.importorskip(other)
    program = f"""
import {order.format(other)}
print(stipple.generate("poisson7", 40).sum())
try:
    stipple.generate("none", 1)
except ValueError:
    print("refused")
"""
    result = run("-c", program)
    assert (result.stdout, result.stderr) == ("9600.0\nrefused\n", "")


def test_numpy_is_all_that_it_imports():
    program = "import stipple, sys; print({'scipy', 'torch', 'cupy'} & set(sys.modules))"
    assert run("-c", program).stdout == "set()\n"


def test_a_forked_worker_multiplies():
    program = """
import multiprocessing, stipple
a = stipple.generate("poisson7", 40)
def total(_):
    return float(a.sum())
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(total(0), *pool.map(total, [0]))
"""
    assert run("-c", program, timeout=60).stdout == "9600.0 9600.0\n"


def test_the_command(tmp_path):
    run("-m", "stipple", "generate", "poisson7", "3", "-o", "a.mtx", cwd=tmp_path, check=True)
    assert '"nnz":135' in run("-m", "stipple", "info", "a.mtx", "--json", cwd=tmp_path).stdout
    result = run("-m", "stipple", "info", "missing.mtx", cwd=tmp_path)
    assert result.returncode != 0
    assert "missing.mtx" in result.stderr


def test_the_graph_network_learns():
    pytest.importorskip("torch")
    result = run(ROOT / "examples" / "graph_network.py")
    assert float(re.findall(r"accuracy (\S+)", result.stdout)[-1]) > 0.9, result.stderr


def test_the_manuals_examples_run(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)
    if importlib.util.find_spec("torch") is None:
        blocks = [block for block in blocks if "import torch" not in block]
    result = run("-c", "\n".join(blocks), cwd=tmp_path)
    assert blocks
    assert result.returncode == 0, result.stderr
