"""Rewrite rules: identities between trees of ops, matched and applied without Python."""

from .numbers import Float, Int
from .rule import RewriteRule, Rule, rule
from .symbols import Condition, Region, call, has_one_use
from .terms import Constant
from .tracing import generated

__all__ = [
    "Condition",
    "Constant",
    "Float",
    "Int",
    "Region",
    "RewriteRule",
    "Rule",
    "call",
    "generated",
    "has_one_use",
    "rule",
]
