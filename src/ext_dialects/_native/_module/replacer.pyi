from collections.abc import Callable
from typing import Any

def replace(root: object, fn: Callable[[Any], object], /) -> None: ...
