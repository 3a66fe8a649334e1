import numpy as np

from lingo_agent import Evaluator, NoParameters, hookimpl
from lingo_agent.dsp import resample
from lingo_agent_plugins.shared.prior import estimate_heart


def evaluate(recording, separation, parameters, truth):
    """Agreement with the prior."""
    mixture = recording.working(4000)[0]
    heart = estimate_heart(mixture)
    parts = resample(np.stack([separation.heart, separation.lung]) / recording.level, recording.rate, 4000, len(heart))
    c = [max(float(a @ b), 0) ** 2 / (a @ a * (b @ b) + 1e-9) for a, b in zip(parts, (heart, mixture - heart))]
    return {"blind": float(np.mean([10 * np.log10((x + 1e-3) / (1.01 - x)) for x in c]))}


@hookimpl
def lingo_evaluators() -> list[Evaluator]:
    return [Evaluator("blind", NoParameters, evaluate)]
