"""Python passes in the stock PassManager."""

import pytest
from conversion_support import SUM, Add, Num, fail_the_second, setup
from ext_opt import ext_opt
from mlir import ir
from mlir.passmanager import PassManager
from support import body_names, new_dialect, run_passes

from ext_dialects import DiagnosticError
from ext_dialects.passes import Pass
from ext_dialects.rewrite import RewritePatternSet, walk_and_apply_patterns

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


def complain(op, *_):
    add = op if isinstance(op, Add) else Add.walk(op)[0]
    raise DiagnosticError("too many", None if add is op else add, notes=[("from here", add.lhs)])


def complaints():
    patterns = RewritePatternSet()
    patterns.add(Add, complain)
    return patterns


@pytest.mark.parametrize("body", [lambda: complain, complaints])
def test_a_diagnostic_error_is_reported_as_mlirs_own_are(body):
    with pytest.raises(ir.MLIRError) as raised:
        run(Pass(body(), name="check", anchor="func.func"), text=LEAF)
    (error,) = raised.value.error_diagnostics
    assert (error.message, error.notes[0].message) == ("too many", "from here")
    assert error.location.start_line in (3, 4) and "Traceback" not in str(raised.value)
    assert isinstance(raised.value.__cause__, DiagnosticError)


def test_a_driver_raises_a_diagnostic_error_with_its_place(capfd):
    with pytest.raises(DiagnosticError, match=r'loc\("-":3:8\): too many\n.*note: from here'):
        walk_and_apply_patterns(ir.Module.parse(LEAF), complaints())
    assert capfd.readouterr().err == ""


def test_ext_opt_checks_a_diagnostic_error_like_any_other(tmp_path):
    (tmp_path / "checks.py").write_text(
        "from ext_dialects import DiagnosticError\nfrom ext_dialects.passes import Pass\n"
        "def refuse(function):\n    raise DiagnosticError('no good')\n"
        "check = Pass(refuse, anchor='func.func')\n"
    )
    arguments = ("--dialect", tmp_path / "checks.py", "--refuse")
    done = ext_opt(*arguments, input="\nfunc.func private @f()")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stderr.startswith("<stdin>:2:1: error: no good")
    text = "// expected-error @+1 {{no good}}\nfunc.func private @f()"
    assert ext_opt(*arguments, "--verify-diagnostics", input=text).returncode == 0


def test_a_verifier_can_raise_a_diagnostic_error():
    def refuse(self):
        raise DiagnosticError("no good")

    dialect = new_dialect()
    for base in (dialect.Operation, dialect.Type):
        type("X", (base,), {"verify_invariants": refuse}, name="x")
    dialect.load()
    for text in ('\n"t.x"() : () -> ()', "\nfunc.func private @f(!t.x)"):
        with pytest.raises(ir.MLIRError) as raised:
            ir.Module.parse(text)
        (error,) = raised.value.error_diagnostics
        assert error.message.endswith("no good") and error.location.start_line == 2
