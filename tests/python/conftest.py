"""Each test that takes `home` runs on every kind of array that this machine has."""

import importlib
import warnings

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import stipple

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


class NumPyHome:
    device = "cpu"
    kind = np.ndarray

    def array(self, x):
        return np.array(x)

    def sparse(self, a):
        return a.copy()

    def matrix(self, a):
        return stipple.matrix(self.sparse(a))

    def host(self, x):
        """Also checks that a result is of this kind."""
        assert isinstance(x, self.kind)
        return self.fetch(x)

    def fetch(self, x):
        return x


class CuPyHome(NumPyHome):
    device = "cuda:0"

    def __init__(self):
        self.xp = pytest.importorskip("cupy")
        self.kind = self.xp.ndarray

    def array(self, x):
        return self.xp.array(x)

    def sparse(self, a):
        a = a.tocsr() if a.format == "bsr" else a
        return getattr(importlib.import_module("cupyx.scipy.sparse"), f"{a.format}_matrix")(a)

    def fetch(self, x):
        return x.get()


class TorchHome(NumPyHome):
    def __init__(self, device):
        self.xp = pytest.importorskip("torch")
        self.kind = self.xp.Tensor
        self.device = device

    def array(self, x):
        return self.xp.tensor(np.array(x), device=self.device)

    def sparse(self, a):
        with warnings.catch_warnings(action="ignore"):
            if a.format == "coo":
                return self.xp.sparse_coo_tensor(self.array(a.coords), self.array(a.data), a.shape)
            arrays = map(self.array, (a.indptr, a.indices, a.data))
            layout = getattr(self.xp, f"sparse_{a.format}")
            return self.xp.sparse_compressed_tensor(
                *arrays, a.shape, layout=layout, device=self.device
            )

    def fetch(self, x):
        assert str(x.device) == self.device
        return x.numpy(force=True)


def home_named(name):
    if name in ("cupy", "torch-gpu") and not stipple.cuda_available():
        pytest.skip("no GPU")
    if name.startswith("torch"):
        return TorchHome("cpu" if name == "torch" else "cuda:0")
    return NumPyHome() if name == "numpy" else CuPyHome()


@pytest.fixture(scope="session", params=["numpy", "torch", "cupy", "torch-gpu"])
def home(request):
    return home_named(request.param)


@pytest.fixture(scope="session", params=["torch", "torch-gpu"])
def torch_home(request):
    return home_named(request.param)


@pytest.fixture(scope="session", params=["cupy", "torch-gpu"])
def gpu_home(request):
    return home_named(request.param)


@pytest.fixture(scope="session", params=["numpy", "cupy"])
def scipy_home(request):
    """With `linalg`, that package's sparse solvers."""
    home = home_named(request.param)
    package = "scipy" if request.param == "numpy" else "cupyx.scipy"
    home.linalg = importlib.import_module(f"{package}.sparse.linalg")
    return home
