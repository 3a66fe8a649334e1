import tracemalloc

import numpy as np
import pytest

from lingo_agent import LingoError, kernel_widths, nmf_points, point_profiles


def cloud(count, axes, rank=3):
    rng = np.random.default_rng(0)
    return rng.uniform(0, 10, (count, axes)), rng.exponential(size=count), rng.dirichlet(np.ones(rank), count)


def dense_kernel(values, width):
    distance = values[:, None] - values
    return np.exp(-((distance / width) ** 2)) if width else distance == 0


def test_a_regular_grid_gives_ordinary_kl_nmf():
    rng = np.random.default_rng(0)
    matrix, W, H = rng.exponential(size=(12, 30)), rng.random((12, 3)), rng.random((3, 30))

    def shares():
        return (W[:, None] * H.T / (W @ H)[..., None]).reshape(-1, 3)

    found = nmf_points(np.indices(matrix.shape).reshape(2, -1).T, matrix.ravel(), 3, iterations=25, start=shares())
    for _ in range(25):  # eq. 2
        ratio = matrix / (W @ H)
        W, H = W * (ratio @ H.T), H * (W.T @ ratio)
        W /= H.sum(axis=1)
    np.testing.assert_allclose(found, shares(), atol=1e-9)


@pytest.mark.parametrize("sigma", [(0.5,), (0.3, 0.7), (0.02, 30), (0.4, 0), (0.5, 0, 1), (1,) * 6])
def test_it_matches_dense_kernels(sigma):
    coordinates, energy, start = cloud(300, len(sigma))
    coordinates = np.where(np.equal(sigma, 0), coordinates.round(), coordinates)
    kernels, shares = list(map(dense_kernel, coordinates.T, sigma, strict=True)), start
    for _ in range(8):
        parts = shares * energy[:, None]
        shares = np.prod([kernel @ parts for kernel in kernels], axis=0) / parts.sum(axis=0) ** (len(sigma) - 1)
        shares /= shares.sum(axis=1, keepdims=True)
    assert np.abs(nmf_points(coordinates, energy, 3, sigma, 8, start) - shares).sum(axis=1).mean() < 0.01


def test_profiles_are_the_smoothed_energy_of_each_component():
    coordinates, energy, shares = cloud(200, 2)
    for values, profile in zip(coordinates.T, point_profiles(coordinates, energy, shares, 0.5), strict=True):
        expected = (dense_kernel(values, 0.5) @ (shares * energy[:, None]))[np.argsort(values)]
        np.testing.assert_array_equal(profile.at, np.sort(values))
        np.testing.assert_allclose(profile.energy, expected, rtol=0.03)


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_clusters_are_found_in_any_units(axes, seed):
    rng, group = np.random.default_rng(1), np.repeat(np.arange(3), 100)
    coordinates = (5 * group[:, None] + rng.normal(0, 0.2, (300, axes))) * 1000.0 ** np.arange(axes)
    sigma = 0.5 if axes == 1 else None  # along one axis, only the kernel binds a cluster
    owner = nmf_points(coordinates, 1e-200 * rng.exponential(size=300), 3, sigma, seed=seed).argmax(axis=1)
    assert sorted(owner.reshape(3, 100).mean(axis=1)) == [0, 1, 2]


def test_widths_come_from_the_data_and_ignore_an_outlier():
    coordinates = np.column_stack([np.arange(400.0), np.arange(400) % 10, np.arange(400.0)])
    coordinates[0, 0] = -1e12
    assert kernel_widths(coordinates, (None, None, 7)).tolist() == [10, 0, 7]


@pytest.mark.parametrize(("sigma", "outlier"), [(1e-300, 5), (1e-4, 5), (0.1, 1e300), (1e300, 5)])
def test_odd_widths_and_outliers_cost_little_memory(sigma, outlier):
    coordinates, energy, start = cloud(2000, 2)
    coordinates[0] = outlier
    nmf_points(coordinates[:5], energy[:5], 3, 1)  # compiles
    tracemalloc.start()
    shares = nmf_points(coordinates, energy, 3, sigma, 3, start)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6
    np.testing.assert_allclose(shares.sum(axis=1), 1)


@pytest.mark.parametrize("energy", [[1.0], [0, 0, 0], [0, 1e300, 1e-300]])
def test_degenerate_points_still_get_shares(energy):
    shares = nmf_points(np.arange(2 * len(energy)).reshape(-1, 2), energy, 4)
    np.testing.assert_allclose(shares.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"energy": [1, -1, 1]}, "energy holds negative"),
        ({"energy": [1, np.nan, 1]}, "energy holds NaN"),
        ({"energy": [1j, 1, 1]}, "energy must be real"),
        ({"energy": [1, 1]}, "lengths differ"),
        ({"coordinates": [[0, 0], [1, np.inf], [2, 2]]}, "coordinates holds NaN"),
        ({"coordinates": [[0, 0], [1], [2, 2]]}, "equal length"),
        ({"coordinates": [], "energy": []}, "empty"),
        ({"sigma": (1, 1, 1)}, "3 widths for 2 axes"),
        ({"sigma": -1}, "sigma holds negative"),
        ({"rank": 0}, "rank 0"),
        ({"rank": 10**6}, "past the limit"),
        ({"iterations": 1.5}, "iterations 1.5"),
        ({"start": np.ones((3, 3))}, "start has shape"),
        ({"start": np.zeros((3, 2))}, "no component"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(LingoError, match=message):
        nmf_points(**{"coordinates": [[0, 0], [1, 1], [2, 2]], "energy": [1, 1, 1], "rank": 2} | change)


def test_two_threads_give_what_one_gives(monkeypatch):
    rng = np.random.default_rng(0)
    points = rng.uniform(0, 50, (5001, 2)), rng.exponential(size=5001), 3, (1, 2)
    alone = nmf_points(*points, iterations=10)
    monkeypatch.setattr("lingo_agent.irregular.grid.HALVED_ABOVE", 5000)
    np.testing.assert_allclose(nmf_points(*points, iterations=10), alone, atol=1e-9)
