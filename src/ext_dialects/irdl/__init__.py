"""Dialects to and from IRDL, MLIR's own language for defining them."""

from ..exchange.losses import IRDLWarning, Loss
from .exporting import to_irdl
from .importing import from_irdl

__all__ = ["IRDLWarning", "Loss", "from_irdl", "to_irdl"]
