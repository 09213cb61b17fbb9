"""The base class of ops."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, InitVar
from inspect import Parameter, Signature
from types import MethodType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, dataclass_transform

from .. import _native
from .._native import member_of
from .._native._module.conversion import OpAdaptor
from ..runtime.lazy_annotations import annotations_of
from ..runtime.stock import ir
from . import long_list, markers  # noqa: F401
from .description import Description
from .fields import Arity, Field, Kind, TypeCopy
from .namespace import Namespace
from .signature import signature_of
from .trait import Trait, check_needs, contains, expand, traits_of

_HOOKS = (
    "fold",
    "get_canonicalization_patterns",
    "infer_return_types",
    "verify_invariants",
    "verify_region_invariants",
)
_RESERVED = {*dir(ir.OpView), *_HOOKS, "has_trait", "ip", "loc", "match", "self"} - {"result"}
# A field may have one of these names if it means what the stock member does.
ALL_OF_KIND = {
    "operands": Kind.OPERAND,
    "results": Kind.RESULT,
    "regions": Kind.REGION,
    "successors": Kind.SUCCESSOR,
}
_ODS_SIZES = {Arity.SINGLE: 1, Arity.OPTIONAL: 0, Arity.VARIADIC: -1}
_SEGMENT_SIZES = ("operandSegmentSizes", "resultSegmentSizes")


class OpDescription(Description):
    noun = "an op"
    list_name = "operations"
    hooks = frozenset((*_HOOKS, "assembly_format", "get_asm_result_names"))

    # The name of the dialect comes before it in any text, so it may begin with a digit.
    # A hyphen can stand only in the generic form, which quotes the name.
    _name_pattern = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_$.-]*")

    type_copies: tuple[TypeCopy, ...] = ()

    @property
    def infers_in_python(self) -> bool:
        return member_of(self.cls, "infer_return_types") is not None

    def has_trait(self, trait: object) -> bool:
        self.fields  # noqa: B018
        return contains(self.traits or self._all_traits(), trait)

    def has_sizes(self, kind: Kind) -> bool:
        """Whether the op keeps the sizes of its fields of that kind in an attribute."""
        return (
            sum(x.arity is not Arity.SINGLE and not x.same_size for x in self.fields_of(kind)) > 1
        )

    def _all_traits(self) -> list[Trait]:
        return expand(self._declared_traits(), self, [])

    def _check_field(self, field: Field) -> None:
        means_the_same = ALL_OF_KIND.get(field.name) is field.kind and field.arity is Arity.VARIADIC
        is_free = means_the_same or (self.dialect and field.name in self.dialect._free_names)
        if (field.name in _RESERVED and not is_free) or field.name.startswith("_"):
            hint = f", and keep it in the IR with attribute(name={field.name!r})"
            raise TypeError(
                "the name is taken by a member of every op, or is private; choose another"
                + (hint if field.kind is Kind.ATTRIBUTE else "")
            )
        if field.ir_name in _SEGMENT_SIZES:
            raise TypeError("segment sizes are kept automatically; remove the field")

    def _prepare(self) -> None:
        """A result that may be left out is inferred if a trait ties it to operands."""
        self.type_copies = ()
        for trait in self._listed_traits():
            self.type_copies += tuple(trait._type_copies(self))
            self._fields = trait._adjust(self.fields)
        if not self.type_copies or self.infers_in_python:
            return
        operands = {field.name for field in self.fields_of(Kind.OPERAND)}
        copies = {x.target: x for x in self.type_copies if operands.issuperset(x.sources)}
        self._fields = tuple(
            field._replace(inferred=True, copy=copies[field.name])
            if field.kind is Kind.RESULT
            and field.name in copies
            and not (field.required or field.factory)
            else field
            for field in self.fields
        )

    def _finish(self) -> None:
        cls = self.cls
        cls.OPERATION_NAME = self.full_name
        self._check_fields()
        self._check_hook_values()
        self.traits = self._all_traits()
        check_needs(self.traits, self)
        # As in a dataclass, new fields get a new constructor.
        if (
            _init_of(cls) is not _CONSTRUCTOR
            and "__init__" not in vars(cls)
            and self.own_fields.keys() & annotations_of(cls).keys()
        ):
            cls.__init__ = _CONSTRUCTOR

    def _check_fields(self) -> None:
        ir_names: set[str] = set()
        variable: set[object] = set()
        num_varying = 0
        for field in self.fields:
            if field.name in ALL_OF_KIND and len(self.fields_of(field.kind)) > 1:
                raise self.error(
                    f"field '{field.name}' can have that name only if it is the op's one "
                    f"{field.kind.name.lower()} field"
                )
            if field.kind is Kind.ATTRIBUTE:
                if field.ir_name in ir_names:
                    raise self.error(f"two attributes are named '{field.ir_name}'")
                ir_names.add(field.ir_name)
            elif field.arity is not Arity.SINGLE:
                num_varying += 1
                if field.kind > Kind.ATTRIBUTE or (field.inferred and not field.copy):
                    if field.kind in variable:
                        what = "inferred result" if field.inferred else field.kind.name.lower()
                        raise self.error(
                            f"field '{field.name}': only one {what} field can be optional or "
                            "variadic"
                        )
                    variable.add(field.kind)
            if field.inferred and not field.copy:
                self._check_inference(field)
        if num_varying > 1:
            for kind in (Kind.OPERAND, Kind.RESULT):
                self.describe_segments(kind, self.has_sizes(kind))
        if regions := [field for field in self.fields if field.kind is Kind.REGION]:
            required = sum(field.arity is Arity.SINGLE for field in regions)
            self.cls._ODS_REGIONS = (required, required == len(regions))

    def describe_segments(self, kind: Kind, has_sizes: bool = True) -> None:
        """For the stock `build_generic`."""
        sizes = [_ODS_SIZES[field.arity] for field in self.fields_of(kind)]
        setattr(self.cls, f"_ODS_{kind.name}_SEGMENTS", sizes if has_sizes else None)

    def _check_inference(self, result: Field) -> None:
        if result.arity is Arity.SINGLE:
            if result.constraint.is_determined(frozenset()):
                return
            given = [
                x.constraint.variables()
                for x in self.fields
                if not x.inferred and x.kind is not Kind.REGION
            ]
            if result.constraint.is_determined(set().union(*given)):
                return
        if self.infers_in_python:
            return
        raise self.error(
            f"field '{result.name}': infer_result() needs one result whose constraint gives one "
            f"type, "
            "by itself or through the TypeVars of other fields, or else an infer_return_types "
            "method"
        )

    def _check_hook_values(self) -> None:
        for name in self._values.keys() & _HOOKS:
            hook = getattr(self.cls, name)
            if hook is not None and not callable(hook):
                raise self.error(f"{name} must be a method, but is {hook!r}")
        if self.infers_in_python and not any(field.inferred for field in self.fields):
            raise self.error("infer_return_types needs a result that is marked `= infer_result()`")


def _init_of(cls: type) -> object:
    for base in cls.__mro__:
        if (init := vars(base).get("__init__")) is not None:
            return init
    return None


class _Constructor:
    """`__init__` for every op class: it takes the fields of the class of `self`."""

    def __get__(self, op: object, owner: Any) -> Callable[..., None]:
        if op is not None:
            return MethodType(_native.init_op, op)

        def __init__(self: object, /, *args: object, **kwargs: object) -> None:
            """Builds the op, and inserts it at `ip` or the current insertion point."""
            _native.init_op(self, *args, **kwargs)

        if signature := signature_of(owner._description, "loc", "ip"):
            parameters = [
                Parameter("self", Parameter.POSITIONAL_ONLY),
                *signature.parameters.values(),
            ]
            __init__.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        return __init__


class _Signature:
    def __get__(self, op: object, owner: Any) -> Signature | None:
        if op is not None or _init_of(owner) is not _CONSTRUCTOR:
            return None
        return signature_of(owner._description, "loc", "ip")


class _Walk:
    """`Cls.walk(root)` on the class; the stock `op.walk(callback)` on an op."""

    def __get__(self, op: ir.OpView | None, owner: type) -> Callable[..., object]:
        return MethodType(_native.walk, owner) if op is None else op.operation.walk


class _HasTrait:
    def __get__(self, op: ir.OpView | None, owner: Any) -> Callable[[object], bool]:
        return functools.partial(self._ask, op, owner._description)

    @staticmethod
    def _ask(op: ir.OpView | None, description: OpDescription, trait: object) -> bool:
        if op is None:
            return description.has_trait(trait)
        handle = _native.find_op(op.context, op.operation.name)
        return handle is not None and contains(traits_of(handle), trait)


_CONSTRUCTOR = _Constructor()
_native.set_field_constructor(_CONSTRUCTOR)

if TYPE_CHECKING:

    @dataclass_transform(
        field_specifiers=(
            markers.operand,
            markers.result,
            markers.attribute,
            markers.infer_result,
            markers.region,
        ),
        eq_default=False,
    )
    class _Base(ir.OpView):
        # Fields may have these names.
        result: ir.OpResult | Any  # type: ignore[type-arg]
        operands: ir.OpOperandList | Any
        results: ir.OpResultList | Any

else:
    _Base = ir.OpView


class Operation(_Base):
    """The base of op classes. Annotations declare the fields, as in a dataclass.

    Class keywords: `name=` (without it the class is a template to inherit from), `traits=[...]`,
    and `dialect=` for a class that does not derive from a dialect's `Operation`.
    """

    if TYPE_CHECKING:
        _description: ClassVar[OpDescription]
        Adaptor: ClassVar[type[OpAdaptor]]
        OPERATION_NAME: ClassVar[str]

        _: KW_ONLY
        loc: InitVar[ir.Location | None] = None
        ip: InitVar[ir.InsertionPoint | Literal[False] | None] = None

        @classmethod
        def match(cls, value: ir.Value[Any] | ir.OpView | ir.Operation | None) -> Self | None: ...

        @classmethod
        def walk(  # type: ignore[override]
            cls, root: ir.Module | ir.OpView | ir.Operation | ir.Region | ir.Block
        ) -> Sequence[Self]: ...

        @classmethod
        def has_trait(cls, trait: object) -> bool: ...

    else:
        Adaptor = OpAdaptor
        __init__ = _CONSTRUCTOR
        __signature__ = _Signature()
        match = classmethod(_native.match)
        walk = _Walk()
        has_trait = _HasTrait()

    def __init_subclass__(
        cls,
        *,
        name: str | None = None,
        dialect: type[Namespace] | None = None,
        traits: Iterable[object] | None = None,
        **kwargs: Any,
    ) -> None:
        _native.prepare_class(cls)
        super().__init_subclass__(**kwargs)
        OpDescription(cls, name, dialect, traits).define()


OpDescription(Operation, None, None, None).define()
