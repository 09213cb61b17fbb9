"""Views, and `mem2reg` on our allocations, loads and stores."""

import ctypes
import random

import pytest
from mlir import ir
from mlir.dialects import arith
from mlir.execution_engine import ExecutionEngine
from support import body_names, declare, new_dialect, run_passes

import ext_dialects as ext
from ext_dialects import Operand, Result
from ext_dialects import PromotableAllocationOpInterface as Allocation
from ext_dialects import PromotableMemOpInterface as Access

P = "!llvm.ptr"
EXCHANGE = {
    "loads_from": lambda self, slot: True,
    "stores_to": lambda self, slot: True,
    "can_uses_be_removed": lambda self, slot: self.amount.type == slot.elem_type,
    "get_stored": lambda self, slot, reaching_def: arith.addi(reaching_def, self.amount),
    "remove_blocking_uses": lambda self, slot, reaching_def: reaching_def,
}


def load(**methods):
    dialect, pointer = new_dialect(), {"pointer": Operand}
    new = {"pointer": Result}
    declare(dialect, "alloc", new, Allocation)
    declare(dialect, "var", {"first": Operand} | new, Allocation("first"))
    zero = {"get_default_value": lambda self, slot: arith.constant(slot.elem_type, 0)}
    declare(dialect, "zeroed", new, Allocation, **zero)
    fields = pointer | {"value": Result, "volatile": bool}
    declare(dialect, "load", fields, Access, volatile=False)
    declare(dialect, "store", {"value": Operand} | pointer, ext.MemWrite("pointer"), Access)
    declare(dialect, "free", pointer, ext.MemFree("pointer"), Access)
    declare(
        dialect, "bump", pointer | {"amount": Operand, "old": Result}, Access, **EXCHANGE | methods
    )
    dialect.load()


def promoted(body, returned="%r"):
    text = f"""func.func @f(%x: i32) -> i32 attributes {{llvm.emit_c_interface}} {{
               {body} return {returned} : i32 }}"""
    return run_passes(ir.Module.parse(text), "mem2reg")


def run(module, argument):
    run_passes(module, "convert-to-llvm")
    result = ctypes.c_int32()
    ExecutionEngine(module).invoke(
        "f", ctypes.pointer(ctypes.c_int32(argument)), ctypes.pointer(result)
    )
    return result.value


@pytest.mark.parametrize("seed", range(15))
def test_random_branches_compute_the_same_without_memory(context, seed):
    """Each block allocates or changes variables, and a counter sends control back once."""
    load()
    rng = random.Random(seed)
    blocks = [[rng.choice(["own", "bump", "store"]) for _ in range(3)] for _ in range(4)]
    skips = [rng.random() < 0.5 for _ in blocks]
    lines = [
        "%one = arith.constant 1 : i32  %true = arith.constant true  %false = arith.constant false",
        f'%v = "t.var"(%x) : (i32) -> {P}  %n = "t.zeroed"() : () -> {P}  cf.br ^b0',
    ]
    for number, block in enumerate(blocks):
        lines.append(f"^b{number}:")
        for step, kind in enumerate(block):
            a, b, c = (f"%{letter}{number}_{step}" for letter in "abc")
            lines.append(
                {
                    "own": f'{a} = "t.zeroed"() : () -> {P} {b} = "t.load"({a}) : ({P}) -> i32 '
                    f'"t.store"(%x, {a}) : (i32, {P}) -> () "t.free"({a}) : ({P}) -> () '
                    f'{c} = "t.bump"(%v, {b}) : ({P}, i32) -> i32',
                    "bump": f'{a} = "t.bump"(%v, %one) : ({P}, i32) -> i32',
                    "store": f'{a} = "t.load"(%v) : ({P}) -> i32 {b} = arith.muli {a}, %x : i32 '
                    f'"t.store"({b}, %v) : (i32, {P}) -> ()',
                }[kind]
            )
        lines.append(
            f"cf.cond_br %{str(skips[number]).lower()}, ^b{min(number + 2, 4)}, ^b{number + 1}"
        )
    lines.append(
        f"""^b4: %k = "t.bump"(%n, %one) : ({P}, i32) -> i32
            %m = "t.load"(%n) : ({P}) -> i32
            %again = arith.cmpi eq, %m, %one : i32  cf.cond_br %again, ^b0, ^end
            ^end: %r = "t.load"(%v) : ({P}) -> i32"""
    )
    module = promoted("\n".join(lines))
    assert not any(name.startswith("t.") for name in body_names(module))
    expected = 2
    for _ in range(2):
        number = 0
        while number < 4:
            for kind in blocks[number]:
                expected = {"own": expected, "bump": expected + 1, "store": expected * 2}[kind]
            number += 1 + skips[number]
    assert run(module, 2) == expected


