"""Algebra, types, structure, users' interfaces, and what each trait needs."""

from abc import abstractmethod
from collections.abc import Sequence

import pytest
from mlir import ir
from support import body_names, declare, new_dialect, op_names, run_passes

import ext_dialects as ext
from ext_dialects import Operand, Region, Result, Successor

pytestmark = pytest.mark.usefixtures("context")

UNARY = {"x": Operand, "y": Result}
BINARY = {"a": Operand, "b": Operand, "y": Result}
BODY = {"body": Region}
FUNCTION = {"sym_name": str, "function_type": ir.FunctionType, **BODY}
BRANCH = {"args": Sequence[Operand], "dest": Successor}


def load(fields, *traits, **members):
    dialect = new_dialect()
    cls = declare(dialect, "op", fields, *traits, **members)
    declare(dialect, "end", {}, ext.IsTerminatorTrait)
    declare(dialect, "stop", {}, ext.IsTerminatorTrait)
    declare(dialect, "id", UNARY)
    dialect.load()
    return cls


def returned(body, pipeline="canonicalize"):
    """The value that a function of %x returns as %r, and the module."""
    module = ir.Module.parse(f"func.func @f(%x: i32) -> i32 {{ {body}\n return %r : i32 }}")
    run_passes(module, pipeline)
    return module.body.operations[0].entry_block.operations[-1].operands[0], module


def parse_with_types(inputs, output):
    arguments = ", ".join(f"%{i}: {type}" for i, type in enumerate(inputs))
    operands = ", ".join(f"%{i}" for i in range(len(inputs)))
    return ir.Module.parse(f"""func.func @f({arguments}) -> {output} {{
        %r = "t.op"({operands}) : ({", ".join(inputs)}) -> {output}
        return %r : {output}
    }}""")


@pytest.mark.parametrize("traits, position", [([ext.Commutative], 1), ([], 0)])
def test_commutative_moves_constants_to_the_end(traits, position):
    load(BINARY, *traits)
    value, _module = returned('%c = arith.constant 1 : i32 %r = "t.op"(%c, %x) : (i32, i32) -> i32')
    assert value.owner.operands[position].owner.name == "arith.constant"


TWICE = '%a = "t.op"(%x) : (i32) -> i32 %r = "t.op"(%a) : (i32) -> i32'


@pytest.mark.parametrize(
    "fields, trait, body, left",
    [
        (UNARY, ext.Involution, TWICE, 0),
        (UNARY, ext.Idempotent, TWICE, 1),
        (UNARY, ext.SameOperandsAndResultType, TWICE, 2),
        (UNARY, ext.CastOpInterface, TWICE, 0),
        (
            UNARY,
            ext.CastOpInterface,
            '%a = "t.op"(%x) : (i32) -> i8 %r = "t.op"(%a) : (i8) -> i32',
            2,
        ),
        (BINARY, ext.Idempotent, '%r = "t.op"(%x, %x) : (i32, i32) -> i32', 0),
    ],
)
def test_laws_fold(fields, trait, body, left):
    load(fields, trait, ext.Pure)
    assert body_names(returned(body)[1]) == ["t.op"] * left


@pytest.mark.isolated
@pytest.mark.parametrize("trait", [ext.Involution, ext.Idempotent, ext.CastOpInterface])
def test_laws_end_on_a_cycle(trait):
    load(UNARY, trait)
    module = ir.Module.parse('%0 = "t.op"(%0) : (i32) -> i32 %1 = "t.id"(%0) : (i32) -> i32')
    assert op_names(run_passes(module, "canonicalize")) == ["t.op", "t.id"]


def test_a_users_fold_and_a_law_both_apply():
    load(UNARY, ext.Involution, ext.Pure, fold=lambda self, constants: None)
    assert body_names(returned(TWICE)[1]) == []


V2, V3, F2 = "vector<2xi32>", "vector<3xi32>", "vector<2xf32>"


