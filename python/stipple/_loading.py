"""Loads the core, and with it OpenMP."""

import importlib
import os

# By default an idle OpenMP thread keeps its core for milliseconds. NumPy's BLAS has threads of its
# own, and a loop that calls both would wait that long at each turn.
if {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"}.isdisjoint(os.environ):
    os.environ["GOMP_SPINCOUNT"] = "1000"
    try:
        importlib.import_module("._core", __package__)
    finally:
        del os.environ["GOMP_SPINCOUNT"]
