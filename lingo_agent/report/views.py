"""Chooses the stretches that the page shows, and lays out each one's mixture, heart and lung."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from lingo_agent.dsp.spectra import Array, resample
from lingo_agent.findings import Event
from lingo_agent.report import media
from lingo_agent.result import Result

IN_ONE_VIEW_S, VIEW_S, MOST_VIEWS, MOST_MARKS = 60, 30, 6, 400
TRACKS = ("Mixture", "Heart", "Lung")
# The track and the lane of each known label. Any other label gets a lane of its own under the mixture.
LANES = {
    **dict.fromkeys(["S1", "S2"], ("Heart", "beats")),
    **{label: ("Heart", label) for label in ["murmur", "S3", "S4"]},
    **{label: ("Lung", label) for label in ["breath", "wheeze", "crackles", "rhonchi"]},
}


@dataclass(frozen=True)
class Track:
    name: str
    outline: str
    lanes: dict[str, list[Event]]
    spectrogram: str = ""
    audio: str = ""
    gain_db: float = 0


@dataclass(frozen=True)
class View:
    """A stretch of the recording, in seconds from the start of the file."""

    start_s: float
    end_s: float
    tracks: list[Track]

    def percent(self, seconds: float) -> float:
        return round(100 * min(max((seconds - self.start_s) / (self.end_s - self.start_s), 0), 1), 3)

    def shows(self, event: Event) -> bool:
        return event.start_s < self.end_s and event.end_s >= self.start_s

    @property
    def ticks(self) -> list[float]:
        steps = (0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600)
        step = next(step for step in steps if (self.end_s - self.start_s) / step <= 10)
        return [step * n for n in range(math.ceil(self.start_s / step), math.ceil(self.end_s / step - 0.3))]


def lane_of(event: Event) -> tuple[str, str]:
    return LANES.get(event.label, ("Mixture", event.label))


def views(result: Result) -> list[View]:
    """The whole of a short recording. Of a long one, enough to hear each kind of event."""
    recording, offset_s, events = result.recording, result.report.source.start_s, _events(result)
    count = 1 if recording.seconds <= IN_ONE_VIEW_S else math.ceil(recording.seconds / VIEW_S)
    edges = np.linspace(0, recording.samples, count + 1).astype(int).tolist()
    places = [(event.label, (event.start_s - offset_s) * count // recording.seconds) for event in events]
    shown = []
    for index in _chosen(count, [(label, int(min(max(place, 0), count - 1))) for label, place in places]):
        first, last = edges[index : index + 2]
        view = View(offset_s + first / recording.rate, offset_s + last / recording.rate, [])
        signals = [resample(part[first:last], recording.rate, media.RATE) for part in _parts(result)]
        view.tracks.extend(_tracks(signals, [event for event in events if view.shows(event)]))
        shown.append(view)
    return shown


def overview(result: Result) -> View:
    """The whole recording's waveforms, with each lane's events merged where they would overlap on the page."""
    start_s, seconds = result.report.source.start_s, result.recording.seconds
    merged: dict[tuple[str, str], list[Event]] = {}
    for event in _events(result):
        lane = merged.setdefault(lane_of(event), [])
        if lane and event.start_s - lane[-1].end_s < seconds / MOST_MARKS:
            lane[-1] = lane[-1].model_copy(update={"end_s": max(event.end_s, lane[-1].end_s)})
        else:
            lane.append(event)
    mixture, events = result.recording.mono, [event for lane in merged.values() for event in lane]
    full_scale = max(float(mixture.max()), -float(mixture.min()))
    parts = zip(TRACKS, _parts(result), strict=True)
    tracks = [Track(name, media.outline(part, full_scale), _lanes(name, events)) for name, part in parts]
    return View(start_s, start_s + seconds, tracks)


def _parts(result: Result) -> tuple[Array, Array, Array]:
    return result.recording.mono, result.separation.heart, result.separation.lung


def _events(result: Result) -> list[Event]:
    events = {event for finding in result.findings.values() for event in finding.events}
    return sorted(events, key=lambda event: (event.start_s, event.end_s, event.label))


def _chosen(count: int, places: list[tuple[str, int]]) -> list[int]:
    """Where each label is most frequent, rarest label first, and then an even spread."""
    chosen: list[int] = []
    for label, _ in reversed(Counter(label for label, _ in places).most_common()):
        heard_in = Counter(index for other, index in places if other == label)
        if heard_in.keys().isdisjoint(chosen):
            chosen.append(heard_in.most_common(1)[0][0])
    spread = np.linspace(0, count - 1, MOST_VIEWS).round().astype(int).tolist()
    return sorted(list(dict.fromkeys(chosen + spread))[:MOST_VIEWS])


def _tracks(signals: list[Array], events: list[Event]) -> list[Track]:
    level = media.peak(signals[0]) or 1
    signals = [signal / np.float32(level) for signal in signals]
    full_scale = min(float(np.abs(signals[0]).max()), 2)
    tracks = []
    for name, signal, spectrogram in zip(TRACKS, signals, media.spectrograms(signals), strict=True):
        audio, gain_db = media.player(signal)
        outline, gain_db = media.outline(signal, full_scale), gain_db - 20 * math.log10(level)
        tracks.append(Track(name, outline, _lanes(name, events), spectrogram, audio, gain_db))
    return tracks


def _lanes(track: str, events: list[Event]) -> dict[str, list[Event]]:
    lanes: dict[str, list[Event]] = {lane: [] for name, lane in LANES.values() if name == track}
    for event in events:
        if lane_of(event)[0] == track:
            lanes.setdefault(lane_of(event)[1], []).append(event)
    return {name: lane[:: math.ceil(len(lane) / MOST_MARKS)] for name, lane in lanes.items() if lane}
