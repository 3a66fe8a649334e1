"""The shipped weights. MODEL_CARD.md says where each file comes from."""

from pathlib import Path

FOLDER = Path(__file__).parent
