"""Defining, building, reading and canonicalizing ops."""

import inspect
import pydoc
from typing import Any, TypeVar

import pytest
from mlir import ir
from mlir.dialects import arith
from mlir.ir import IntegerType
from myint import AddOp, BinaryOp, ConstantOp, MyInt, NegOp
from support import body_names, function_body, new_dialect, op_names, run_passes, run_script, types

from ext_dialects import (
    I32,
    Dialect,
    DynamicOpDefinition,
    DynamicOpTrait,
    IsIsolatedFromAboveTrait,
    IsTerminatorTrait,
    NoMemoryEffect,
    NoTerminatorTrait,
    Operand,
    Pure,
    Region,
    Result,
    VerifyError,
    infer_result,
)

pytestmark = pytest.mark.usefixtures("context")


def test_canonicalize_runs_a_class_pattern():
    class Demo(Dialect, name="demo"):
        pass

    class CopyOp(Demo.Operation, name="copy"):
        source: Operand[IntegerType[32]]
        copy: Result[IntegerType[32]] = infer_result()

        @staticmethod
        def get_canonicalization_patterns(patterns):
            patterns.add(CopyOp, lambda op, rewriter: rewriter.replace_op(op, [op.source]))

    class UseOp(Demo.Operation, name="use"):
        value: Operand[IntegerType[32]]

    Demo.load()
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        UseOp(CopyOp(arith.constant(IntegerType.get_signless(32), 7)))
    run_passes(module, "canonicalize")
    assert '"demo.use"(%c7_i32) : (i32) -> ()' in str(module)
    assert Demo.operations == [CopyOp, UseOp]
    assert Demo.DIALECT_NAMESPACE == "demo"


def test_the_example_prints_before_and_after():
    done = run_script("import myint; myint.main()")
    before, after = done.stdout.split("// After")
    assert (done.returncode, done.stderr) == (0, "")
    assert "myint.neg" in before
    assert "myint.neg" not in after
    assert "myint.add" in after


def test_stock_traversal_gives_the_op_its_own_class():
    MyInt.load()
    with function_body("i32") as (module, x):
        added = AddOp(x, NegOp(x))
    reparsed = ir.Module.parse(str(module))
    neg, add, _ = reparsed.body.operations[0].entry_block
    assert (type(neg), type(add)) == (NegOp, AddOp)
    assert type(add.rhs.owner) is NegOp
    assert type(add.operation.opview) is AddOp
    assert added.lhs == x
    assert isinstance(added.lhs, ir.BlockArgument)
    assert isinstance(added.result, ir.OpResult)


def test_match_and_walk():
    MyInt.load()
    with function_body("i32") as (module, x):
        first = NegOp(x)
        add = AddOp(first, x)
        second = NegOp(add)
    assert NegOp.match(add.lhs) == first
    assert NegOp.match(add.rhs) is None
    assert NegOp.match(second.input) is None
    assert NegOp.match(None) is None
    assert type(BinaryOp.match(second.input)) is AddOp
    function = module.body.operations[0]
    for root in (module, module.operation, function, function.body, function.entry_block):
        assert NegOp.walk(root) == [first, second]
    assert MyInt.Operation.walk(module) == [first, add, second]
    seen = []
    add.walk(lambda op: seen.append(op.name) or ir.WalkResult.ADVANCE)
    assert seen == ["myint.add"]
    with pytest.raises(TypeError, match="must be a Value"):
        NegOp.match(3)


def test_a_walk_outlives_changes_to_the_ir():
    MyInt.load()
    with function_body("i32") as (module, x):
        for _ in range(4):
            NegOp(x)
    found = NegOp.walk(module)
    assert (len(found), found[-1], found[1:3]) == (4, list(found)[3], list(found)[1:3])
    assert found.index(found[2]) == 2
    visited = 0
    for _op in found:
        visited += 1
        found[-visited].erase()
    assert visited == 2
    survivors = NegOp.walk(module)
    run_passes(module, "cse")
    assert list(survivors) == []
    with pytest.raises(RuntimeError, match="invalidated"):
        survivors[0]


