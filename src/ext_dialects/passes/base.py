"""`Pass`, which makes a pass of a function, patterns or rules."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Never

from mlir import ir
from mlir.rewrite import GreedyRewriteConfig

from .._native._module import passes as native
from ..definition.loaded import name_of_op
from ..rewrite.conversion import ConversionConfig, ConversionTarget, to_conversion
from ..rewrite.drivers import Patterns, checked_config, frozen
from ..rewrite.patterns import RewritePatternSet
from ..runtime.callbacks import check_callback
from .kinds import dashed
from .options import Options

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]*")


class Pass:
    """A pass for `PassManager.add`, or for textual pipelines once registered.

    `body` is a function of the op, a pattern set, or a list of rules. Patterns are applied
    greedily, or as a conversion if there is a `target`. With `anchor`, `PassManager.add` nests the
    pass under the ops of that class or name. The keyword-only parameters of a function are the
    pass's options.
    """

    if TYPE_CHECKING:
        # The stub of `PassManager.add` takes only text or something to call.
        def __call__(self, never: Never, /) -> None: ...

    def __init__(
        self,
        body: Callable[..., object] | Patterns | Iterable[Any],
        name: str | None = None,
        *,
        anchor: str | type | None = None,
        target: ConversionTarget | None = None,
        full: bool = False,
        config: GreedyRewriteConfig | ConversionConfig | None = None,
    ) -> None:
        default_name = dashed(getattr(body, "__name__", ""))
        self.name = (
            name
            if name is not None
            else default_name
            if _NAME.fullmatch(default_name)
            else "python-pass"
        )
        if not (isinstance(self.name, str) and _NAME.fullmatch(self.name)):
            raise ValueError(
                f"a pass's name must be ASCII letters, digits and dashes, but got {name!r}"
            )
        self.anchor = "" if anchor is None else name_of_op(anchor)
        self.description = (body.__doc__ or "").strip().partition("\n")[0] if callable(body) else ""

        self._body: Any = body
        if isinstance(body, Iterable):
            self._body = list(body)
        elif callable(body):
            check_callback(body, f"the pass '{self.name}'")
            if target is not None or config is not None:
                raise TypeError("a Pass takes target= and config= only with patterns")
        else:
            frozen(body)
        function = self._body if callable(self._body) else None
        self._options = Options(f"the pass '{self.name}'", function)
        if full and target is None:
            raise TypeError("full=True needs a target=")
        options: Any = config
        self._target, self._config, self._full = target, options, full
        if target is None:
            checked_config(self._config)
        else:
            to_conversion(target, self._config, full)

    def register(self) -> None:
        """Lets `PassManager.parse` use the pass by name, in the place of any earlier one."""
        native.register(self)

    def with_options(self, **options: object) -> Pass:
        """The same pass, with these values in place of its options' defaults."""
        return self._with(self._options.with_values(options))

    def _configured(self, text: str) -> Pass:
        """The same for the options of a textual pipeline, which must leave none unset."""
        return self._with(self._options.with_text(text))

    def _with(self, options: Options) -> Pass:
        changed = copy.copy(self)
        changed._options = options
        return changed

    def __repr__(self) -> str:
        return f"<Pass {self.name!r}>"

    def _body_in(self, context: ir.Context) -> native.Body:
        """What to run in `context`; called when a PassManager first runs."""
        body = self._body
        if isinstance(body, list):
            body = RewritePatternSet(context)
            for rule in self._body:
                body.add(rule)
        if callable(body):
            return native.Body.calling(context, self._options.bind(body), self.name)
        if self._target is None:
            return native.Body.rewriting(context, frozen(body), self._config)
        conversion = to_conversion(self._target, self._config, self._full)
        return native.Body.converting(context, frozen(body), conversion)


native.set_pass_class(Pass)
