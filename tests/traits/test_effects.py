"""Effects and speculatability, as cse, canonicalize and hoisting see them."""

import copy
from collections.abc import Sequence

import pytest
from mlir import ir
from mlir.dialects import func, memref
from support import body_names, new_dialect, op_names, run_passes

import ext_dialects as ext
from ext_dialects import MemoryEffect, Operand, Region, Result, Speculatability
from ext_dialects import MemoryEffectInstance as Effect

pytestmark = pytest.mark.usefixtures("context")


def define(*traits, **members):
    """Loads t.op, which has those traits, and some ops to put around it."""
    dialect = new_dialect()
    fields = {"cell": Operand, "value": Result, "target": ir.FlatSymbolRefAttr | None}
    members = {"__annotations__": fields, "target": None, **members}
    op = type("Op", (dialect.Operation,), members, name="op", traits=traits)

    class Store(dialect.Operation, name="store", traits=[ext.MemWrite("cell")]):
        cell: Operand

    class Use(dialect.Operation, name="use"):
        values: Sequence[Operand]

    class End(dialect.Operation, name="end", traits=[ext.ReturnLike, ext.Pure]):
        pass

    dialect.load()
    return op


def function(body):
    return ir.Module.parse(f"func.func @f(%m: memref<i32>, %n: index) {{\n{body}\nreturn\n}}")


def op(result, attributes=""):
    return f'{result} = "t.op"(%m) {{{attributes}}} : (memref<i32>) -> i32\n'


STORE = '"t.store"(%m) : (memref<i32>) -> ()\n'
USE = '"t.use"(%a, %b) : (i32, i32) -> ()\n'


def count(pipeline, body):
    return body_names(run_passes(function(body), pipeline)).count("t.op")


def is_hoisted(attributes=""):
    use = '"t.use"(%a) : (i32) -> ()'
    loop = function(f"scf.for %i = %n to %n step %n {{ {op('%a', attributes)} {use} }}")
    return body_names(run_passes(loop, "loop-invariant-code-motion"))[0] == "t.op"


def behaviour(attributes=""):
    a, b = op("%a", attributes), op("%b", attributes)
    observed = {
        "dropped": count("canonicalize", a) == 0,
        "merged": count("cse", a + b + USE) == 1,
        "merged over a write": count("cse", a + STORE + b + USE) == 1,
        "hoisted": is_hoisted(attributes),
    }
    return [name for name, happened in observed.items() if happened]


ALL = ["dropped", "merged", "merged over a write", "hoisted"]


@pytest.mark.parametrize(
    "traits, expected",
    [
        ([], []),
        ([ext.Pure], ALL),
        ([ext.Pure.NoMemoryEffect, ext.Pure.AlwaysSpeculatable], ALL),
        ([ext.NoMemoryEffect], ALL[:3]),
        ([ext.AlwaysSpeculatable], []),
        ([ext.MemRead], ALL[:2]),
        ([ext.MemRead("cell")], ALL[:2]),
        ([ext.MemWrite], []),
        ([ext.MemWrite("cell")], []),
        ([ext.MemFree("cell")], []),
        ([ext.MemRead("cell"), ext.MemWrite("cell")], []),
        ([ext.MemAlloc("value")], ["dropped"]),
        ([ext.MemAlloc("value"), ext.MemRead("cell")], ["dropped"]),
        ([ext.MemAlloc("cell")], []),
    ],
)
def test_declared_effects(traits, expected):
    define(*traits)
    assert behaviour() == expected


def test_an_effect_on_an_optional_symbol_needs_the_symbol():
    define(ext.MemWrite("target"))
    assert behaviour("target = @f") == []
    assert behaviour() == ALL[:3]