@pytest.mark.parametrize(
    "trait, good, bad, message",
    [
        (ext.SameTypeOperands, (V2, V2, V3), (V2, V3, V3), "all operands to have the same type"),
        (ext.SameOperandsAndResultType, (V2, V2, V2), (V2, V2, F2), "requires the same type"),
        (ext.SameOperandsShape, (V2, F2, V3), (V2, V3, V3), "same shape"),
        (ext.SameOperandsAndResultShape, (V2, F2, V2), (V2, V2, V3), "same shape"),
        (ext.SameOperandsElementType, (V2, V3, F2), (V2, F2, F2), "same element type"),
        (ext.SameOperandsAndResultElementType, (V2, V3, "i32"), (V2, V2, F2), "same element type"),
        (ext.Elementwise, (V2, "i32", F2), (V2, V3, V3), "same shape"),
    ],
)
def test_type_relations(trait, good, bad, message):
    load(BINARY, trait)
    assert body_names(parse_with_types(good[:2], good[2])) == ["t.op"]
    with pytest.raises(ir.MLIRError, match=message):
        parse_with_types(bad[:2], bad[2])


def test_elementwise_ops_are_mapped_over_tensors():
    load(UNARY, ext.ElementwiseMappable)
    module = parse_with_types(["tensor<4xi32>"], "tensor<4xi32>")
    run_passes(module, "convert-elementwise-to-linalg")
    assert body_names(module) == ["linalg.generic", "t.op", "linalg.yield"]
    assert ": (i32) -> i32" in str(module)


def test_casts_are_verified():
    def are_cast_compatible(inputs, outputs):
        return inputs[0].width < outputs[0].width

    load(UNARY, ext.CastOpInterface, are_cast_compatible=staticmethod(are_cast_compatible))
    assert body_names(parse_with_types(["i8"], "i32")) == ["t.op"]
    with pytest.raises(ir.MLIRError, match=r"cannot cast \(i32\) to \(i8\)"):
        parse_with_types(["i32"], "i8")


def holder(contents):
    return f'"t.op"() ({{ {contents} }}) : () -> ()'


END, STOP = '"t.end"() : () -> ()', '"t.stop"() : () -> ()'
CYCLE = '%0 = "t.id"(%1) : (i1) -> i1 %1 = "t.id"(%0) : (i1) -> i1'


@pytest.mark.parametrize(
    "trait, good, bad, message",
    [
        (ext.SingleBlock, END, f"{END} ^b: {END}", "to have 0 or 1 blocks"),
        (ext.SingleBlockImplicitTerminator("t.end"), END, STOP, "end with 't.end', but found 't.s"),
        (ext.SingleBlockImplicitTerminator("t.end"), "", "^b:", "empty block"),
        (ext.NoRegionArguments, END, f"^b(%x: i1): {END}", "should have no arguments"),
        (ext.HasOnlyGraphRegion, f"{CYCLE} {END}", CYCLE, "no terminator"),
        (ext.GraphRegionNoTerminator, CYCLE, f"{END} ^b: {END}", "0 or 1 blocks"),
        (ext.NoTerminatorTrait, "^b:", CYCLE, "does not dominate"),
    ],
)
def test_region_structure(trait, good, bad, message):
    load(BODY, trait)
    assert op_names(ir.Module.parse(holder(good)))[0] == "t.op"
    with pytest.raises(ir.MLIRError, match=message):
        ir.Module.parse(holder(bad))


def test_has_parent():
    from mlir.dialects import func

    load({}, ext.HasParent(func.FuncOp, "scf.if"))
    assert body_names(ir.Module.parse('func.func @f() { "t.op"() : () -> () return }')) == ["t.op"]
    with pytest.raises(ir.MLIRError, match=r"'func.func' or 'scf.if', but is in 'builtin.module'"):
        ir.Module.parse('"t.op"() : () -> ()')
    with pytest.raises(ir.MLIRError, match="but has none"):
        ir.Operation.create("t.op").verify()


@pytest.mark.parametrize(
    "trait, container",
    [(ext.MemRefElementTypeInterface, "memref"), (ext.VectorElementTypeInterface, "vector")],
)
def test_element_types(trait, container):
    dialect = new_dialect()

    class Element(dialect.Type, name="element", traits=[trait]):
        width: int

    class Plain(dialect.Type, name="plain"):
        pass

    dialect.load()
    parsed = ir.Type.parse(f"{container}<4x{Element.get(3)}>")
    assert parsed == type(parsed).get([4], Element.get(3))
    assert parsed.element_type.width == 3
    with pytest.raises(ir.MLIRError, match="element"):
        ir.Type.parse(f"{container}<4x!t.plain>")
    with pytest.raises(TypeError, match="is an interface of types"):
        type("Attr", (dialect.Attribute,), {}, name="attr", traits=[trait])


