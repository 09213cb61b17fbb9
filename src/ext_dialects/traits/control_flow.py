"""How control and values flow between blocks and through regions."""

from collections.abc import Iterable, Mapping, Sequence

from mlir import ir

from .._native import OpDefinitionHandle
from .._native._module import traits as native
from ..definition.fields import Arity, Kind
from ..definition.operation import OpDescription
from ..definition.trait import Trait
from .needs import lacks, need_attribute, need_condition, need_field, need_single, passed_field
from .structure import IsTerminatorTrait

# No field can have this name, since every op has such a member.
_PARENT = "parent"


class BranchOpInterface(Trait):
    """The op passes each of those variadic operand fields to the successor in the same position.

    With none named, they are all its variadic operand fields. If the operand `condition` is true
    the op takes the first of two successors, and if it is false the second. The operands of a
    variadic successor field are shared out among its blocks by the attribute named `segments`.
    """

    _needs = (Kind.SUCCESSOR,)
    _is_unique = True

    def __init__(
        self, *operands: str, condition: str | None = None, segments: str | None = None
    ) -> None:
        if segments is not None and not (isinstance(segments, str) and segments):
            raise TypeError(f"segments= is the name of an attribute, but got {segments!r}")
        self.operands = operands
        self.condition = condition
        self.segments = segments

    def _hook_names(self) -> Iterable[str]:
        return ("get_successor_for_operands",)

    def _forwarded(self, op: OpDescription) -> Sequence[str]:
        return self.operands or [
            field.name for field in op.fields_of(Kind.OPERAND) if field.arity is Arity.VARIADIC
        ]

    def _cases(self, op: OpDescription) -> tuple[str | None, str]:
        """The successor field that varies in length, if any, and the name of its attribute."""
        for successor, name in zip(op.fields_of(Kind.SUCCESSOR), self._forwarded(op), strict=True):
            if successor.arity is not Arity.SINGLE:
                return successor.name, self.segments or f"{name}_segments"
        return None, ""

    def _check_segments(self, op: OpDescription) -> None:
        name = self._cases(op)[1]
        if name.endswith("SegmentSizes"):
            raise lacks(op, self, f"another name than '{name}' for its segments")
        if any(field.ir_name == name for field in op.fields_of(Kind.ATTRIBUTE)):
            need_attribute(op, self, name, ir.DenseI32ArrayAttr)

    def _check(self, op: OpDescription) -> None:
        successors = op.fields_of(Kind.SUCCESSOR)
        is_fixed = all(field.arity is Arity.SINGLE for field in successors)
        if is_fixed and self.segments:
            raise lacks(op, self, "a variadic successor field for segments= to be of use")
        fields = [need_field(op, self, name, Kind.OPERAND) for name in self._forwarded(op)]
        variadic = {field.name for field in fields if field.arity is Arity.VARIADIC}
        if not len(successors) == len(fields) == len(variadic):
            raise lacks(
                op,
                self,
                "a variadic operand field of its own for each successor, since passes add and "
                "remove block arguments",
            )
        self._check_segments(op)
        need_condition(op, self, self.condition)
        if self.condition is not None and (len(successors) != 2 or not is_fixed):
            raise lacks(op, self, "two successors for its condition to choose from")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        cases, segments = self._cases(op)
        forwarded = [handle.field(name) for name in self._forwarded(op)]
        native.branch(
            handle, handle.field(self.condition), forwarded, handle.field(cases), segments
        )


