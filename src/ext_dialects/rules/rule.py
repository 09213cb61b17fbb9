"""`Rule`, and the decorator that runs a rule's function."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from mlir import ir

from .._native._module import rules as native
from .._native._module.rules import ExprKind
from ..definition.annotations import AnnotationReader, Readings
from ..definition.constraints import ANYTHING, AnyAttribute, Each
from ..definition.fields import NO_DEFAULT, Arity, Kind, read_field
from ..rewrite.patterns import NativePattern, check_benefit, name_of_function
from ..runtime.callbacks import check_callback
from ..runtime.lazy_annotations import signature
from .compiler import Compiler
from .constants import Constants
from .numbers import Float, Int
from .symbols import (
    Condition,
    EntitySymbol,
    RegionSymbol,
    Symbol,
    TypeGroup,
    ValueGroup,
    ValueSymbol,
    Variable,
    call,
)
from .terms import OpShape, Results
from .tracing import Tracer

_NUMBERS: dict[object, type[Symbol]] = {Int: Int, int: Int, Float: Float, float: Float}


class Rule:
    """Replaces the op `pattern` with `to`: a value, an op, or a list with one for each result.

    `when` is a condition, or a function whose parameters are named after the rule's variables.
    """

    def __init__(
        self,
        pattern: object,
        *,
        to: object,
        when: object = None,
        benefit: int = 1,
    ) -> None:
        is_op = isinstance(pattern, ValueSymbol) and pattern._kind is ExprKind.RESULT
        if not (is_op or isinstance(pattern, Results)):
            raise TypeError(
                f"the left side of a Rule must be an op, built in a function under @rule, but got "
                f"{pattern!r}"
            )
        payload = pattern._payload  # type: ignore[attr-defined]
        self._root: OpShape = payload[0] if is_op else payload
        if self._root.name is None:
            raise TypeError("the left side of a Rule must be a particular op, not Constant(...)")
        if is_op and payload[1] is not None and self._root.num_results != 1:
            raise TypeError(f"the left side of a Rule must be all of {self._root}, not one result")
        if to is None or callable(to):
            raise TypeError(
                f"to= must be a value, an op or a list of them, but got {to!r}; [] erases an op "
                "with no results, and call() computes an attribute in Python"
            )
        if not (when is None or isinstance(when, Condition) or callable(when)):
            raise TypeError(f"when= must be a condition or a function, but got {when!r}")
        self._to = to
        self._when: Any = when
        self._benefit = check_benefit(benefit)


def _variable(reader: AnnotationReader, name: str, annotation: Any) -> Symbol:
    annotation = ir.Value if annotation is inspect.Parameter.empty else reader.resolve(annotation)
    if isinstance(annotation, type) and annotation in _NUMBERS:
        return _NUMBERS[annotation](None, payload=Variable(name))
    field = read_field(reader, name, annotation, NO_DEFAULT, is_parameter=False)
    constraint, is_single = field.constraint, field.arity is Arity.SINGLE
    cls: type[Symbol] = EntitySymbol
    if field.kind is Kind.OPERAND:
        cls = ValueSymbol if is_single else ValueGroup
    elif field.kind is Kind.REGION:
        if not is_single:
            raise TypeError("a variable captures one region; annotate it with Region alone")
        cls = RegionSymbol
    elif field.kind is not Kind.ATTRIBUTE:
        raise TypeError(f"a variable cannot be a {field.kind.name.lower()}")
    elif isinstance(constraint, Each) and not constraint.children[0].can_be_attribute:
        cls, constraint = TypeGroup, constraint.children[0]
    elif isinstance(constraint, AnyAttribute):
        constraint = ANYTHING
    return cls(None, payload=Variable(name, constraint, not is_single))


def _variables(function: Callable[..., object]) -> dict[str, Symbol]:
    """A symbol for each parameter that has no default."""
    scope = getattr(function, "__globals__", {})
    reader = AnnotationReader(lambda text: eval(text, scope), is_final=True)
    variables = {}
    for name, parameter in signature(function).parameters.items():
        try:
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError("it must be possible to pass it by name")
            if parameter.default is parameter.empty:
                variables[name] = _variable(reader, name, parameter.annotation)
        except (TypeError, NameError) as error:
            raise TypeError(f"parameter '{name}': {error}") from None
    return variables


def _guard(function: Callable[..., object], variables: dict[str, Symbol]) -> Condition:
    arguments = []
    for name, parameter in signature(function).parameters.items():
        if parameter.default is not parameter.empty and name not in variables:
            break
        if name not in variables or parameter.kind > parameter.POSITIONAL_OR_KEYWORD:
            raise TypeError(
                f"the parameters of a when= function must be variables of the rule, but got "
                f"'{parameter}'"
            )
        arguments.append(variables[name])
    condition: Condition = call(function, *arguments)
    return condition


class RewriteRule(NativePattern):
    """What `@rule` makes of a function. It belongs to no Context."""

    def __init__(self, function: Callable[..., Rule]) -> None:
        if not callable(function):
            raise TypeError(f"@rule needs a function that returns a Rule, but got {function!r}")
        self.name = name_of_function(function)
        check_callback(function, f"the rule '{self.name}'")
        self.__doc__ = function.__doc__
        self._code = getattr(function, "__code__", None)
        self._compiled: WeakKeyDictionary[ir.Context, native.CompiledRule] = WeakKeyDictionary()
        # It is compiled again for each context.
        self._readings: Readings = {}
        try:
            variables = _variables(function)
            rule = native.run_traced(Tracer(), functools.partial(function, **variables))
            if not isinstance(rule, Rule):
                raise TypeError(f"the function must return a Rule, but returned {rule!r}")
            self._rule = rule
            self._when = _guard(rule._when, variables) if callable(rule._when) else rule._when
            constants = Constants(None, self._readings)
            compiler = Compiler(constants, rule._root)
            compiler.compile(rule._to, self._when, rule._benefit)
        except Exception as error:
            error.add_note(f"in rule '{self.name}'")
            raise
        self.root: str = rule._root.name or ""
        self._needs_conversion = compiler.has_parts
        ops = [shape for shape in compiler.ops if shape.name]
        self._matched = [shape for shape in ops if compiler.ops[shape] < len(compiler.matchers)]
        self._ops = ops + compiler.terminators
        self._dialects = constants.dialects + [
            shape.cls._description.dialect if shape.cls else str(shape.name).partition(".")[0]
            for shape in self._ops[len(self._matched) :]
        ]

    def _compile_if_needed(self, context: ir.Context) -> native.CompiledRule | None:
        """None if the context lacks an op of the left side."""
        if (compiled := self._compiled.get(context)) is not None:
            return compiled
        if all(context.is_registered_operation(str(shape.name)) for shape in self._matched):
            return self._compile(context)
        return None

    def _compile(self, context: ir.Context) -> native.CompiledRule:
        if (compiled := self._compiled.get(context)) is not None:
            return compiled
        rule = self._rule
        try:
            for shape in self._ops:
                if shape.cls:
                    native.require_op(context, shape.cls)
                elif not context.is_registered_operation(str(shape.name)):
                    raise ValueError(f"{shape} is not loaded in this Context; load its dialect")
            with context, ir.Location.unknown(context):
                compiler = Compiler(Constants(context, self._readings), rule._root)
                program = compiler.compile(rule._to, self._when, rule._benefit)
                compiled = self._compiled[context] = native.compile(context, self.name, program)
        except Exception as error:
            error.add_note(f"in rule '{self.name}'")
            raise
        return compiled

    def _redefines(self, other: RewriteRule) -> bool:
        """Whether it comes from running the definition of `other` again, as in a notebook."""
        is_alike = self.name == other.name and self._code is not other._code
        return (
            is_alike and self.root == other.root and self.name.isidentifier() and self.name != "_"
        )

    def __repr__(self) -> str:
        return f"<rule '{self.name}' on '{self.root}'>"


def rule(function: Callable[..., Rule]) -> RewriteRule:
    """Runs `function` once, with a symbol for each parameter, for `patterns.add(...)`."""
    return RewriteRule(function)
