import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from backsolve import InputError, models
from backsolve.models.conduction.model import activation_times, limb_leads
from backsolve.models.conduction.ventricles import ventricles

ECG = models.electrophysiology()
NORMAL = ECG.box.named(ECG.box.start)
speeds = st.lists(st.floats(0, 1), min_size=3, max_size=3).map(np.array).map(ECG.box.named)


def qrs(params, **case):
    outputs = ECG.model(params, case)
    return outputs["qrs_duration_ms"], outputs["qrs_axis_deg"]


def test_defaults_give_a_normal_complex():
    duration, axis = qrs(NORMAL)
    assert 75 < duration < 100
    assert 15 < axis < 75


@pytest.mark.parametrize(("side", "towards"), [("left", 1), ("right", -1)])
def test_a_slow_bundle_widens_the_complex_and_turns_it_to_its_side(side, towards):
    blocked = NORMAL | {f"{side}_purkinje_speed": 600}
    duration, axis = qrs(blocked)
    assert duration > 120
    assert towards * (qrs(NORMAL)[1] - axis) > 30
    last = ventricles().points[activation_times(blocked, {}).argmax()]
    assert towards * (last[0] + 16) > 0


@given(speeds)
def test_time_is_distance_over_speed(params):
    duration, axis = qrs(params)
    assert qrs({name: 2 * v for name, v in params.items()}) == pytest.approx((duration / 2, axis))
    assert qrs(params, heart_scale=1.3) == pytest.approx((1.3 * duration, axis))


@given(speeds, st.floats(-90, 90))
def test_the_axis_turns_with_the_heart(params, turn):
    turned = qrs(params, heart_tilt_deg=45 + turn)[1] - qrs(params)[1]
    assert (turned - turn + 180) % 360 == pytest.approx(180)


def test_the_leads_obey_einthoven_and_show_the_reported_axis():
    _, leads = limb_leads(NORMAL, {"heart_rotation_deg": 15})
    assert leads["I"] + leads["III"] == pytest.approx(leads["II"], abs=1e-9)
    assert leads["aVF"] == pytest.approx((leads["II"] + leads["III"]) / 2, abs=1e-9)
    axis = np.degrees(np.arctan2(2 / np.sqrt(3) * leads["aVF"].sum(), leads["I"].sum()))
    assert axis == pytest.approx(qrs(NORMAL, heart_rotation_deg=15)[1], abs=0.5)


def test_empty_anatomy_is_the_usual_and_absurd_anatomy_is_named():
    assert qrs(NORMAL, heart_scale=np.nan, heart_tilt_deg=None) == qrs(NORMAL)
    with pytest.raises(ValueError, match="heart_scale is 110"):
        qrs(NORMAL, heart_scale=110)
    with pytest.raises(InputError, match='"height"'):
        models.electrophysiology(context=["height"])


def test_all_six_leads_are_drawn():
    axes = Figure().subplots()
    ECG.illustrate(axes, NORMAL, {})
    assert [line.get_label() for line in axes.lines] == ["I", "II", "III", "aVR", "aVL", "aVF"]
