"""The native module, and the check that it fits the installed MLIR."""

from . import compat  # noqa: F401

try:
    from ._module import *  # noqa: F403
except ImportError as error:
    raise ImportError(
        "ext_dialects was not built for the MLIR that is installed, or was not built at all "
        f"({error.__cause__ or error}). Reinstall it, which also installs the MLIR bindings that "
        "it needs."
    ) from error