def test_an_unused_memref_of_a_users_type_is_dropped():
    dialect = new_dialect()
    type("Cell", (dialect.Type,), {}, name="cell", traits=[ext.MemRefElementTypeInterface])
    dialect.load()
    module = ir.Module.parse("""func.func @f(%x: !t.cell) {
        %m = memref.alloc() : memref<!t.cell>
        memref.store %x, %m[] : memref<!t.cell>
        return
    }""")
    assert body_names(run_passes(module, "canonicalize")) == []


@pytest.fixture
def cost():
    class Cost(ext.OpInterface):
        @abstractmethod
        def cycles(self): ...

        def describe(self):
            return f"{self.operation.name} takes {self.cycles()}"

    return Cost


def test_an_op_implements_an_interface_itself(cost):
    cls = load({"n": int}, cost, cycles=lambda self: self.n)
    op = cls(7)
    assert cost(op.operation).describe() == "t.op takes 7"
    assert cls.has_trait(cost) and op.has_trait(cost)
    assert cost.of(ir.Operation.create("t.end")) is None
    with pytest.raises(ValueError, match=r"'t\.end' does not implement Cost"):
        cost(ir.Operation.create("t.end"))
    with pytest.raises(TypeError, match="can be asked of an op or its class, but got 3"):
        cost.of(3)


def test_a_model_comes_before_the_op_and_the_op_before_a_default(cost):
    class Fixed(cost):
        def cycles(self):
            return 1

    op = load({}, Fixed, cycles=lambda self: 2, describe=lambda self: "own")()
    assert (cost(op).cycles(), cost(op).describe()) == (1, "own")
    assert isinstance(cost(op), Fixed)


def test_models_attach_to_loaded_and_stock_ops(cost):
    class ByOperands(cost):
        def cycles(self):
            return len(self.opview.operands)

    class Other(ByOperands):
        pass

    cls = load({})
    assert ByOperands.attach(cls) and ByOperands.attach("func.return")
    assert not ByOperands.attach(cls) and not ByOperands.attach("func.return")
    module = ir.Module.parse('func.func @f(%x: i1) -> i1 { "t.op"() : () -> () return %x : i1 }')
    assert [cost(op).cycles() for op in module.body.operations[0].entry_block] == [0, 1]
    with pytest.raises(TypeError, match="Cost is given twice"):
        Other.attach(cls)
    with pytest.raises(TypeError, match="it lacks cycles"):
        cost.attach("func.call")
    with pytest.raises(ValueError, match="is not loaded"):
        ByOperands.attach("t.missing")
    with ir.Context(), ir.Location.unknown():
        cls._description.dialect.load()
        assert cost.of(cls()) is None


def test_mistakes_in_interfaces(cost):
    with pytest.raises(TypeError, match="Cost needs the op or a model to define cycles"):
        load({}, cost)
    with pytest.raises(TypeError, match="model of one interface"):
        type("Both", (cost, type("Size", (ext.OpInterface,), {})), {})
    with pytest.raises(TypeError, match="list a subclass"):
        load({}, ext.OpInterface)


def flow(edges, **options):
    return ext.RegionBranchOpInterface(edges, **options)


