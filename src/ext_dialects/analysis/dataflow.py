"""The bases of a sparse dataflow analysis, which gives each value a state."""

from __future__ import annotations

import reprlib
from abc import ABC, abstractmethod
from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from typing import Any, ClassVar, Generic, NoReturn, TypeAlias

from mlir import ir
from typing_extensions import TypeVar

from .._native._module import analysis as native
from ..runtime.callbacks import check_class

Root: TypeAlias = ir.Module | ir.Operation | ir.OpView
State = TypeVar("State", default=Any)

# By default the work before an error is about this many visits, within these limits for one value.
_VISITS, _LEAST_CHANGES, _MOST_CHANGES = 500_000, 100, 2_000


class ConvergenceError(RuntimeError):
    """The state of a value keeps changing."""


def _brief(state: object) -> str:
    try:
        return reprlib.repr(state)
    except ValueError:
        # Python refuses to print an int of thousands of digits.
        return "a huge one"


class States(Mapping["ir.Value[Any]", State | None]):
    """The state of each value that has one. It raises once the IR has changed."""

    def __init__(self, analysis: _SparseAnalysis[State], root: Root) -> None:
        self._solution = native.Solution(root)
        self._states: list[State] = self._solution.solve(
            analysis, analysis._is_backward, analysis._limit_for
        )

    def __getitem__(self, value: ir.Value[Any]) -> State | None:
        position = self._solution.find(value)
        return None if position < 0 else self._states[position]

    def get(self, value: ir.Value[Any], default: Any = None) -> Any:
        position = self._solution.find(value)
        return default if position < 0 else self._states[position]

    def __contains__(self, value: Any) -> bool:
        return self._solution.find(value) >= 0

    def __iter__(self) -> Iterator[ir.Value[Any]]:
        return iter(self._solution.values())

    def __len__(self) -> int:
        self._solution.check_fresh()
        return len(self._states)

    # These two are copies, so a loop over them may change the IR.

    def items(self) -> ItemsView[ir.Value[Any], State]:
        return dict(zip(self, self._states, strict=True)).items()

    def values(self) -> ValuesView[State]:
        self._solution.check_fresh()
        return dict(enumerate(self._states)).values()

    def __repr__(self) -> str:
        return f"<States of {len(self._states)} values>"


class _SparseAnalysis(ABC, Generic[State]):
    max_changes: int | None = None
    """How often one value's state may change. By default that depends on the size of the IR."""

    _is_backward: ClassVar[bool]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        check_class(cls, frozenset(("entry_state", "exit_state", "join", "transfer")))

    @abstractmethod
    def join(self, a: State, b: State, /) -> State:
        """A state that covers both. `a` is the value's state so far."""

    def run(self, root: Root) -> States[State]:
        """Finds the states of the values inside `root`, which must be valid."""
        return States(self, root)

    def _limit_for(self, num_ops: int) -> int:
        if self.max_changes is None:
            return max(_LEAST_CHANGES, min(_MOST_CHANGES, _VISITS // num_ops))
        if not (isinstance(self.max_changes, int) and 0 < self.max_changes < 1 << 63):
            raise TypeError(f"max_changes must be a positive int, but got {self.max_changes!r}")
        return self.max_changes

    def _diverge(self, owner: str, old: State, new: State) -> NoReturn:
        raise ConvergenceError(
            f"{type(self).__name__} does not converge: the state of a value of {owner} keeps "
            f"changing, last from {_brief(old)} to {_brief(new)}. States must compare "
            "with ==, and join must get to one that covers all others; if it does so slowly, set "
            "max_changes"
        )


class SparseForwardAnalysis(_SparseAnalysis[State]):
    """Carries states from where values are defined to what is computed from them."""

    _is_backward = False

    @abstractmethod
    def entry_state(self, value: ir.Value[Any], /) -> State:
        """The state of a value whose source cannot be seen, such as a function's argument."""

    @abstractmethod
    def transfer(self, op: Any, operands: list[State], /) -> Sequence[State]:
        """A state for each result, from one for each operand."""


class SparseBackwardAnalysis(_SparseAnalysis[State]):
    """Carries states from where values are used to what they were computed from."""

    _is_backward = True

    def __init_subclass__(cls, **options: Any) -> None:
        # The name that a forward analysis uses will do too.
        if "entry_state" in vars(cls) and "exit_state" not in vars(cls):
            cls.exit_state = vars(cls)["entry_state"]  # type: ignore[method-assign]
        super().__init_subclass__(**options)

    @abstractmethod
    def exit_state(self, value: ir.Value[Any], /) -> State | None:
        """The state of a value whose use cannot be seen, such as one that is returned."""

    @abstractmethod
    def transfer(self, op: Any, results: list[State | None], /) -> Sequence[State | None]:
        """A state for each operand, from one for each result. None stands for no state."""
