"""What is refused before memory or time is spent on it."""

MIN_SECONDS = 1.0
MAX_SECONDS = 4 * 3600
MAX_VALUES = 400_000_000  # samples times channels: an hour of stereo at 48 kHz fits
MIN_RATE, MAX_RATE = 1000, 384_000
MAX_CHANNELS = 16
MAX_RANK = 256
MAX_ROUNDS = 100
