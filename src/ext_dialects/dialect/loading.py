"""Registers the descriptions of a dialect's classes in a context."""

from __future__ import annotations

import functools
from typing import Any, TypeVar

from mlir import ir

from .. import _native
from .._native._module.assembly import keep_unknown_as_text
from ..definition.constraints import NativeConstraints
from ..definition.description import Description
from ..definition.meaning import find_difference
from ..definition.namespace import Namespace
from ..definition.operation import OpDescription
from ..rewrite.patterns import collect_patterns
from ..rewrite.to_llvm import join_llvm_conversion
from ..runtime.contexts import collect_if_many, resolve_context
from ..traits.user import attach_verifiers


class DialectAlreadyLoadedError(RuntimeError):
    """A different dialect has this namespace in the context."""


_D = TypeVar("_D", bound=Namespace)


def descriptions_of(dialect: type[Namespace]) -> list[Description]:
    """Those of its types, its attributes and its ops, in that order."""
    classes: list[Any] = [*dialect.types, *dialect.attributes, *dialect.operations]
    return [cls._description for cls in classes]


def with_dependencies(root: type[_D]) -> list[type[_D]]:
    """`root`, and the Python dialects that it needs, directly or not."""
    dialects = [root]
    for dialect in dialects:
        needed = [each for each in dialect._dependencies if not isinstance(each, str)]
        for description in descriptions_of(dialect):
            for field in description.fields:
                needed += field.constraint._dialects
        dialects += [each for each in dict.fromkeys(needed) if each not in dialects]
    return dialects


def load(root: type[Namespace], context: ir.Context | None) -> None:
    if not hasattr(root, "DIALECT_NAMESPACE"):
        raise TypeError("call load() on a subclass of Dialect")
    context = resolve_context(context, f"loading '{root.name}'")
    collect_if_many()
    handles = {dialect: _open_dialect(dialect, context) for dialect in with_dependencies(root)}
    lowered = NativeConstraints(context)
    with ir.Location.unknown(context):
        # All are declared before any is defined, since they may refer to each other.
        undefined = [
            (declared, cls)
            for dialect, handle in handles.items()
            for cls in (*dialect.types, *dialect.attributes)
            if (declared := _declare(handle, cls))
        ]
        # A member of an enum may be the default of any other.
        undefined.sort(key=lambda pair: not pair[1]._description.holds_enum)
        for declared, cls in undefined:
            _lower_fields(cls._description, lowered)
            declared.define(lowered, getattr(cls, "verify_invariants", None))
            for trait in cls._description.traits:
                trait._apply_parametric(declared, cls._description)
        for dialect, handle in handles.items():
            for op in dialect.operations:
                if _native.find_op(context, op.OPERATION_NAME) is None:
                    _add_op(handle, op._description, lowered)
            for description in dialect._redefined.values():
                _follow_new_enums(handle, description, context)


def _declare(dialect: _native.DialectHandle, cls: Any) -> _native.ParametricHandle | None:
    interfaces = _native.InterfaceMap()
    for trait in cls._description.traits:
        trait._add_models(interfaces)
    return dialect.declare_parametric(cls, interfaces)


def _follow_new_enums(handle: _native.DialectHandle, new: Description, context: ir.Context) -> None:
    """A cell that is run again makes its enums again, and their members equal no old ones."""
    op = _native.find_op(context, new.full_name) if isinstance(new, OpDescription) else None
    loaded = (op.python_class if op else handle.loaded_parametric(new.cls))._description
    if loaded is not new and find_difference(loaded, new) is None:
        loaded.schema.use_codecs_of(new.schema)


def _open_dialect(dialect: Any, context: ir.Context) -> _native.DialectHandle:
    opened = _native.get_or_create_dialect(context, dialect.name, dialect, dialect._properties)
    if opened is None:
        raise DialectAlreadyLoadedError(
            f"cannot load {dialect.__name__}: a different dialect named '{dialect.name}' is in "
            "this Context; load it in a fresh one"
        )
    handle, is_new = opened
    dialect._was_loaded = True
    if is_new:
        for name in dialect._dependencies:
            if isinstance(name, str):
                context.get_dialect_descriptor(name)
        if dialect._keeps_unknown:
            keep_unknown_as_text(handle)
        if dialect._version is not None:
            upgrade = getattr(dialect, "upgrade", None)
            handle.set_version(dialect._version, upgrade, rank=len(with_dependencies(dialect)))
        if materialize := getattr(dialect, "materialize_constant", None):
            handle.set_materializer(materialize)
        if verify := getattr(dialect, "verify_attribute", None):
            handle.set_attribute_verifier(functools.wraps(verify)(lambda found: verify(*found)))
        if populate := getattr(dialect, "populate_llvm_conversion", None):
            join_llvm_conversion(handle, populate)
        handle.set_canonicalization_fn(collect_patterns(dialect._add_patterns))
    return handle


def _lower_fields(description: Description, lowered: NativeConstraints) -> None:
    for field in description.fields:
        try:
            lowered[field.constraint]
        except Exception as error:
            raise description.error(f"field '{field.name}': {error}") from error


def _add_op(dialect: _native.DialectHandle, op: OpDescription, lowered: NativeConstraints) -> None:
    cls = op.cls
    _lower_fields(op, lowered)
    handle = dialect.add_op(cls, lowered, _native.member_of(cls, "infer_return_types"))
    try:
        for trait in op.traits:
            trait._apply(handle, op)
    except BaseException:
        # MLIR cannot unregister the op, so keep it from passing as complete.
        handle.add_verifier(_reject_half_loaded, after_regions=False)
        raise
    attach_verifiers(handle, cls)
    if fold := _native.member_of(cls, "fold"):
        _native.set_fold(handle, fold)
    if hook := _native.member_of(cls, "get_canonicalization_patterns"):
        handle.set_canonicalization_fn(collect_patterns(lambda patterns, _: hook(patterns)))


def _reject_half_loaded(op: ir.OpView) -> None:
    raise _native.VerifyError("failed to load in this Context; fix its traits and use a fresh one")
