"""Dialects whose classes behave as those of `mlir.dialects.ext` do."""

from __future__ import annotations

import weakref
from inspect import Parameter
from typing import Any, ClassVar

from mlir import ir

from .. import _native, dialect
from .._native._module import upstream as native
from .._native._module.conversion import OpAdaptor
from ..definition.description import Description
from ..definition.fields import Arity, Field, Kind
from ..definition.operation import OpDescription
from ..definition.trait import UNLISTED, Trait
from ..runtime.contexts import resolve_context
from .earlier import infer_last_results
from .irdl import IrdlModule
from .members import HasTrait


class Dialect(dialect.Dialect, is_base=True):
    """The base of dialects: `class Demo(Dialect, name="demo")`."""

    _free_names = frozenset(("block", "location", "match", "name", "parent"))
    _mlir_module = IrdlModule()
    _contexts: ClassVar[weakref.WeakSet[ir.Context]]
    """Where `load()` has been called. Being loaded for another dialect's sake does not count."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._contexts = weakref.WeakSet()

    @classmethod
    def load(
        cls, context: ir.Context | None = None, *, register: bool = True, reload: bool = False
    ) -> None:
        """Loads the dialect into the current context, or raises if that has been done.

        With `context` or `reload`, repeating it is harmless. Classes are always registered.
        """
        target = resolve_context(context, f"loading {cls.__name__}")
        if context is None and not reload and target in getattr(cls, "_contexts", ()):
            raise dialect.DialectAlreadyLoadedError(
                f"Dialect '{cls.name}' has already been loaded in this Context"
            )
        super().load(target)
        cls._contexts.add(target)

    @classmethod
    def _adapt_fields(cls, fields: tuple[Field, ...]) -> tuple[Field, ...]:
        return infer_last_results(
            [x._replace(reads_as_type=False, kw_only=x.kw_only or not x.required) for x in fields]
        )

    @classmethod
    def _adapt_parameter(cls, parameter: Parameter) -> Parameter:
        empty = Parameter.empty
        is_optional = parameter.kind is Parameter.KEYWORD_ONLY and parameter.default is not empty
        return parameter.replace(annotation=empty, default=None if is_optional else empty)

    @classmethod
    def _register(cls, description: Any) -> None:
        super()._register(description)
        if isinstance(description, OpDescription):
            op = description.cls
            op._op_name = description.name
            op.Adaptor = type("Adaptor", (OpAdaptor,), {"OPERATION_NAME": description.full_name})
            if "has_trait" not in vars(op):
                op.has_trait = HasTrait()


def _kinds_with_one_varying(op: Description) -> list[Kind]:
    return [
        kind
        for kind in (Kind.OPERAND, Kind.RESULT)
        if sum(x.arity is not Arity.SINGLE and not x.same_size for x in op.fields_of(kind)) == 1
    ]


class _SegmentSizes(Trait):
    """The constructor writes segment sizes even for one optional or variadic field."""

    @classmethod
    def _is_implied_by(cls, description: Description) -> bool:
        return (
            isinstance(description, OpDescription)
            and issubclass(description.dialect or object, Dialect)
            # Main has no formats, and `attr-dict` would print the sizes.
            and not getattr(description.cls, "assembly_format", None)
            and bool(_kinds_with_one_varying(description))
        )

    def _check(self, op: OpDescription) -> None:
        for kind in _kinds_with_one_varying(op):
            op.describe_segments(kind)

    def _apply(self, handle: _native.OpDefinitionHandle, op: OpDescription) -> None:
        native.write_segment_sizes(handle)


UNLISTED.append(_SegmentSizes)
