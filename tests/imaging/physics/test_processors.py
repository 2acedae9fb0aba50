"""The vector intrinsics name no instruction set, so they compile for the plainest processor."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import numpy as np
from numba import njit
from backsolve.imaging.physics.lanes import fill, load, store
from backsolve.imaging.physics.refraction.paths import _relax

@njit(_nrt=False)
def kernel(numbers, times):
    product = load(numbers, 1, 8, 32) * load(numbers, 3, 32, 32)
    store(numbers, 41, product - fill(np.float32(2), 32) + product)
    _relax(times, 0, 1, 0.5)

numbers = np.arange(80, dtype=np.float32)
times = np.random.default_rng(0).random((2, 16))
expected = 2 * np.tile(numbers[1:9], 4) * numbers[3:35] - 2, np.minimum(times[0], times[1] + 0.5)
kernel(numbers, times)
np.testing.assert_array_equal(numbers[41:73], expected[0])
np.testing.assert_array_equal(times[0], expected[1])

from llvmlite import binding
binding.initialize_all_targets()
binding.initialize_all_asmprinters()
module = binding.parse_assembly(kernel.inspect_llvm(kernel.signatures[0]))
machine = binding.Target.from_triple("aarch64-linux-gnu").create_target_machine()
# Numba's own helpers were already lowered for this processor.
for function in module.functions:
    if not function.is_declaration and not function.name.startswith("_ZN8__main__"):
        function.linkage = "available_externally"
module.triple, module.data_layout = machine.triple, str(machine.target_data)
print(machine.emit_assembly(module))
"""


def test_intrinsics_run_without_extensions_and_compile_for_arm():
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    run = subprocess.run([sys.executable, "-c", SCRIPT], env=plain, capture_output=True, text=True)
    if "No available targets" in run.stderr:
        pytest.skip("the intrinsics ran, but this build of LLVM cannot compile for Arm")
    assert run.returncode == 0, run.stderr
    assert ".4s" in run.stdout
