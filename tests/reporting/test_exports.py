"""Each export is read back by a reader that shares no code with its writer.

The readers here follow the formats' descriptions. VTK's own, GDAL's and pyGIMLi's are used too
where they are installed: ``pip install vtk rasterio pygimli``.
"""

import csv
import io
import json
import subprocess
import sys
from importlib.util import find_spec
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import colormaps
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import backsolve
from backsolve.reporting import SECTION_FILES, write_section

VTK_QUAD = 9


def read_columns(path):
    with path.open(newline="", encoding="utf-8") as file:
        return {name: list(cells) for name, *cells in zip(*csv.reader(file), strict=True)}


def numbers(cells):
    return np.array([float(cell or "nan") for cell in cells])


def vtk_by_its_description(path):
    """The corners of each cell, the cells' types, and the arrays."""
    file, parts = io.BytesIO(path.read_bytes()), {}
    types = {"double": ">f8", "float": ">f4", "int": ">i4"}
    assert file.readline() == b"# vtk DataFile Version 4.2\n"
    while line := file.readline():
        match line.decode().split():
            case ["POINTS" as name, count, kind]:
                size = 3 * int(count)
            case ["CELLS" as name, _, size] | ["CELL_TYPES" as name, size]:
                kind = "int"
            case [name, "1", size, kind]:
                pass
            case _:
                continue
        kind = np.dtype(types[kind])
        parts[name] = np.frombuffer(file.read(int(size) * kind.itemsize), kind)
    corners = parts.pop("POINTS").reshape(-1, 3)[parts.pop("CELLS").reshape(-1, 5)[:, 1:]]
    return corners, parts.pop("CELL_TYPES"), parts


def vtk_by_vtk(path):
    reader = pytest.importorskip("vtkmodules.vtkIOLegacy").vtkUnstructuredGridReader()
    from vtkmodules.util.numpy_support import vtk_to_numpy

    reader.SetFileName(str(path))
    reader.Update()
    mesh = reader.GetOutput()
    cells = vtk_to_numpy(mesh.GetCells().GetConnectivityArray()).reshape(-1, 4)
    arrays = map(mesh.GetCellData().GetArray, range(mesh.GetCellData().GetNumberOfArrays()))
    return (
        vtk_to_numpy(mesh.GetPoints().GetData())[cells],
        [mesh.GetCellType(cell) for cell in range(len(cells))],
        {array.GetName(): vtk_to_numpy(array).copy() for array in arrays},
    )


def surfer_by_its_description(path):
    """x, z and the value of every node, NaN where blank."""
    mark, *words = path.read_text().split()
    assert mark == "DSAA"
    columns, rows, left, right, bottom, top, least, most, *values = map(float, words)
    x, z = np.meshgrid(np.linspace(left, right, int(columns)), np.linspace(bottom, top, int(rows)))
    values = np.where(np.array(values) >= 1.70141e38, np.nan, values)
    assert_allclose([least, most], [np.nanmin(values), np.nanmax(values)], rtol=1e-6)
    return x.ravel(), z.ravel(), values


def surfer_by_gdal(path):
    with pytest.importorskip("rasterio").open(path) as grid:
        values = grid.read(1, masked=True).filled(np.nan)
        x, z = grid.xy(*np.indices(values.shape).reshape(2, -1))
    return np.array(x), np.array(z), values.ravel()


def unified_by_its_description(path):
    lines, blocks = iter(path.read_text().splitlines()), []
    for _ in ("stations", "readings"):
        count, names = int(next(lines)), next(lines).removeprefix("#").split()
        table = np.array([next(lines).split() for _ in range(count)], dtype=float)
        blocks.append(dict(zip(names, table.T, strict=True)))
    return np.column_stack([blocks[0]["x"], blocks[0]["z"]]), blocks[1]


def unified_by_pygimli(path):
    if not find_spec("pygimli"):
        pytest.skip("needs pyGIMLi, from the peers extra")
    # In a process of its own, since importing it changes logging and Matplotlib's settings.
    code = """if True:
        import json, sys, numpy, pygimli
        path = sys.argv[1]
        sensors, rest = ("s g", "t err") if path.endswith(".sgt") else ("a b m n", "r err")
        data = pygimli.DataContainer(path, sensors)
        columns = {name: [1 + int(i) for i in data[name]] for name in sensors.split()}
        columns |= {name: list(data[name]) for name in rest.split()}
        print(json.dumps([numpy.array(data.sensors()).tolist(), columns]))"""
    command = [sys.executable, "-c", code, path.absolute()]
    printed = subprocess.run(command, capture_output=True, check=True, cwd=path.parent.parent)
    places, columns = json.loads(printed.stdout.splitlines()[-1])
    x, y, z = np.transpose(places)  # It keeps a profile's elevation in y or in z.
    return np.column_stack([x, y + z]), {name: np.array(cells) for name, cells in columns.items()}


def test_every_inversion_writes_the_same_files(resistivity, refraction):
    def written(line):
        return {path.name for path in line.folder.glob("[!.]*")} - {"job.json"}

    assert written(resistivity) == set(SECTION_FILES) - {"cleaned.sgt", "depth_to.csv"}
    assert written(refraction) == set(SECTION_FILES) - {"cleaned.ohm"}


def test_model_csv_holds_the_section_and_its_bounds(line):
    columns = read_columns(line.folder / "model.csv")
    x, z, depth, value, low, high = (
        numbers(columns[name]) for name in ("x", "z", "depth", "value", "low", "high")
    )
    assert_allclose(value, line.section.sample(x, z), rtol=1e-7)
    assert_allclose([low, high], line.section.bounds(x, z), rtol=1e-7)
    assert_allclose(z + depth, np.interp(x, *line.section.survey.stations.T), atol=1e-6)
    assert set(columns["seen"]) == {"True", "False"}


