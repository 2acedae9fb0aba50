"""The circulation's documented equations, written out afresh and solved by SciPy."""

from math import cos, pi, sqrt

import numpy as np
from scipy.integrate import solve_ivp

SAMPLES = 4000
SETTLED = 1e-6  # change over a beat, as a share of the stressed volume


def activations(p, hr, time):
    """Of the atria and the ventricles."""
    period = 60 / hr
    peak, kick = p["time_to_peak"] / 1000 * sqrt(period / 0.8), 0.16 * sqrt(period / 0.8)
    peak /= (1 + (1.4 * peak / (0.9 * period)) ** 8) ** (1 / 8)
    phase = time / peak if time < peak else min(1 + (time - peak) / (0.4 * peak), 2)
    return (1 - cos(2 * pi * min((period - time) / kick, 1))) / 2, (1 - cos(pi * phase)) / 2


def equations(p, hr):
    """The rates of four volumes and two flows on the left, then of those on the right."""

    def valve(name, flow, drop):
        push = (drop - p[f"{name}_valve_resistance"] * flow) / p[f"{name}_valve_inertance"]
        return push if flow > 0 or push > 0 else 0.0

    def rates(time, state):
        la, lv, sa, sv, mitral, aortic, ra, rv, pa, pv, tricuspid, pulmonary = state.tolist()
        atria, squeeze = activations(p, hr, time)
        p_la, p_lv, p_ra, p_rv = (
            (p[f"{name}_passive_elastance"] + p[f"{name}_active_elastance"] * active) * volume
            for name, active, volume in (
                ("la", atria, la),
                ("lv", squeeze, lv),
                ("ra", atria, ra),
                ("rv", squeeze, rv),
            )
        )
        p_sa, p_sv = sa / p["systemic_compliance"], sv / p["systemic_vein_compliance"]
        p_pa, p_pv = pa / p["pulmonary_compliance"], pv / p["pulmonary_vein_compliance"]
        body = (p_sa - p_sv) / p["systemic_resistance"]
        lungs = (p_pa - p_pv) / p["pulmonary_resistance"]
        to_ra = (p_sv - p_ra) / p["systemic_vein_resistance"]
        to_la = (p_pv - p_la) / p["pulmonary_vein_resistance"]
        return [
            *(to_la - mitral, mitral - aortic, aortic - body, body - to_ra),
            valve("mitral", mitral, p_la - p_lv),
            valve("aortic", aortic, p_lv - p_sa - p["systemic_impedance"] * aortic),
            *(to_ra - tricuspid, tricuspid - pulmonary, pulmonary - lungs, lungs - to_la),
            valve("tricuspid", tricuspid, p_ra - p_rv),
            valve("pulmonary", pulmonary, p_rv - p_pa - p["pulmonary_impedance"] * pulmonary),
        ]

    return rates


def repeating_beat(p, hr):
    """(12, samples). All the blood begins at rest, at one pressure."""
    start = np.zeros((2, 6))
    for row, side, circuit in zip(start, "lr", ("systemic", "pulmonary"), strict=True):
        row[:2] = [1 / p[f"{side}{chamber}_passive_elastance"] for chamber in "av"]
        row[2:4] = p[f"{circuit}_compliance"], p[f"{circuit}_vein_compliance"]
    start = start.ravel() * p["stressed_volume"] / start.sum()
    rates, times = equations(p, hr), np.linspace(0, 60 / hr, SAMPLES + 1)
    while True:
        beat = solve_ivp(
            rates, (0, 60 / hr), start, t_eval=times, rtol=1e-8, atol=1e-6, max_step=0.01
        ).y
        if np.abs(beat[:, -1] - start).reshape(2, 6)[:, :4].max() < SETTLED * p["stressed_volume"]:
            return beat[:, :-1]
        start = beat[:, -1]


def reference_outputs(p, hr):
    _, lv, sa, _, _, aortic, ra, rv, pa, pv, _, pulmonary = repeating_beat(p, hr)
    aorta = sa / p["systemic_compliance"] + p["systemic_impedance"] * aortic
    lungs = pa / p["pulmonary_compliance"] + p["pulmonary_impedance"] * pulmonary
    kick = np.array([activations(p, hr, t)[0] for t in np.arange(SAMPLES) * 60 / hr / SAMPLES])
    outputs = {
        "sbp_mmHg": aorta.max(),
        "dbp_mmHg": aorta.min(),
        "map_mmHg": aorta.mean(),
        "pa_sys_mmHg": lungs.max(),
        "pa_dia_mmHg": lungs.min(),
        "pa_mean_mmHg": lungs.mean(),
        "pcwp_mmHg": pv.mean() / p["pulmonary_vein_compliance"],
        "cvp_mmHg": np.mean(ra * (p["ra_passive_elastance"] + p["ra_active_elastance"] * kick)),
        "co_L_min": aortic.mean() * 0.06,
        "ejection_time_ms": np.mean(aortic > 1e-3) * 60_000 / hr,
    }
    for name, stressed in (("lv", lv), ("rv", rv)):
        volume = stressed + p[f"{name}_dead_volume"]
        outputs[f"{name}_edv_mL"], outputs[f"{name}_esv_mL"] = volume.max(), volume.min()
        outputs[f"{name}ef_pct"] = 100 * np.ptp(volume) / volume.max()
    return outputs
