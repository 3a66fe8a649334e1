"""Fit the `dictionary` solver's built-in dictionaries: python -m training.dictionary DATA"""

import argparse
from pathlib import Path

import numpy as np

from lingo_agent_plugins.shared.dictionaries import RATE, learn, save
from lingo_agent_plugins.weights import FOLDER
from training.mixtures import Sources


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=FOLDER / "dictionary.npz")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    sources = Sources.read(args.data, rng, held_out=False)
    pairs = np.stack([sources.pair(("patients", "patients"), 8 * RATE, 0, 0, rng) for _ in range(600)])
    args.out.unlink(missing_ok=True)
    save(args.out, *(learn(signals, len(pairs), rng) for signals in pairs.swapaxes(0, 1)))


if __name__ == "__main__":
    main()
