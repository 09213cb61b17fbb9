from collections.abc import Callable
from typing import Any

from . import DialectHandle

def set_layout(
    dialect: DialectHandle, cls: type, fn: Callable[[Any], tuple[int, int]], /
) -> None: ...
