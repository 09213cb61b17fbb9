"""Rewrite rules: identities between trees of ops, matched and applied without Python."""

from .numbers import Float, Int
from .rule import RewriteRule, Rule, rule
from .symbols import Condition, call, has_one_use
from .terms import Constant

__all__ = [
    "Condition",
    "Constant",
    "Float",
    "Int",
    "RewriteRule",
    "Rule",
    "call",
    "has_one_use",
    "rule",
]