NEEDS = [
    ({}, [ext.Symbol], "Symbol needs an attribute `sym_name: StringAttr`"),
    ({"sym_name": int}, [ext.Symbol], "Symbol needs an attribute"),
    ({"sym_name": str, "y": Result}, [ext.Symbol], "needs no results"),
    ({}, [ext.SymbolTable], "needs one region"),
    ({"n": int}, [ext.SymbolUserOpInterface], "needs an attribute that is a SymbolRefAttr"),
    ({"n": int}, [ext.SymbolUserOpInterface("n")], "'n' to be a symbol reference"),
    ({"sym_name": str, **BODY}, [ext.FunctionOpInterface], "`function_type: FunctionType`"),
    ({**FUNCTION, "function_type": int}, [ext.FunctionOpInterface], "`function_type"),
    ({**FUNCTION, "sym_name": str | None}, [ext.FunctionOpInterface], "not to be optional"),
    ({**FUNCTION, "other": Region}, [ext.FunctionOpInterface], "needs one region"),
    (UNARY, [ext.CallOpInterface], r"names 'callee', which is not one of .* fields \(x\)"),
    ({"callee": str}, [ext.CallOpInterface], "one symbol reference or one operand"),
    ({"callee": ir.SymbolRefAttr, **BINARY}, [ext.CallOpInterface], "which of a, b is passed"),
    (UNARY, [ext.MemRead("z")], "MemRead names 'z'"),
    ({"n": int}, [ext.MemRead("n")], "to be a symbol reference"),
    (UNARY, [ext.Pure, ext.MemWrite], "MemWrite contradicts Pure"),
    ({}, [ext.MemoryEffectsOpInterface], "to define get_effects"),
    (BODY, [ext.Pure, ext.AlwaysSpeculatable], "contradicts AlwaysSpeculatable"),
    (BINARY, [ext.Involution], "Involution needs one operand"),
    ({"x": Sequence[Operand], "y": Result}, [ext.Idempotent], "one or two operands"),
    ({"x": Operand}, [ext.SameOperandsAndResultType], "at least one result"),
    ({"y": Result}, [ext.CastOpInterface], "at least one operand"),
    ({}, [ext.Commutative], "at least one operand"),
    ({}, [ext.SingleBlock], "at least one region"),
    ({}, [ext.HasParent], "HasParent needs arguments"),
    (BODY, [ext.SingleBlockImplicitTerminator("t.end"), ext.NoTerminatorTrait], "contradicts"),
    (UNARY, [ext.ReturnLike], "ReturnLike needs no results"),
    ({}, [ext.BranchOpInterface], "at least one successor"),
    ({"dest": Successor}, [ext.BranchOpInterface], "variadic operand field of its own"),
    ({"x": Operand, **BRANCH}, [ext.BranchOpInterface("x")], "variadic operand field"),
    ({**BRANCH, "other": Successor}, [ext.BranchOpInterface("args", "args")], "of its own"),
    (BRANCH, [ext.BranchOpInterface(segments="sizes")], "a variadic successor field"),
    (
        {**BRANCH, "dest": Sequence[Successor], "args_segments": list[int]},
        [ext.BranchOpInterface],
        "an attribute `args_segments: DenseI32ArrayAttr`",
    ),
    ({"x": Operand, **BRANCH}, [ext.BranchOpInterface(condition="x")], "two successors"),
    (BODY, [flow({"body": "parent"})], "the key 'parent'"),
    (BODY, [flow({"parent": "bdy"})], r"names 'bdy', .* \(body\)"),
    (BODY, [flow({"parent": []})], "at least one target"),
    (BODY, [flow({"parent": "body"}, produced={"body": -1})], "a count in produced"),
    ({"x": Operand, **BODY}, [flow({"parent": "body"}, condition="x")], "two targets"),
    (BODY, [ext.LoopLikeOpInterface("x")], "names 'x'"),
    ({}, [ext.MemRefElementTypeInterface], "is an interface of types"),
]


@pytest.mark.parametrize("fields, traits, message", NEEDS)
def test_unmet_needs_are_errors_at_definition(fields, traits, message):
    with pytest.raises(TypeError, match=r"Op \('t\.op'\): .*" + message):
        declare(new_dialect(), "op", fields, *traits)


def test_unmet_needs_are_errors_when_attaching():
    op = load({})()
    with pytest.raises(TypeError, match="Symbol needs"):
        ext.Symbol.attach("t.op")
    assert op.verify() and not op.has_trait(ext.Symbol)


def test_a_contradiction_is_found_whichever_trait_comes_last():
    load(UNARY, ext.MemWrite)
    with pytest.raises(TypeError, match="contradicts"):
        ext.Pure.attach("t.op")


class Rejecting:
    @staticmethod
    def verify_invariants(op):
        return False


@pytest.mark.parametrize(
    "attach",
    [
        lambda cls, context: ext.DynamicOpTrait.attach(cls, Rejecting, context),
        lambda cls, context: ext.DynamicOpTrait.attach("t.op", context=context, target=Rejecting),
    ],
)
def test_attach_takes_its_context_and_target_in_any_way(context, attach):
    cls = load({})
    op = cls()
    with ir.Context():
        assert attach(cls, context) and not attach(cls, context)
    with pytest.raises(ir.MLIRError, match="rejected by Rejecting"):
        op.verify()


def test_attach_refuses_what_it_has_no_use_for(context):
    load({})
    with pytest.raises(TypeError, match="has no use for a target"):
        ext.Pure.attach("t.op", target=Rejecting)
    with pytest.raises(TypeError, match="needs a target with verify_invariants or"):
        ext.DynamicOpTrait.attach("t.op", target="verify")
    with pytest.raises(TypeError, match="needs a target with get_effects, but got"):
        ext.MemoryEffectsOpInterface.attach("t.op", target=Rejecting)
