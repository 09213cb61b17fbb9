"""Python passes in the stock PassManager."""

import pytest
from conversion_support import SUM, Add, Num, fail_the_second, setup
from mlir import ir
from mlir.passmanager import PassManager
from support import body_names, new_dialect, run_passes

from ext_dialects.passes import Pass
from ext_dialects.rewrite import RewritePatternSet

pytestmark = pytest.mark.isolated
LEAF = SUM.replace("%2 = func.call", "//").replace("return %2", "return %1")
MANY = "".join(LEAF.replace("@f", f"@f{index}") for index in range(40))


@pytest.fixture(autouse=True)
def loaded(context):
    Num.load()


def run(*passes, text=MANY):
    module, manager = ir.Module.parse(text), PassManager()
    for each in passes:
        manager.add(each)
    manager.run(module.operation)
    return module


def drop_adds():
    patterns = RewritePatternSet()
    patterns.add(Add, lambda op, rewriter: rewriter.replace_op(op, op.lhs))
    return patterns


@pytest.mark.parametrize("anchor", [None, "func.func"])
def test_patterns_and_conversions_as_passes(anchor):
    assert body_names(run(Pass(drop_adds(), anchor=anchor), "cse")) == []
    _, target, patterns = setup()
    module = run(
        Pass(patterns, target=target, full=True, anchor=anchor),
    )
    assert body_names(module) == ["arith.addi"] * 80


def test_a_function_as_a_pass_by_name():
    seen = []

    def count_adds(function):
        """Counts."""
        seen.append((function.name.value, len(Add.walk(function))))

    counter = Pass(count_adds)
    assert (counter.name, counter.description) == ("count-adds", "Counts.")
    Pass(lambda op: 1 / 0, "count-adds").register()
    counter.register()
    run_passes(ir.Module.parse(MANY), "func.func(count-adds)")
    assert sorted(seen) == sorted((f"f{index}", 2) for index in range(40))
    with ir.Context():
        run_passes(
            ir.Module.parse("func.func private @a() func.func private @b()"),
            "func.func(count-adds)",
        )
    assert sorted(seen[-2:]) == [("a", 0), ("b", 0)]
    with pytest.raises(ValueError, match="MLIR's own passes"):
        Pass(count_adds, "cse").register()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Pass(lambda op: 1 / 0, anchor="func.func"), "ZeroDivisionError"),
        (lambda: Pass(lambda op: op.erase(), anchor="func.func"), "only what is inside its op"),
        (lambda: Pass(lambda op: op.location.emit_error("no good")), "no good"),
        (
            lambda: Pass(drop_adds().freeze(), target=setup()[1], full=True, anchor="func.func"),
            "failed to legalize",
        ),
        (
            lambda: Pass(setup((Add, fail_the_second(lambda *_: None)))[2], target=setup()[1]),
            "failed to legalize operation 'num.add'",
        ),
    ],
)
def test_a_pass_that_fails(make, message):
    with pytest.raises(ir.MLIRError, match=message):
        run(make())


def test_a_stock_python_pass_that_raises_leaves_the_context_usable():
    def explode(op, handle):
        raise KeyError

    with pytest.raises(KeyError):
        run(explode)
    late = new_dialect()
    late.load()
    seen = []
    run(lambda op, handle: seen.append(op.name))
    assert seen == ["builtin.module"]
