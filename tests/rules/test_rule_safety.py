"""A rule drops no attribute, reorders no effect and changes no number, and says why not."""

import math

import pytest
from mlir import ir
from mlir.dialects import arith, llvm, memref
from rule_dialect import Add, R, Sub, after, build, const, pattern_set, reasons
from support import body_names, declare, new_dialect

import ext_dialects as ext
from ext_dialects import I32, Operand, Result
from ext_dialects.rewrite import PatternProfile, walk_and_apply_patterns
from ext_dialects.rules import Constant, Float, Int, Rule, has_one_use, rule

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]


def apply(function, body):
    """The ops that are left, and why the rule did not match."""
    module = ir.Module.parse(
        "func.func @f(%x: i32, %f: f64, %c: i1, %m: memref<i32>, %p: !llvm.ptr) "
        f"{{ {body}\n return }}"
    )
    with PatternProfile(trace=True) as profile:
        walk_and_apply_patterns(module, pattern_set(rule(function)))
    assert module.operation.verify()
    return body_names(module), "".join(attempt.reason for attempt in profile.trace)


def plain_load(p, t: ir.Type):
    return Rule(llvm.LoadOp(t, p, volatile_=False), to=llvm.UndefOp(t))


def volatile_load(p, t: ir.Type):
    return Rule(llvm.LoadOp(t, p, volatile_=True), to=llvm.UndefOp(t))


def truncation(x, t: ir.Type):
    return Rule(arith.truncf(t, x), to=llvm.UndefOp(t))


def any_truncation(x, t: ir.Type, mode: ir.Attribute | None):
    return Rule(arith.truncf(t, x, roundingmode=mode), to=llvm.UndefOp(t))


def cell_load(m):
    return Rule(memref.load(m, []), to=Constant(0))


LOAD = "%r = llvm.load {} %p {} : !llvm.ptr -> i32"


@pytest.mark.parametrize(
    "function, body, attribute",
    [
        (plain_load, LOAD.format("", ""), None),
        (plain_load, LOAD.format("volatile", ""), "volatile_"),
        (plain_load, LOAD.format("", "{alignment = 4}"), "alignment"),
        (cell_load, "%r = memref.load %m[] {nontemporal = false} : memref<i32>", None),
        (cell_load, "%r = memref.load %m[] {nontemporal = true} : memref<i32>", "nontemporal"),
        (lambda x: Rule(arith.divsi(x, x), to=x), "%r = arith.divsi %x, %x exact : i32", None),
        (volatile_load, LOAD.format("volatile", ""), None),
        (truncation, "%r = arith.truncf %f fastmath<fast> : f64 to f32", None),
        (truncation, "%r = arith.truncf %f toward_zero : f64 to f32", "roundingmode"),
        (any_truncation, "%r = arith.truncf %f toward_zero : f64 to f32", None),
        (
            lambda x: Rule(arith.addi(x, x), to=x),
            "%r = arith.addi %x, %x overflow<nsw> : i32",
            None,
        ),
    ],
)
def test_an_omitted_stock_attribute_matches_only_its_default(function, body, attribute):
    _, reason = apply(function, body)
    assert f"has '{attribute}' set" in reason if attribute else not reason


@pytest.fixture
def ops():
    d = new_dialect()
    cell, out = {"cell": Operand}, {"out": Result[I32]}
    made = {
        name: declare(d, name, fields | out, *traits, out=ext.infer_result())
        for name, fields, traits in [
            ("load_add", cell | {"x": Operand}, [ext.MemRead]),
            ("next", cell, [ext.MemWrite]),
            ("next_add", cell | {"x": Operand}, [ext.MemWrite]),
            ("plain", cell, []),
            ("new", {}, [ext.MemAlloc]),
            ("new_add", {"x": Operand}, [ext.MemAlloc]),
        ]
    }
    d.load()
    return made


