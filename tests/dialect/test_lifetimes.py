"""Loading, and the lives of contexts, callbacks and handles."""

import gc
import weakref

import pytest
from mlir import ir
from mlir.dialects import arith, math
from mlir.passmanager import PassManager
from myint import AddOp, ConstantOp, MyInt, NegOp
from support import (
    body_names,
    function_body,
    new_dialect,
    op_names,
    resident_megabytes,
    run_passes,
    run_script,
)

from ext_dialects import (
    I32,
    DialectAlreadyLoadedError,
    DynamicOpDefinition,
    Operand,
    Result,
    infer_result,
)

pytestmark = pytest.mark.isolated


def test_loading_in_a_then_b_then_a():
    a, b = ir.Context(), ir.Context()
    for context in (a, b, a):
        MyInt.load(context)
        with context:
            op = NegOp(ConstantOp(1))
            assert op.context is context
            assert op.verify()


def test_another_dialect_of_the_same_name(context):
    new_dialect().load()
    with pytest.raises(DialectAlreadyLoadedError, match="different dialect named 't'"):
        new_dialect().load()


@pytest.mark.parametrize("captured", ["nothing", "context", "type", "module"])
def test_dropped_contexts_die(captured):
    def cycle():
        with ir.Context() as context:
            d = new_dialect()
            module = ir.Module.parse("")
            kept = {"context": context, "type": ir.IndexType.get(), "module": module}.get(captured)

            class Ty(d.Type, name="ty"):
                pass

            class Op(d.Operation, name="op"):
                out: Result[Ty] = infer_result()

                def verify_invariants(self):
                    return kept is kept

                @staticmethod
                def get_canonicalization_patterns(patterns):
                    patterns.add(Op, lambda op, rewriter: rewriter.erase_op(op))

            d.load()
            Op(ip=ir.InsertionPoint(module.body))
            assert op_names(run_passes(module, "canonicalize")) == []
            return weakref.ref(context), weakref.ref(Op), weakref.ref(Ty)

    references = [cycle() for _ in range(60)]
    warm = resident_megabytes()
    references += [cycle() for _ in range(140)]
    assert resident_megabytes() - warm < 40
    gc.collect()
    gc.collect()
    assert [ref() for refs in references for ref in refs if ref()] == []


def test_the_collector_spares_a_context_that_is_in_use():
    def make():
        with ir.Context():
            d, index = new_dialect(), ir.IndexType.get()

            class Op(d.Operation, name="op"):
                def verify_invariants(self):
                    return str(index) == "index"

            d.load()
            return index

    index = make()
    gc.collect()
    assert op_names(ir.Module.parse('"t.op"() : () -> ()', index.context)) == ["t.op"]


def test_a_hook_is_released_when_replaced_or_with_its_context():
    class Hook:
        def __call__(self, patterns, context):
            calls.append(context is patterns.context)

    calls, context = [], ir.Context()
    MyInt.load(context)
    first, second = Hook(), Hook()
    references = weakref.ref(first), weakref.ref(second)
    definition = DynamicOpDefinition("myint.add", context)
    definition.set_get_canonicalization_patterns_fn(first)
    del first
    assert references[0]()
    definition.set_get_canonicalization_patterns_fn(second)
    del second
    assert not references[0]()
    run_passes(ir.Module.parse("", context), "canonicalize")
    assert calls == [True]
    del definition, context
    assert not references[1]()


def test_a_pass_manager_may_outlive_its_context():
    with ir.Context() as context:
        MyInt.load()
        manager = PassManager.parse("builtin.module(canonicalize)")
        module = ir.Module.parse("")
        manager.run(module.operation)
    reference = weakref.ref(context)
    del context, module
    assert not reference()
    del manager


@pytest.mark.parametrize(
    ("name", "message"),
    [("myint.nope", "not loaded"), ("arith.addi", "not defined in Python"), ("", "empty")],
)
def test_the_handle_needs_a_python_op(context, name, message):
    MyInt.load()
    with pytest.raises(ValueError, match=message):
        DynamicOpDefinition(name)


def test_an_op_defined_after_load(context):
    d = new_dialect()
    d.load()

    class Late(d.Operation, name="late"):
        pass

    with pytest.raises(RuntimeError, match=r"'t.late' is not loaded.*call load\(\)"):
        Late()
    d.load()
    assert Late().verify()


def test_a_class_statement_run_again():
    d = new_dialect()

    def cell(version):
        class Op(d.Operation, name="op"):
            out: Result[I32] = infer_result()

            def describe(self):
                return version

        return Op

    text = '%0 = "t.op"() : () -> i32'
    old_context, new_context = ir.Context(), ir.Context()
    Old = cell("old")
    d.load(old_context)
    New = cell("new")
    assert d.operations == [New]
    for context in (new_context, old_context):
        d.load(context)
    old_module, new_module = ir.Module.parse(text, old_context), ir.Module.parse(text, new_context)
    assert old_module.body.operations[0].describe() == "old"
    assert new_module.body.operations[0].describe() == "new"
    with old_context:
        assert Old().verify() and New().verify()
    assert [type(op) for op in New.walk(old_module)] == [Old]

    class Op(d.Operation, name="op"):
        other: Operand[I32]

    with old_context, pytest.raises(RuntimeError, match="fresh Context"):
        Op(Old())


@pytest.mark.parametrize("name", ["math", "arith", "builtin", "a.b", "", "1x", "é", None])
def test_bad_dialect_names(context, name):
    with pytest.raises(ValueError, match="name"):
        new_dialect(name)
    assert type(math.SinOp(arith.constant(ir.F32Type.get(), 1.0)).operation.opview) is math.SinOp


