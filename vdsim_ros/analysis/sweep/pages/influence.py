"""How much of the outcome of some cases each varied key explains, to choose the keys to show."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.analysis.sweep.case import PASSED
from vdsim_ros.analysis.sweep.pages.verdict_cells import SafetyMargin
from vdsim_ros.analysis.sweep.running import Sweep


def by_influence(sweep: Sweep, indices: Sequence[int], groupings: Sequence[ArrayLike]) -> list[int]:
    """Return the places of some groupings of these cases, with the most influential first.

    A grouping has a whole number from 0 for each case. Its influence is the variance between its
    groups of the share that passed. That of the impact speed breaks ties, then that of the gap.
    """
    has_ended = np.array([index in sweep.results for index in indices])
    results = [sweep.results[index] for index in indices if index in sweep.results]
    margins = [SafetyMargin.of(result) for result in results]
    outcomes = (
        [float(result.verdict == PASSED) for result in results],
        [each.impact for each in margins],
        [each.room if each.room_name else 0.0 for each in margins],
    )

    def influence(place: int) -> list[float]:
        groups = np.asarray(groupings[place])[has_ended]
        sizes = np.maximum(np.bincount(groups), 1)
        means = (np.bincount(groups, outcome) / sizes for outcome in outcomes)
        return [round(float(np.var(each[groups])), 9) for each in means]

    places = list(range(len(groupings)))
    return sorted(places, key=influence, reverse=True) if results else places