READ = "%v = memref.load %m[] : memref<i32>\n"
STORE = "memref.store %x, %m[] : memref<i32>\n"
NEXT = '%v = "t.next"(%m) : (memref<i32>) -> i32\n'
PLAIN = '%u = "t.plain"(%m) : (memref<i32>) -> i32\n'
ADD = "%r = arith.addi %v, %x : i32\n"
LOOP = "scf.for %i = %x to %x step %x : i32 {{ {} }}"


@pytest.mark.parametrize(
    "body, matches",
    [
        (READ + ADD, True),
        (STORE + READ + READ.replace("%v", "%w") + ADD + STORE, True),
        (READ + f"scf.if %c {{ {ADD} }}", True),
        (READ + "cf.br ^b ^b:" + ADD, True),
        (READ + STORE + ADD, False),
        (READ + PLAIN + ADD, False),
        (READ + "memref.dealloc %m : memref<i32>" + ADD, False),
        (READ + f"scf.if %c {{ {STORE} }}" + ADD, False),
        (READ + LOOP.format(ADD + STORE), False),
        (READ + f"cf.br ^b ^b: {ADD} {STORE} cf.cond_br %c, ^b, ^e ^e:", False),
    ],
)
def test_a_read_does_not_move_past_a_write(ops, body, matches):
    def fuse(m, x):
        return Rule(arith.addi(memref.load(m, []), x), to=ops["load_add"](m, x))

    names, reason = apply(fuse, body)
    assert ("t.load_add" in names, "cannot be moved past" in reason) == (matches, not matches)


def test_a_read_does_not_move_into_a_region_that_runs_later(ops):
    def fuse(m, x):
        return Rule(arith.addi(memref.load(m, []), x), to=ops["load_add"](m, x))

    later = f"%t = async.execute {{ {ADD} async.yield }}"
    assert "may run later" in apply(fuse, READ + later + STORE)[1]


def test_a_read_that_is_kept_does_not_agree_with_the_root_across_a_write(ops):
    def twice(m):
        first = memref.load(m, [])
        return Rule(ops["load_add"](m, first), to=arith.addi(first, first))

    root = '%r = "t.load_add"(%m, %v) : (memref<i32>, i32) -> i32'
    assert "t.load_add" not in apply(twice, READ + root)[0]
    assert "t.load_add" in apply(twice, READ + STORE + root)[0]


def test_an_allocation_happens_once(ops):
    def fuse(x):
        return Rule(arith.addi(ops["new"](), x), to=ops["new_add"](x))

    new = '%v = "t.new"() : () -> i32\n'
    assert apply(fuse, new + ADD)[0] == ["t.new_add"]
    assert "t.new_add" not in apply(fuse, new + ADD + "vector.print %v : i32")[0]


@pytest.mark.parametrize("operands", ["%v, %w", "%w, %v", "%v, %v"])
def test_two_writes_are_not_taken_over_in_an_unknown_order(ops, operands):
    def fuse(m):
        return Rule(arith.subi(ops["next"](m), ops["next"](m)), to=ops["next"](m))

    body = NEXT + NEXT.replace("%v", "%w") + f"%r = arith.subi {operands} : i32"
    assert apply(fuse, body)[0] == ["t.next", "t.next", "arith.subi"]


def test_the_search_for_a_conflict_has_a_limit(ops):
    def fuse(m, x):
        return Rule(arith.addi(memref.load(m, []), x), to=ops["load_add"](m, x))

    between = "".join(f"%{i} = arith.muli %x, %x : i32\n" for i in range(1001))
    assert "over 1000 ops" in apply(fuse, READ + between + ADD)[1]


@pytest.mark.parametrize(
    "body, matches",
    [
        (NEXT + ADD, True),
        (NEXT + READ.replace("%v", "%w") + ADD, False),
        (NEXT + ADD + "vector.print %v : i32", False),
        (NEXT + "%r = arith.addi %v, %v : i32", False),
        (NEXT + f"scf.if %c {{ {ADD} }}", False),
    ],
)
def test_a_write_happens_once(ops, body, matches):
    def fuse(m, x):
        return Rule(arith.addi(ops["next"](m), x), to=ops["next_add"](m, x))

    names, _ = apply(fuse, body)
    assert [name for name in names if "next" in name] == ["t.next_add" if matches else "t.next"]


