"""The words of a format. Importing a module adds its directives."""

from . import custom, dictionaries, fields, functional_type, oilist, parameters  # noqa: F401
