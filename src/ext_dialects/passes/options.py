"""The options of a pass, which are the keyword-only parameters of its function."""

from __future__ import annotations

import functools
import inspect
import string
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..runtime.lazy_annotations import signature
from .kinds import Kind, OrNone, dashed, kind_of, split

REQUIRED: Any = inspect.Parameter.empty


@dataclass(frozen=True)
class Option:
    parameter: str
    kind: Kind
    help: str
    value: object
    is_given: bool = False

    @property
    def name(self) -> str:
        return dashed(self.parameter)

    @property
    def text(self) -> str:
        """Its value, as a pipeline has it."""
        return "" if self.value is REQUIRED else self.kind.write(self.value)

    @property
    def usage(self) -> str:
        return f"{self.name}=<{self.kind.name}>"

    @property
    def summary(self) -> str:
        default = "required" if self.value is REQUIRED else f"default: {self.text or 'none'}"
        return f"{self.help} ({default})".lstrip()


def _annotation_of(parameter: inspect.Parameter, function: Any) -> Any:
    """Without one, the type of its default."""
    annotation, default = parameter.annotation, parameter.default
    if annotation is REQUIRED:
        if type(default) in (list, tuple) and len(item := {*map(type, default)}) == 1:
            return list[*item] if isinstance(default, list) else tuple[*item, ...]  # type: ignore[valid-type]
        return type(default)
    while isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(function if inspect.isroutine(function) else function.__call__)
    # A string cannot see the classes of an enclosing function, but the default may be of one.
    examples = default if isinstance(default, list | tuple) else [default]
    local = {type(each).__name__: type(each) for each in examples}
    holder = type("", (), {"__annotations__": {"it": annotation}})
    scope = getattr(function, "__globals__", {})
    return typing.get_type_hints(holder, scope, local, include_extras=True)["it"]


def _read_parameter(parameter: inspect.Parameter, function: Any) -> Option | str:
    """Or why it is no option."""
    try:
        annotation = _annotation_of(parameter, function)
    except (NameError, AttributeError, SyntaxError, TypeError) as error:
        return f"its annotation cannot be evaluated: {error}"
    kind = kind_of(annotation)
    if kind is None or parameter.name.startswith("_"):
        return (
            "an option has a public name, and is annotated as bool, int, float, str, an enum, "
            "a Literal or a list of one of those"
        )
    if parameter.default is None:
        kind = OrNone(kind)
    parts = (annotation, *typing.get_args(annotation))
    notes = [x for part in parts for x in getattr(part, "__metadata__", ()) if isinstance(x, str)]
    option = Option(parameter.name, kind, " ".join(" ".join(notes).split()), parameter.default)
    try:
        option.text  # noqa: B018
    except TypeError:
        return f"its default is not <{kind.name}>"
    return option


class Options:
    """Each with its value. `owner` names the pass in errors."""

    def __init__(self, owner: str, function: Callable[..., object] | None) -> None:
        self._owner = owner
        self._options: dict[str, Option] = {}
        self._others: dict[str, str] = {}
        try:
            parameters = signature(function).parameters.values() if function else ()
        except ValueError:
            # Some builtins have no signature.
            return
        for parameter in parameters:
            if parameter.kind is not parameter.KEYWORD_ONLY:
                self._others[dashed(parameter.name)] = "it is not keyword-only; put * before it"
                continue
            name, option = dashed(parameter.name), _read_parameter(parameter, function)
            if isinstance(option, Option) and name not in self._options:
                self._options[name] = option
                continue
            self._others[name] = option if isinstance(option, str) else "another has its name"
            if parameter.default is REQUIRED:
                raise TypeError(
                    f"'{parameter.name}' of {owner} has no default and cannot be an option: "
                    + self._others[name]
                )

    def __iter__(self) -> Iterator[Option]:
        return iter(self._options.values())

    def _find(self, name: str, error: type[Exception]) -> Option:
        if option := self._options.get(dashed(name)):
            return option
        reason = self._others.get(dashed(name))
        known = " ".join(each.usage for each in self)
        raise error(
            f"{self._owner} has no option '{name}'{f' ({reason})' if reason else ''}; "
            + (f"its options are {known}" if known else "it takes no options")
        )

    def _with(self, changed: list[Option]) -> Options:
        copy = Options(self._owner, None)
        copy._options = self._options | {
            each.name: replace(each, is_given=True) for each in changed
        }
        copy._others = self._others
        return copy

    def with_values(self, values: Mapping[str, object]) -> Options:
        changed = []
        for name, value in values.items():
            option = self._find(name, TypeError)
            try:
                changed.append(replace(option, value=option.kind.check(value)))
            except ValueError:
                raise TypeError(f"{self._owner} needs {option.usage}, but got {value!r}") from None
        return self._with(changed)

    def with_text(self, text: str) -> Options:
        """Reads `factor=8 only=a,b`. Every option must then have a value."""
        changed: dict[str, Option] = {}
        for item in filter(None, split(text, string.whitespace)):
            name, equals, value = item.partition("=")
            option = self._find(name, ValueError)
            if option.name in changed:
                raise ValueError(f"{self._owner} got the option '{option.name}' twice")
            try:
                # A switch may stand alone.
                read = option.kind.read(value) if equals else option.kind.check(True)
            except ValueError:
                raise ValueError(f"{self._owner} needs {option.usage}, but got {item}") from None
            changed[option.name] = replace(option, value=read)
        options = self._with([*changed.values()])
        if missing := [each.usage for each in options if each.value is REQUIRED]:
            raise ValueError(f"{self._owner} needs {' '.join(missing)}")
        return options

    def bind(self, function: Callable[..., object]) -> Callable[..., object]:
        if not self._options:
            return function
        # A list that `functools.partial` has bound is there to collect something, and a wrapper
        # may not take what the function in it does.
        copies = not isinstance(function, functools.partial) and _takes_keywords(function)
        values = {
            each.parameter: each.value
            for each in self
            if each.is_given or (type(each.value) is list and copies)
        }
        return lambda op: function(op, **{name: _fresh(value) for name, value in values.items()})


def _takes_keywords(function: Callable[..., object]) -> bool:
    own = signature(function, follow_wrapped=False).parameters.values()
    return any(each.kind >= each.KEYWORD_ONLY for each in own)


def _fresh(value: object) -> object:
    """What one call does to a list must not reach the next."""
    return [*map(_fresh, value)] if type(value) is list else value
