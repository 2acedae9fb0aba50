"""Everything that a fit leaves in its folder beside the journal."""

from pathlib import Path

from backsolve.calibration.results import Fits
from backsolve.calibration.simulators.source_hash import source_hash
from backsolve.reporting import REPORT_FILE, write_fit_report
from backsolve.running.files import json_text, replacing, write_json, write_text
from backsolve.running.provenance import digest, file_digest
from backsolve.tables.writer import write_csv

STAMP_FILE = ".reported"
DIFFERENT_EVERY_TIME = {"created": None, "runs_from_journal": None}


def write_outputs(fits: Fits, folder: Path) -> None:
    tables = {"fits.csv": fits.table, "curves.csv": fits.curves, "failures.csv": fits.failures}
    for name, table in tables.items():
        if table.empty and name != "fits.csv":
            (folder / name).unlink(missing_ok=True)
            continue
        with replacing(folder / name) as draft:
            write_csv(table, draft)
    write_json(folder / "summary.json", fits.summary())
    # Drawing takes longer than all the rest of a rerun that has nothing to do.
    stamp = folder / STAMP_FILE
    if not (stamp.is_file() and stamp.read_bytes() == _stamp(fits, folder).encode()):
        write_fit_report(fits, folder)
        write_text(stamp, _stamp(fits, folder))


def _stamp(fits: Fits, folder: Path) -> str:
    """A hash of the report in the folder, and of all that it should show."""
    files = [folder / name for name in ("fits.csv", REPORT_FILE)]
    return digest(
        *(file_digest(file) for file in files if file.is_file()),
        json_text(fits.summary() | DIFFERENT_EVERY_TIME),
        *(parameter.unit for parameter in fits.problem.parameters.values()),
        source_hash(fits.problem.illustrate),
    )
