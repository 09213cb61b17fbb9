"""Slips that would otherwise leave a user's code unused, or mean something else."""

import enum
import functools
from typing import Annotated, Generic, TypeVar

import pytest
from mlir import ir
from mlir.dialects import arith
from support import declare, new_dialect

import ext_dialects as ext
from ext_dialects import I32, I64, Operand, Result, rewrite
from ext_dialects.passes import Pass
from ext_dialects.rules import Rule, call, rule
from ext_dialects.transform import TransformOpInterface

pytestmark = pytest.mark.usefixtures("context")


@pytest.mark.parametrize(
    "values", [(1, 1.0, True), (0.0, -0.0), ([1], [1.0]), (1, enum.IntEnum("Level", "LOW").LOW)]
)
@pytest.mark.parametrize("first", [(), (Generic[TypeVar("T")],)])
def test_arguments_that_python_calls_equal_stay_apart(values, first):
    d = new_dialect()

    class box(*first, d.Type, name="box"):
        value: ir.Attribute

    ops = [declare(d, f"op{i}", {"out": Result[box[each]]}) for i, each in enumerate(values)]
    either = declare(d, "either", {"out": Result[box[values[0]] | box[values[1]]]})
    d.load()
    types = [box.get(each) for each in values]
    for op, wanted in zip(ops, types, strict=True):
        assert op(wanted).verify()
        for other in set(types) - {wanted}:
            with pytest.raises(ir.MLIRError, match="'out' must be"):
                op(other).verify()
    assert either(types[0]).verify() and either(types[1]).verify()


def test_an_alias_is_read_again_once_its_type_is_extended():
    d = new_dialect()
    box = type("Box", (d.Type,), {"__annotations__": {"n": int}}, name="box")
    one = box[1]
    declare(d, "before", {"out": Result[one]})

    @ext.ods.extend(box)
    class Narrower:
        n: Annotated[int, ext.IntegerAttrOf[ext.I8]]

    after = declare(d, "after", {"out": Result[one]})
    d.load()
    assert after(box.get(1)).verify()


def test_a_union_keeps_its_order_beside_the_same_in_another():
    d = new_dialect()
    narrow, wide = ext.IntegerAttrOf[I32], ext.IntegerAttrOf[I64]
    first = declare(d, "first", {"value": narrow | wide})
    second = declare(d, "second", {"value": wide | narrow})
    d.load()
    assert [str(op(1).value.type) for op in (first, second)] == ["i32", "i64"]


def test_our_bare_attribute_and_type_admit_any():
    d = new_dialect()
    own = type("Own", (d.Attribute,), {}, name="own")
    fields = {"a": ext.Attribute, "t": ext.Type, "out": Result[ext.Type], "mine": d.Attribute}
    op = declare(d, "op", fields)
    d.load()
    f32 = ir.F32Type.get()
    assert op(1, f32, f32, own.get()).verify()
    with pytest.raises(ir.MLIRError, match="'mine' must be"):
        op(1, f32, f32, ir.UnitAttr.get()).verify()


def method(*arguments):
    pass


@pytest.mark.parametrize(
    "base, name, meant",
    [
        ("Operation", "verify", "verify_invariants"),
        ("Operation", "verify_", "verify_invariants"),
        ("Operation", "verify_invariant", "verify_invariants"),
        ("Operation", "verifyInvariants", "verify_invariants"),
        ("Operation", "verify_regions", "verify_region_invariants"),
        ("Operation", "verify_op", "verify_invariants"),
        ("Operation", "flod", "fold"),
        ("Operation", "folds", "fold"),
        ("Operation", "canonicalize", "get_canonicalization_patterns"),
        ("Operation", "get_canonicalisation_patterns", "get_canonicalization_patterns"),
        ("Operation", "infer_result_types", "infer_return_types"),
        ("Operation", "get_asm_result_name", "get_asm_result_names"),
        ("Type", "verify", "verify_invariants"),
        ("Attribute", "verify_invarients", "verify_invariants"),
        (ext.Dialect, "materialise_constant", "materialize_constant"),
        (ext.DynamicOpTrait, "verify", "verify_invariants"),
        (rewrite.Listener, "notify_operation_erase", "notify_operation_erased"),
        (rewrite.Listener, "notify_op_inserted", "notify_operation_inserted"),
        (TransformOpInterface, "allow_repeated_handle_operand", "allow_repeated_handle_operands"),
    ],
)
def test_a_near_miss_of_a_hook_is_refused(base, name, meant):
    base = getattr(new_dialect(), base) if isinstance(base, str) else base
    keywords = {"name": "x"} if hasattr(base, "_description") or base is ext.Dialect else {}
    mixin = type("Mixin", (), {name: method})
    for bases, members in (((base,), {name: method}), ((mixin, base), {})):
        with pytest.raises(TypeError, match=f"'{name}'; rename it to '{meant}'"):
            type("X", bases, members, **keywords)


