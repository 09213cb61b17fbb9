"""Python names for what another language has named."""

from __future__ import annotations

import functools
import keyword
import re
from collections.abc import Iterable

from ..definition.operation import OpDescription

# Names with a meaning in a class body that the bases do not have as members.
_RESERVED = {*OpDescription.hooks, "attr_name", "ip", "loc", "self", "type_name"}


def camel_case(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", name))


class Names:
    """Hands out each name once."""

    def __init__(self, taken: Iterable[str] = (), prefix: str = "field_") -> None:
        self._taken, self._prefix = set(taken), prefix

    @staticmethod
    def of_fields(base: type, taken: Iterable[str] = ()) -> Names:
        return Names([*_members_of(base), *taken])

    def take(self, wanted: str) -> str:
        """The nearest name that Python allows and that is free."""
        name = re.sub(r"\W", "_", wanted, flags=re.ASCII).lstrip("_")
        if not name.isidentifier():
            name = self._prefix + name
        while name in self._taken or keyword.iskeyword(name):
            name += "_"
        self._taken.add(name)
        return name


@functools.cache
def _members_of(base: type) -> set[str]:
    return {*dir(base), *_RESERVED} - {"result", "value"}
