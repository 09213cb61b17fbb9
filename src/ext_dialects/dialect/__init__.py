"""`Dialect`, and loading its classes into a Context."""

from .base import Dialect
from .loading import DialectAlreadyLoadedError
from .op_definition import DynamicOpDefinition

__all__ = ["Dialect", "DialectAlreadyLoadedError", "DynamicOpDefinition"]