def test_so_is_one_of_the_format_or_of_a_traits_hook():
    with pytest.raises(TypeError, match="rename it to 'assembly_format'"):
        declare(new_dialect(), "op", {}, assemblyFormat="attr-dict")
    with pytest.raises(TypeError, match="rename it to 'are_cast_compatible'"):
        fields = {"x": Operand, "y": Result}
        declare(new_dialect(), "op", fields, ext.CastOpInterface, is_cast_compatible=method)


def test_helpers_and_the_methods_of_interfaces_are_no_near_misses():
    names = [
        "verify_shape",
        "fold_constants",
        "hold",
        "old",
        "infer_type",
        "_verify",
        "folded_value",
    ]
    checked = type("Checked", (ext.OpInterface,), {"verifier": method})
    d = new_dialect()
    declare(d, "a", {"folds": int}, **dict.fromkeys(names, method))
    declare(d, "b", {}, checked, verifier=method)
    declare(d, "c", {}, verify_invariant=method, verify_invariants=method)
    declare(d, "d", {}, verify_loop_invariants=method, check=lambda op: op.verify_loop_invariants())
    assert len(d.operations) == 4


@pytest.mark.parametrize(
    "members, message",
    [
        ({"get_effects": method}, "lists the trait MemoryEffectsOpInterface"),
        ({"materialize_constant": method}, "which is for a dialect"),
        ({"traits": [ext.Pure]}, "traits go in the class statement"),
        ({"verify_invariant": method}, "rename it to 'verify_invariants'"),
    ],
)
def test_a_hook_in_the_wrong_place_is_refused(members, message):
    template = type("Template", (new_dialect().Operation,), {"verify_invariants": method})
    with pytest.raises(TypeError, match=message):
        type("X", (template,), members, name="x")


def generator(*arguments):
    yield


async def coroutine(*arguments):
    pass


async def asynchronous_generator(*arguments):
    yield


class Calls:
    def __call__(self, *arguments):
        yield


PLACES = {
    "pattern": lambda fn: rewrite.RewritePatternSet().add("arith.addi", fn),
    "conversion": lambda fn: rewrite.RewritePatternSet().add_conversion(
        "arith.addi", fn, rewrite.TypeConverter()
    ),
    "type conversion": lambda fn: rewrite.TypeConverter().add_conversion(fn),
    "legality": lambda fn: rewrite.ConversionTarget().mark_unknown_op_dynamically_legal(fn),
    "pass": Pass,
    "rule": rule,
    "call": call,
    "NoInline": lambda fn: ext.NoInline(when=fn),
    "factory": lambda fn: ext.attribute(default_factory=fn),
    "predicate": lambda fn: declare(new_dialect(), "op", {"x": Annotated[int, ext.Where(fn)]}),
    "fold": lambda fn: declare(new_dialect(), "op", {}, fold=staticmethod(fn)),
    "verifier": lambda fn: declare(new_dialect(), "op", {}, verify_invariants=staticmethod(fn)),
    "effects": lambda fn: declare(
        new_dialect(), "op", {}, ext.MemoryEffectsOpInterface, get_effects=staticmethod(fn)
    ),
    "directive": lambda fn: declare(
        new_dialect(), "op", {}, assembly_format="custom<X>(attr-dict)", parse_x=fn, print_x=fn
    ),
    "dialect": lambda fn: type(
        "D", (ext.Dialect,), {"get_canonicalization_patterns": staticmethod(fn)}, name="d"
    ),
    "listener": lambda fn: type(
        "L", (rewrite.Listener,), {"notify_block_erased": staticmethod(fn)}
    ),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    "fn", [generator, coroutine, asynchronous_generator, functools.partial(generator), Calls()]
)
def test_a_generator_or_coroutine_is_refused_where_it_is_given(place, fn):
    with pytest.raises(TypeError, match="is a (generator|coroutine), which nothing would run"):
        PLACES[place](fn)


