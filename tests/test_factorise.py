import numpy as np
import pytest
from scipy import special

from lingo_agent import LingoError, limits, nmf
from lingo_agent.dsp import divergence, factorise, refine, refine_layers

ALPHAS = [-1, 0, 0.03, 0.5, 1, 2, 10]


def problem(seed=0, rows=12, columns=40, rank=3):
    rng = np.random.default_rng(seed)
    return (rng.gamma(2, size=shape) for shape in [(rows, columns), (rows, rank), (rank, columns)])


@pytest.mark.parametrize("alpha", [-1, 0.5, 2, 10])
def test_divergence_is_equation_2(alpha):
    Y, W, H = problem()
    expected = np.sum(Y**alpha * (W @ H) ** (1 - alpha) - alpha * Y + (alpha - 1) * (W @ H)) / (alpha * (alpha - 1))
    assert divergence(Y, W @ H, alpha) == pytest.approx(expected)


@pytest.mark.parametrize("nudge", [0, 1e-9, -1e-9])
def test_divergence_has_the_two_kullback_leibler_limits(nudge):
    Y, W, H = problem()
    assert divergence(Y, W @ H, 1 + nudge) == pytest.approx(special.kl_div(Y, W @ H).sum())
    assert divergence(Y, W @ H, nudge) == pytest.approx(special.kl_div(W @ H, Y).sum())


@pytest.mark.parametrize("alpha", ALPHAS)
def test_one_step_on_H_is_equation_3(alpha):
    Y, W, H = problem()
    weights, ratio = (W / W.sum(axis=0)).T, Y / (W @ H)
    step = (weights @ ratio**alpha) ** (1 / alpha) if alpha else np.exp(weights @ np.log(ratio))
    np.testing.assert_allclose(refine(Y, W, H, alpha=alpha, iterations=1, fixed=3)[1], H * step, rtol=1e-5)


@pytest.mark.parametrize("alpha", [-1, 0.5, 1, 2])
def test_where_updates_come_to_rest_equation_4_rests_too(alpha):
    Y, W, H = problem(rank=2)
    W, H = refine(Y, W, H, alpha=alpha, iterations=1500)
    step = ((Y / (W @ H)) ** alpha @ H.T / H.sum(axis=1)) ** (1 / alpha)
    np.testing.assert_allclose(W * step, W, atol=1e-4 * W.max())


@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.parametrize("depth", [1, 3])
def test_divergence_never_rises(alpha, depth):
    for seed in range(4):
        Y, W, H = problem(seed)
        layers, costs = [W, *np.random.default_rng(seed).uniform(0.1, 1, (depth - 1, 3, 3))], []
        for _ in range(20):
            layers, H = refine_layers(Y, layers, H, alpha=alpha, iterations=1)
            costs.append(divergence(Y, np.linalg.multi_dot([*layers, H]), alpha))
        assert (np.diff(costs) < 0).all()


def test_fixed_columns_stay_and_inputs_are_untouched():
    Y, W, H = problem()
    W[0, 0] = 0
    copies = [Y.copy(), W.copy(), H.copy()]
    new, _ = refine(Y, W, H, iterations=10, fixed=2)
    assert (new[:, :2] == W[:, :2]).all() and (new[:, 2] != W[:, 2]).all()
    assert all((given == copy).all() for given, copy in zip([Y, W, H], copies, strict=True))


def test_blocks_change_nothing(monkeypatch):
    Y, W, H = problem()
    whole = refine(Y, W, H, iterations=10)
    monkeypatch.setattr(factorise, "BLOCK_VALUES", 80)
    for factor, expected in zip(refine(Y, W, H, iterations=10), whole, strict=True):
        np.testing.assert_allclose(factor, expected)


@pytest.mark.parametrize("level", [1e-20, 1, 1e20])
def test_nmf_recovers_a_low_rank_matrix_at_any_level(level):
    _, W, H = problem()
    matrix = (level * W**2 @ H**2).astype(np.float32)
    W, H = nmf(matrix, 3, iterations=500)
    assert W.dtype == H.dtype == np.float32
    assert np.abs(W @ H - matrix).sum() < 0.005 * matrix.sum()


@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.parametrize("matrix", [np.zeros((3, 4)), np.eye(5, 7, dtype=np.float32), [[2]], np.eye(4, dtype=int)])
def test_nmf_is_finite_on_sparse_and_tiny_matrices(matrix, alpha):
    assert all(np.isfinite(factor).all() and factor.min() >= 0 for factor in nmf(matrix, 4, alpha, 30))


def test_the_seed_decides():
    Y, *_ = problem()
    first, again, other = (nmf(Y, 3, seed=seed, iterations=5)[0] for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"matrix": [[1, -1]]}, "negative"),
        ({"matrix": [[1, np.nan]]}, "NaN"),
        ({"matrix": [1, 2]}, "shaped"),
        ({"matrix": [[1j]]}, "real"),
        ({"rank": limits.MAX_RANK + 1}, "rank"),
        ({"rank": 1.5}, "rank"),
        ({"alpha": np.inf}, "alpha"),
        ({"iterations": -1}, "iterations"),
    ],
)
def test_nmf_refuses_bad_input(changes, message):
    with pytest.raises(LingoError, match=message):
        nmf(**{"matrix": np.ones((3, 3)), "rank": 2} | changes)
