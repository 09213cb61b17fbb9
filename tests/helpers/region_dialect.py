"""Ops with regions, for the tests of rules."""

from collections.abc import Sequence

from mlir import ir
from mlir.dialects import arith, scf
from mlir.ir import Type, Value
from rule_dialect import R

import ext_dialects as ext
from ext_dialects import Index, Operand, Region, Result
from ext_dialects.rules import Rule, rule

RECURSIVE = [ext.RecursiveMemoryEffects]


class G(ext.Dialect, name="g"):
    pass


class Yield(G.Operation, name="yield", traits=[ext.IsTerminatorTrait, ext.Pure]):
    values: Sequence[Operand]


class Loop(G.Operation, name="loop", traits=RECURSIVE):
    """Runs its body `count` times, with the number of the round and the values so far."""

    count: Operand[ir.IndexType]
    inits: Sequence[Operand]
    outputs: Sequence[Result]
    body: Region


class Once(G.Operation, name="once", traits=RECURSIVE):
    outputs: Sequence[Result]
    body: Region


class Plain(G.Operation, name="plain"):
    outputs: Sequence[Result]
    body: Region


class Isolated(G.Operation, name="isolated", traits=[*RECURSIVE, ext.IsIsolatedFromAboveTrait]):
    outputs: Sequence[Result]
    body: Region


def parse(body, arguments="%x: i32, %c: i1, %n: index, %m: memref<i32>"):
    R.load()
    G.load()
    return ir.Module.parse(f"func.func @f({arguments}) {{\n{body}\nreturn }}")


@rule
def lower_loop(n, inits: Sequence[Value], ts: Sequence[Type], body: Region):
    zero, one = arith.constant(Index, 0), arith.constant(Index, 1)
    return Rule(
        Loop(n, inits, ts, body=body),
        to=scf.ForOp(zero, n, one, inits, regions=[body.with_terminator(scf.YieldOp)]),
    )
