"""Means and shares with 95% confidence intervals, and rank correlation."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import stats

from lingo_agent.bench.output import Estimate


def mean(values: Iterable[float | None]) -> Estimate | float | None:
    """With Student's interval, which needs two values. None stands for a missing one."""
    known = np.array([value for value in values if value is not None], float)
    if len(known) < 2:
        return float(known[0]) if len(known) else None
    centre, reach = (
        float(known.mean()),
        float(stats.t.ppf(0.975, len(known) - 1) * known.std(ddof=1) / len(known) ** 0.5),
    )
    return Estimate(centre, centre - reach, centre + reach)


def share(flags: Sequence[bool]) -> Estimate | None:
    """With Wilson's interval."""
    if not flags:
        return None
    low, high = stats.binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    return Estimate(sum(flags) / len(flags), float(low), float(high))


def rank_correlation(pairs: Iterable[tuple[float | None, float]]) -> float | None:
    """Spearman's, of (blind score, true score) pairs. None without three of them, or if the truth never differs."""
    known = np.array([pair for pair in pairs if pair[0] is not None], float)
    if len(known) < 3 or np.ptp(known[:, 1]) < 0.01:
        return None
    return float(stats.spearmanr(known).statistic) if np.ptp(known[:, 0]) else 0.0