def test_predicted_csv_holds_every_reading_and_gives_back_chi2(line):
    section, columns = line.section, read_columns(line.folder / "predicted.csv")
    value, error, predicted = (numbers(columns[name]) for name in ("value", "error", "predicted"))
    kept = np.array(columns["dropped"]) == ""
    assert np.flatnonzero(~kept).tolist() == [2, 20]
    assert_allclose(value, section.survey.readings["value"], rtol=1e-10)
    assert_allclose(predicted[kept], section.predict(section.survey)[kept], rtol=1e-5)
    assert_allclose(np.mean(((value - predicted) / error)[kept] ** 2), section.chi2, rtol=1e-7)


def test_depth_csv_holds_the_depth_to_a_velocity(refraction):
    columns = read_columns(refraction.folder / "depth_to.csv")
    depth = numbers(columns["depth"])
    assert_allclose(depth, refraction.section.depth_to(1200)["depth"], rtol=1e-10)
    assert np.nanmedian(depth) == pytest.approx(3, abs=1)


@pytest.mark.parametrize("read", [vtk_by_its_description, vtk_by_vtk])
def test_vtk_has_z_up_and_the_value_of_each_cell(line, read):
    corners, kinds, arrays = read(line.folder / "model.vtk")
    (x, y, z), table = corners.mean(axis=1).T, line.section.table
    assert set(kinds) == {VTK_QUAD}
    assert not y.any()
    assert corners[..., 2].max() == pytest.approx(104, abs=0.1)
    # A quadrilateral cuts the corner where the ground bends within its column.
    assert_allclose([x, z], [table["x"], table["z"]], atol=0.1)
    assert_array_equal(arrays[line.section.physics.quantity], table["value"])
    for name in ("low", "high", "seen"):
        assert_array_equal(arrays[name], table[name])


@pytest.mark.parametrize("read", [surfer_by_its_description, surfer_by_gdal])
def test_surfer_grid_is_blank_in_the_air_and_in_unseen_ground(line, read):
    x, z, values = read(line.folder / "model.grd")
    section, shown = line.section, np.isfinite(values)
    depth, visibility = section.grid.elevation(x) - z, section.visibility
    # Nodes on the section's very edge may round to just outside it.
    inner = shown & (x > x.min()) & (x < x.max()) & (depth > 1e-6)
    assert_allclose(values[inner], section.sample(x[inner], z[inner]), rtol=1e-5)
    assert shown[(np.abs(x - 15) < 5) & (depth > 0.1) & (depth < 2)].all()
    for blank in (depth < -0.01, section.grid.interpolate(visibility, x, depth) < 0.49):
        assert blank.any()
        assert not shown[blank].any()


@pytest.mark.parametrize("read", [unified_by_its_description, unified_by_pygimli])
def test_cleaned_survey_holds_the_readings_that_were_used(line, read):
    survey = line.section.survey.take(np.delete(line.section.survey.readings.index, [2, 20]))
    stations, columns = read(next(line.folder.glob("cleaned.*")))
    names, value, error = "sg", columns.get("t"), columns["err"]
    if survey.kind == "resistivity":
        names, value, error = "abmn", columns["r"], error * np.abs(columns["r"])
    assert_allclose(stations, survey.stations, atol=1e-6)
    assert_array_equal(np.column_stack([columns[name] for name in names]), survey.layout + 1)
    assert_allclose(value, survey.readings["value"], rtol=1e-9)
    assert_allclose(error, survey.readings["error"], rtol=1e-9)


def test_cleaned_survey_can_be_read_by_us_again(line):
    again = backsolve.read_survey(next(line.folder.glob("cleaned.*")))
    assert again.valid.sum() == len(again.valid) == line.section.verdict.kept.sum()


def test_pictures_show_resistive_ground_over_conductive(resistivity):
    with Image.open(resistivity.folder / "section.png") as picture:
        assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.1)
        middle = np.asarray(picture.convert("RGB"))[:, picture.width // 2] / 255
    distances = np.abs(middle[:, None] - colormaps["viridis"].colors).max(axis=2)
    downwards = distances.argmin(axis=1)[distances.min(axis=1) < 0.01] / 255
    assert downwards[10] > 0.75
    assert downwards[-10] < 0.25
    drawing = ElementTree.parse(resistivity.folder / "section.svg")
    words = {text.text for text in drawing.findall(".//{*}text")}
    assert {"Distance (m)", "Elevation (m)", "Resistivity (Ω m)"} <= words


def test_a_section_is_written_alike_each_time(refraction, tmp_path):
    write_section(refraction.section, tmp_path)
    for name in ("model.csv", "model.vtk", "model.grd", "section.png", "section.svg"):
        assert (tmp_path / name).read_bytes() == (refraction.folder / name).read_bytes(), name


def test_no_name_is_a_formula_in_a_spreadsheet(cohort, curves):
    for path in (cohort.folder / "fits.csv", curves.folder / "curves.csv"):
        names = list(dict.fromkeys(read_columns(path)["case"]))
        assert names[:3] == ["<script>alert(1)</script>", "'=1+1", "$x^$"]


def test_fits_csv_holds_the_table(cohort):
    columns, table = read_columns(cohort.folder / "fits.csv"), cohort.fits.table
    assert list(columns) == list(table.columns)
    assert columns["status"] == list(table["status"])
    for name in ("runs", "rate", "volume_low", "peak_fit"):
        assert_array_equal(numbers(columns[name]), table[name])
