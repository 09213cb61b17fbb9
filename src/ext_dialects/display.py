"""Tells Jupyter how to show our objects. The code for that is imported when it first asks."""

from .dialect import Dialect
from .rewrite import PatternProfile
from .runtime.stock import add_member, ir


def _repr_mimebundle_(self: object, /, **options: object) -> dict[str, str] | None:
    from .notebook.views import view

    return view(self)


for _cls in (ir.Module, ir.Operation, ir.OpView, PatternProfile):
    add_member(_cls, "_repr_mimebundle_", _repr_mimebundle_)
# Of a class, IPython calls only class methods.
add_member(Dialect, "_repr_mimebundle_", classmethod(_repr_mimebundle_))
