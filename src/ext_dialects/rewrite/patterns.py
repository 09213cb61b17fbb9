"""Sets of rewrite patterns."""

from __future__ import annotations

import abc
import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, cast, overload

from mlir import ir
from mlir.rewrite import FrozenRewritePatternSet

from .. import _native
from .._native._module import conversion
from .._native._module import rules as native_rules
from ..definition.loaded import name_of_op
from ..runtime.callbacks import check_callback
from ..runtime.contexts import resolve_context
from .type_converter import TypeConverter, check_converter

Roots: TypeAlias = str | type | Iterable[str | type]

# MLIR keeps the largest 16-bit value for patterns that never match.
_MAX_BENEFIT = 65534


def checked_op_name(op: str | type, context: ir.Context) -> str:
    """The name of an op, which `context` must be able to have."""
    name = name_of_op(op)
    if hasattr(op, "_description"):
        if not context.is_registered_operation(name):
            raise ValueError(f"'{name}' is not loaded in this Context; call load() on its dialect")
        native_rules.require_op(context, op)
    if not _native.allows_op(context, name):
        raise ValueError(f"the dialect '{name.partition('.')[0]}' has no op '{name}'")
    return name


def _names_of(roots: Roots, context: ir.Context) -> list[str]:
    is_many = isinstance(roots, Iterable) and not isinstance(roots, str | type)
    ops: Any = roots if is_many else [roots]
    if names := list(dict.fromkeys(checked_op_name(op, context) for op in ops)):
        return names
    raise ValueError("a pattern needs at least one root")


def name_of_function(fn: object) -> str:
    """What errors and statistics call a pattern."""
    name = getattr(fn, "__name__", None) or type(fn).__name__
    if name == "<lambda>" and (code := getattr(fn, "__code__", None)):
        return f"<lambda> at line {code.co_firstlineno}"
    return name


def check_benefit(benefit: int) -> int:
    if not isinstance(benefit, int) or not 0 <= benefit <= _MAX_BENEFIT:
        raise ValueError(
            f"a benefit must be an integer from 0 to {_MAX_BENEFIT}, but got {benefit!r}"
        )
    return benefit


class NativePattern(abc.ABC):
    """What a set needs of a rule."""

    _needs_conversion = False

    def _require_one_to_one(self) -> None:
        if self._needs_conversion:
            raise TypeError(
                f"{self!r} has a list of values for one operand or result, so add it with "
                "add_conversion()"
            )

    @abc.abstractmethod
    def _compile(self, context: ir.Context) -> native_rules.CompiledRule: ...


class _Rules(list[native_rules.CompiledRule]):
    """Those that were added one after another, which can share an index."""

    def __call__(self, native: _native.PatternSet) -> None:
        native_rules.RuleSet(self).add_to(native)


class RewritePatternSet:
    """Patterns for one context. Of those that match an op, the highest benefit goes first."""

    _add_function: Callable[..., None] = staticmethod(_native.PatternSet.add)

    def __init__(self, context: ir.Context | None = None) -> None:
        self.context = resolve_context(context, "a RewritePatternSet")
        self._entries: list[Callable[[_native.PatternSet], None]] = []

    @overload
    def add(self, root: NativePattern, /) -> None: ...

    @overload
    def add(
        self,
        root: Roots,
        fn: Callable[[Any, _native.PatternRewriter], object],
        benefit: int = 1,
    ) -> None: ...

    def add(self, root: Any, fn: Any = None, benefit: int = 1) -> None:
        """Adds a rule, or `fn(op, rewriter)` for ops of that class or name, or of a list of them.

        A function matches by changing the IR.
        """
        if isinstance(root, NativePattern):
            if fn is not None or benefit != 1:
                raise TypeError(f"add {root!r} by itself; Rule(...) takes its benefit")
            root._require_one_to_one()
            if not (self._entries and isinstance(self._entries[-1], _Rules)):
                self._entries.append(_Rules())
            return cast(_Rules, self._entries[-1]).append(root._compile(self.context))
        if fn is None and not isinstance(root, str | type):
            raise TypeError(
                f"expected a function under @rule, or a root and a function, but got {root!r}"
            )
        roots = _names_of(root, self.context)
        check_callback(fn, f"the pattern for '{roots[0]}'")
        options = (fn, check_benefit(benefit), name_of_function(fn))
        self._add_for_each(roots, self._add_function, options)

    @overload
    def add_conversion(self, root: NativePattern, type_converter: TypeConverter, /) -> None: ...

    @overload
    def add_conversion(
        self,
        root: Roots,
        fn: Callable[[Any, Any, TypeConverter, _native.PatternRewriter], object],
        type_converter: TypeConverter,
        benefit: int = 1,
    ) -> None: ...

    def add_conversion(
        self, root: Any, fn: Any = None, type_converter: Any = None, benefit: int = 1
    ) -> None:
        """Adds `fn(op, adaptor, converter, rewriter)`, which matches by changing `op`.

        Or adds a rule, which sees the root's converted operands and gives its converted types.
        """
        if isinstance(root, NativePattern):
            if (fn is not None and type_converter is not None) or benefit != 1:
                raise TypeError(f"add {root!r} with only a TypeConverter")
            converter = check_converter(type_converter if fn is None else fn)
            rule = root._compile(self.context)
            return self._entries.append(
                functools.partial(native_rules.add_conversion, rule, converter)
            )
        roots = _names_of(root, self.context)
        converter = check_converter(type_converter)
        check_callback(fn, f"the conversion of '{roots[0]}'")
        options = (fn, converter, check_benefit(benefit), name_of_function(fn))
        self._add_for_each(roots, conversion.add_pattern, options)

    def add_structural_conversions(self, type_converter: TypeConverter) -> None:
        """Adds patterns that convert the types of functions, calls, returns, branches and `scf`."""
        if check_converter(type_converter)._is_for_llvm:
            # They would hide memrefs from the stock patterns, and so change how they are passed.
            raise ValueError("convert-to-llvm has its own patterns for functions and branches")
        self._entries.append(
            lambda native: conversion.add_structural_patterns(native, type_converter)
        )

    def add_type_conversions(self, type_converter: TypeConverter) -> None:
        """Adds those, and one that rebuilds any other op with its types converted."""
        self.add_structural_conversions(type_converter)
        self._entries.append(lambda native: conversion.add_type_patterns(native, type_converter))

    def freeze(self) -> FrozenRewritePatternSet:
        """The patterns so far, ready for a driver. The set can still be added to."""
        return self._build().freeze()

    def _add_for_each(
        self, roots: list[str], add: Callable[..., None], options: tuple[object, ...]
    ) -> None:
        def entry(native: _native.PatternSet) -> None:
            for root in roots:
                add(native, root, *options)

        self._entries.append(entry)

    def _add_rules(self, rules: native_rules.RuleSet) -> None:
        self._entries.append(rules.add_to)

    def _build(self) -> _native.PatternSet:
        native = _native.PatternSet(self.context)
        for entry in self._entries:
            entry(native)
        return native


def collect_patterns(
    hook: Callable[[RewritePatternSet, ir.Context], object],
) -> Callable[[ir.Context], _native.PatternSet]:
    """A canonicalization hook in the form that the native module calls."""

    def collect(context: ir.Context) -> _native.PatternSet:
        patterns = RewritePatternSet(context)
        _native.ran(hook(patterns, context))
        return patterns._build()

    return collect
