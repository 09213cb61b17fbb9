"""Stock ops, declared again with the formats that they have in ODS, print the same text."""

import pytest
from mlir import ir
from stock_formats import BODIES, as_twin, declare


@pytest.mark.parametrize("properties", [False, True])
@pytest.mark.parametrize("body", BODIES)
def test_twin_prints_the_stock_text(context, body, properties):
    twin = declare(properties)
    twin.load()
    stock = ir.Module.parse(f"""
        func.func private @g(i32, f32) -> i32
        func.func private @h()
        func.func @f(%i: i32, %f: f32, %c: i1, %n: index) -> i32 {{
          {body}
          return %i : i32
        }}""")
    expected = as_twin(str(stock), twin)
    assert expected.count("twin.") >= 2
    assert str(ir.Module.parse(expected)) == expected