class RegionBranchOpInterface(Trait):
    """Control flows through the op's regions along `edges`.

    `edges` maps a region's name to where control may go when it ends. "parent" is the op itself:
    as a key it gives the ways in, and as a target it is the way out, to the results. A region that
    is not a key goes there. The operand field `operands` is passed on the way in. If the operand
    `condition` is true the op takes the first of two ways in, and if it is false the second.
    `produced` says how many of a region's first arguments the op makes, as a loop does its counter.
    """

    _needs = (Kind.REGION,)
    _is_unique = True

    def __init__(
        self,
        edges: Mapping[str, str | Iterable[str]],
        *,
        operands: str | None = None,
        condition: str | None = None,
        produced: Mapping[str, int] | None = None,
    ) -> None:
        if not isinstance(edges, Mapping):
            raise TypeError(f"RegionBranchOpInterface takes a dict of edges, but got {edges!r}")
        self.edges = {
            source: [targets] if isinstance(targets, str) else list(targets)
            for source, targets in edges.items()
        }
        self.operands = operands
        self.condition = condition
        self.produced = dict(produced or {})

    def _check(self, op: OpDescription) -> None:
        if any(field.arity is not Arity.SINGLE for field in op.fields_of(Kind.REGION)):
            raise lacks(op, self, "regions that are neither optional nor variadic")
        if _PARENT not in self.edges:
            raise lacks(op, self, f"the key '{_PARENT}', with the regions that may run first")
        for source, targets in self.edges.items():
            if not targets:
                raise lacks(op, self, f"at least one target for '{source}'")
            for name in (source, *targets):
                if name != _PARENT:
                    need_field(op, self, name, Kind.REGION)
        self._check_all_run(op)
        for name, count in self.produced.items():
            need_field(op, self, name, Kind.REGION)
            if type(count) is not int or not 0 <= count < 2**31:
                raise lacks(op, self, f"a count in produced['{name}'], but got {count!r}")
        if self.operands is not None:
            need_field(op, self, self.operands, Kind.OPERAND)
        need_condition(op, self, self.condition)
        if self.condition is not None and len(self.edges[_PARENT]) != 2:
            raise lacks(op, self, f"two targets of '{_PARENT}' for its condition to choose from")

    def _check_all_run(self, op: OpDescription) -> None:
        """Analyses would take any other region for dead code."""
        reached = [_PARENT]
        for source in reached:
            reached += [each for each in self.edges.get(source, ()) if each not in reached]
        for region in op.fields_of(Kind.REGION):
            if region.name not in reached:
                raise lacks(op, self, f"edges that lead from '{_PARENT}' to '{region.name}'")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        regions = [field.name for field in op.fields_of(Kind.REGION)]
        numbers = {_PARENT: native.PARENT} | {name: index for index, name in enumerate(regions)}

        def targets_of(source: str) -> list[int]:
            return [numbers[name] for name in self.edges.get(source, [_PARENT])]

        flows = [native.RegionFlow(targets_of(x), self.produced.get(x, 0)) for x in regions]
        operands, condition = handle.field(self.operands), handle.field(self.condition)
        native.region_branch(handle, operands, condition, targets_of(_PARENT), flows)


class RegionBranchTerminatorOpInterface(Trait):
    """The op ends a region, and passes on the operand field `operands`, or all but `condition`.

    If that is true control goes to the first of the region's two targets, and if not the second.
    """

    _implies = (IsTerminatorTrait,)
    _is_unique = True

    def __init__(self, operands: str | None = None, *, condition: str | None = None) -> None:
        self.operands = operands
        self.condition = condition

    def _check(self, op: OpDescription) -> None:
        need_single(op, self, Kind.RESULT, 0)
        need_single(op, self, Kind.SUCCESSOR, 0)
        need_condition(op, self, self.condition)
        self._passed(op)

    def _passed(self, op: OpDescription) -> str | None:
        if self.operands is None and self.condition is None:
            return None
        return passed_field(op, self, "operands", self.operands, self.condition, "passed on")

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        passed = handle.field(self._passed(op))
        native.region_terminator(handle, passed, handle.field(self.condition))


class ReturnLike(Trait, adds=native.return_like):
    """The op ends a function or a region, and passes on all its operands."""

    def _implied(self, op: OpDescription) -> Iterable[object]:
        # Checked before the implied trait is, so that the error names what the user wrote.
        need_single(op, self, Kind.RESULT, 0)
        need_single(op, self, Kind.SUCCESSOR, 0)
        return (RegionBranchTerminatorOpInterface,)


class LoopLikeOpInterface(Trait):
    """Those regions, or all of the op's, are loop bodies, from which invariant ops are hoisted."""

    _needs = (Kind.REGION,)
    _is_unique = True

    def __init__(self, *regions: str) -> None:
        self.regions = regions

    def _check(self, op: OpDescription) -> None:
        for name in self.regions:
            need_field(op, self, name, Kind.REGION)

    def _apply(self, handle: OpDefinitionHandle, op: OpDescription) -> None:
        names = dict.fromkeys(self.regions or (f.name for f in op.fields_of(Kind.REGION)))
        native.loop_like(handle, [handle.field(name) for name in names])