@pytest.mark.parametrize(
    "traits, inside, is_dropped",
    [
        ([ext.Pure], "", True),
        ([ext.Pure], STORE, False),
        ([ext.RecursiveMemoryEffects], STORE, False),
        ([ext.RecursiveMemoryEffects, ext.MemRead], "", True),
        ([ext.RecursiveMemoryEffects, ext.MemWrite], "", False),
        ([ext.NoMemoryEffect], STORE, True),
    ],
)
@pytest.mark.parametrize("pipeline", ["canonicalize", "cse"])
def test_effects_inside_regions_count(traits, inside, is_dropped, pipeline):
    define(*traits, __annotations__={"body": Region})
    assert count(pipeline, f'"t.op"() ({{ {inside} "t.end"() : () -> () }}) : () -> ()') == (
        not is_dropped
    )


@pytest.mark.parametrize("inner, hoisted", [("addi", True), ("divui", False)])
def test_a_pure_region_op_is_as_speculatable_as_its_contents(inner, hoisted):
    define(ext.Pure, __annotations__={"body": Region})
    module = function(f"""scf.for %i = %n to %n step %n {{
        "t.op"() ({{ %0 = arith.{inner} %n, %n : index  "t.end"() : () -> () }}) : () -> ()
    }}""")
    assert (body_names(run_passes(module, "loop-invariant-code-motion"))[0] == "t.op") == hoisted


def test_an_allocation_scope_can_hold_alloca():
    dialect = new_dialect()
    for name, traits in (("scope", [ext.AutomaticAllocationScope]), ("plain", [])):
        members = {"__annotations__": {"body": Region}}
        type(
            name, (dialect.Operation,), members, name=name, traits=[ext.NoTerminatorTrait, *traits]
        )
    dialect.load()
    text = '"t.%s"() ({ %%0 = memref.alloca() : memref<i32> }) : () -> ()'
    assert "memref.alloca" in op_names(ir.Module.parse(text % "scope"))
    with pytest.raises(ir.MLIRError, match="AutomaticAllocationScope"):
        ir.Module.parse(text % "plain")


class ByAttribute(ext.MemoryEffectsOpInterface):
    @staticmethod
    def get_effects(op, effects):
        if "reads" in op.attributes:
            effects.append(MemoryEffect.Read, op.op_operands[0], stage=1)
        if "writes" in op.attributes:
            resource = ext.SideEffectResource.Default
            effects.append(MemoryEffect.Write, op.cell, parameters=op.target, resource=resource)
        if "allocates" in op.attributes:
            effects.append(MemoryEffect.Allocate, op.value, effect_on_full_region=True)
        if "frees" in op.attributes:
            effects.append(MemoryEffect.Free, op.target)


class AsList(ext.MemoryEffectsOpInterface):
    @staticmethod
    def get_effects(op):
        effects = {
            "reads": Effect(MemoryEffect.Read, op.op_operands[0], stage=1),
            "writes": Effect(MemoryEffect.Write, op.cell, parameters=op.target),
            "allocates": Effect(MemoryEffect.Allocate, op.value, effect_on_full_region=True),
            "frees": Effect(MemoryEffect.Free, op.target),
        }
        return [effect for name, effect in effects.items() if name in op.attributes]


class WhenSafe(ext.ConditionallySpeculatable):
    @staticmethod
    def get_speculatability(op):
        safe = "safe" in op.attributes
        return Speculatability.Speculatable if safe else Speculatability.NotSpeculatable


@pytest.mark.parametrize("model", [ByAttribute, AsList])
@pytest.mark.parametrize("how", ["listed", "attached", "target", "methods"])
def test_computed_effects(how, model, context):
    if how == "listed":
        cls = define(model, WhenSafe)
    elif how == "methods":
        cls = define(
            ext.MemoryEffectsOpInterface,
            ext.ConditionallySpeculatable,
            get_effects=model.get_effects,
            get_speculatability=WhenSafe.get_speculatability,
        )
    elif how == "attached":
        cls = define()
        assert model.attach("t.op") and not model.attach("t.op")
        WhenSafe.attach(cls, context=context)
    else:
        cls = define()
        ext.MemoryEffectsOpInterface.attach("t.op", target=model)
        ext.ConditionallySpeculatable.attach("t.op", target=WhenSafe)
    assert cls.walk(function(op("%a")))[0].has_trait(ext.MemoryEffectsOpInterface)
    assert behaviour("safe") == ALL
    assert behaviour() == ALL[:3]
    assert behaviour("reads, safe") == ALL[:2]
    assert behaviour("allocates") == ["dropped"]
    for attributes in ("writes", "writes, target = @f", "frees", "frees, target = @f"):
        assert behaviour(attributes) == []


