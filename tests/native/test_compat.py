"""One test for each assumption in the compat folders and module, which fails when it stops holding.

Private members need none, since the build fails if they change.
"""

import ctypes
import re
import subprocess
import weakref

import pytest
from mlir import ir
from mlir.dialects import arith, func
from support import (
    LIBRARY_SUFFIX,
    MLIR_OPT,
    ROOT,
    declare,
    function_body,
    new_dialect,
    run_passes,
    run_script,
)

from ext_dialects import (
    ConstantLike,
    IsIsolatedFromAboveTrait,
    NoTerminatorTrait,
    Operand,
    Region,
    Result,
    rewrite,
    rules,
)

pytestmark = pytest.mark.isolated


def erase_behind_our_back(name, handle):
    """Calls a function of MLIR's C API, which no guard sees."""
    pointer = ctypes.pythonapi.PyCapsule_GetPointer
    pointer.restype, pointer.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    kind = "Block" if isinstance(handle, ir.Block) else "Operation"
    address = pointer(handle._CAPIPtr, f"mlir.ir.{kind}._CAPIPtr".encode())
    library = ctypes.CDLL(f"libMLIRPythonCAPI{LIBRARY_SUFFIX}")
    for function in name.split():
        getattr(library, function)(ctypes.c_void_p(address), ctypes.c_uint(0))


@pytest.mark.parametrize("num_results", [0, 1, 6, 7, 40])
def test_an_op_is_freed_from_its_last_result(context, num_results):
    with function_body("i32") as (_module, x):
        op = ir.Operation.create("builtin.unrealized_conversion_cast", [x.type] * num_results)
    erase_behind_our_back("mlirOperationDestroy", op)
    with pytest.raises(RuntimeError, match="invalidated"):
        _ = op.name


def test_blocks_and_arguments_are_deleted(context):
    with function_body("i32") as (_module, x):
        block = x.owner.create_after(x.type)
    argument = block.arguments[0]
    erase_behind_our_back("mlirBlockEraseArgument", block)
    with pytest.raises(RuntimeError, match="invalidated"):
        _ = argument.type
    erase_behind_our_back("mlirBlockDetach mlirBlockDestroy", block)
    with pytest.raises(RuntimeError, match="invalidated"):
        _ = block.operations


def test_a_handle_that_no_guard_sees_is_tracked(context):
    with function_body("i32") as (module, x):
        parent = arith.AddIOp(x, x).parent
    module.body.operations[0].erase()
    with pytest.raises(RuntimeError, match="invalidated"):
        _ = parent.name


def test_a_module_can_let_go_of_its_op(context):
    module = ir.Module.parse("func.func private @f()")
    heir, gone = module.body.operations[0].parent, weakref.ref(module)
    del module
    assert gone() is None and context._get_live_module_count() == 0
    assert "@f" in str(heir)


def test_mlir_knows_our_traits_whichever_compiler_built_us(context):
    dialect = new_dialect()
    declare(dialect, "scope", {"body": Region}, IsIsolatedFromAboveTrait, NoTerminatorTrait)
    dialect.load()
    module = ir.Module.parse('"t.scope"() ({ %0 = arith.constant 1 : i32 }) : () -> ()')
    # MLIR's own code asks for both: the verifier, and the pass manager before it nests.
    assert "arith.constant" not in str(run_passes(module, "t.scope(canonicalize)"))


def test_the_tags_of_the_drivers_actions():
    header = (ROOT / "src/ext_dialects/_native/core/compat/drivers.h").read_text()
    tags = re.findall(r'Tag = "(.*)"', header)
    command = [MLIR_OPT, "--canonicalize", "--lower-affine", "--log-actions-to=-"]
    done = subprocess.run(command, input="module {}", capture_output=True, text=True, check=True)
    assert len(tags) == 2 and all(f"Action {tag}" in done.stdout for tag in tags), done.stdout


def test_a_stock_fold_can_be_replaced(context):
    dialect = new_dialect()

    class Unit(dialect.Type, name="unit"):
        pass

    declare(dialect, "constant", {"value": int, "result": Result}, ConstantLike)
    dialect.load()
    module = ir.Module.parse("""func.func @f() -> (tensor<1x!t.unit>, i32) {
      %0 = "t.constant"() {value = 1} : () -> !t.unit
      %1 = tensor.from_elements %0 : tensor<1x!t.unit>
      %2 = arith.constant 2 : i32
      %3 = arith.addi %2, %2 : i32
      return %1, %3 : tensor<1x!t.unit>, i32
    }""")
    text = str(run_passes(module, "canonicalize"))
    assert "tensor.from_elements" in text and "arith.constant 4" in text


def test_a_conversion_tells_what_it_has_replaced(context):
    def lower(op, rewriter):
        twin = op.lhs.owner
        rewriter.replace_op(twin, twin.lhs)
        with pytest.raises((ValueError, RuntimeError), match=r"replaced|invalidated"):
            rewriter.erase_op(op.operands[0].owner)
        rewriter.replace_op(op, op.rhs)

    with function_body("i32") as (module, x):
        arith.muli(arith.addi(x, x), x)
    patterns, target = rewrite.RewritePatternSet(), rewrite.ConversionTarget()
    patterns.add(arith.MulIOp, lower)
    target.add_illegal_op(arith.MulIOp)
    rewrite.apply_partial_conversion(module, target, patterns)
    assert "arith" not in str(module)


def test_a_reference_taken_before_the_import_is_guarded():
    done = run_script("""
        from mlir import ir
        erase = ir.Operation.erase
        import ext_dialects
        with ir.Context():
            module = ir.Module.parse("%0 = arith.constant 1 : i32\\n%1 = arith.addi %0, %0 : i32")
            erase(module.body.operations[0])
    """)
    assert "still uses it" in done.stderr


def test_keywords_and_positional_arguments_are_told_apart(context):
    with function_body("i32") as (module, x):
        op = arith.AddIOp(x, x)
        assert not op.clone(False).attached and not op.clone(ip=False).attached
    assert len(module.body.operations[0].entry_block.operations) == 2


def test_an_op_class_can_have_several_bases(context):
    dialect = new_dialect()

    class Mixin:
        def twice(self):
            return [self.input] * 2

    class Use(Mixin, dialect.Operation, name="use"):
        input: Operand

    dialect.load()
    with function_body("i32") as (_module, x):
        assert Use(x).twice() == [x, x]
        assert isinstance(func.ReturnOp, type(Use))


@pytest.mark.parametrize(
    "read", [lambda items: items[0], list, lambda items: next(reversed(items))]
)
def test_a_stock_list_is_indexed_through_its_slots(context, read):
    with function_body("i32") as (_module, x):
        op = arith.AddIOp(x, x)
    operands = op.operands
    op.erase()
    with pytest.raises(RuntimeError, match="invalidated"):
        read(operands)


def test_calling_a_stock_op_class_can_be_traced():
    @rules.rule
    def cancel(x):
        return rules.Rule(arith.SubIOp(x, x), to=arith.XOrIOp(x, x))

    assert cancel.root == "arith.subi"


def test_the_stock_bindings_use_numpy_only_when_called():
    done = run_script("""
        import sys
        import ext_dialects
        from mlir import ir
        assert "numpy" not in sys.modules
        with ir.Context():
            print(ir.AttrBuilder.get("I32ElementsAttr")([1, 2], context=None))
        assert sys.modules["numpy"].ndarray
    """)
    assert done.returncode == 0 and "dense<[1, 2]>" in done.stdout, done.stderr
