"""What stands above the readings."""

from dataclasses import dataclass, field

from backsolve import limits
from backsolve.imaging.formats.lines import Lines

GENERAL = 11
_INDEXED = range(1, 8)
_IP_WINDOWS = 11
_REFUSED = {
    8: "an equatorial dipole-dipole array, whose electrodes stand beside the line (3D)",
    12: "a borehole survey",
    13: "a borehole survey",
}


@dataclass
class Header:
    spacing: float
    array: int
    quantity: str = "rhoa"
    remotes: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    exact_factor: bool = False
    count: int = 0
    x_flag: int = 0
    has_ip: bool = False
    has_error: bool = False


def recognises(lines: Lines) -> bool:
    """Under any title, lines of one number: the spacing, an array code, and one more."""
    for start in range(min(6, len(lines.filled) - 2)):
        spacing, code, following = lines.filled[start : start + 3]
        if len(spacing.values) == len(code.values) == 1 and len(following.values) <= 1:
            if start == 0 and _title_is_number(lines):
                continue
            lines.place = start
            return spacing.values[0] > 0 and code.values[0] in (*_INDEXED, GENERAL, *_REFUSED)
    return False


def _title_is_number(lines: Lines) -> bool:
    """Then the spacing is on the second line, unless a blank or `#` title stands above."""
    return lines.filled[0].number == 1


def read_header(lines: Lines) -> Header:
    (spacing,) = lines.numbers("the electrode spacing")
    header = Header(spacing, int(lines.numbers("the array code")[0]))
    if header.array in _REFUSED:
        raise lines.error(
            lines.last,
            f"array {header.array} is {_REFUSED[header.array]}. "
            "Only 2D surface lines can be inverted.",
        )
    place = lines.place
    _options(lines, header)
    following = lines.peek(1)
    if header.array == GENERAL and (lines.place == place or (following and not following.values)):
        lines.numbers("the sub-array code")
        _options(lines, header)
    header.count = lines.count("readings", limits.READINGS)
    header.x_flag = lines.choice("the kind of x", (0, 1, 2) if header.array == GENERAL else (0, 1))
    ip_flag = lines.choice("the IP flag", (0, 1, _IP_WINDOWS))
    header.has_ip = bool(ip_flag)
    if header.has_ip:
        # The name and unit may be blank; the timing is the first line with numbers.
        while not lines.take("the IP timing").values:
            pass
    _options(lines, header)
    if ip_flag == _IP_WINDOWS:
        header.has_error = False  # no telling which of the many columns it is
    return header


def _options(lines: Lines, header: Header) -> None:
    """The optional blocks, each of which opens with a line of words."""
    while (line := lines.peek()) and not line.values:
        lines.take("")
        if line.says("remote"):
            for name in "bn":
                if (label := lines.peek()) and not label.values and not label.says("factor"):
                    lines.take("")
                    x, y, z = lines.numbers("a remote electrode's x, y and z", 3)
                    header.remotes["n" if label.says("p2") else name] = (x, z, y)
        elif line.says("error"):
            header.has_error = True
            lines.skip_titles()
            lines.choice("the kind of error", (0,))
        elif line.says("factor used"):
            header.exact_factor = line.says("exact")
        elif line.says("geometric factor"):
            lines.choice("the kind of geometric factor", (0, 1))
        else:  # "Type of measurement", in any wording or language
            kind = lines.choice("the kind of measurement", (0, 1))
            header.quantity = "r" if kind else "rhoa"
