"""Traits about where an op stands and what its regions hold."""

from ..definition.trait import Trait


class IsTerminatorTrait(Trait):
    """The op ends its block. An op with successors has this without listing it."""

    _native_name = "IsTerminator"


class NoTerminatorTrait(Trait):
    """A region of the op that has one block needs no terminator."""

    _native_name = "NoTerminator"


class IsIsolatedFromAboveTrait(Trait):
    """The op's regions use no value from outside it, so passes can run on it in parallel."""

    _native_name = "IsolatedFromAbove"