def test_signature_and_help_show_the_fields():
    shown = inspect.signature(AddOp).parameters
    assert list(shown) == ["lhs", "rhs", "result", "loc", "ip"]
    assert (shown["result"].kind, shown["result"].default) == (inspect.Parameter.KEYWORD_ONLY, None)
    assert list(inspect.signature(AddOp.__init__).parameters) == ["self", *shown]
    page = pydoc.render_doc(AddOp, renderer=pydoc.plaintext)
    assert "AddOp(lhs" in "".join(page.replace("|", "").split())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: AddOp(x), TypeError, "missing the argument 'rhs'"),
        (lambda x: AddOp(x, x, x), TypeError, "takes 2 positional arguments, but got 3"),
        (lambda x: AddOp(x, lhs=x), TypeError, "multiple values for argument 'lhs'"),
        (lambda x: AddOp(x, x, other=1), TypeError, "unexpected keyword argument 'other'"),
        (lambda x: AddOp(x, 1), TypeError, "operand 'rhs' of 'myint.add' must be a Value.*int"),
        (lambda x: AddOp(x, None), TypeError, "operand 'rhs'.*NoneType"),
        (
            lambda x: AddOp(x, arith.AddUIExtendedOp(*types("i32", "i1"), x, x, ip=False)),
            ValueError,
            "2 results",
        ),
        (lambda x: AddOp(x, x, loc="here"), TypeError, "must be a Location"),
        (lambda x: AddOp(x, x, ip=3), TypeError, "must be an InsertionPoint"),
        (lambda x: BinaryOp(x, x), TypeError, "BinaryOp is a template"),
    ],
)
def test_a_bad_call_builds_nothing(call, error, message):
    MyInt.load()
    with function_body("i32") as (module, x), pytest.raises(error, match=message):
        call(x)
    assert body_names(module) == []


def test_loc_and_ip():
    MyInt.load()
    here = ir.Location.file("a.py", 1, 2)
    with function_body("i32") as (module, x):
        last = NegOp(input=x)
        first = AddOp(rhs=x, lhs=x, loc=here, ip=ir.InsertionPoint(last))
        detached = NegOp(x, ip=False)
        with ir.loc_tracebacks():
            traced = ConstantOp(1)
    assert body_names(module) == ["myint.add", "myint.neg", "myint.constant"]
    assert first.location == here
    assert not detached.attached
    assert __file__ in str(traced.location)
    with pytest.raises(IndexError, match="after the terminator"):
        NegOp(x, ip=ir.InsertionPoint(x.owner))


def test_verifier_messages_name_the_field():
    T = TypeVar("T", bound=IntegerType | ir.IndexType)
    d = new_dialect()

    class Same(d.Operation, name="same"):
        a: Operand[T]
        b: Operand[T]

    class Exact(d.Operation, name="exact"):
        count: ir.IntegerAttr
        out: Result[I32]

    d.load()
    for arguments, op, message in [
        (
            "%a: f32",
            '"t.same"(%a, %a) : (f32, f32) -> ()',
            r"'t.same' op operand 'a' must be T \(IntegerType or index\), but got f32",
        ),
        (
            "%a: i8, %b: i9",
            '"t.same"(%a, %b) : (i8, i9) -> ()',
            r"operand 'b' must be T \(= i8\), but got i9",
        ),
        ("%a: i8", '"t.same"(%a) : (i8) -> ()', r"expected 2 operands \(a, b\), but got 1"),
        ("", '%0 = "t.exact"() : () -> i32', r"requires attribute 'count' \(IntegerAttr\)"),
        (
            "",
            '%0 = "t.exact"() {count = "x"} : () -> i32',
            "attribute 'count' must be IntegerAttr, but got \"x\"",
        ),
        ("", '%0 = "t.exact"() {count = 1} : () -> i64', "result 'out' must be i32, but got i64"),
        ("", '%0 = "t.exact"() ({}) {count = 1} : () -> i32', "expected 0 regions, but got 1"),
        ("", "t.exact", "has no custom assembly form"),
    ]:
        with pytest.raises(ir.MLIRError, match=message):
            ir.Module.parse(f"func.func @f({arguments}) {{\n{op}\nreturn }}")


def test_pure_ops_are_merged_and_removed():
    d = new_dialect()

    class Quiet(d.Operation, name="quiet", traits=[Pure]):
        out: Result[I32] = infer_result()

    class Loud(d.Operation, name="loud"):
        value: Operand[Any]

    class Scope(d.Operation, name="scope", traits=[Pure, NoTerminatorTrait]):
        body: Region

    d.load()
    with function_body() as (module,):
        Loud(Quiet()), Loud(Quiet()), Quiet()
        with ir.InsertionPoint(Scope().body.blocks.append()):
            Quiet()
        with ir.InsertionPoint(Scope().body.blocks.append()):
            Loud(Quiet())
    run_passes(module, "cse,canonicalize")
    assert body_names(module) == ["t.quiet", "t.loud", "t.loud", "t.scope", "t.loud"]
    assert Quiet.has_trait(Pure) and Quiet.has_trait(NoMemoryEffect)
    assert not Scope.has_trait(NoMemoryEffect)
    assert not Loud.has_trait(Pure)


