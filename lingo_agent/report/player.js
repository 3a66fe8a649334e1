const MARGIN_S = 0.12; // played either side of a moment
const tracks = [...document.querySelectorAll(".track")].map((figure) => ({
  figure,
  name: figure.dataset.name,
  from: Number(figure.dataset.from),
  to: Number(figure.dataset.to),
  audio: figure.querySelector("audio"),
  stopAt: Infinity,
}));

function play(track, from, to = Infinity) {
  track.audio.currentTime = Math.max(from - track.from, 0);
  track.stopAt = to - track.from;
  track.audio.play().catch(() => {}); // a second click interrupts the first
}

function follow(track) {
  const { audio, figure } = track;
  const playhead = figure.querySelector(".playhead");
  const scroll = figure.querySelector(".scroll");
  playhead.hidden = false;
  playhead.style.left = `${(100 * audio.currentTime) / (track.to - track.from)}%`;
  const offset = playhead.getBoundingClientRect().left - scroll.getBoundingClientRect().left;
  if (offset < 0 || offset > scroll.clientWidth) scroll.scrollLeft += offset - scroll.clientWidth / 4;
  if (audio.currentTime >= track.stopAt) {
    track.stopAt = Infinity;
    audio.pause();
  }
  if (!audio.paused) setTimeout(follow, 20, track);
}

for (const track of tracks) {
  track.audio.addEventListener("play", () => {
    for (const other of tracks.filter((other) => other !== track)) {
      other.stopAt = Infinity;
      other.audio.pause();
    }
    follow(track);
  });
  track.audio.addEventListener("ended", () => (track.stopAt = Infinity));
  const pictures = track.figure.querySelector(".pictures");
  pictures.addEventListener("click", (click) => {
    const box = pictures.getBoundingClientRect();
    play(track, track.from + ((click.clientX - box.left) / box.width) * (track.to - track.from));
  });
}

for (const button of document.querySelectorAll("button[data-start]")) {
  const [start, end] = [Number(button.dataset.start), Number(button.dataset.end)];
  const track =
    tracks.find(({ figure }) => figure.contains(button)) ??
    tracks.find(({ name, from, to }) => name === button.dataset.track && start < to && end >= from);
  button.addEventListener("click", () => play(track, start - MARGIN_S, end + MARGIN_S));
}
