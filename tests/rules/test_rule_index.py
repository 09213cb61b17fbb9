"""Many rules on one root give what they give when each is tried in turn, as under a profile."""

import contextlib
import random
from typing import TypeVar

import pytest
from mlir import ir
from mlir.dialects import arith
from support import new_dialect, run_passes

import ext_dialects as ext
from ext_dialects.rewrite import (
    GreedyRewriteConfig,
    PatternProfile,
    RewritePatternSet,
    apply_patterns_and_fold_greedily,
    walk_and_apply_patterns,
)
from ext_dialects.rules import Constant, Int, Rule, rule

T = TypeVar("T")
TYPES = {"i8": ext.I8, "i32": ext.I32, "f32": ext.F32}
NUMBERS = [0, 1, -1, 255, 0.0, -0.0, 0.1]


class Ix(ext.Dialect, name="ix"):
    pass


class Binary(Ix.Operation, traits=[ext.Pure]):
    lhs: ext.Operand[T]
    rhs: ext.Operand[T]
    result: ext.Result[T] = ext.infer_result()


class Add(Binary, name="add", traits=[ext.Commutative]):
    pass


class Sub(Binary, name="sub"):
    pass


class Tag(Ix.Operation, name="tag", traits=[ext.Pure]):
    input: ext.Operand[T]
    n: int
    label: str
    result: ext.Result[T] = ext.infer_result()


class Many(Ix.Operation, name="many", traits=[ext.Pure]):
    result: ext.Result
    inputs: ext.VariadicOperand


class Mark(Ix.Operation, name="mark", traits=[ext.Pure]):
    input: ext.Operand[T]
    by: int
    result: ext.Result[T] = ext.infer_result()


def random_rule(rng, number):
    def function(x, a, b, c, n: Int, t: ir.Type, rest: list[ir.Value]):
        free, conditions, once = [c, b, a, x], [], {"n", "many"}

        def tree(depth, is_root=False):
            kinds = ["add", "sub", "tag", "many"] * (depth > 0)
            kind = rng.choice(kinds if is_root else [*kinds, "constant", *["value"] * 3])
            if kind == "constant" and len(free) < 4:
                return Constant(rng.choice(NUMBERS))
            if kind == "tag":
                value = rng.randrange(2)
                if "n" in once and rng.random() < 0.5:
                    once.remove("n")
                    conditions.append(n == value)
                    value = n
                return Tag(tree(depth - 1), value, rng.choice("pq"))
            if kind == "many" and "many" in once:
                once.remove("many")
                item = tree(depth - 1)
                return Many(t, rng.choice([[item, *rest], [*rest, item]]))
            if kind in ("add", "sub", "many"):
                return (Sub if kind == "sub" else Add)(tree(depth - 1), tree(depth - 1))
            return free.pop() if free else x

        root = tree(rng.choice([1, 2, 2, 3]), is_root=True)
        if rng.random() < 0.3:
            conditions.append(x.type == ir.Type.parse(rng.choice(list(TYPES))))
        when = None
        for each in conditions:
            when = each if when is None else when & each
        return Rule(root, to=Mark(x, number), when=when, benefit=rng.choice([1, 1, 1, 2]))

    return rule(function)


def random_function(rng):
    type, values, lines = rng.choice(list(TYPES)), ["%x"], []
    for index in range(40):
        a, b = rng.choice(values[-4:]), rng.choice(values[-4:])
        number = rng.choice(["0.0", "-0.0", "0.1", "1.0"] if type == "f32" else ["0", "1", "-1"])
        properties = f'n = {rng.randrange(2)}, label = "{rng.choice("pq")}"'
        two = f"({a}, {b}) : ({type}, {type}) -> {type}"
        choices = [f'"ix.{name}"{two}' for name in ("add", "sub", "many")]
        choices += [f'"ix.tag"({a}) {{{properties}}} : ({type}) -> {type}']
        choices += [f"arith.constant {number} : {type}"]
        lines.append(f"%{index} = {rng.choice(choices)}")
        values.append(f"%{index}")
    return f"func.func @f(%x: {type}) {{ {chr(10).join(lines)} \n return }}"


@pytest.mark.parametrize("seed", range(20))
def test_the_index_changes_no_result(context, seed):
    Ix.load()
    rng, patterns = random.Random(seed), RewritePatternSet()
    for number in range(60):
        patterns.add(random_rule(rng, number))
    marks = set()
    for text in [random_function(rng) for _ in range(20)]:
        results = []
        for scope in (contextlib.nullcontext, PatternProfile):
            module = ir.Module.parse(text)
            with scope():
                walk_and_apply_patterns(module, patterns)
            results.append(str(module))
        assert results[0] == results[1]
        marks |= {op.by for op in Mark.walk(module)}
    assert len(marks) > 5


def named(name, function):
    function.__name__ = function.__qualname__ = name
    return function


@pytest.fixture
def three_rules(context):
    dialect = new_dialect()
    for n in range(3):
        dialect.rule(
            named(f"by{n}", lambda x, n=n: Rule(arith.SubIOp(x, Constant(n + 1)), to=Mark(x, n)))
        )
    dialect.load()
    body = "".join(
        f"%c{n} = arith.constant {n + 1} : i8 %{n} = arith.subi %x, %c{n} : i8 "
        f'"x.y"(%{n}) : (i8) -> () '
        for n in range(4)
    )
    context.allow_unregistered_dialects = True
    return dialect, ir.Module.parse(f"func.func @f(%x: i8) {{ {body} return }}")


@pytest.mark.parametrize(
    ("options", "applied"),
    [("", [0, 1, 2]), ("{disable-patterns=by1}", [0, 2]), ("{enable-patterns=by1}", [1])],
)
def test_canonicalize_can_pick_rules_by_name(three_rules, options, applied):
    run_passes(three_rules[1], f"canonicalize{options}")
    assert [op.by for op in Mark.walk(three_rules[1])] == applied


def test_a_rule_that_is_added_after_a_run_applies(three_rules):
    dialect, module = three_rules
    run_passes(module, "canonicalize")
    dialect.rule(lambda x: Rule(arith.SubIOp(x, Constant(4)), to=Mark(x, 3)))
    run_passes(module, "canonicalize")
    assert [op.by for op in Mark.walk(module)] == [0, 1, 2, 3]


def test_a_failure_to_converge_names_the_rules(context):
    Ix.load()
    patterns = RewritePatternSet()
    for n in range(4):
        patterns.add(rule(named(f"r{n}", lambda x, n=n: Rule(Mark(x, n), to=Mark(x, n ^ 1)))))
    text = 'func.func @f(%x: i8) -> i8 { %0 = "ix.mark"(%x) {by = 2} : (i8) -> i8 return %0 : i8 }'
    config = GreedyRewriteConfig()
    config.max_num_rewrites = 9
    with pytest.raises(Exception, match="were: '(r2', 'r3|r3', 'r2)'"):
        apply_patterns_and_fold_greedily(ir.Module.parse(text), patterns, config)
