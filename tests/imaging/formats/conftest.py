"""One small resistivity line and one refraction line, written out in every format."""

import itertools
from dataclasses import dataclass

import numpy as np
import pytest

X = 2.5 * np.arange(8)
# Dipole-dipole in the order B A M N, so that factors and resistances are positive.
QUADRUPOLES = np.array([(i + 1, i, i + 1 + n, i + 2 + n) for n in (1, 2, 3) for i in range(6 - n)])
PLACES = X[QUADRUPOLES]
N = QUADRUPOLES[:, 2] - QUADRUPOLES[:, 0]
FACTORS = np.pi * 2.5 * N * (N + 1) * (N + 2)
RESISTANCE = ((100 + 3.7 * np.arange(len(N))) / FACTORS).round(5)
RHOA = RESISTANCE * FACTORS
PAIRS = np.array([(s, g) for s, g in itertools.product((0, 7), range(1, 7))])
TIMES = (0.0013 + np.abs(X[PAIRS[:, 0]] - X[PAIRS[:, 1]]) / 830).round(5)


def rows(template, *columns):
    return "".join(template.format(*row) + "\n" for row in zip(*columns, strict=True))


STATIONS = "8 # stations\n# x z\n" + rows("{} 0", X)
SHOTS = (PAIRS[:, 0] == 0, PAIRS[:, 0] == 7)
TEXTS = {
    "unified": f"{STATIONS}12\n# a b m n r\n"
    + rows("{} {} {} {} {}", *(QUADRUPOLES + 1).T, RESISTANCE)
    + "0\n",
    "res2dinv": "Line 1\n2.5\n3\n12\n0\n0\n"
    + rows("{} 2.5 {} {:.6f}", PLACES[:, 1], N, RHOA)
    + "0\n0\n0\n",
    "general": "Line 1\n2.5\n11\n0\nType of measurement (0=app. resistivity,1=resistance)\n"
    + "1\n12\n1\n0\n"
    + rows("4 {} 0 {} 0 {} 0 {} 0 {}", *PLACES.T, RESISTANCE)
    + "0\n0\n",
    "prosys2": ",El-array,Spa.1,Spa.2,Spa.3,Spa.4,Rho ,Dev., M ,Sp ,Vp ,In \n"
    + rows(
        ",Dipole Dipole,{},{},{},{},{:.2f},0.1,0,1.5,{:.3f},200.0",
        *PLACES.T,
        RHOA,
        200 * RESISTANCE,
    ),
    "prosys3": "xA (m),xB (m),xM (m),xN (m),Global xA (m),Dev. M,Dev. Rho (%),VMN (mV),IAB (mA)\n"
    + rows("{},{},{},{},77,9.5,0.1,{:.3f},200", *PLACES.T, 200 * RESISTANCE),
    "terrameter": "Project name: test\nTime: 2024-05-01 10:00:00\n\n"
    + "Time\tA(x)\tA(z)\tB(x)\tM(x)\tN(x)\tF(x)\tNote\tI(mA)\tUout(V)\tVoltage(V)\tVar(%)\n"
    + rows(
        "2024-05-01 10:01:00\t{}\t0\t{}\t{}\t{}\t3\t\t200\t48.2\t{:.6f}\t0.01\t",
        *PLACES.T,
        RESISTANCE / 5,
    )
    + "\n-----------\nMeasurement log:\n2024-05-01 10:00:00\t\tStarted\n",
    "lund": "\n0 { first station coordinate }\n2024-05-01 10:00:00 ver. 2.12\n"
    + "2.5 { electrode take-out spacing }\n1 { no. of protocol files used }\nDD 5\nDD.ORG\n"
    + "7 1\n0\n2024-05-01 10:00:00 ver. 2.12\n"
    + rows(" {} {} {} {} {:E} 0.1 2 2", *PLACES[:7].T, RESISTANCE[:7])
    + "5 1\n10\n2024-05-01 11:00:00 ver. 2.12\n"
    + rows(" {} {} {} {} {:E} 0.1 2 2", *(PLACES[7:] - 10).T, RESISTANCE[7:]),
    "supersting": "Advanced Geosciences, Inc. SuperSting R8 Resistivity meter. S/N: 1 Type: 3D\n"
    + "Firmware version: 1 Survey period: 20240501 Records: 12\nUnit: meter\n"
    + rows(
        "{},USER ,20240501,10:00:00, {:E}, 1,200, {:E},DD8 , {},0,0, {},0,0, {},0,0, {},0,0,Ch=1",
        range(1, 13),
        RESISTANCE,
        RHOA,
        *PLACES.T,
    ),
    "protocol": "12\n"
    + rows("{} {} {} {} {} {}", range(1, 13), *(QUADRUPOLES[:, [2, 3, 0, 1]] + 1).T, RESISTANCE),
    "table": "A_x,B_x,M_x,N_x,rhoa (ohm m)\n" + rows("{},{},{},{},{:.6f}", *PLACES.T, RHOA),
    "sgt": f"{STATIONS}12\n#s g t\n" + rows("{} {} {}", *(PAIRS + 1).T, TIMES),
    "plotrefa": "1996 0 3.0\n0 2 2.5\n"
    + "".join(
        f"{X[PAIRS[shot][0, 0]]} 6 0.0\n"
        + rows("{} {:.2f} 1", X[PAIRS[shot, 1]], 1000 * TIMES[shot])
        for shot in SHOTS
    )
    + "0 0\n0\n0 0\n",
    "pyrefra": rows(
        "{} {} {} {:.5f} {:.5f}",
        PAIRS[:, 0] // 7 + 1,
        PAIRS[:, 1],
        TIMES,
        TIMES - 5e-4,
        TIMES + 5e-4,
    ),
    "pick table": "shot_x,geophone_x,t (ms)\n" + rows("{},{},{:.2f}", *X[PAIRS].T, 1000 * TIMES),
}
PICKS = ("sgt", "plotrefa", "pyrefra", "pick table")


@dataclass
class Sample:
    """A file's text, and the x of each reading's stations and the value that it must give."""

    name: str
    text: str
    places: np.ndarray
    values: np.ndarray
    path: object

    def read(self, content=None, **options):
        from backsolve import read_survey

        content = self.text if content is None else content
        self.path.write_bytes(content.encode() if isinstance(content, str) else content)
        if self.name == "protocol":
            options.setdefault("spacing", 2.5)
        return read_survey(self.path, **options)

    def check(self, survey, rows=slice(None)):
        np.testing.assert_allclose(survey.stations[survey.layout, 0], self.places[rows], atol=1e-9)
        np.testing.assert_allclose(survey.readings["value"], self.values[rows], rtol=1e-6)
        assert survey.valid.all()
        assert (survey.readings["error"] > 0).all()


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    (folder / "shots.geo").write_text(rows("{} {} 0 0", (1, 2), X[[0, 7]]))
    (folder / "receivers.geo").write_text(rows("{} {} 0 0", range(1, 7), X[1:7]))
    return {
        name: Sample(
            name,
            text,
            *((X[PAIRS], TIMES) if name in PICKS else (PLACES, RESISTANCE)),
            folder / "line.dat",
        )
        for name, text in TEXTS.items()
    }


@pytest.fixture(scope="session", params=TEXTS)
def sample(request, samples):
    return samples[request.param]


@pytest.fixture
def write(tmp_path):
    def write(text, name="line.dat"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write
