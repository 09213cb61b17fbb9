"""Dialects to and from IRDL, MLIR's own language for defining them.

Each function imports its work when it is first called, since few programs need it.
"""

from mlir import ir

from ..dialect import Dialect
from ..exchange.losses import IRDLWarning, Loss

__all__ = ["IRDLWarning", "Loss", "from_irdl", "to_irdl"]


def from_irdl(module: ir.Module) -> list[type[Dialect]]:
    """A class for each dialect in an IRDL module. The classes work in any context.

    An `irdl.c_pred` admits anything, and all such are listed in one `IRDLWarning`.
    """
    from .importing import import_dialects

    if not isinstance(module, ir.Module):
        raise TypeError(f"from_irdl() takes an ir.Module, but got {type(module).__name__}")
    dialects, losses = import_dialects(module)
    IRDLWarning.report(losses)
    return dialects


def to_irdl(dialect: type[Dialect], context: ir.Context | None = None) -> ir.Module:
    """The IRDL of a dialect and of those it refers to, in that, the current or a new context.

    What IRDL cannot say is loosened, and listed in one `IRDLWarning`.
    """
    from .exporting import export

    module, losses = export([dialect], context)
    IRDLWarning.report(losses)
    return module


Dialect.to_irdl = classmethod(to_irdl)  # type: ignore[method-assign, assignment]
