from collections.abc import Sequence

import pytest
from mlir import ir
from mlir.dialects.transform import interpreter
from support import new_dialect, run_passes

from ext_dialects import MemoryEffectsOpInterface, Operand, Result, transform
from ext_dialects.transform import (
    TransformOpInterface,
)

ALIASES = "!op = !transform.any_op\n!value = !transform.any_value\n!param = !transform.any_param\n"
PAYLOAD = """
func.func @f(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %unused = arith.constant 2 : i32
  %sum = arith.addi %x, %one : i32
  return %sum : i32
}
func.func private @g(%x: i32) {
  return
}"""
UNCHANGED = ["arith.constant", "arith.constant", "arith.addi"]
STEP = '%out = "t.step"(%adds) : (!op) -> !op\n'


class Modifies(MemoryEffectsOpInterface):
    @staticmethod
    def get_effects(op):
        reads = transform.only_reads_handle(op.op_operands)
        return reads + transform.produces_handle(op.results) + transform.modifies_payload()


def define(apply, effects=Modifies, **members):
    """Loads "t.step", which calls `apply`, and "t.see", which logs its operands' payload."""
    dialect = new_dialect()
    seen = []

    class Fields(dialect.Operation):
        ins: Sequence[Operand]
        outs: Sequence[Result]

    traits = [TransformOpInterface, *([effects] if effects else [])]
    type("Step", (Fields,), {"apply": apply, **members}, name="step", traits=traits)

    class See(Fields, name="see", traits=[TransformOpInterface, Modifies]):
        def apply(self, rewriter, results, state):
            for handle in self.ins:
                if "value" in str(handle.type):
                    seen.append([str(value.type) for value in state.get_payload_values(handle)])
                elif "param" in str(handle.type):
                    seen.append([str(param) for param in state.get_params(handle)])
                else:
                    seen.append([op.operation.name for op in state.get_payload_ops(handle)])

    dialect.load()
    return seen


def script(body):
    return f"""
    module attributes {{transform.with_named_sequence}} {{
      transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
        %adds = transform.structured.match ops{{["arith.addi"]}} in %root : (!op) -> !op
        %funcs = transform.structured.match ops{{["func.func"]}} in %root : (!op) -> !op
        {body}
        transform.yield
      }}
    }}"""


def call(body, payload=None):
    payload = payload or ir.Module.parse(PAYLOAD)
    schedule = ir.Module.parse(ALIASES + script(body))
    interpreter.apply_named_sequence(payload, schedule.body.operations[0], schedule)
    return payload


def as_pass(body):
    module = run_passes(ir.Module.parse(ALIASES + PAYLOAD + script(body)), "transform-interpreter")
    module.body.operations[len(module.body.operations) - 1].erase()
    return module


both_ways = pytest.mark.parametrize("run", [call, as_pass])
