"""What extractors tell the report."""

from pydantic import BaseModel, Field


class Event(BaseModel, frozen=True, allow_inf_nan=False):
    """A moment at which something is heard, in seconds from the start of the file."""

    start_s: float
    end_s: float
    label: str


class Finding(BaseModel, frozen=True, allow_inf_nan=False):
    """One measured fact. `value` is None when it cannot be told, and `reason` then says why."""

    value: bool | int | float | str | None
    unit: str = ""
    confidence: float | None = Field(default=None, ge=0, le=1)
    reason: str | None = None
    events: tuple[Event, ...] = ()
    # The agent fills these two in from the extractor's `evidence`.
    measured_on: str | None = None
    accuracy: str | None = None

    @classmethod
    def withheld(cls, reason: str, unit: str = "") -> Finding:
        return cls(value=None, unit=unit, reason=reason)


class Evidence(BaseModel, frozen=True):
    """Whom a finding was tested on, and in words how it did behind each solver that it was tested with."""

    measured_on: str
    accuracy: dict[str, str] = {}