@pytest.mark.parametrize("base", ["Operation", "Type", "Attribute"])
@pytest.mark.parametrize("name", ["", "a b", 'a"', "a\0", 3])
def test_bad_class_names(base, name):
    with pytest.raises(ValueError, match="must be an ASCII identifier"):
        type("Bad", (getattr(new_dialect(), base),), {}, name=name)


def test_building_without_the_dialect():
    with pytest.raises(RuntimeError, match=r"needs a Context.*load\(\)"):
        ConstantOp(1)
    with pytest.raises(RuntimeError, match="needs a Context"):
        MyInt.load()
    with ir.Context(), pytest.raises(RuntimeError, match=r"not loaded.*load\(\)"):
        ConstantOp(1)


def test_an_unregistered_op_of_the_same_name():
    MyInt.load(ir.Context())
    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        text = '%0 = "myint.neg"() : () -> f32\n%1 = "myint.neg"(%0) : (f32) -> f32'
        module = run_passes(ir.Module.parse(text), "canonicalize")
        for _ in ("before loading", "after loading"):
            assert op_names(module) == ["myint.neg"] * 2
            op = module.body.operations[1]
            assert not isinstance(op, NegOp)
            assert NegOp.walk(module) == []
            assert NegOp.match(op.result) is None
            with pytest.raises(AttributeError, match="unregistered"):
                NegOp.input.__get__(op)
            MyInt.load()
        assert NegOp(ConstantOp(1)).verify()


@pytest.mark.parametrize("action", ["load", "add_trait", "threading"])
def test_a_context_cannot_change_under_a_pass(context, action):
    MyInt.load()
    actions = {
        "load": new_dialect().load,
        "add_trait": lambda: DynamicOpDefinition(AddOp).set_get_canonicalization_patterns_fn(None),
        "threading": lambda: context.enable_multithreading(False),
    }
    DynamicOpDefinition(NegOp).set_get_canonicalization_patterns_fn(
        lambda *_: (MyInt.load(), actions[action]())
    )
    with pytest.raises(ir.MLIRError, match="while a pass, pattern or hook is running"):
        run_passes(ir.Module.parse(""), "canonicalize")


def test_handles_on_what_a_pass_erased_raise(context):
    MyInt.load()
    with function_body("i32") as (module, x):
        dead, stock_dead = NegOp(x), arith.AddIOp(x, x)
        value = dead.result
        alive = arith.ConstantOp(x.type, 1)
        ir.Operation.create("vector.print", operands=[alive.result])
    run_passes(module, "cse")
    for use in (
        lambda: dead.input,
        lambda: str(dead),
        lambda: stock_dead.lhs,
        lambda: value.type,
        lambda: NegOp(value),
        lambda: arith.addi(value, value),
    ):
        with pytest.raises(RuntimeError, match="invalidated"):
            use()
    assert alive.literal_value == 1


def test_ops_built_with_no_insertion_point(context):
    MyInt.load()
    chain = ConstantOp(1)
    for _ in range(1000):
        chain = AddOp(chain, arith.constant(chain.result.type, 2))
    assert type(chain.lhs.owner) is AddOp
    with function_body("i32") as (module, x):
        stray = NegOp(x, ip=False)
        NegOp(ConstantOp(1, ip=False))
    with pytest.raises(ir.MLIRError, match="never inserted"):
        module.operation.verify()
    assert body_names(module) == ["myint.neg"]
    del module, x
    assert stray.input.owner.owner.name.value == "f"


def test_erasing_a_used_op_is_refused(context):
    MyInt.load()
    with function_body("i32") as (module, x):
        inner = NegOp(x)
        NegOp(inner)
    with pytest.raises(ValueError, match="still uses it"):
        inner.erase()
    assert body_names(module) == ["myint.neg"] * 2


@pytest.mark.parametrize("leave", ["", "context.__exit__(None, None, None)"])
def test_exit_with_live_contexts_is_silent(leave):
    done = run_script(f"""
        from mlir import ir
        from mlir.passmanager import PassManager
        from ext_dialects import DynamicOpDefinition
        from myint import *
        context = ir.Context().__enter__()
        MyInt.load()
        index = ir.IndexType.get()
        DynamicOpDefinition(AddOp).set_get_canonicalization_patterns_fn(lambda *_: index)
        module = ir.Module.parse("func.func @a() {{ return }} func.func @b() {{ return }}")
        manager = PassManager.parse("builtin.module(func.func(canonicalize))")
        manager.run(module.operation)
        stray = NegOp(NegOp(ConstantOp(1, ip=ir.InsertionPoint(module.body))))
        {leave}
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_numpy_is_imported_only_when_needed():
    done = run_script("""
        import sys, ext_dialects
        from mlir import ir
        print("numpy" in sys.modules)
        print(ir.AttrBuilder.get("I32ElementsAttr")([1, 2], context=ir.Context().__enter__()))
    """)
    assert done.stdout == "False\ndense<[1, 2]> : tensor<2xi32>\n"


def test_importing_against_another_mlir(tmp_path):
    (tmp_path / "mlir").mkdir()
    (tmp_path / "mlir/__init__.py").touch()
    (tmp_path / "mlir/ir.py").touch()
    done = run_script(f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import ext_dialects")
    assert "ImportError: ext_dialects was not built for the MLIR that is installed" in done.stderr
