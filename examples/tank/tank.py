"""A leaking tank, as an FMU. Build it with: pythonfmu build -f tank.py"""

import math

from pythonfmu import Fmi2Causality, Fmi2Slave, Fmi2Variability, Real


class Tank(Fmi2Slave):
    def __init__(self, **options):
        super().__init__(**options)
        self.area, self.leak, self.inflow, self.level = 1.0, 0.1, 0.0, 0.0
        tunable = {"causality": Fmi2Causality.parameter, "variability": Fmi2Variability.tunable}
        self.register_variable(Real("area", **tunable))
        self.register_variable(Real("leak", **tunable))
        self.register_variable(Real("inflow", causality=Fmi2Causality.input))
        self.register_variable(Real("level", causality=Fmi2Causality.output))

    def do_step(self, current_time, step_size):
        settled = self.inflow / self.leak
        self.level = settled + (self.level - settled) * math.exp(-self.leak * step_size / self.area)
        return True
