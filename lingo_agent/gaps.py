"""Digital silence is cut out before any tool runs, and put back in what the tools return."""

from dataclasses import dataclass, replace

import numpy as np

from lingo_agent import limits
from lingo_agent.dsp.spectra import Array, runs
from lingo_agent.errors import LingoError
from lingo_agent.findings import Event, Finding
from lingo_agent.recording import MUTE_S, Recording, Separation

LONGEST_PAUSE_S = 2.0  # a noise gate may mute the pause between beats, which must keep its length


@dataclass(frozen=True, eq=False)
class Sounding:
    """`recording` is `whole` without its silences; `spans` is (spans, 2), the samples of `whole` that it holds."""

    whole: Recording
    recording: Recording
    spans: Array

    @classmethod
    def of(cls, whole: Recording) -> Sounding:
        mutes = runs(whole.mono == 0, MUTE_S * whole.rate)
        at_an_end = (mutes[:, 0] == 0) | (mutes[:, 1] == whole.samples)
        mutes = mutes[at_an_end | (mutes[:, 1] - mutes[:, 0] >= LONGEST_PAUSE_S * whole.rate)]
        spans = np.r_[0, mutes.ravel(), whole.samples].reshape(-1, 2)
        spans = spans[spans[:, 1] > spans[:, 0]]
        if len(mutes) == 0:
            return cls(whole, whole, spans)
        *joins_s, seconds = (np.cumsum(np.diff(spans)) / whole.rate).tolist()
        if seconds < limits.MIN_SECONDS:
            raise LingoError(f"all but {seconds:.2f} s is digital silence; record at least {limits.MIN_SECONDS:g} s")
        audio = np.concatenate([whole.audio[start:end] for start, end in spans])
        return cls(whole, Recording(audio, whole.rate, tuple(joins_s)), spans)

    def padded(self, separation: Separation) -> Separation:
        """A separation of `recording` as one of `whole`."""
        if self.recording is self.whole:
            return separation
        sounding = np.zeros(self.whole.samples, bool)
        for start, end in self.spans:
            sounding[start:end] = True
        parts = np.zeros((2, self.whole.samples), np.float32)
        parts[0, sounding], parts[1, sounding] = separation.heart, separation.lung
        return replace(separation, heart=parts[0], lung=parts[1])

    def placed(self, finding: Finding, offset_s: float) -> Finding:
        """A finding with its events timed in the file, where `whole` begins at `offset_s`."""
        joins_s = np.r_[0, self.recording.joins_s]
        shifts = self.spans[:, 0] / self.whole.rate - joins_s + offset_s

        def moved(event: Event) -> Event:
            first, last = np.searchsorted(joins_s[1:], [event.start_s + 1e-9, event.end_s])
            start_s, end_s = round(event.start_s + shifts[first], 3), round(event.end_s + shifts[last], 3)
            return Event(start_s=start_s, end_s=end_s, label=event.label)

        return finding.model_copy(update={"events": tuple(map(moved, finding.events))})
