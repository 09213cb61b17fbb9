"""Custom syntax: `assembly_format`, its custom directives, and names for results."""

from .._native._module import assembly as _native_assembly
from . import aliases  # noqa: F401 (it gives `get_alias` its effect)
from .names import result_names
from .syntax import Syntax

AsmParser = _native_assembly.AsmParser
AsmPrinter = _native_assembly.AsmPrinter
ParseError = _native_assembly.ParseError
Unresolved = _native_assembly.Unresolved

__all__ = ["AsmParser", "AsmPrinter", "ParseError", "Syntax", "Unresolved", "result_names"]
