"""An inversion's results for other programs. Lengths are metres and z is elevation."""

from pathlib import Path

import numpy as np
import pandas as pd

from backsolve.imaging.formats.writer import write_unified
from backsolve.imaging.section import SEEN, Section
from backsolve.imaging.survey import STATION_COLUMNS
from backsolve.running.files import replacing
from backsolve.tables.writer import write_csv

SURFER_BLANK = 1.70141e38
MOST_SURFER_NODES = (2000, 400)
CLEANED = {"resistivity": "cleaned.ohm", "refraction": "cleaned.sgt"}


def write_numbers(section: Section, folder: Path) -> None:
    tables = {"model.csv": section.table, "predicted.csv": predicted_readings(section)}
    if (value := section.settings.get("depth_to")) is not None:
        tables["depth_to.csv"] = section.depth_to(value)
    else:
        (folder / "depth_to.csv").unlink(missing_ok=True)
    for name, table in tables.items():
        with replacing(folder / name) as draft:
            write_csv(table, draft, float_format="%.12g")
    with replacing(folder / "model.vtk") as draft:
        write_vtk(section, draft)
    with replacing(folder / "model.grd") as draft:
        write_surfer(section, draft)
    # Left out, not marked: pyGIMLi ignores a file's `valid` column.
    with replacing(folder / CLEANED[section.survey.kind]) as draft:
        write_unified(section.survey.take(section.verdict.kept), draft)


def reasons_left_out(section: Section) -> pd.Series:
    return section.survey.readings["dropped"].mask(section.verdict.rejected, "rejected as wild")


def predicted_readings(section: Section) -> pd.DataFrame:
    """Readings and stations count from 1, as in the report."""
    readings = section.survey.readings
    table = readings[STATION_COLUMNS[section.survey.kind]] + 1
    table.insert(0, "reading", np.arange(1, len(table) + 1))
    return table.assign(
        value=readings["value"],
        error=readings["error"],
        predicted=section.verdict.predicted,
        residual_in_errors=section.verdict.residuals,
        dropped=reasons_left_out(section),
    )


def write_vtk(section: Section, path: Path) -> None:
    """Quadrilaterals in the plane y = 0, in the order of the section's table."""
    import meshio

    x, z = section.grid.corners()
    corner = np.arange(x.size, dtype=np.int32).reshape(x.shape)
    around = corner[:-1, :-1], corner[:-1, 1:], corner[1:, 1:], corner[1:, :-1]
    table = section.table.rename(columns={"value": section.physics.quantity})
    names = section.physics.quantity, "low", "high", "seen"
    mesh = meshio.Mesh(
        np.column_stack([x.ravel(), np.zeros(x.size), z.ravel()]),
        [("quad", np.stack(around, axis=-1).reshape(-1, 4))],
        cell_data={name: [table[name].to_numpy(dtype=float)] for name in names},
    )
    # Version 4.2 opens in every ParaView; 5.1 only in recent ones.
    meshio.write(path, mesh, file_format="vtk42")


def write_surfer(section: Section, path: Path) -> None:
    """A Surfer 6 text grid, blank above the ground and where the readings do not see."""
    grid = section.grid
    step = min(np.diff(grid.x_edges).min() / 2, np.diff(grid.depth_edges).min())
    ground = grid.elevation(grid.x_edges)
    ends = grid.x_edges[[0, -1]], np.array([ground.min() - grid.depth_edges[-1], ground.max()])
    x, z = np.meshgrid(
        *(
            np.linspace(low, high, min(most, int(np.ceil((high - low) / step)) + 1))
            for (low, high), most in zip(ends, MOST_SURFER_NODES, strict=True)
        )
    )
    values, depth = section.sample(x, z), grid.elevation(x) - z
    shown = np.isfinite(values) & (depth <= grid.depth_edges[-1])
    shown &= grid.interpolate(section.visibility, x, depth) >= SEEN
    extremes = (values[shown].min(), values[shown].max()) if shown.any() else (0, 0)
    ranges = [f"{low:.12g} {high:.12g}" for low, high in (*ends, extremes)]
    header = "\n".join(["DSAA", f"{x.shape[1]} {x.shape[0]}", *ranges])
    np.savetxt(path, np.where(shown, values, SURFER_BLANK), "%.7g", header=header, comments="")