def effects_of(op):
    return ext.MemoryEffectsOpInterface(op).get_effects()


@pytest.mark.parametrize("how", ["appended", "returned", "method"])
def test_an_op_gives_the_effects_that_it_computes(how):
    if how == "method":
        define(ext.MemoryEffectsOpInterface, get_effects=lambda self: AsList.get_effects(self))
    else:
        define(ByAttribute if how == "appended" else AsList)
    module = function(op("%a", "reads, writes, allocates, frees, target = @f") + op("%b"))
    busy, idle, _ = module.body.operations[0].entry_block
    assert effects_of(idle) == []
    assert effects_of(busy) == AsList.get_effects(busy)
    read, write, allocate, free = effects_of(busy.operation)
    assert (read.effect, read.value, read.stage) == (MemoryEffect.Read, busy.cell, 1)
    assert read.resource is ext.SideEffectResource.Default
    assert (write.parameters, write.symbol_ref) == (busy.target, None)
    assert allocate.value == busy.value and allocate.effect_on_full_region
    assert (free.value, free.symbol_ref.value) == (None, "f")


def test_stock_ops_and_ops_with_traits_give_their_effects():
    define(ext.Pure)
    module = function(
        op("%a") + STORE + "%v = memref.load %m[] : memref<i32> %s = memref.alloca() : memref<i8>"
    )
    pure, store, load, alloca, _ = module.body.operations[0].entry_block
    assert effects_of(pure) == []
    assert effects_of(store) == [Effect(MemoryEffect.Write, store.cell)]
    assert effects_of(load) == [Effect(MemoryEffect.Read, store.cell, effect_on_full_region=False)]
    assert [x.resource.name for x in effects_of(alloca)] == ["AutomaticAllocationScope"]


def test_an_op_can_take_on_the_effects_of_another():
    define(ext.MemoryEffectsOpInterface, get_effects=lambda op: effects_of(op.cell.owner))
    for maker, left in (
        ("arith.constant 1 : i32", 0),
        ("memref.atomic_rmw addi %z, %m[] : (i32, memref<i32>) -> i32", 1),
    ):
        body = f'%z = arith.constant 0 : i32 %c = {maker} %a = "t.op"(%c) : (i32) -> i32'
        assert count("canonicalize", body) == left


def test_a_class_can_be_asked(context):
    cls = define(AsList)
    for each in (cls, memref.LoadOp):
        asked = ext.MemoryEffectsOpInterface(each)
        with pytest.raises(TypeError, match="the class"):
            asked.get_effects()
        with pytest.raises(TypeError, match="the class"):
            asked.operation  # noqa: B018
    assert ext.ConditionallySpeculatable.of(cls) is None
    with pytest.raises(ValueError, match="'func.call' does not implement"):
        ext.MemoryEffectsOpInterface(func.CallOp)
    with pytest.raises(ValueError, match="not loaded in this Context"):
        ext.MemoryEffectsOpInterface(cls, ir.Context())


@pytest.mark.isolated
def test_what_cannot_give_its_effects_raises():
    define(ext.MemoryEffectsOpInterface, get_effects=lambda op: 1 / 0)
    module = function(op("%a"))
    faulty = module.body.operations[0].entry_block.operations[0]
    asked = ext.MemoryEffectsOpInterface(faulty)
    with pytest.raises(ZeroDivisionError):
        asked.get_effects()
    faulty.erase()
    with pytest.raises(RuntimeError, match="erased|invalidated"):
        asked.get_effects()
    for name, regions in (("memref.store", 0), ("linalg.generic", 1), ("transform.sequence", 1)):
        with pytest.raises(ValueError, match="invalid IR"):
            effects_of(ir.Operation.create(name, regions=regions))


