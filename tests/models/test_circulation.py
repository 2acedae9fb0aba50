from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.optimize import least_squares

from backsolve import InputError, models
from backsolve.calibration.cases import read_cohort
from backsolve.calibration.parameter import Box
from backsolve.calibration.run import run_model
from backsolve.models.closed_loop.model import steady_trace
from benchmarks.calibration.hearts_reference import reference_outputs

HEART = models.circulation()
NORMAL = HEART.box.named(HEART.box.start)
FAILING = NORMAL | {
    "lv_active_elastance": 0.4,
    "stressed_volume": 1500,
    "pulmonary_resistance": 0.25,
    "pulmonary_compliance": 1.5,
}
points = st.lists(st.floats(0, 1), min_size=9, max_size=9).map(np.array)
rates = st.floats(30, 220)


def test_agrees_with_a_tight_scipy_solution():
    p, hr = FAILING, 70
    assert HEART.model(p, {"hr_bpm": hr}) == pytest.approx(reference_outputs(p, hr), rel=0.002)


def test_defaults_are_a_normal_adult():
    outputs = HEART.model(NORMAL, {"hr_bpm": 70})
    for name, (low, high) in {
        "sbp_mmHg": (105, 130),
        "dbp_mmHg": (65, 85),
        "pa_sys_mmHg": (15, 30),
        "pa_dia_mmHg": (4, 12),
        "pcwp_mmHg": (4, 12),
        "cvp_mmHg": (2, 6),
        "co_L_min": (4.5, 6),
        "lvef_pct": (55, 70),
        "lv_edv_mL": (100, 150),
        "ejection_time_ms": (250, 320),
    }.items():
        assert low < outputs[name] < high, name


@given(points, rates)
def test_every_beat_conserves_blood_and_repeats(point, hr):
    params = HEART.box.named(point)
    trace = steady_trace(params, {"hr_bpm": hr})
    assert trace[:, :, :4].sum(axis=(1, 2)) == pytest.approx(params["stressed_volume"], rel=1e-9)
    assert trace[-1, :, :4] == pytest.approx(trace[0, :, :4], abs=0.02)
    assert min(HEART.model(params, {"hr_bpm": hr}).values()) > 0


def test_is_stable_with_every_constant_set_free():
    box = Box({name: replace(p, fixed=None) for name, p in HEART.parameters.items()})
    rng = np.random.default_rng(0)
    for point in rng.random((60, len(box))):
        outputs = HEART.model(box.named(point), {"hr_bpm": rng.uniform(30, 220)})
        assert np.isfinite(list(outputs.values())).all()
        assert outputs["sbp_mmHg"] > outputs["dbp_mmHg"] > 0


def measured_outputs(point):
    outputs = HEART.model(HEART.box.named(point), {"hr_bpm": 80})
    return np.array([outputs[name] / size for name, size in list(HEART.tolerances.items())[:7]])


@pytest.mark.parametrize("direction", np.eye(9))
def test_each_free_parameter_moves_a_target_smoothly(direction):
    start = HEART.box.start
    wide, narrow = (
        (measured_outputs(start + h * direction) - measured_outputs(start - h * direction)) / 2 / h
        for h in (1e-2, 1e-5)
    )
    assert np.abs(wide).max() > 2
    assert narrow == pytest.approx(wide, abs=0.02 * np.abs(wide).max())


def test_the_bounds_hold_every_complete_real_patient(public_data):
    cohort = read_cohort(HEART, public_data / "patients" / "harrod.csv")
    complete = [case for case in cohort.cases if len(case.targets) == 7]

    def worst_misfit(case):
        def residuals(point):
            misfits = case.residuals(run_model(HEART, case, point).outputs)
            return np.r_[misfits, 0.3 * (point - HEART.box.start)]

        found = least_squares(residuals, HEART.box.start, bounds=(0, 1), ftol=0.1)
        return np.abs(found.fun).max()

    assert len(complete) == 46
    assert sum(worst_misfit(case) <= 1 for case in complete) >= 44


def test_a_heart_rate_in_other_units_is_named():
    with pytest.raises(ValueError, match=r"hr_bpm is 1\.2"):
        HEART.model(NORMAL, {"hr_bpm": 1.2})


@pytest.mark.parametrize("size", [2, 3, 5, 6])
def test_published_setups_have_a_target_for_each_parameter(size):
    problem = models.circulation(f"{size}p")
    assert len(problem.box) == len(problem.tolerances) == size
    outputs = problem.model(problem.box.named(problem.box.start), {"hr_bpm": 70})
    assert 80 < outputs["map_mmHg"] < 100


def test_an_unknown_setup_lists_the_known():
    with pytest.raises(InputError, match="2p, 3p, 5p, 6p"):
        models.circulation("4p")


@pytest.mark.parametrize("problem", [HEART, models.circulation("6p")])
def test_the_drawn_loop_spans_the_reported_volumes(problem):
    params, axes = problem.box.named(problem.box.start), Figure().subplots()
    problem.illustrate(axes, params, {"hr_bpm": 70})
    outputs, volumes = problem.model(params, {"hr_bpm": 70}), axes.lines[0].get_xdata()
    assert volumes.min() == pytest.approx(outputs["lv_esv_mL"])
    assert volumes.max() == pytest.approx(outputs["lv_edv_mL"])
