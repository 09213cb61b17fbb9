"""The example of a tensor dialect, compiled and run on random shapes and tile sizes."""

import random

import numpy as np
import pytest
import rows
from mlir import ir
from support import op_names


@pytest.mark.parametrize("seed", range(12))
def test_the_compiled_function_gives_what_numpy_does(context, seed):
    rng = random.Random(seed)
    height, width, tile = rng.randint(0, 20), rng.randint(1, 20), rng.randint(1, 24)
    rows.Rows.load()
    module = ir.Module.parse(rows.PROGRAM.replace("x4x", f"x{width}x"))
    rows.tile_and_fuse(module, tile)
    assert op_names(module).index("scf.for") < op_names(module).index("rows.softmax")
    x = np.random.default_rng(seed).normal(0, 30, (height, width)).astype(np.float32)
    given, out = x.copy(), np.empty_like(x)
    rows.call(rows.compile_module(module), "cdf", [given, out])
    np.testing.assert_allclose(out, rows.reference(x), rtol=1e-4, atol=1e-6)
    np.testing.assert_array_equal(given, x)


def test_it_runs_as_a_script(capsys):
    rows.main()
    assert capsys.readouterr().out.endswith("equal to NumPy's: True\n")
