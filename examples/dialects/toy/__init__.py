"""A compiler for the language of MLIR's Toy tutorial, from its IR to running code."""

from .compiler import STAGES, compile_to, execute
from .dialect import Toy

__all__ = ["STAGES", "Toy", "compile_to", "execute"]
