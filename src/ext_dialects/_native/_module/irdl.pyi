from collections.abc import Sequence

from mlir import ir

from . import Constraint

def find_base(context: ir.Context, is_type: bool, name: str, /) -> ir.TypeID | None: ...
def explain_mismatch(
    checks: Sequence[tuple[str, Constraint, ir.Type | ir.Attribute]], /
) -> str: ...