def test_structural_traits():
    d = new_dialect()

    class End(d.Operation, name="end", traits=[IsTerminatorTrait]):
        pass

    class Plain(d.Operation, name="plain"):
        body: Region

    class Closed(d.Operation, name="closed", traits=[IsIsolatedFromAboveTrait, NoTerminatorTrait]):
        body: Region

    d.load()
    end, one = '"t.end"() : () -> ()', "%0 = arith.constant 1 : i32"
    ir.Module.parse(f'"t.plain"() ({{ {end} }}) : () -> ()  "t.closed"() ({{ {one} }}) : () -> ()')
    for text, message in [
        (f'"t.plain"() ({{ {one} }}) : () -> ()', "block with no terminator"),
        (f'"t.plain"() ({{ {end} {end} }}) : () -> ()', "must be the last operation"),
        (
            f'{one} "t.closed"() ({{ %1 = arith.addi %0, %0 : i32 }}) : () -> ()',
            "defined outside the region",
        ),
    ]:
        with pytest.raises(ir.MLIRError, match=message):
            ir.Module.parse(text)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, None),
        (True, None),
        (False, "was rejected by .*verify_invariants"),
        (VerifyError("too odd"), "'t.op' op too odd"),
        (3, "True, False or None"),
    ],
)
@pytest.mark.parametrize("through_trait", [False, True])
def test_python_verifiers(answer, message, through_trait):
    def verify_invariants(op):
        assert type(op) is Op
        if isinstance(answer, Exception):
            raise answer
        return answer

    d = new_dialect()
    trait = type(
        "Checked", (DynamicOpTrait,), {"verify_invariants": staticmethod(verify_invariants)}
    )
    members = {} if through_trait else {"verify_invariants": verify_invariants}
    Op = type("Op", (d.Operation,), members, name="op", traits=[trait] * through_trait)
    d.load()
    if message is None:
        assert Op().verify()
    else:
        with pytest.raises(ir.MLIRError, match=message):
            Op().verify()


def test_region_verifiers_run_after_the_nested_ops():
    d, order = new_dialect(), []

    class Outer(d.Operation, name="outer", traits=[NoTerminatorTrait]):
        body: Region

        def verify_invariants(self):
            order.append("outer")

        def verify_region_invariants(self):
            order.append("regions")

    class Inner(d.Operation, name="inner"):
        def verify_invariants(self):
            order.append("inner")

    d.load()
    ir.Module.parse('"t.outer"() ({ "t.inner"() : () -> () }) : () -> ()')
    assert order == ["outer", "inner", "regions"]


@pytest.mark.isolated
@pytest.mark.parametrize("answer", [False, True])
def test_a_verifier_may_print_and_emit_errors(answer):
    d = new_dialect()

    class Op(d.Operation, name="op"):
        def verify_invariants(self):
            self.location.emit_error(f"bad: {self}")
            return answer

    d.load()
    with pytest.raises(ir.MLIRError, match=r'bad: "t\.op"'):
        ir.Module.parse('"t.op"() : () -> ()\n' * 30)


def test_the_definition_handle_changes_one_context():
    d = new_dialect()

    class Op(d.Operation, name="op"):
        out: Result[I32] = infer_result()

    class Never(DynamicOpTrait):
        @staticmethod
        def verify_invariants(op):
            return False

    d.load()
    definition = DynamicOpDefinition("t.op")
    assert definition.add_trait(Pure)
    assert not definition.add_trait(Pure)
    with function_body() as (module,):
        assert Op().has_trait(Pure)
    assert not Op.has_trait(Pure)
    assert body_names(run_passes(module, "cse")) == []
    assert Never.attach("t.op")
    with pytest.raises(ir.MLIRError):
        Op().verify()
    with ir.Context():
        d.load()
        assert op_names(run_passes(ir.Module.parse('%0 = "t.op"() : () -> i32'), "cse")) == ["t.op"]
