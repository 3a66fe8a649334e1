"""SNR and scale-invariant SDR against the true parts."""

from lingo_agent import Evaluator, NoParameters, Recording, Separation, hookimpl
from lingo_agent.dsp import si_sdr, snr


def evaluate(
    recording: Recording, separation: Separation, parameters: NoParameters, truth: Separation
) -> dict[str, float]:
    """SI-SDR and SNR of heart and lung, in dB."""
    parts = {"heart": (truth.heart, separation.heart), "lung": (truth.lung, separation.lung)}
    return {
        f"{name}_{measure.__name__}_db": measure(*pair) for measure in (si_sdr, snr) for name, pair in parts.items()
    }


@hookimpl
def lingo_evaluators() -> list[Evaluator]:
    return [Evaluator("snr", NoParameters, evaluate, needs_truth=True)]
