"""Compiles the two sides of a rule into a program."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

from .._native._module.rules import ExprKind
from ..definition.constraints import ANYTHING
from ..definition.operation import Operation
from .constants import Constants, Place
from .expressions import Expressions, Unbound, slot_of
from .numbers import Float, Int
from .program import Capture, Expr, OpMaker, OpMatcher, Program, RegionUse, Test
from .spelling import spell
from .symbols import (
    Condition,
    EntitySymbol,
    Group,
    RegionSymbol,
    Symbol,
    TypeGroup,
    ValueGroup,
    ValueSymbol,
)
from .terms import AttributeField, OpShape, Results, Term, items_of

_ANY_TYPES = TypeGroup(ExprKind.TYPES_OF)
"""Stands for results that the rule does not write. Only that it is a group matters."""


def _place(shape: OpShape, attribute: AttributeField) -> Place:
    return (shape.name, attribute.field) if shape.name and attribute.field else None


def _is_parts(item: object) -> bool:
    """Whether it lists the values that a conversion has for one operand or result."""
    return isinstance(item, list | tuple)


def _check_value(item: object, what: str) -> None:
    if _is_parts(item):
        raise TypeError(
            f"{what} takes one value, but got {item!r}; only the operands and results of the root "
            "of a conversion can be several"
        )
    if not isinstance(item, ValueSymbol | ValueGroup):
        hint = (
            "; write Constant(...) for a constant"
            if isinstance(item, int | float | Int | Float)
            else ""
        )
        raise TypeError(f"{what} must be a value or an op of the rule, but got {item!r}{hint}")


def _shape_of(item: Symbol) -> OpShape | None:
    """The op that a value or group comes from."""
    shape: OpShape | None = item._payload[0] if item._kind is ExprKind.RESULT else item._payload
    return shape if isinstance(shape, OpShape) else None


def _is_empty(item: object) -> bool:
    return isinstance(item, Results) and item._payload.num_results == 0


def _is_blank(item: object) -> bool:
    return isinstance(item, Results) and all(each.types == [] for each in item._payload.results)


def _conjuncts(when: Condition | None) -> list[Condition]:
    """The parts of `a & b & c`, so that a trace can say which was false."""
    if when is None or when._kind is not ExprKind.AND:
        return [] if when is None else [when]
    return [part for side in when._arguments for part in _conjuncts(side)]


class Compiler(Expressions):
    """Each part of a matched op goes to a slot. A variable takes the first slot that it meets, and
    anything else becomes a check on that slot."""

    def __init__(self, constants: Constants, root: OpShape) -> None:
        super().__init__(constants)
        self.root = root
        self.num_slots = 0
        self.matchers: list[OpMatcher] = []
        self.makers: list[OpMaker] = []
        self.terminators: list[OpShape] = []
        self.has_parts = False
        self._used_regions: list[Expr] = []
        self._producers: deque[tuple[int, Symbol]] = deque()
        self._checks: list[Callable[[], Expr]] = []
        self._may_make_ops = False
        self._root_positions: dict[tuple[OpShape, int], int] = {}
        self._whole_replacement: OpShape | None = None

    def compile(self, to: object, when: Condition | None, benefit: int) -> Program:
        self._match_all()
        self.allows_calls = True
        conditions = [
            *(Test(test, "the annotations of its variables") for test in self._constraints()),
            *(Test(check(), "a computed part of its left side") for check in self._checks),
            *(Test(self.condition(each), spell(each)) for each in _conjuncts(when)),
        ]
        self._may_make_ops = True
        replacement = self._replace(to)
        return Program(benefit, self.num_slots, self.matchers, conditions, self.makers, replacement)

    # The left side.

    def _match_all(self) -> None:
        self._match_op(self.root, 0, None)
        while self._producers:
            slot, item = self._producers.popleft()
            shape, position = item._payload
            if shape in self.ops:
                self._checks.append(partial(self.same, slot_of(item, slot), item, item))
            else:
                self._match_op(shape, slot, position)
            self.expr(item)
            self._place_checks()

    def _match_op(self, shape: OpShape, source: int, position: int | None) -> None:
        self.ops[shape] = len(self.ops)
        fields = [[partial(self._bind_value, shape), items] for items in shape.operands]
        operands = self._capture(shape, fields, shape.has_operand_sizes)
        results = []
        if any(field.is_written for field in shape.results):
            fields = [
                [self._bind_type, field.types]
                if field.is_written
                else [
                    lambda _: self._new_slot(),
                    [None] * field.count if field.count else [_ANY_TYPES],
                ]
                for field in shape.results
            ]
            results = self._capture(shape, fields, shape.has_result_sizes)
        attributes = {
            each.name: self._bind_attribute(each.value, _place(shape, each))
            for each in shape.attributes
        }
        regions = [self._bind_region(shape, *each) for each in enumerate(shape.regions)]
        self.matchers.append(
            OpMatcher(shape.name, source, position, operands, results, attributes, [], regions)
        )
        self._place_checks()

    def _place_checks(self) -> None:
        """Puts each check after the first op at which all that it needs has been matched."""
        waiting, self._checks = self._checks, []
        for check in waiting:
            try:
                self.matchers[-1].checks.append(check())
            except Unbound:
                self._checks.append(check)

    def _capture(self, shape: OpShape, fields: list[Any], has_sizes: bool) -> list[Capture]:
        runs = [[(bind, item) for item in items] for bind, items in fields]
        return [self._capture_run(shape, run) for run in (runs if has_sizes else [[*chain(*runs)]])]

    def _capture_run(self, shape: OpShape, run: list[Any], may_split: bool = True) -> Capture:
        groups = [index for index, (_, item) in enumerate(run) if isinstance(item, Group)]
        if len(groups) > 1:
            raise ValueError(f"two groups in {shape} leave it open where one ends")
        capture = Capture([], groups[0] if groups else None, [])
        for position, (bind, item) in enumerate(run):
            if _is_parts(item) and may_split and shape is self.root and bind != self._bind_type:
                self.has_parts = True
                parts = self._capture_run(shape, [(bind, each) for each in items_of(item)], False)
                capture.parts.append(parts._replace(position=position))
                capture.slots.append(self._new_slot())
            else:
                capture.slots.append(bind(item))
        return capture

    def _new_slot(self) -> int:
        self.num_slots += 1
        return self.num_slots - 1

    def _is_new_variable(self, item: object) -> bool:
        return isinstance(item, Symbol) and item._is_variable and item not in self.variables

    def _bind_value(self, shape: OpShape, item: Any) -> int:
        _check_value(item, f"an operand of {shape}")
        slot = self._new_slot()
        if self._is_new_variable(item):
            self.variables[item] = slot_of(item, slot)
        elif item._kind is ExprKind.RESULT:
            self._producers.append((slot, item))
        else:
            self._checks.append(partial(self.same, slot_of(item, slot), item, item))
        return slot

    def _bind_type(self, item: Any) -> int:
        if not isinstance(item, EntitySymbol | TypeGroup):
            constraint = None if isinstance(item, Symbol) else self.constants.as_constraint(item)
            if constraint is None or not constraint.can_be_type:
                raise TypeError(f"expected a type, but got {item!r}")
        slot = self._new_slot()
        is_group = isinstance(item, TypeGroup)
        found = (
            slot_of(item, slot)
            if is_group
            else Expr(ExprKind.TYPE_OF, (Expr(ExprKind.VALUE, number=slot),))
        )
        if self._is_new_variable(item):
            self.variables[item] = found
        else:
            self._checks.append(partial(self.same, found, item if is_group else None, item))
        return slot

    def _bind_attribute(self, item: Any, place: Place) -> int:
        slot = self._new_slot()
        found = Expr(ExprKind.ENTITY, number=slot)
        if not (self._is_new_variable(item) and isinstance(item, EntitySymbol | Int | Float)):
            self._checks.append(partial(self.same, found, None, item, place))
            return slot
        self.variables[item] = slot_of(item, slot)
        if isinstance(item, Int | Float):
            kind = ExprKind.IS_INTEGER if isinstance(item, Int) else ExprKind.IS_FLOAT
            # Ahead of any check that has been waiting to compute with it.
            self._checks.insert(0, lambda: Expr(kind, (found,)))
        elif not item._payload.is_optional:
            self._checks.append(lambda: found)
        return slot

    def _bind_region(self, shape: OpShape, position: int, item: RegionSymbol | None) -> bool:
        if item is None:
            return False
        found = Expr(ExprKind.REGION, number=self.ops[shape], position=position)
        if self._is_new_variable(item):
            self.variables[item] = found
        else:
            self._checks.append(partial(self.same, found, item, item))
        return True

    def _constraints(self) -> list[Expr]:
        """One check for them all, since they may share TypeVars."""
        variables = [each for each in self.variables if each._payload.constraint is not ANYTHING]
        subjects = [
            each.type
            if isinstance(each, ValueSymbol)
            else each.types
            if isinstance(each, ValueGroup)
            else each
            for each in variables
        ]
        constraints = [self.constants.lower(each._payload.constraint) for each in variables]
        test = Expr(ExprKind.SATISFIES, tuple(map(self.expr, subjects)), constraints=constraints)
        return [test] if variables else []

    # The right side.

    def _replace(self, given: object) -> list[Expr]:
        to = list(map(self._as_results, items_of(given) or [given] * isinstance(given, Term)))
        results = self._giving_values(to)
        values = [
            each for item in results for each in (items_of(item) if _is_parts(item) else [item])
        ]
        for item in values:
            _check_value(item, "an item of to=")
        for position, item in enumerate(values):
            shape = _shape_of(item)
            if isinstance(item, Group):
                self._whole_replacement = shape if len(values) == 1 else None
                break
            if shape:
                self._root_positions[shape, item._payload[1] or 0] = position
        has_group = any(isinstance(item, Group) for item in results)
        if not has_group and self.root.num_results not in (None, len(results)):
            raise ValueError(
                f"{self.root} has {self.root.num_results} result(s), but to= gives {len(results)}; "
                "in a conversion, give each result a list of its values, as in to=[[a, b]]"
            )
        self.has_parts |= any(map(_is_parts, to))
        return [
            Expr(ExprKind.PARTS, tuple(map(self._use, items_of(item))))
            if _is_parts(item)
            else self._use(item)
            for item in to
        ]

    def _as_results(self, item: Any) -> Any:
        """An op in `to=` that may have no results is still made, and adds those that it has."""
        if not isinstance(item, Term):
            return item
        shape = item._payload[0]
        is_open = shape.regions and shape.num_results is None and shape not in self.ops
        return item.results if shape.is_named or shape.num_results == 0 or is_open else item

    def _giving_values(self, to: list[Any]) -> list[Any]:
        """An op with `[]` for its result types has none, unless only it can give the root's."""
        items = [each for each in to if not _is_empty(each)]
        if len(items) == 1:
            return items
        return [each for each in items if not _is_blank(each) or each._payload in self.ops]

    def _use(self, item: Symbol) -> Expr:
        if _shape_of(item) is self.root:
            raise ValueError(f"the right side uses {self.root} itself, which it replaces")
        self._keep(item)
        return self.expr(item)

    def _keep(self, item: Symbol) -> None:
        """Notes the matched ops that `item` comes from."""
        shape = _shape_of(item)
        number = self.ops.get(shape, -1) if shape else -1
        if shape and 0 <= number < len(self.matchers) and not self.matchers[number].is_kept:
            self.matchers[number] = self.matchers[number]._replace(is_kept=True)
            for operand in chain(*shape.operands):
                self._keep(operand)

    def op_number(self, shape: OpShape) -> int:
        if self._may_make_ops and shape not in self.ops:
            self._make_op(shape, Expr(ExprKind.ROOT_TYPE))
        return super().op_number(shape)

    def _make_op(self, shape: OpShape, hint: Expr) -> None:
        items = [item for field in shape.operands for item in field]
        constants, sibling = [], None
        for item in items:
            _check_value(item, f"an operand of {shape}")
            producer = _shape_of(item)
            if producer and producer.is_constant and producer not in self.ops:
                constants.append(producer)
            elif (used := self._use(item)).kind in (ExprKind.VALUE, ExprKind.RESULT):
                sibling = used
        usual = Expr(ExprKind.TYPE_OF, (sibling,)) if sibling else Expr(ExprKind.ROOT_TYPE)
        if shape.is_structured:
            kind = ExprKind.ELEMENT_TYPE if shape.name == "linalg.fill" else ExprKind.SPLAT_TYPE
            usual = Expr(kind, (usual,))
        for constant in constants:
            if constant not in self.ops:
                self._make_op(constant, usual)
        attributes = {
            each.name: self.attribute(each.value, _place(shape, each)) for each in shape.attributes
        }
        maker = OpMaker(
            shape.name,
            [[self._use(item) for item in field] for field in shape.operands],
            self._result_types(shape),
            shape.has_operand_sizes,
            shape.has_result_sizes,
            {
                name: value
                for name, value in attributes.items()
                if value.kind is not ExprKind.FIXED or value.entity is not None or not shape.name
            },
            hint,
            [self._use_region(each) if each is not None else RegionUse() for each in shape.regions],
        )
        self.ops[shape] = len(self.ops)
        self.makers.append(maker)

    def _use_region(self, item: RegionSymbol) -> RegionUse:
        terminator = None
        if not item._is_variable:
            cls, item = item._payload, item._arguments[0]
            terminator = cls.OPERATION_NAME
            self.terminators.append(
                OpShape(terminator, cls if issubclass(cls, Operation) else None)
            )
        source = self.expr(item)
        self._used_regions.append(source)
        return RegionUse(source, terminator, self._used_regions.count(source) > 1)

    def _result_types(self, shape: OpShape) -> list[list[Expr] | None]:
        """Results that replace the root's take their types, unless the rule gives others."""
        if shape.is_structured and not shape.results[0].is_written:
            return [None]
        fields: list[list[Expr] | None] = []
        start: int | None = 0
        for field in shape.results:
            positions: list[Any] = [None]
            if start is not None and field.count is not None:
                positions = [
                    self._root_positions.get((shape, start + i)) for i in range(field.count)
                ]
                start += field.count
            else:
                start = None
            if not field.is_written and None not in positions:
                fields.append([Expr(ExprKind.ROOT_TYPE, number=position) for position in positions])
            elif (
                not field.is_written
                and shape is self._whole_replacement
                and len(shape.results) == 1
            ):
                fields.append([Expr(ExprKind.ROOT_TYPES)])
            else:
                fields.append(None if field.types is None else list(map(self.type, field.types)))
        return fields
