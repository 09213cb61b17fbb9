"""The base class of dialects."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias
from weakref import WeakKeyDictionary

from mlir import ir

from .. import _native
from .._native._module.rules import RuleSet
from ..definition import operation, parametric
from ..definition.namespace import Namespace
from ..rewrite.patterns import RewritePatternSet
from ..rules import RewriteRule, Rule
from ..runtime.callbacks import check_class
from . import loading

_NAMESPACE = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")
HOOKS = frozenset(
    (
        "get_canonicalization_patterns",
        "materialize_call_conversion",
        "materialize_constant",
        "populate_llvm_conversion",
        "upgrade",
        "verify_attribute",
    )
)


@functools.cache
def stock_names() -> frozenset[str]:
    registry = ir.get_dialect_registry()  # type: ignore[attr-defined, no-untyped-call]
    return frozenset(_native.dialect_names(registry))


def _check_namespace(cls: type, name: object) -> None:
    if not (isinstance(name, str) and _NAMESPACE.fullmatch(name)):
        raise ValueError(
            f"{cls.__name__}: a dialect's name must be an ASCII identifier with no dots, but got "
            f"{name!r}"
        )
    if name in stock_names():
        raise ValueError(f"{cls.__name__}: '{name}' is the name of one of MLIR's own dialects")


def _check_version(cls: type, version: object) -> None:
    if version is None:
        if hasattr(cls, "upgrade"):
            raise TypeError(f"{cls.__name__}: upgrade is never called without version=")
    elif type(version) is not int or not 0 <= version < 2**63:
        raise ValueError(f"{cls.__name__}: version= must be a whole number, but got {version!r}")


class Dialect(Namespace):
    """The base of dialects: `class Demo(Dialect, name="demo")`.

    Other class keywords: `properties=True` keeps attributes as properties, and `dependencies=[...]`
    lists dialects, as classes or stock names, to load with this one. With `version=`, bytecode
    records that number, and a static `upgrade(root, version)` is given what older versions wrote.
    `keeps_unknown=True` reads types and attributes that it lacks as opaque ones.
    """

    if TYPE_CHECKING:
        Operation: TypeAlias = operation.Operation
        Type: TypeAlias = parametric.Type
        Attribute: TypeAlias = parametric.Attribute

        # The irdl package adds it.
        @classmethod
        def to_irdl(cls, context: ir.Context | None = None) -> ir.Module: ...

        # The ods package adds it.
        @classmethod
        def to_ods(cls) -> str: ...

    operations: ClassVar[list[type[operation.Operation]]]
    types: ClassVar[list[type[parametric.Type]]]
    attributes: ClassVar[list[type[parametric.Attribute]]]

    _keeps_unknown: ClassVar[bool]
    _version: ClassVar[int | None]
    _rules: ClassVar[list[RewriteRule]]
    _rule_sets: ClassVar[WeakKeyDictionary[ir.Context, RuleSet]]

    def __init_subclass__(
        cls,
        *,
        name: str | None = None,
        properties: bool = False,
        version: int | None = None,
        keeps_unknown: bool = False,
        dependencies: Iterable[type[Dialect] | str] = (),
        is_base: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init_subclass__(**kwargs)
        if is_base:
            return
        _check_namespace(cls, name)
        assert name
        check_class(cls, HOOKS)
        cls.DIALECT_NAMESPACE = cls.name = name
        _check_version(cls, version)
        cls._version = version
        cls.operations, cls.types, cls.attributes = [], [], []
        cls._properties, cls._keeps_unknown = bool(properties), bool(keeps_unknown)
        cls._dependencies = [dependencies] if isinstance(dependencies, str) else list(dependencies)
        for dependency in cls._dependencies:
            if dependency not in stock_names() and not hasattr(dependency, "_by_name"):
                raise TypeError(
                    f"{cls.__name__}: a dependency must be a Dialect class or a stock dialect's "
                    f"name, but got {dependency!r}"
                )
        cls._rules, cls._by_name, cls._redefined = [], {}, {}
        cls._field_cache, cls._readings = {}, {}
        cls._rule_sets = WeakKeyDictionary()
        for base in (operation.Operation, parametric.Type, parametric.Attribute):
            members = {
                "__module__": cls.__module__,
                "__qualname__": f"{cls.__qualname__}.{base.__name__}",
            }
            setattr(cls, base.__name__, type(base.__name__, (base,), members, dialect=cls))

    @classmethod
    def load(cls, context: ir.Context | None = None) -> None:
        """Loads the dialect, and those it refers to, into that or the current context.

        Repeating it is harmless, and registers the classes defined since.
        """
        loading.load(cls, context)

    @classmethod
    def rule(cls, function: Callable[..., Rule] | RewriteRule) -> RewriteRule:
        """Like `rules.rule`, and adds the rule to `canonicalize` wherever the dialect is loaded."""
        if not hasattr(cls, "DIALECT_NAMESPACE"):
            raise TypeError("use the rule decorator of a subclass of Dialect")
        new = function if isinstance(function, RewriteRule) else RewriteRule(function)
        new._require_one_to_one()
        cls._rules = [old for old in cls._rules if old is not new and not new._redefines(old)]
        cls._rules.append(new)
        cls._rule_sets.clear()
        # No dialect can be loaded once a pass is running.
        needed = dict.fromkeys(new._dialects)
        cls._dependencies += [each for each in needed if each not in (cls, *cls._dependencies)]
        return new

    @classmethod
    def _add_patterns(cls, patterns: RewritePatternSet, context: ir.Context) -> None:
        if hook := getattr(cls, "get_canonicalization_patterns", None):
            _native.ran(hook(patterns))
        if (rules := cls._rule_sets.get(context)) is None:
            compiled = [rule._compile_if_needed(context) for rule in cls._rules]
            rules = RuleSet([rule for rule in compiled if rule is not None])
            # Any other may get its ops later.
            if None not in compiled:
                cls._rule_sets[context] = rules
        patterns._add_rules(rules)