def test_any_op_can_be_asked():
    cls = define(WhenSafe)
    module = function(op("%a") + op("%b", "safe") + USE + "%c = arith.addi %n, %n : index")
    unsafe, safe, use, add, _ = module.body.operations[0].entry_block
    answers = [ext.ConditionallySpeculatable(x).getSpeculatability() for x in (unsafe, safe, add)]
    assert [each.name for each in answers] == ["NotSpeculatable", "Speculatable", "Speculatable"]
    assert isinstance(ext.ConditionallySpeculatable(safe.operation).opview, cls)
    assert ext.MemoryEffectsOpInterface(add).operation == add.operation
    with pytest.raises(ValueError, match=r"'t\.use' does not implement MemoryEffectsOpInterface"):
        ext.MemoryEffectsOpInterface(use)
    with pytest.raises(ValueError, match="not defined in Python"):
        ByAttribute.attach("arith.addi")


@pytest.mark.isolated
@pytest.mark.parametrize(
    "get_effects, message",
    [
        (lambda op: None, "must return a list of MemoryEffectInstance, but got None"),
        (lambda op: [MemoryEffect.Write], "must return a list of MemoryEffectInstance"),
        (lambda op: [Effect(MemoryEffect.Read, ir.StringAttr.get("f"))], "the target of an effect"),
        (lambda op: [Effect(MemoryEffect.Read, resource=0)], "must be a SideEffectResource"),
        (lambda op, effects: 1 / 0, "ZeroDivisionError"),
        (lambda op, effects: [MemoryEffect.Write], "must append to `effects`"),
        (lambda op, effects: effects.append("write"), "must be a MemoryEffect"),
        (lambda op, effects: effects.append(MemoryEffect.Read, 3), "the target of an effect"),
        (lambda op, effects: effects.append(MemoryEffect.Read, parameters=3), "parameters must"),
        (lambda op, effects: effects.append(MemoryEffect.Read, stage=2**40), "stage must"),
        (lambda op, effects: op.erase(), "only a pattern may change the IR"),
    ],
)
@pytest.mark.parametrize("pipeline", ["cse", "func.func(canonicalize)"])
def test_a_faulty_get_effects_fails_the_pass_and_keeps_the_op(get_effects, message, pipeline):
    define(ext.MemoryEffectsOpInterface, get_effects=get_effects)
    module = function(op("%a"))
    with pytest.raises(ir.MLIRError, match=message):
        run_passes(module, pipeline)
    assert body_names(module) == ["t.op"]


def test_a_faulty_speculatability_fails_the_pass():
    define(ext.NoMemoryEffect, ext.ConditionallySpeculatable, get_speculatability=lambda op: True)
    with pytest.raises(ir.MLIRError, match="must be a Speculatability, but got True"):
        is_hoisted()


@pytest.mark.isolated
def test_computed_effects_in_parallel_functions():
    define(ByAttribute)
    body = op("%a", "reads") + op("%b", "reads") + USE
    text = "".join(f"func.func @f{i}(%m: memref<i32>) {{ {body} return }}\n" for i in range(50))
    assert body_names(run_passes(ir.Module.parse(text), "func.func(cse)")).count("t.op") == 50


@pytest.mark.isolated
def test_an_invalid_stock_op_is_not_asked_whether_it_is_speculatable(context):
    with pytest.raises(ValueError, match="arith.divsi"):
        ext.ConditionallySpeculatable(ir.Operation.create("arith.divsi")).getSpeculatability()


def test_an_effect_cannot_be_changed():
    with pytest.raises(AttributeError):
        ext.MemoryEffectInstance(ext.MemoryEffect.Write).effect = ext.MemoryEffect.Read


def test_effects_are_equal_by_their_members():
    value = function("").body.operations[0].arguments[0]
    one, same = (Effect(MemoryEffect.Read, value, stage=2) for _ in range(2))
    assert len({one, same, Effect(MemoryEffect.Read, value), Effect(MemoryEffect.Free)}) == 3
    assert (one.effect, one.value, one.symbol_ref, one.stage) == (MemoryEffect.Read, value, None, 2)
    assert "effect=MemoryEffect.Read" in repr(one) and one != 2 and copy.copy(one) == one
