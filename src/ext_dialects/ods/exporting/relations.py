"""Writes the traits that tie the types of an op's fields to each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from mlir import ir

from ...definition import constraints as c
from ...definition.fields import Arity, Field, Kind
from ...definition.operation import OpDescription
from ...traits import algebra
from .constraints import Constraints, Written
from .predicates import cast, isa
from .storage import ATTRIBUTE, TYPE, Sort, Storage
from .text import accessor, code, message, predicate, quoted

_SELF = "$_self"


class Use(NamedTuple):
    """One place where a variable stands."""

    field: Field
    path: str
    """The C++ that gets it from `$_self`, the field's type or attribute."""
    held: Storage


def _shape(constraint: c.Constraint) -> object:
    """Equal for two constraints that, in one op, admit one and the same type; else None."""
    if isinstance(constraint, c.Variable):
        return constraint.variable
    if isinstance(constraint, c.AllOf):
        return next(filter(None, map(_shape, constraint.children)), None)
    cls = getattr(constraint, "cls", None)
    if isinstance(constraint, c.Parametric) or (
        isinstance(constraint, c.Base) and cls is ir.ComplexType
    ):
        parts = tuple(map(_shape, constraint.children))
        return (cls, parts) if parts and all(parts) else None
    return None


class Relations:
    """`written` has the fields whose types its format reads, and is None if it has no format."""

    def __init__(
        self,
        shared: Constraints,
        op: OpDescription,
        names: Mapping[str, str],
        constraints: Mapping[str, Written],
        written: set[str] | None,
    ) -> None:
        self._shared, self._op, self._names, self._written = shared, op, names, written
        self._fields = {each.name: each for each in op.fields if each.name in constraints}
        self.traits: list[str] = []
        self.inferable = {
            name
            for name, each in self._fields.items()
            if constraints[name].is_buildable
            and (each.kind is Kind.OPERAND or each.arity is Arity.SINGLE)
        }
        """The fields whose types a parser from ODS can work out."""
        self._add_listed()
        self._add_variables()

    def _types(self, field: Field) -> str:
        index = [each.name for each in self._op.fields_of(field.kind)].index(field.name)
        return f"getODS{field.kind.name.title()}s({index}).getTypes()"

    def _match(self, fields: list[Field]) -> None:
        if any(each.arity is Arity.OPTIONAL for each in fields):
            tests = (
                f"::llvm::equal({self._types(fields[0])}, {self._types(x)})" for x in fields[1:]
            )
            return self._require(
                f"{', '.join(x.name for x in fields)} have the same types", " && ".join(tests)
            )
        self.traits.append(
            f"AllTypesMatch<[{', '.join(quoted(self._names[x.name]) for x in fields)}]>"
        )
        self._share([each.name for each in fields], fields)

    def _share(self, names: list[str], sources: list[Field]) -> None:
        if any(each.name in (self._written or ()) for each in sources):
            self.inferable.update(names)

    def _require(self, summary: str, test: str) -> None:
        self.traits.append(f"PredOpTrait<{message(summary)},\n  {predicate(test)}>")

    def _derive(self, source: Field, target: Field, transform: str) -> None:
        names = [quoted(self._names[each.name]) for each in (source, target)]
        summary = message(f"the type of {target.name} follows from that of {source.name}")
        self.traits.append(f"TypesMatchWith<{summary},\n  {', '.join(names)}, {code(transform)}>")
        self._share([target.name], [source])

    def _add_listed(self) -> None:
        for trait in self._op.traits:
            if isinstance(trait, algebra.AllTypesMatch):
                self._match([self._fields[name] for name in trait.fields])
            elif isinstance(trait, algebra.TypesMatchWith):
                source = self._fields[trait.source]
                self._derive(source, self._fields[trait.target], self._transform(trait, source))
            elif isinstance(trait, algebra.SameTypeOperands | algebra.SameOperandsAndResultType):
                self._share_among(*trait._needs)

    def _transform(self, trait: algebra.TypesMatchWith, source: Field) -> str:
        if trait.transform == "i1_same_shape":
            return f"getI1SameShape({_SELF})"
        cls = getattr(source.constraint.core, "cls", ir.Type)
        holder = "ShapedType" if issubclass(cls, ir.ShapedType) else "ComplexType"
        element = f"{cast(holder, _SELF)}.getElementType()"
        if issubclass(cls, ir.ShapedType | ir.ComplexType):
            return element
        self._shared.out.headers.add("mlir/IR/TypeUtilities.h")
        return f"{isa(holder, _SELF)} ? {element} : ::mlir::getElementTypeOrSelf({_SELF})"

    def _share_among(self, *kinds: Kind) -> None:
        fields = [each for each in self._fields.values() if each.kind in kinds]
        names = [x.name for x in fields if x.kind is Kind.OPERAND or x.arity is Arity.SINGLE]
        self._share(names, [each for each in fields if each.arity is Arity.SINGLE])

    def _uses(
        self, field: Field, it: c.Constraint, path: str, held: Storage
    ) -> Iterator[tuple[TypeVar, Use]]:
        """Not those in a union or a list, where there may be none."""
        if held is ATTRIBUTE and (isinstance(it, c.Wrapped) or not it.can_be_attribute):
            path, held = f"{cast('TypeAttr', path)}.getValue()", TYPE
        if isinstance(it, c.Variable):
            yield it.variable, Use(field, path, held)
        if isinstance(it, c.Variable | c.AllOf | c.Wrapped):
            for child in it.children:
                yield from self._uses(field, child, path, held)
        for part in self._shared.predicates.parts(it, path):
            yield from self._uses(field, *part)

    def _shape_of(self, field: Field) -> object:
        if field.arity is not Arity.SINGLE or field.default is not None:
            return None
        if field.kind < Kind.ATTRIBUTE:
            return _shape(field.constraint)
        core = field.constraint.core
        is_typed = (
            isinstance(core, c.Base)
            and core.can_be_attribute
            and core.family
            and core.family.ends_with_type
        )
        return _shape(core.children[0]) if is_typed and core.children else None

    def _add_variables(self) -> None:
        alike: dict[object, list[Field]] = defaultdict(list)
        for field in self._fields.values():
            alike[self._shape_of(field) or field.name].append(field)
        operands = self._op.fields_of(Kind.OPERAND)
        shapes, arities = {_shape(x.constraint) for x in operands}, {x.arity for x in operands}
        is_uniform = (
            len(shapes) == 1 and None not in shapes and len(arities) > 1 and Arity.SINGLE in arities
        )
        if is_uniform:
            self.traits.append("SameTypeOperands")
            self._share_among(Kind.OPERAND)
        uses: dict[TypeVar, list[Use]] = defaultdict(list)
        for group in alike.values():
            if len(group) > 1:
                self._match(group)
            # The others of the group have the same type, so one speaks for all.
            field = next((x for x in group if x.name in (self._written or ())), group[0])
            if not (is_uniform and field.kind is Kind.OPERAND and field.arity is not Arity.SINGLE):
                held = ATTRIBUTE if field.kind is Kind.ATTRIBUTE else TYPE
                for variable, use in self._uses(field, field.constraint, _SELF, held):
                    uses[variable].append(use)
        self._report_unreached()
        # They come last, since they make types from what the others have checked.
        derived = list(self._unwritten(uses))
        targets = [target for _, target, _ in derived]
        for variable, places in uses.items():
            if rest := [x for x in places if not (x.field in targets and x.path == _SELF)]:
                self._tie(variable.__name__, rest)
        for each in derived:
            self._derive(*each)

    def _report_unreached(self) -> None:
        everywhere = [
            x.variable
            for y in self._op.fields
            for x in y.constraint.walk()
            if isinstance(x, c.Variable)
        ]
        for field in self._op.fields:
            held = ATTRIBUTE if field.kind is Kind.ATTRIBUTE else TYPE
            reached = [x for x, _ in self._uses(field, field.constraint, _SELF, held)]
            for each in field.constraint.walk():
                if not isinstance(each, c.Variable):
                    continue
                if each.variable in reached:
                    reached.remove(each.variable)
                elif everywhere.count(each.variable) > 1 or field.kind is not Kind.RESULT:
                    self._lose(field.name, each.variable.__name__)

    def _lose(self, field: str | None, variable: str) -> None:
        self._shared.out.lose(field, f"constraint: does not check that each {variable} is the same")

    def _tie(self, variable: str, uses: list[Use]) -> None:
        if len(uses) == 1 and uses[0].field.arity is not Arity.VARIADIC:
            return None
        sorts = {(each.held.sort, each.held.is_list) for each in uses}
        is_fixed = all(x.field.arity is Arity.SINGLE and x.field.default is None for x in uses)
        sort, is_list = next(iter(sorts))
        is_mixed = sort is Sort.VALUE and len({each.held for each in uses}) > 1
        if len(sorts) > 1 or is_mixed or (not is_fixed and (sort is Sort.VALUE or is_list)):
            return self._lose(None, variable)
        names = ", ".join(dict.fromkeys(each.field.name for each in uses))
        summary = f"each {variable} in {names} is the same"
        values = [each.path.replace(_SELF, self._subject(each.field, is_fixed)) for each in uses]
        if is_fixed:
            return self._require(summary, " && ".join(f"{values[0]} == {x}" for x in values[1:]))
        lines = [f"::llvm::SmallVector<{sort.value}> found;"]
        for (field, _, _), value in zip(uses, values, strict=True):
            is_attribute = field.kind is Kind.ATTRIBUTE
            subject = self._subject(field, False)
            head = (
                f"if ({subject})"
                if is_attribute
                else f"for (::mlir::Type type : {self._types(field)})"
            )
            lines += [head, f"  found.push_back({value});"]
        body = "".join(f"\n  {each}" for each in [*lines, "return ::llvm::all_equal(found);"])
        return self._require(summary, f"[&] {{{body}\n}}()")

    def _subject(self, field: Field, is_fixed: bool) -> str:
        name = self._names[field.name]
        if field.kind is Kind.ATTRIBUTE:
            return f"get{accessor(name)}Attr()"
        return f"${name}.getType()" if is_fixed else "type"

    def _unwritten(self, uses: Mapping[TypeVar, list[Use]]) -> Iterator[tuple[Field, Field, str]]:
        """Each type that the format leaves out: its source, its field, and how it is made."""
        written = self._written or set()
        sources = [
            x for x in self._fields.values() if x.name in written and x.kind < Kind.ATTRIBUTE
        ]
        for target in self._fields.values() if self._written is not None else ():
            if target.kind is Kind.ATTRIBUTE or target.name in written | self.inferable:
                continue
            for source in sources:
                paths = {
                    v: x.path
                    for v in uses
                    for x in uses[v]
                    if x.field is source and x.held.sort is Sort.TYPE
                }
                made = self._make(_shape(target.constraint), paths)
                if made and source.arity is target.arity is Arity.SINGLE:
                    yield source, target, made
                    break

    def _make(self, shape: Any, paths: Mapping[TypeVar, str]) -> str | None:
        if not isinstance(shape, tuple):
            return paths.get(shape)
        cls, parts = shape[0], [self._make(each, paths) for each in shape[1]]
        name = "::mlir::ComplexType" if cls is ir.ComplexType else self._shared.out.cpp_class(cls)
        if not name or None in parts:
            return None
        # `get` would abort on what the text may give, so that becomes a type that is refused.
        context, arguments = f"{_SELF}.getContext()", ", ".join(filter(None, parts))
        refused = f"::mlir::Type(::mlir::NoneType::get({context}))"
        if cls is ir.ComplexType:
            return f"({arguments}.isIntOrFloat() ? {name}::get({arguments}) : {refused})"
        if any(each.storage != TYPE for each in self._shared.parameters[cls._description]):
            return None
        error = f"[&] {{ return ::mlir::emitError(::mlir::UnknownLoc::get({context})); }}"
        made = f"{name}::getChecked({error}, {context}, {arguments})"
        return f"[&] {{ ::mlir::Type made = {made}; return made ? made : {refused}; }}()"