@pytest.mark.parametrize("fn", [generator, coroutine])
def test_one_behind_a_wrapper_is_refused_when_it_is_called(fn):
    text = "func.func @f(%x: i32) { %0 = arith.addi %x, %x : i32 return }"

    def guarded(x):
        return Rule(arith.addi(x, x), to=x, when=lambda x: fn())

    for arguments in (("arith.addi", lambda op, rewriter: fn()), (rule(guarded),)):
        patterns = rewrite.RewritePatternSet()
        patterns.add(*arguments)
        with pytest.raises(TypeError, match="which nothing would run"):
            rewrite.walk_and_apply_patterns(ir.Module.parse(text), patterns)


def cell(d, names="lt gt", default=1, width=I32, traits=(), syntax="$pred", limit=5, tied=True):
    Pred, T = enum.Enum("Pred", names), TypeVar("T")

    class Kind(d.Type, name="kind"):
        pred: Pred

    class Cmp(d.Operation, name="cmp", traits=traits):
        pred: Pred
        n: int = default
        m: ext.IntegerAttrOf[width] | None = None
        a: ext.IntegerAttrOf[T] | None = None
        b: ext.IntegerAttrOf[T if tied else TypeVar("T")] | None = None
        assembly_format = f"{syntax} attr-dict"

        def verify_invariants(self):
            return self.n < self.limit()

        def limit(self):
            return limit

    d.load()
    return Pred, Kind, Cmp


@pytest.mark.parametrize(
    "change, part",
    [
        ({"names": "eq lt gt"}, "field 'pred'"),
        ({"names": "gt lt"}, "field 'pred'"),
        ({"default": 2}, "field 'n'"),
        ({"width": I64}, "field 'm'"),
        ({"tied": False}, "field 'b'"),
        ({"traits": [ext.Pure]}, "the list of traits"),
        ({"syntax": "`is` $pred"}, "assembly_format"),
        ({"limit": 6}, "verify_invariants"),
    ],
)
def test_a_class_that_means_something_else_cannot_use_an_old_context(change, part):
    d = new_dialect()
    cell(d)
    module = ir.Module.parse("t.cmp lt")
    Pred, Kind, Cmp = cell(d, **change)
    for use in (
        lambda: Cmp(Pred.lt),
        lambda: Cmp.walk(module),
        lambda: Cmp.match(module.body.operations[0]),
        lambda: rewrite.RewritePatternSet().add(Cmp, method),
        *[lambda: Kind.get(Pred.lt)] * ("names" in change),
    ):
        with pytest.raises(RuntimeError, match=f"{part} differs; call load.. in a fresh Context"):
            use()
    with ir.Context():
        d.load()
        assert Cmp(Pred.lt).pred is Pred.lt


def test_a_cell_that_is_run_again_unchanged_reads_its_own_enums():
    d = new_dialect()
    for _ in range(3):
        Pred, Kind, Cmp = cell(d)
        module = ir.Module.parse("t.cmp gt")
        assert [op.pred for op in Cmp.walk(module)] == [Pred.gt]
        assert Cmp(Pred.lt).pred is Pred.lt and Kind.get(Pred.gt).pred is Pred.gt


def test_so_does_one_that_is_not_loaded_again():
    d = new_dialect()
    for load in (d.load, lambda: None):
        Pred = enum.Enum("Pred", "lt gt")
        op = declare(d, "op", {"pred": Pred})
        load()
        assert op(Pred.gt).pred is Pred.gt


def test_using_an_older_class_leaves_the_newer_its_enums():
    d = new_dialect()
    old, new = (declare(d, "op", {"pred": enum.Enum("Pred", "lt gt")}) for _ in range(2))
    d.load()
    Pred = new.__annotations__["pred"]
    op = new(Pred.gt)
    assert old.match(op) == op
    assert op.pred is Pred.gt


def test_complex_bits_are_refused():
    d = new_dialect()
    op = declare(d, "op", {"value": ext.ElementsAttrOf[ext.ComplexOf[ext.I1]]})
    d.load()
    with pytest.raises(ValueError, match="cannot hold complex<i1>"):
        op([1, 0, 1])
