"""Running one pattern under each driver."""

import pytest
from myint import NegOp
from support import run_passes

from ext_dialects import DynamicOpDefinition
from ext_dialects.rewrite import (
    RewritePatternSet,
    apply_patterns_and_fold_greedily,
    walk_and_apply_patterns,
)

SIMPLE = """
func.func @f(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  %1 = "myint.neg"(%0) : (i32) -> i32
  %2 = arith.xori %1, %x : i32
  return %2 : i32
}"""


BRANCHY = """
func.func @f(%x: i32, %c: i1) -> i32 {
  %0 = scf.if %c -> i32 {
    %1 = "myint.neg"(%x) : (i32) -> i32
    scf.yield %1 : i32
  } else {
    scf.yield %x : i32
  }
  return %0 : i32
}"""


def once(fn):
    calls = []

    def pattern(op, rewriter):
        if not calls:
            calls.append(True)
            return fn(op, rewriter)

    return pattern


def drive(driver, module, root, fn):
    if driver == "canonicalize":
        DynamicOpDefinition(NegOp).set_get_canonicalization_patterns_fn(
            lambda patterns, _: patterns.add(root, fn)
        )
        return run_passes(module, "canonicalize")
    patterns = RewritePatternSet()
    patterns.add(root, fn)
    {"greedy": apply_patterns_and_fold_greedily, "walk": walk_and_apply_patterns}[driver](
        module, patterns
    )
    return module


drivers = pytest.mark.parametrize("driver", ["greedy", "walk", "canonicalize"])
