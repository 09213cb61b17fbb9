"""Writes a constraint as a C++ test that accepts at least as much."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from mlir import ir

from ...definition import constraints as c
from ...definition import measures
from ...definition.conditions import Bits, Condition
from ...definition.enums import stored_value
from ...definition.families import base_name
from ...definition.fields import Arity
from .output import Output
from .storage import ATTRIBUTE, FLOAT, TYPE, Parameters, Sort, Storage, builtin_class, shared_core
from .text import literal
from .values import make_entity

TRUE = "true"
Part = tuple[c.Constraint, str, Storage]
"""A constraint, the C++ for what must satisfy it, and how that is held."""

_METHODS = {"index": "isIndex", "bf16": "isBF16", "tf32": "isTF32"} | {
    f"f{width}": f"isF{width}" for width in (16, 32, 64, 80, 128)
}


def isa(cls: str, x: str) -> str:
    return f"::llvm::isa<{cls if '::' in cls else f'::mlir::{cls}'}>({x})"


def cast(cls: str, x: str) -> str:
    return f"::llvm::cast<{cls if '::' in cls else f'::mlir::{cls}'}>({x})"


def all_of(tests: Iterable[str]) -> str:
    return " && ".join(dict.fromkeys(each for each in tests if each != TRUE)) or TRUE


def any_of(tests: Iterable[str]) -> str:
    unique = list(dict.fromkeys(tests))
    if TRUE in unique or len(unique) == 1:
        return TRUE if TRUE in unique else unique[0]
    # What they all begin with is said once, as far as no string or lambda can hide an `&&` in it.
    first = unique[0].partition(" && ")[0] + " && "
    if (
        first[0] != "("
        and not re.search(r'["{]|!\(', first)
        and all(x.startswith(first) for x in unique)
    ):
        return first + any_of(each.removeprefix(first) for each in unique)
    return "(" + " || ".join(f"({x})" if " && " in x else x for x in unique) + ")"


def _limits(condition: measures.Measured, x: str) -> str:
    limits = {">=": condition.min, "<=": condition.max, "!=": condition.but}
    among = [any_of(f"{x} == {each}" for each in condition.among)] if condition.among else []
    return all_of([*among, *(f"{x} {sign} {n}" for sign, n in limits.items() if n is not None)])


class Predicates:
    def __init__(self, out: Output, parameters: Parameters) -> None:
        self._out, self._parameters = out, parameters
        self._unchecked: list[str] = []
        self._depth = 0

    def write(self, constraint: c.Constraint, x: str, held: Storage, field: str) -> str:
        """Reports what it does not check. Type variables are left to the op's traits."""
        return self.narrowing([constraint], c.ANYTHING, x, held, field)

    def narrowing(
        self, parts: Iterable[c.Constraint], core: c.Constraint, x: str, held: Storage, field: str
    ) -> str:
        """The same, for what is known to satisfy `core`."""
        self._unchecked = []
        test = all_of(self._test(each, x, held, core) for each in parts)
        for summary in self._unchecked:
            self._out.lose(field, f"constraint: does not check that it is {summary}")
        return test

    def parts(self, constraint: c.Constraint, x: str) -> Iterator[Part]:
        """The parameters of `x`, which is of the constraint's class, that C++ can get."""
        if isinstance(constraint, c.Parametric) and (cls := self._out.cpp_class(constraint.cls)):
            parameters = self._parameters[constraint.cls._description]
            for child, each in zip(constraint.children, parameters, strict=False):
                yield child, f"{cast(cls, x)}.{each.getter}", each.storage
        elif isinstance(constraint, c.Base) and constraint.children and constraint.family:
            family, children = constraint.family, constraint.children
            whole = cast(builtin_class(constraint.cls, family) or "", x)
            if family.ends_with_type:
                getter = "getElementType" if constraint.can_be_type else "getType"
                if family.num_lists:
                    yield children[0], f"{whole}.getShape()", Storage(Sort.VALUE, "int64_t", True)
                yield children[-1], f"{whole}.{getter}()", TYPE
            elif constraint.cls is not ir.ArrayAttr:
                getters = ["getInputs", "getResults"] if len(children) == 2 else ["getTypes"]
                for child, getter in zip(children, getters, strict=True):
                    yield child, f"{whole}.{getter}()", TYPE._replace(is_list=True)

    def _loosen(self, constraint: c.Constraint) -> str:
        self._unchecked.append(str(self._out.native[constraint]))
        return TRUE

    def _test(self, it: c.Constraint, x: str, held: Storage, core: c.Constraint) -> str:
        if isinstance(it, c.Anything):
            return TRUE
        if isinstance(it, c.Absent):
            return f"!{x}"
        if isinstance(it, c.AnyOf):
            return any_of(self._test(each, x, held, core) for each in it.children)
        if isinstance(it, c.Enumeration) and held.enum and not held.is_list:
            allowed = {getattr(each, "value", None) for each in it.children[0].children}
            members = [each for each in it.cls if stored_value(each) in allowed]
            is_all = None in allowed or len(members) == len(it.cls)
            return TRUE if is_all else any_of(f"{x} == {held.enum.value(m)}" for m in members)
        if isinstance(it, c.AllOf | c.Variable | c.Enumeration):
            core = shared_core(it) if isinstance(it.core, c.Base) else core
            return all_of(self._test(each, x, held, core) for each in it.children)
        if isinstance(it, measures.Not):
            count = len(self._unchecked)
            inner = self._test(it.children[0], x, held, core)
            # To rule out what has been loosened would be to reject too much.
            is_exact = count == len(self._unchecked)
            del self._unchecked[count:]
            return f"!({inner})" if is_exact else self._loosen(it)
        if held.is_list:
            return self._list(it, x, held._replace(is_list=False))
        if held.sort is Sort.VALUE:
            return self._value(it, x, held)
        if isinstance(it, c.Wrapped):
            return self._test(it.children[0], x, held, c.ANYTHING)
        if held.sort is Sort.ATTRIBUTE and not it.can_be_attribute:
            inner = self._test(it, f"{cast('TypeAttr', x)}.getValue()", TYPE, core)
            return all_of([isa("TypeAttr", x), inner])
        if held.sort is Sort.TYPE and not it.can_be_type:
            return "false"
        if isinstance(it, Condition):
            return self._condition(it, x, held, core) or self._loosen(it)
        return self._entity(it, x, held)

    def _entity(self, it: c.Constraint, x: str, held: Storage) -> str:
        if isinstance(it, c.Exact | c.Printed | c.Plain):
            return self._equals(self._out.native.build(it), x)
        if isinstance(it, measures.IsA):
            return self._is_named(it.name, x)
        if isinstance(it, c.Each) or (isinstance(it, c.Base) and it.cls is ir.ArrayAttr):
            return all_of([isa("ArrayAttr", x), self._list(it, cast("ArrayAttr", x), ATTRIBUTE)])
        if isinstance(it, c.Parametric):
            cls = self._out.cpp_class(it.cls)
            if not cls and set(it.children) - {c.ANYTHING}:
                self._loosen(it)
            name = "!#"[it.can_be_attribute] + it.cls._description.full_name
            tests = [isa(cls, x) if cls else self._is_named(name, x)]
            for (child, part, storage), field in zip(self.parts(it, x), it.cls._description.fields):  # noqa: B905
                tests.append(self._optional(child, part, storage, field.arity is Arity.OPTIONAL))
            return all_of(tests)
        if not isinstance(it, c.Base):
            return self._loosen(it)
        if it.cls is ir.Type:
            return TRUE
        if it.cls is ir.IntegerType and it.family:
            return f"{x}.is{it.family.name}()"
        if not (cls := builtin_class(it.cls, it.family)):
            name = base_name(it.cls) or ""
            return self._is_named(name, x) if name else self._loosen(it)
        return all_of([isa(cls, x), *(self._test(*y, c.ANYTHING) for y in self.parts(it, x))])

    def _optional(self, it: c.Constraint, x: str, held: Storage, may_lack: bool) -> str:
        """The test of a parameter, which is null where it is absent."""
        if not may_lack or isinstance(it, c.Anything | c.Absent):
            return self._test(it, x, held, c.ANYTHING)
        if isinstance(it, c.AnyOf):
            return any_of(self._optional(each, x, held, True) for each in it.children)
        value = f"(*{x})" if held.sort is Sort.VALUE else x
        return all_of([f"static_cast<bool>({x})", self._test(it, value, held, c.ANYTHING)])

    def _is_named(self, name: str, x: str) -> str:
        """It needs no header of the other dialect."""
        sort = "Type" if name[0] == "!" else "Attribute"
        return f"{x}.getAbstract{sort}().getName() == {literal(name[1:])}"

    def _list(self, it: c.Constraint, x: str, item: Storage) -> str:
        if isinstance(it, c.Each):
            self._depth += 1
            name = f"item{self._depth if self._depth > 1 else ''}"
            test = self._test(it.children[0], name, item, c.ANYTHING)
            test = TRUE if test == isa(item.cpp_type, name) else test
            self._depth -= 1
            body = f"[&]({item.cpp_type} {name}) {{ return {test}; }}"
            return TRUE if test == TRUE else f"::llvm::all_of({x}, {body})"
        if isinstance(it, measures.NumElements):
            return _limits(it, f"static_cast<int64_t>({x}.size())")
        if isinstance(it, c.Base) and it.cls is ir.ArrayAttr:
            tests = [
                self._test(y, f"{x}[{i}]", item, c.ANYTHING) for i, y in enumerate(it.children)
            ]
            return all_of([f"{x}.size() == {len(tests)}", *tests]) if tests else TRUE
        if isinstance(it, c.Plain) and isinstance(it.value, list | tuple):
            if not it.value:
                return f"{x}.empty()"
            if item.cpp_type == "int64_t" and (values := literal(it.value)):
                return f"{x} == ::llvm::ArrayRef<int64_t>({values})"
        return self._loosen(it)

    def _value(self, it: c.Constraint, x: str, held: Storage) -> str:
        if isinstance(it, c.Base):
            return TRUE
        if isinstance(it, c.Plain) and held.enum:
            found = [each for each in held.enum.cls if stored_value(each) == it.value]
            return f"{x} == {held.enum.value(found[0])}" if found else self._loosen(it)
        if isinstance(it, c.Plain) and held.cpp_type != FLOAT and (value := literal(it.value)):
            return f"{x} == {value}"
        if isinstance(it, measures.Number) and held.cpp_type.startswith("int"):
            return _limits(it, x)
        return self._loosen(it)

    def _equals(self, entity: Any, x: str) -> str:
        entity, text = entity.maybe_downcast(), str(entity)
        if isinstance(entity, ir.IntegerType):
            sign = (
                "Signless" if entity.is_signless else "Signed" if entity.is_signed else "Unsigned"
            )
            return f"{x}.is{sign}Integer({entity.width})"
        if isinstance(entity, ir.Type) and text in _METHODS:
            return f"{x}.{_METHODS[text]}()"
        cls = builtin_class(type(entity))
        if cls and isinstance(entity, ir.FloatType | ir.NoneType | ir.UnitAttr):
            return isa(cls, x)
        if isinstance(entity, ir.ComplexType | ir.UnrankedTensorType):
            element = self._equals(entity.element_type, f"{cast(cls or '', x)}.getElementType()")
            return all_of([isa(cls or "", x), element])
        if isinstance(entity, ir.StringAttr) and text.endswith('"') and "\\" not in text:
            value = f"{cast('StringAttr', x)}.getValue() == {literal(entity.value)}"
            return all_of([isa("StringAttr", x), value])
        if isinstance(entity, ir.IntegerAttr) and re.fullmatch(r"-?\d{1,18} : i(8|16|32|64)", text):
            number = cast("IntegerAttr", x)
            held = self._equals(entity.type, f"{number}.getType()")
            return all_of([isa("IntegerAttr", x), held, f"{number}.getInt() == {entity.value}"])
        if made := make_entity(entity, f"{x}.getContext()"):
            return f"{x} == {made}"
        self._out.headers.add("mlir/Support/DebugStringHelper.h")
        return f"::mlir::debugString({x}) == {literal(text)}"

    def _condition(self, it: Condition, x: str, held: Storage, core: c.Constraint) -> str | None:
        if isinstance(it, measures.Scalable):
            return all_of([isa("VectorType", x), f"{cast('VectorType', x)}.isScalable()"])
        if isinstance(it, Bits):
            bits = f"{cast('IntegerAttr', x)}.getValue().getSExtValue()"
            return f"({bits} & ~static_cast<int64_t>({it.mask})) == 0"
        if not isinstance(it, measures.Measured):
            return None
        if held.sort is Sort.TYPE:
            return self._of_type(it, x, core)
        if isinstance(core, c.Base) and core.family and core.family.width:
            array = cast(core.family.name, x)
            if isinstance(it, measures.Number) and core.family.name.startswith("DenseI"):
                test = _limits(it, "v")
                return f"::llvm::all_of({array}.asArrayRef(), [&](auto v) {{ return {test}; }})"
            return _limits(it, f"{array}.size()") if isinstance(it, measures.NumElements) else None
        cls = ir.ArrayAttr if isinstance(core, c.Each) else getattr(core, "cls", ir.Attribute)
        if cls is ir.ArrayAttr and isinstance(it, measures.NumElements):
            is_unsigned = min(*it.among, it.min or 0, it.max or 0, it.but or 0) >= 0
            return _limits(it, f"{cast('ArrayAttr', x)}.size()") if is_unsigned else None
        if cls is ir.IntegerAttr and isinstance(it, measures.Number) and core.children:
            known = self._out.native.build(core.children[0]) if core.children[0].is_ground() else ""
            sign = re.fullmatch(r"(s?)i(?:8|16|32|64)|index", str(known))
            getter = "getSInt" if sign and sign[1] else "getInt"
            return _limits(it, f"{cast('IntegerAttr', x)}.{getter}()") if sign else None
        if issubclass(cls, ir.DenseElementsAttr) and not isinstance(it, measures.Number):
            shaped = f"{cast('DenseElementsAttr', x)}.getType()"
            return None if isinstance(it, measures.Width) else self._of_type(it, shaped, core)
        return None

    def _of_type(self, it: measures.Measured, x: str, core: c.Constraint) -> str | None:
        if isinstance(it, measures.Width):
            known = getattr(core, "cls", None)
            if known not in (ir.IntegerType, ir.FloatType):
                # It may be quantized.
                return None
            return _limits(it, f"{cast(known.__name__, x)}.getWidth()")
        shaped = cast("ShapedType", x)
        tests = [isa("ShapedType", x), f"{shaped}.hasRank()"]
        if isinstance(it, measures.Rank):
            return all_of([*tests, _limits(it, f"{shaped}.getRank()")])
        if isinstance(it, measures.NumElements):
            size = _limits(it, f"{shaped}.getNumElements()")
            return all_of([tests[0], f"{shaped}.hasStaticShape()", size])
        each = f"[](auto v) {{ return {_limits(it, 'v')}; }}"
        return all_of([*tests, f"::llvm::all_of({shaped}.getShape(), {each})"])
