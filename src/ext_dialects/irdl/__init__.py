"""Dialects to and from IRDL, MLIR's own language for defining them."""

from .exporting import to_irdl
from .importing import from_irdl
from .losses import IRDLWarning, Loss

__all__ = ["IRDLWarning", "Loss", "from_irdl", "to_irdl"]
