"""Ten model families from other fields than the heart.

Each case names a `specimen`, from which the model looks up differences that no agent is told.
"""

from benchmarks.calibration.families.large import AQUIFER, BATTERY, HOUSE, SPECTRUM, TOWER
from benchmarks.calibration.families.small import BRAKE, COATING, OUTBREAK, PREDATION, REACTOR

SMALL = (BRAKE, COATING, REACTOR, OUTBREAK, PREDATION)
LARGE = (BATTERY, HOUSE, SPECTRUM, TOWER, AQUIFER)
FAMILIES = {family.problem.name: family for family in (*SMALL, *LARGE)}
