"""A caster takes effect when it is registered, whatever has been read before."""

import pytest
from mlir import ir
from support import declare, new_dialect

from ext_dialects import Operand, Result

# Casters are for the whole process, and cannot be taken back.
pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]


class Tagged(ir.Value):
    pass


@pytest.mark.parametrize("is_ours", [False, True])
def test_a_late_value_caster(is_ours):
    d = new_dialect()
    own = type("Own", (d.Type,), {}, name="own")
    source, sink = declare(d, "source", {"out": Result}), declare(d, "sink", {"input": Operand})
    d.load()
    value_type = own.get() if is_ours else ir.IndexType.get()
    op = sink(source(value_type))
    decorator = ir.register_value_caster(value_type.typeid)
    assert type(op.input) is ir.OpResult
    assert decorator(Tagged) is Tagged
    assert type(op.input) is Tagged
    assert op.input == op.operands[0]


def test_a_late_type_caster():
    class Wide(ir.IntegerType):
        pass

    d = new_dialect()
    source = declare(d, "source", {"out": Result})
    d.load()
    value = source(ir.IntegerType.get_signless(8)).out
    assert type(value.type) is ir.IntegerType
    ir.register_type_caster(ir.IntegerType.static_typeid, replace=True)(Wide)
    assert type(value.type) is Wide
