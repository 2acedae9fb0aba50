"""How much input is accepted. Each limit is well above what one line or one cohort holds."""

from dataclasses import dataclass

from backsolve.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    things: str
    remedy: str

    def check(self, count: float, where: str) -> None:
        if count > self.most:
            raise InputError(
                f"{where}: {count:,.0f} {self.things}, but the limit is {self.most:,}. "
                f"{self.remedy}"
            )


FILE_BYTES = Limit(200_000_000, "bytes", "Split the file, or leave out unused columns.")
TABLE_LINES = Limit(3_000_000, "lines", "Split the file.")
SURVEY_LINES = Limit(1_000_000, "lines", "Give each survey a file of its own.")
STATIONS = Limit(5_000, "stations", "Cut the line into overlapping parts.")
READINGS = Limit(200_000, "readings", "Cut the line into overlapping parts.")
CASES = Limit(100_000, "cases", "Fit them in parts, with one agent for all.")
PARAMETERS = Limit(200, "free parameters", "Fix those that the measurements cannot determine.")
OUTPUTS = Limit(1_000, "outputs", "Return related numbers as one curve.")
AGENT_BYTES = Limit(1_000_000_000, "bytes", "Train on fewer runs, or on shorter curves.")
AGENT_JSON_BYTES = Limit(20_000_000, "bytes of JSON", "Train a new agent.")
