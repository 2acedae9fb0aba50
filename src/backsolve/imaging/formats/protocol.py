"""`protocol.dat` of R2 and cR2, which numbers its electrodes and does not place them."""

import numpy as np

from backsolve import limits
from backsolve.arrays import Floats
from backsolve.imaging.formats.lines import Lines
from backsolve.imaging.formats.recording import Recording, by_number


def recognises(lines: Lines) -> bool:
    lines.skip_titles()
    count, first = lines.peek(), lines.peek(1)
    if count is None or first is None or len(count.fields) != 1 or len(first.values) < 5:
        return False
    return all(value.is_integer() for value in first.values[:5])


def read(lines: Lines) -> Recording:
    lines.skip_titles()
    count = lines.count("readings", limits.READINGS)
    rows = lines.rows(count, "readings")
    if (more := lines.peek()) and more.is_numbers:
        raise lines.error(
            more, f"the header promises {count} readings, but more follow. Give one survey a file."
        )
    table = lines.table(rows)
    if table.shape[1] < 6:
        raise lines.error(lines.last, "the file holds electrode numbers but no measurements.")
    if table.shape[1] >= 9 and (table[:, 5:9] == table[:, 5:9].round()).all():
        # R3t gives each electrode as its string and its number there.
        if np.ptp(table[:, 1:9:2]) > 0 or table.shape[1] == 9:
            raise lines.error(rows[0], "a 3D protocol. Only 2D surface lines can be inverted.")
        table = np.delete(table, [1, 3, 5, 7], axis=1)
    points, layout = by_number(table[:, [3, 4, 1, 2]], lambda row: lines.where(rows[row]))
    return Recording(
        "resistivity", "R2 protocol", points, layout, table[:, 5], _errors(table),
        numbered=True, placed=False,
    )  # fmt: skip


def _errors(table: Floats) -> Floats | None:
    """A seventh and last column may also be a phase or an apparent resistivity."""
    if table.shape[1] == 9:
        return table[:, 7]
    if table.shape[1] != 7 or not np.isfinite(table).all() or (table[:, 6] < 0).any():
        return None
    # Of the three, only an error grows with the resistance.
    size, last = np.abs(table[:, 5]), table[:, 6]
    strong = size >= np.median(size)
    grows = strong.all() or np.median(last[strong]) > 1.5 * np.median(last[~strong])
    return last if grows else None
