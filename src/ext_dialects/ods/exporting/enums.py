"""Writes Python's enums as those of ODS."""

from __future__ import annotations

import enum
from typing import Any

from ...definition.enums import info_of, read_enum, storage_of, stored_value
from ...exchange.names import camel_case
from .output import Output
from .text import Identifiers, documentation, escaped, listed, message, quoted, record


class EnumRecord:
    """One that is not stored as a number gets numbers, which only C++ sees."""

    def __init__(self, out: Output, cls: type[enum.Enum]) -> None:
        self._out, self.cls = out, cls
        self.class_name = out.names.take(camel_case(cls.__name__))
        self.name = f"{out.prefix}_{self.class_name}"
        self.cpp_type = f"{out.namespace}::{self.class_name}"
        self.is_flag = issubclass(cls, enum.Flag)
        self._members = list(dict.fromkeys(cls.__members__.values()))
        symbols = Identifiers()
        self._symbols = {each: symbols.take(str(each.name)) for each in self._members}
        storage: Any = storage_of(read_enum(cls)[0])
        self.width: int = storage.children[0].arguments[0] if storage.children else 32
        numbers = [x.value % (1 << self.width) for x in self._members if storage.children]
        self.is_stored_alike = bool(numbers) and max(numbers) < 2**63
        """Whether ODS would keep in an attribute what Python does."""
        if not self.is_stored_alike:
            numbers = [1 << i if self.is_flag else i for i in range(len(self._members))]
        self._numbers = dict(zip(self._members, numbers, strict=True))
        self.attribute_class: str | None = None

    def as_attribute(self) -> str:
        """Makes it a constraint for the attributes of ops."""
        is_held = f"{self.class_name}Attr" in self._out.classes.values()
        self.attribute_class = self.attribute_class or self._out.names.take(
            f"{self.class_name}{'Int' * is_held}Attr"
        )
        return self.name

    def keyword(self, member: enum.Enum) -> str:
        stored, name = stored_value(member), str(member.name)
        return stored if isinstance(stored, str) else info_of(self.cls).keywords.get(name, name)

    def value(self, member: Any) -> str:
        """The C++ for a member, a combination of flags, or the value of one."""
        member = self.cls(member)
        parts = [member] if member in self._symbols else list(member)
        named = " | ".join(f"{self.cpp_type}::{self._symbols[each]}" for each in parts)
        return named or f"{self.cpp_type}()"

    def _case(self, symbol: str, number: int, keyword: str) -> str:
        name, text = quoted(symbol), quoted(escaped(keyword))
        if self.is_flag and number.bit_count() > 1:
            flags = {n: self._symbols[each] for each, n in self._numbers.items()}
            bits = [1 << i for i in range(self.width) if number >> i & 1]
            symbols = {bit: flags.get(bit, f"bit{bit.bit_length() - 1}") for bit in bits}
            parts = [self._case(each, bit, each) for bit, each in symbols.items()]
            return listed(f"BitEnumCaseGroup<{name}, [", parts, f"], {text}>", 2)
        if self.is_flag:
            cls = "BitEnumCaseBit" if number else "BitEnumCaseNone"
            head = f"{name}, {number.bit_length() - 1}" if number else name
        else:
            cls, head = f"Enum{'Attr' * bool(self.attribute_class)}Case", f"{name}, {number}"
        if self.width in ((8, 16, 32, 64) if self.is_flag else (32, 64)):
            return f"I{self.width}{cls}<{head}{f', {text}' * (keyword != symbol)}>"
        if cls == "EnumAttrCase":
            return f"IntEnumAttrCaseBase<I<{self.width}>, {name}, {text}, {number}>"
        return f"{cls}<{head}, {text}, {self.width}>"

    def __str__(self) -> str:
        info, width, numbers = info_of(self.cls), self.width, self._numbers
        groups = [x for x in self._members if self.is_flag and numbers[x].bit_count() > 1]
        # ODS prints the last group first.
        members = [*(each for each in self._members if each not in groups), *reversed(groups)]
        cases = [self._case(self._symbols[x], numbers[x], self.keyword(x)) for x in members]
        if self.is_flag and 0 not in numbers.values() and "none" not in map(self.keyword, members):
            cases.insert(0, self._case(Identifiers(self._symbols.values()).take("none"), 0, "none"))
        fields = {"cppNamespace": quoted(self._out.namespace)}
        names = f"{quoted(self.class_name)}, {message(self.cls.__name__)}"
        bit, attr = "Bit" * self.is_flag, "Attr" * bool(self.attribute_class)
        opening, closing = f"I{width}{bit}Enum{attr}<{names}, [", "]>"
        if width not in (32, 64):
            cls = f"{bit or 'Int'}Enum{attr}"
            opening = f"{cls}<I<{width}>, {names}, [" if attr else f"{cls}<{names}, ["
            closing = "]>" if attr else f"], {width}>"
            fields["underlyingType"] = f'"uint{max(8, 1 << (width - 1).bit_length())}_t"'
        if self.attribute_class not in (None, f"{self.class_name}Attr"):
            fields["specializedAttrClassName"] = quoted(self.attribute_class or "")
        if self.is_flag:
            fields["separator"] = quoted(info.separator)
        if groups and info.prints_groups:
            fields["printBitEnumPrimaryGroups"] = "1"
        if (doc := documentation(self.cls)) and self.cls.__doc__ != "An enumeration.":
            fields["description"] = ' # "\\n" # '.join(doc.values())
        return record(self.name, listed(opening, cases, closing, len(self.name) + 7), fields)


class Enums(dict[type[enum.Enum], EnumRecord]):
    """Makes each when first asked for it."""

    def __init__(self, out: Output) -> None:
        self._out = out

    def __missing__(self, cls: type[enum.Enum]) -> EnumRecord:
        self._out.includes.add("mlir/IR/EnumAttr.td")
        self._out.headers.add("llvm/ADT/StringExtras.h")
        for name, member in cls.__members__.items():
            if name != member.name:
                self._out.lose(None, f"syntax: the alias {cls.__name__}.{name} is left out", True)
        sizes = [x.value.bit_count() for x in cls.__members__.values() if isinstance(x, enum.Flag)]
        if info_of(cls).prints_groups and 1 in sizes and max(sizes[sizes.index(1) :]) > 1:
            self._out.lose(
                None, f"syntax: C++ prints the groups of {cls.__name__} before its flags"
            )
        made = self[cls] = EnumRecord(self._out, cls)
        return made
