import os
import struct
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from everyday import in_an_empty_folder, table  # noqa: F401
from scipy.io import wavfile

from lingo_agent import LingoError, load
from lingo_agent.files import select

RATE = 16000
TIME = np.arange(6 * RATE) / RATE
SOUND = (
    0.3 * np.sin(2 * np.pi * (60 + 20 * TIME) * TIME) + np.random.default_rng(0).normal(0, 0.01, len(TIME))
).astype("f4")
STUDIO = [
    "wav",
    "wav:PCM_U8",
    "wav:PCM_24",
    "wav:DOUBLE",
    "wav:ULAW",
    "wav:IMA_ADPCM",
    "rf64",
    "w64",
    "aiff",
    "au",
    "caf",
]
COMPRESSED = ["flac", "ogg", "ogg:OPUS", "mp3"]
PHONE = {
    "phone.m4a": ("aac", {}),
    "streamable.m4a": ("aac", {"movflags": "faststart"}),
    "lossless.m4a": ("alac", {"movflags": "faststart"}),
    "bare.aac": ("aac", {}),
    "saved.webm": ("libopus", {}),
    "browser.webm": ("libopus", {"live": "1"}),
    "headerless.mp3": ("libmp3lame", {"write_xing": "0"}),
}


def saved(form, audio=SOUND):
    if form not in PHONE:
        suffix, _, subtype = form.partition(":")
        soundfile.write(path := Path(f"sound.{suffix}"), audio, RATE, subtype or None)
        return path
    frame = av.AudioFrame.from_ndarray(audio.reshape(1, -1), "flt", layout := "mono" if audio.ndim == 1 else "stereo")
    frame.rate = RATE
    with av.open(form, "w", options=PHONE[form][1]) as container:
        container.metadata["title"] = "caf@"
        stream = container.add_stream(PHONE[form][0], rate=RATE, layout=layout)
        container.mux([*stream.encode(frame), *stream.encode()])
    return Path(form)


@pytest.mark.parametrize("form", [*STUDIO, *COMPRESSED, *PHONE])
def test_each_format_loads_whole_and_is_refused_when_cut(form):
    path = saved(form)
    audio, rate = load(path)
    assert audio.dtype == np.float32 and audio.ndim == 1
    assert len(audio) / rate == pytest.approx(6, abs=0.15)
    assert np.std(audio) == pytest.approx(np.std(SOUND), rel=0.08)
    np.testing.assert_allclose(load(path, start=2, end=3)[0], audio[2 * rate : 3 * rate], atol=2e-3)
    whole = path.read_bytes()
    for share in (0.5, 0.97):
        path.write_bytes(whole[: int(share * len(whole)) | 1])
        with pytest.raises(LingoError, match=f"{path}: .*cut off"):
            load(path)


def test_the_sound_part_of_a_cut_file_can_be_asked_for():
    path = saved("wav:FLOAT")
    path.write_bytes(path.read_bytes()[: 4 * 3 * RATE + 500])
    with pytest.raises(LingoError, match="end=3"):
        load(path, end=4)
    np.testing.assert_array_equal(load(path, end=3)[0], SOUND[: 3 * RATE])


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_written_to_a_pipe_loads(length):
    path = saved("wav")
    whole, content = load(path)[0], bytearray(path.read_bytes())
    content[4:8] = content[40:44] = struct.pack("<I", length)
    path.write_bytes(content)
    np.testing.assert_array_equal(load(path)[0], whole)


def test_tags_that_are_not_utf8_do_no_harm():
    path = saved("phone.m4a")
    whole = load(path)[0]
    path.write_bytes(path.read_bytes().replace(b"caf@", b"caf\xe9"))
    np.testing.assert_array_equal(load(path)[0], whole)


@pytest.mark.parametrize("form", ["flac", "phone.m4a"])
@pytest.mark.parametrize("name", ["-", "http:x.mp3", "x.raw", "très 心音 %d", os.fsdecode(b"caf\xe9.wav")])
def test_the_name_does_not_matter(form, name):
    whole = load(saved(form))[0]
    np.testing.assert_array_equal(load(saved(form).rename(name))[0], whole)


@pytest.mark.parametrize("form", ["wav", "lossless.m4a"])
def test_channels_count_from_one(form):
    path = saved(form, stereo := np.c_[SOUND, -SOUND / 2])
    np.testing.assert_allclose(load(path, channels=[2])[0], stereo[:, 1], atol=1e-4)
    np.testing.assert_allclose(load(path, channels=[2, 1], end=1)[0], select(stereo, RATE, [2, 1], 0, 1), atol=1e-4)
    for choice, message in [({"channels": [0]}, "1 to 2"), ({"channels": [3]}, "1 to 2"), ({"start": 7}, "past")]:
        with pytest.raises(LingoError, match=message):
            load(path, **choice)


def test_swapped_axes_are_named():
    with pytest.raises(LingoError, match="transpose"):
        select(np.zeros((2, 8000)), 4000, None, 1, None)


def test_an_over_long_file_is_refused_from_its_header_but_a_part_loads():
    path, size = saved("wav"), 2 * RATE * 5 * 3600
    with path.open("r+b") as file:
        file.write(struct.pack("<4sI", b"RIFF", size + 36))
        file.seek(40)
        file.write(struct.pack("<I", size))
        file.truncate(size + 44)  # sparse
    tracemalloc.start()
    with pytest.raises(LingoError, match="past the limit"):
        load(path)
    assert len(load(path, start=17000, end=17002)[0]) == 2 * RATE
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"not audio\n", "not audio"),
        (b"RIFF\x24\0\0\0WAVEfmt ", "not audio"),
        (b"RIFX" * 99, "not audio"),
    ],
)
def test_what_is_not_audio_is_named(content, message):
    Path("bad.wav").write_bytes(content)
    with pytest.raises(LingoError, match=f"bad.wav: .*{message}"):
        load("bad.wav")


def test_a_playlist_is_not_followed():
    Path("list.wav").write_text(f"ffconcat version 1.0\nfile {saved('flac')}\n")
    with pytest.raises(LingoError, match="not audio"):
        load("list.wav")


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_every_public_wav_encoding_has_the_right_samples(data):
    for row in table(data / "formats" / "index.csv"):
        audio, rate = load(path := data / "formats" / row["file"])
        assert (rate, len(audio), audio[0].size) == (int(row["rate"]), int(row["frames"]), int(row["channels"]))
        if row["same_as"]:
            np.testing.assert_array_equal(audio, load(path.parent / row["same_as"])[0])
        elif row["encoding"] != "ULAW":  # which SciPy cannot read
            raw = wavfile.read(path)[1]
            scaled = {"u": (raw - 128.0) / 128, "i": raw / 2.0 ** (8 * raw.itemsize - 1), "f": raw}[raw.dtype.kind]
            np.testing.assert_allclose(audio, scaled, atol=1e-7)
