"""A sound taken apart: its components as audio, and the points that they share."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from lingo_agent.dsp.spectra import Array
from lingo_agent.irregular.analysis import Points
from lingo_agent.irregular.points import Profile, point_profiles
from lingo_agent.irregular.scales import Scales


@dataclass(frozen=True, eq=False)
class Decomposition:
    """`sources` is (components, samples), or (components, samples, channels), and sums to the input.

    Components are in order of mean frequency. `shares` is (points, components).
    `scales` are the window and the kernel widths that were used.
    """

    sources: Array
    rate: int
    points: Points
    shares: Array
    scales: Scales

    def profiles(self) -> tuple[Profile, Profile]:
        """Each component's smoothed spectrum, over Hz, and its activation, over seconds."""
        hz, seconds, energy, note = self.points
        coordinates = self.scales.coordinates(hz, seconds, note)
        profiles = point_profiles(coordinates, energy, self.shares, 1.0)
        spectrum, activation = (
            Profile(np.sort(values[np.unique(warped, return_index=True)[1]]), profile.energy)
            for values, warped, profile in zip((hz, seconds), coordinates.T, profiles, strict=True)
        )
        return spectrum, activation

    def save(self, folder: str | PathLike[str], inputs: Iterable[Path] = ()) -> Path:
        """Write a WAV file a component, the picture and the table. No file of `inputs` is ever replaced."""
        from lingo_agent.irregular.files import save  # matplotlib is slow to import

        return save(self, Path(folder), list(inputs))
