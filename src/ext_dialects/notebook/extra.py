"""The libraries of the `notebook` extra, which may not be installed."""

from importlib.util import find_spec


class MissingExtra(ImportError):
    pass


def require(*modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtra(
                f"'{module}' is not installed. It comes with the 'notebook' extra of "
                'ext-dialects: run `pip install ".[notebook]"` in a clone',
                name=module,
            )
