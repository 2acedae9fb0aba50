"""A cell's voltage under a steady load. It reads input.json and writes discharge.csv."""

import json
import math
from pathlib import Path

given = json.loads(Path("input.json").read_text())
capacity, resistance = given["parameters"]["capacity"], given["parameters"]["resistance"]
current = given["case"]["current"]

lines = ["minute,volts"]
for minute in range(61):
    used = current * minute / 60 / capacity
    volts = 3.9 - 0.5 * used + 0.3 * math.exp(-8 * used) - current * resistance
    lines.append(f"{minute},{volts}")
Path("discharge.csv").write_text("\n".join(lines))
