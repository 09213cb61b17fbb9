"""Imports the stock bindings, which loads the libraries that the native module links against."""

import importlib
import sys
from types import ModuleType


class _LazyNumpy(ModuleType):
    """`mlir.ir` imports NumPy for a few attribute builders, which doubles the time it takes."""

    def withdraw(self) -> None:
        if sys.modules.get("numpy") is self:
            del sys.modules["numpy"]

    def __getattr__(self, name: str) -> object:
        self.withdraw()
        return getattr(importlib.import_module("numpy"), name)


_stand_in = _LazyNumpy("numpy")
sys.modules.setdefault("numpy", _stand_in)
try:
    import mlir.ir  # noqa: F401
finally:
    _stand_in.withdraw()