def test_an_op_with_no_traits_does_not_move_past_a_declared_write(ops):
    def fuse(m, x):
        return Rule(arith.addi(ops["plain"](m), x), to=ops["load_add"](m, x))

    first = PLAIN.replace("%u", "%v")
    assert "t.load_add" in apply(fuse, first + PLAIN + ADD)[0]
    assert "t.load_add" not in apply(fuse, first + STORE + ADD)[0]


def test_two_accesses_are_taken_to_agree_only_with_nothing_between():
    def store_back(m):
        return Rule(memref.StoreOp(memref.load(m, []), m, []), to=[])

    back = STORE.replace("%x", "%v")
    assert apply(store_back, READ + back)[0] == ["memref.load"]
    assert apply(store_back, READ + STORE + back)[0].count("memref.store") == 2


def test_a_rule_that_moves_nothing_matches_across_a_write():
    def swap(m, x):
        value = memref.load(m, [])
        return Rule(arith.addi(value, x), to=arith.ori(x, value))

    def forget(m, x):
        return Rule(arith.addi(memref.load(m, []), x), to=x)

    for function in (swap, forget):
        assert "arith.addi" not in apply(function, READ + STORE + ADD)[0]


@pytest.mark.parametrize(
    "number, type, expected",
    [
        (10**20, "f64", 1e20),
        (2**60, "f64", 2.0**60),
        (-(10**30), "f64", -1e30),
        (2**53 + 1, "f64", 2.0**53),
        # Rounded to a double first, this would be a tie, and go down.
        (2**60 + 2**36 + 1, "f32", 2.0**60 + 2.0**37),
        (10**400, "f64", None),
        (10**5, "f16", None),
        (100, "f4E2M1FN", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_int_becomes_the_nearest_float(number, type, expected):
    scale = rule(lambda x: Rule(Sub(x, x), to=arith.mulf(x, Constant(number))))
    module = build(lambda x: Sub(x, x), type)
    walk_and_apply_patterns(module, pattern_set(scale))
    ops = module.body.operations[0].entry_block.operations
    made = [op.value.value for op in ops if "const" in op.name]
    assert made == ([] if expected is None else [expected])


@pytest.mark.parametrize(
    "number, value, matches",
    [
        (1e-50, "0.0 : f32", False),
        (1e-50, "1.0e-50 : f64", True),
        (1e300, "0x7F800000 : f32", False),
        (math.inf, "0x7F800000 : f32", True),
        (100.0, "6.0 : f4E2M1FN", False),
        (10**20, "1.0e20 : f64", True),
    ],
)
def test_a_number_does_not_match_what_it_underflows_or_overflows_to(number, value, matches):
    def as_operand(x):
        return Rule(Sub(x, Constant(number)), to=x)

    def as_condition(x, a: Float):
        return Rule(Sub(x, Constant(a)), to=x, when=a == number)

    for function in (as_operand, as_condition):
        left = after(rule(function), lambda x: Sub(x, const(value)), value.split()[-1])
        assert (left == "%0") == matches


@pytest.mark.parametrize("is_swapped", [False, True])
@pytest.mark.parametrize(
    "when, text",
    [
        (lambda inner, a: has_one_use(inner), "has_one_use('r.sub')"),
        (lambda inner, a: (a != 0) & (a + 1).ult(3) & (a != 9), "ult(a + 1, 3)"),
        (lambda inner, a: (a == 0) | (a != 7), "(a == 0) | (a != 7)"),
        (lambda inner, a: lambda a: False, "<lambda> at line"),
    ],
)
def test_the_trace_tells_of_the_attempt_that_got_furthest(is_swapped, when, text):
    @rule
    def fuse(x, y, a: Int):
        inner = Sub(x, Constant(a))
        return Rule(Add(inner, y), to=y, when=when(inner, a))

    def program(x):
        inner = Sub(x, const("7 : i32"))
        return [Add(x, inner) if is_swapped else Add(inner, x), inner]

    R.load()
    assert f"a condition is false: {text}" in reasons(build(program, "i32"), fuse)
