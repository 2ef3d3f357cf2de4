"""What concerns a GPU alone: moving, mixing, streams and graphs."""

import numpy as np
import pytest

import stipple
from samples import M, assert_same, dense, laplacian


def test_moving_to_a_gpu_and_back(gpu_home):
    x = np.array([1.0, 2, 3, 4])
    a = stipple.matrix(M).optimize().to("cuda")
    assert (a.device, a.is_optimized) == ("cuda:0", True)
    assert_same(gpu_home.host(a @ gpu_home.array(x)), M @ x)
    assert_same(a.to("cpu") @ x, M @ x)
    assert_same(gpu_home.matrix(M).T.to_cupy().toarray().get(), M.T.toarray())


def test_operands_on_different_devices(gpu_home):
    on_gpu, on_cpu = gpu_home.matrix(M), stipple.matrix(M)
    for call in (
        lambda: on_gpu @ np.ones(4),
        lambda: on_cpu @ gpu_home.array(np.ones(4)),
        lambda: on_gpu + on_cpu,
        lambda: stipple.solve(on_gpu, np.ones(3)),
    ):
        with pytest.raises(ValueError, match="different devices"):
            call()


def test_work_is_ordered_on_the_current_stream(gpu_home):
    a, x = laplacian(30), dense(900)
    ours, held, xp = gpu_home.matrix(a), gpu_home.array(x), gpu_home.xp
    busy = gpu_home.array(np.full((2000, 2000), 1 / 2000))
    ours @ held
    is_cupy = xp.__name__ == "cupy"
    stream = xp.cuda.Stream(non_blocking=True) if is_cupy else xp.cuda.Stream()
    (xp.cuda.Device() if is_cupy else xp.cuda).synchronize()
    with stream if is_cupy else xp.cuda.stream(stream):
        for _ in range(100):
            busy * busy
        held *= 2
        assert_same(gpu_home.host(ours @ held + 1), a @ (2 * x) + 1)


def test_a_product_is_captured_in_a_graph(gpu_home):
    a, x, xp = laplacian(30), dense(900), gpu_home.xp
    ours, held, y = gpu_home.matrix(a).optimize(), gpu_home.array(x), gpu_home.array(x)
    if xp.__name__ == "cupy":
        xp.cuda.Device().synchronize()
        with xp.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            stipple.multiply(ours, held, out=y)
            replay = stream.end_capture().launch
    else:
        with xp.cuda.graph(graph := xp.cuda.CUDAGraph()):
            stipple.multiply(ours, held, out=y)
        replay = graph.replay
    held *= 3
    replay()
    assert_same(gpu_home.host(y), a @ (3 * x))


def test_a_device_that_is_not_there():
    with pytest.raises(ValueError, match="'gpu' is none of"):
        stipple.matrix(M).to("gpu")
    with pytest.raises((RuntimeError, ValueError), match=r"GPU|device"):
        stipple.generate("poisson7", 2, device="cuda:99")
