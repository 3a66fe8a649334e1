"""The points, coloured by component, as in the paper's Fig. 5, with the components' profiles in the margins."""

from itertools import cycle

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from lingo_agent.irregular.decomposition import Decomposition

MOST_POINTS = 20_000  # the strongest; more would only blot the picture
MARKERS = "os^vDPX"  # seven shapes and ten colours tell seventy components apart
LOWEST_HZ = 16


def picture(decomposition: Decomposition) -> Figure:
    """A point takes the colour and shape of its strongest component, and its area shows its energy."""
    hz, seconds, energy, _ = decomposition.points
    shown = np.argsort(energy)[-MOST_POINTS:]
    owner = decomposition.shares[shown].argmax(axis=1)
    spectrum, activation = decomposition.profiles()
    figure = Figure(figsize=(10, 5.5), layout="constrained")
    (above, corner), (main, beside) = figure.subplots(
        2, 2, sharex="col", sharey="row", width_ratios=(6, 1), height_ratios=(1, 5)
    )
    keys, components = [], range(len(decomposition.sources))
    for component, colour, marker in zip(components, cycle(colormaps["tab10"](range(10))), cycle(MARKERS)):
        own = shown[owner == component]
        main.scatter(seconds[own], hz[own], 0.3 + 40 * energy[own], color=colour, marker=marker, linewidths=0)
        above.plot(activation.at, activation.energy[:, component], color=colour, linewidth=1)
        beside.plot(spectrum.energy[:, component], spectrum.at, color=colour, linewidth=1)
        keys.append(Line2D([], [], color=colour, marker=marker, linestyle="", label=str(component + 1)))
    low_hz, high_hz = np.quantile(hz, (0.002, 0.98), weights=energy, method="inverted_cdf")
    main.set(xlabel="time (s)", ylabel="frequency (Hz)", yscale="log")
    main.set_ylim(max(low_hz, LOWEST_HZ) / 1.3, max(high_hz, LOWEST_HZ) * 1.3)
    main.set_xlim(0, decomposition.sources.shape[1] / decomposition.rate)
    main.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    main.yaxis.set_major_formatter("{x:g}")
    main.yaxis.set_minor_formatter("")
    above.set_yticks([])
    beside.set_xticks([])
    corner.set_axis_off()
    figure.legend(handles=keys[:20], title="component", loc="outside right center", frameon=False)
    return figure
