"""What can be set in a decomposition, for Python and the command line alike."""

from typing import Literal

from pydantic import Field

from lingo_agent import limits
from lingo_agent.settings import Checked

TransformName = Literal["reassigned", "sinusoidal", "constant-q", "wavelet", "stft"]


class Options(Checked, frozen=True):
    components: int = Field(2, ge=1, le=limits.MAX_RANK, description="How many sounds to find.")
    transform: TransformName = Field("reassigned", description="What turns the sound into points.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the search for a start.")
    iterations: int = Field(50, ge=1, le=10_000, description="Updates after the start.")
    onsets: bool = Field(True, description="Keep windows and the time kernel from reaching across an onset.")
    window_s: float | None = Field(
        None, ge=0.005, le=2, description="The analysis window; by default 20 cycles of the lowest strong tone."
    )
    sigma_hz: float | None = Field(
        None, ge=1e-6, le=1e6, description="The frequency kernel's width; by default half of 1 / window."
    )
    sigma_cents: float = Field(9, ge=0, le=1200, description="What the frequency kernel widens to for high tones.")
    sigma_s: float | None = Field(None, ge=1e-6, le=1e6, description="The time kernel's width; by default the window.")