def test_our_ops_and_stock_ones_share_a_slot(context):
    load()
    m = "memref<i32>"
    ours = f'"t.store"(%x, %p) : (i32, {m}) -> () %r = "t.load"(%p) : ({m}) -> i32'
    stock = f"memref.store %x, %p[] : {m} %r = memref.load %p[] : {m}"
    assert body_names(promoted(f'%p = "t.alloc"() : () -> {m} {stock}')) == []
    assert body_names(promoted(f"%p = memref.alloca() : {m} {ours}")) == []


@pytest.mark.parametrize(
    "use",
    [
        f'%y = "t.load"(%p) {{volatile = true}} : ({P}) -> i32',
        f'%y = "t.load"(%p) : ({P}) -> f32',
        f'"t.store"(%p, %p) : ({P}, {P}) -> ()',
        f'%y = "t.var"(%p) : ({P}) -> {P}',
        f"%y = llvm.ptrtoint %p : {P} to i64",
    ],
)
def test_memory_stays_if_any_use_needs_it(context, use):
    load()
    module = promoted(f'%p = "t.var"(%x) : (i32) -> {P} {use} %r = "t.load"(%p) : ({P}) -> i32')
    assert body_names(module)[0] == "t.var" and body_names(module)[-1] == "t.load"


@pytest.mark.isolated
@pytest.mark.parametrize("name", EXCHANGE)
@pytest.mark.parametrize("mistake", ["raises", "pointer", "nothing"])
def test_a_wrong_method_is_an_error(context, name, mistake):
    builds = name in ("get_stored", "remove_blocking_uses")
    answers = {"pointer": lambda self, *_: self.pointer, "nothing": lambda *_: None}
    load(**{name: answers.get(mistake if builds else "", lambda *_: 1 / 0)})
    with pytest.raises(ir.MLIRError, match=rf"in {name} on 't\.bump'"):
        promoted(
            f"""%p = "t.var"(%x) : (i32) -> {P} cf.br ^next
                ^next: %r = "t.bump"(%p, %x) : ({P}, i32) -> i32"""
        )


def test_a_method_can_name_several_slots(context):
    def slots(self):
        return [ext.MemorySlot(each, ir.IntegerType.get_signless(32)) for each in self.results]

    load()
    dialect = new_dialect("u")
    declare(dialect, "pair", {"a": Result, "b": Result}, Allocation, get_promotable_slots=slots)
    dialect.load()
    module = promoted(
        f"""%p:2 = "u.pair"() : () -> ({P}, {P})
            llvm.store %x, %p#0 : i32, {P}  llvm.store %x, %p#1 : i32, {P}
            %r = llvm.load %p#1 : {P} -> i32"""
    )
    assert body_names(module) == []


def test_memory_lives_as_long_as_a_view_of_it(context):
    dialect = new_dialect()
    view = ext.ViewLikeOpInterface("source")
    declare(dialect, "view", {"source": Operand, "result": Result}, ext.Pure, view)
    dialect.load()
    m = "memref<4xi32>"
    module = ir.Module.parse(
        f"""func.func @f(%i: index) -> i32 {{
              %a = memref.alloc() : {m}   %v = "t.view"(%a) : ({m}) -> {m}
              %r = memref.load %v[%i] : {m}   memref.dealloc %a : {m}   return %r : i32 }}"""
    )
    run_passes(module, "func.func(optimize-allocation-liveness)")
    assert body_names(module)[-1] == "memref.dealloc"
    returned = f'%a = memref.alloc() : {m} %v = "t.view"(%a) : ({m}) -> {m} return %v : {m}'
    module = ir.Module.parse(f"func.func @f() -> {m} {{ {returned} }}")
    assert "memref.alloc" in body_names(run_passes(module, "func.func(promote-buffers-to-stack)"))


@pytest.mark.parametrize(
    ("fields", "traits", "message"),
    [
        ({"p": Operand, "i": Operand, "r": Result}, [Access("p")], "a method loads_from"),
        ({"p": Operand, "i": Operand}, [ext.MemRead("p"), Access], "a method loads_from"),
        ({"p": Operand, "v": Operand}, [Access], "a method loads_from"),
        ({"size": Operand, "r": Result}, [Allocation], "a method get_promotable_slots"),
        ({"p": Operand, "r": Result}, [Allocation("p"), Access], "contradicts"),
        ({"p": Operand | None, "r": Result}, [ext.ViewLikeOpInterface("p")], "neither optional"),
    ],
)
def test_a_declaration_that_cannot_hold_is_refused(fields, traits, message):
    with pytest.raises(TypeError, match=message):
        declare(new_dialect(), "op", fields, *traits)


@pytest.mark.isolated
@pytest.mark.parametrize("type_", ["tensor<2xi32>", "index", "tuple<>"])
def test_llvms_ops_do_not_take_apart_what_they_cannot_hold(context, type_):
    load()
    module = promoted(
        f"""%v = builtin.unrealized_conversion_cast to {type_}
            %p = "t.var"(%v) : ({type_}) -> {P}   %r = llvm.load %p : {P} -> i32"""
    )
    assert "t.var" in body_names(module)
