import inspect
import runpy
import subprocess
import sys
import warnings

import pytest
from mlir import ir
from mlir.passmanager import PassManager
from support import ROOT

import ext_dialects as ext
from ext_dialects.ods import ODSWarning, TableGenError, extend, from_ods, python_from_ods
from ext_dialects.rules import Rule

SHOP = ROOT / "examples/dialects/shop.td"
PROGRAM = """module {
  func.func @f(%arg0: i32, %arg1: f32, %arg2: index, %arg3: !shop.shelf<3 by "a>b">) {
    %0 = shop.add %arg0, %arg0 : i32
    %1 = shop.pack[%arg1, %arg1] in %arg2 size <large> {limit = 2 : i64} : <f32, 2>
    %2 = shop.pack[] : <i1>
    "shop.label"(%1) <{price = 3 : i64}> : (!shop.box<f32, 2>) -> ()
    %3 = "shop.weigh"(%2) : (!shop.box<i1>) -> f32
    shop.open {
    }
    "shop.leave"()[^bb1] : () -> ()
  ^bb1:  // pred: ^bb0
    return
  }
}
"""


def quietly(function, *args, **kwargs):
    with warnings.catch_warnings(action="ignore", category=ODSWarning):
        return function(*args, **kwargs)


@pytest.fixture
def shop(context):
    return quietly(from_ods, SHOP)


def function(body):
    return f"func.func @f(%i: i32, %j: i32, %f: f32) {{ {body} \n return }}"


def canonical(text):
    module = ir.Module.parse(text)
    PassManager.parse("builtin.module(canonicalize)").run(module.operation)
    return str(module)


def ext_opt(*arguments, text=""):
    command = [sys.executable, "-m", "ext_dialects.cli", *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, text=True)


def test_text_and_bytecode_come_back_unchanged(shop, tmp_path):
    shop.load()
    module = ir.Module.parse(PROGRAM)
    assert str(module) == PROGRAM
    module.operation.write_bytecode(str(tmp_path / "saved"))
    assert str(ir.Module.parseFile(str(tmp_path / "saved"))) == PROGRAM


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("shop.add %f, %f : f32", "must be SignlessInteger"),
        ('"shop.add"(%i, %i) : (i32, i32) -> i64', "same type"),
        ("shop.pack[] {limit = 0} : <i1>", "limit"),
        ("shop.pack[] size <huge> : <i1>", "small"),
        ('"shop.open"() ({}) : () -> ()', "block"),
        ('"shop.close"() : () -> () ^bb1:', "shop.open"),
    ],
)
def test_constraints_and_traits_hold(shop, body, message):
    shop.load()
    with pytest.raises(ir.MLIRError, match=message):
        ir.Module.parse(function(body))


def test_classes_build_ops_and_have_the_documentation(shop):
    shop.load()
    op = shop.PackOp(shop.BoxType.get(ir.F32Type.get()), [], size=shop.Size.Large)
    assert str(op).strip() == "%0 = shop.pack[] size <large> : <f32>"
    assert (op.in_, op.box.type.count) == (None, 1)
    assert (shop.__doc__, shop.AddOp.__doc__) == ("Goods and their prices", "Adds two prices")


def test_one_warning_lists_what_is_cpp():
    with pytest.warns(ODSWarning) as caught:
        from_ods(SHOP)
    (warning,) = caught
    assert {
        (x.definition, x.field, x.reason.partition(":")[0]) for x in warning.message.losses
    } == {
        ("!shop.shelf", None, "syntax"),
        ("shop.add", None, "rewrites"),
        ("shop.label", "item", "constraint"),
        ("shop.label", None, "syntax"),
        ("shop.label", None, "verifier"),
        ("shop.leave", None, "syntax"),
        ("shop.weigh", None, "syntax"),
        ("shop.weigh", None, "traits"),
    }


def test_an_op_whose_effects_are_cpp_is_not_erased(shop):
    shop.load()
    after = canonical(function('shop.add %i, %i : i32 "shop.weigh"(%i) : (i32) -> f32'))
    assert "shop.weigh" in after and "shop.add" not in after


class Price:
    @staticmethod
    def parse_price(parser):
        parser.parse_keyword("at")
        return parser.parse_integer()

    @staticmethod
    def print_price(printer, price):
        printer.write(f"at {price.value}")


@pytest.mark.parametrize("owner", ["op", "dialect"])
def test_a_directive_brings_the_format_back(shop, owner):
    members = {name: member for name, member in vars(Price).items() if "price" in name}
    extend(shop.LabelOp if owner == "op" else shop)(type("Body", (), members))
    shop.load()
    assert "shop.label %arg0 at 3 : i32" in str(
        ir.Module.parse(function("shop.label %i at 3 : i32"))
    )


def test_verifiers_constraints_inference_effects_folds_and_rules_can_be_added(shop):
    @extend(shop.LabelOp)
    class _:
        item: ext.Operand[ext.AnyInteger]

        def verify_invariants(self):
            if self.price.value < 0:
                raise ext.VerifyError("costs less than nothing")

    @extend(shop.WeighOp, traits=[ext.Pure])
    class _:
        weight: ext.Result[ext.AnyFloat] = ext.infer_result()

        @staticmethod
        def infer_return_types(adaptor):
            return [ir.F64Type.get()]

    @extend(shop.AddOp)
    class _:
        def fold(self, adaptor):
            return self.lhs if self.lhs == self.rhs else None

    @shop.rule
    def absorb(x: ir.Value, y: ir.Value):
        return Rule(shop.AddOp(shop.AddOp(x, y), y), to=x)

    shop.load()
    label = '"shop.label"({}) <{{price = {}}}> : ({}) -> ()'.format
    for bad, message in [(label("%i", -1, "i32"), "less than"), (label("%f", 1, "f32"), "Integer")]:
        with pytest.raises(ir.MLIRError, match=message):
            ir.Module.parse(function(bad))
    body = """%0 = shop.add %i, %i : i32  %1 = shop.add %0, %j : i32  %2 = shop.add %1, %j : i32
        %3 = shop.weigh %i : i32 """
    after = canonical(function(body + label("%2", 1, "i32")))
    assert '"shop.label"(%arg0)' in after and "add" not in after and "weigh" not in after


def test_a_type_that_was_text_can_get_parameters(shop):
    @extend(shop.ShelfType)
    class _:
        width: int
        assembly_format = "`<` $width `wide` `>`"

    shop.load()
    assert ir.Type.parse("!shop.shelf<3 wide>") == shop.ShelfType.get(3)


def test_a_failed_extension_changes_nothing(shop):
    with pytest.raises(TypeError, match="nope"):

        @extend(shop.PackOp, traits=[ext.IsTerminatorTrait])
        class _:
            more: int = 3
            assembly_format = "$nope attr-dict"

    shop.load()
    assert str(ir.Module.parse(PROGRAM)) == PROGRAM and not hasattr(shop.PackOp, "more")


def test_an_extension_may_name_a_later_class(shop):
    @extend(shop.ShelfType)
    class Shelf:
        label: "Label"

    @extend(shop.WeighOp)
    class Weigh:
        item: "ext.Operand[shop.ShelfType[Label]]"
        count: int = 1

    class Label(shop.Type, name="label"):
        pass

    # This reads the op first, which then needs the type.
    assert inspect.signature(shop.WeighOp).parameters["count"].default == 1
    shop.load()
    text = 'func.func @f(%%x: %s) { %%0 = "shop.weigh"(%%x) : (%s) -> f32 \n return }'
    shelf = shop.ShelfType.get(Label.get())
    assert str(shelf) in str(ir.Module.parse(text % (shelf, shelf)))
    with pytest.raises(ir.MLIRError, match="shelf"):
        ir.Module.parse(text % ("i32", "i32"))


def test_extend_refuses_what_would_have_no_effect(shop):
    with pytest.raises(TypeError, match="verify_invariants"):
        extend(shop.AddOp)(type("Body", (), {"verify_invariant": lambda self: None}))
    with pytest.raises(TypeError, match="named classes"):
        extend(shop.Size)(Price)
    shop.load()
    with pytest.raises(RuntimeError, match="before the first load"):
        extend(shop)(Price)


def test_the_emitted_module_is_the_same_dialect(tmp_path):
    emitted = ext_opt("--dialect", SHOP, "--emit-python", "-o", tmp_path / "shop.py")
    assert "'shop.label': verifier" in emitted.stderr
    assert (
        ext_opt("--dialect", tmp_path / "shop.py", text=PROGRAM).stdout.strip() == PROGRAM.strip()
    )


@pytest.mark.parametrize("flag", [["-I", "{}"], ["-I{}"], ["-I={}"]])
def test_ext_opt_takes_include_directories_and_another_name(tmp_path, flag):
    (tmp_path / "all.td").write_text('include "shop.td"')
    text = PROGRAM.replace("shop.", "store.")
    includes = [each.format(SHOP.parent) for each in flag]
    done = ext_opt("--dialect", tmp_path / "all.td", *includes, "--dialect-name=store", text=text)
    assert done.stdout.strip() == text.strip() and done.stderr.count("\n") == 1


@pytest.mark.parametrize("save", [lambda x: "\ufeff" + x, lambda x: x.replace("\n", "\r\n")])
def test_a_file_as_an_editor_saves_it_gives_the_same_module(tmp_path, save):
    (tmp_path / "shop.td").write_bytes(save(SHOP.read_text()).encode())
    assert quietly(python_from_ods, tmp_path / "shop.td") == quietly(python_from_ods, SHOP)


@pytest.mark.parametrize(
    "text", ['a """ + exit(3) + """ b', "ends in \\", 'é\u2028 "x"', "\\N{x} \\0"]
)
def test_text_stays_text(tmp_path, text, context):
    source = SHOP.read_text().replace('"Adds two prices"', f'""; let description = [{{{text}}}]')
    source = source.replace('"isSaleable($_self)"', f"[{{f($_self,\n{text})}}]")
    (tmp_path / "shop.td").write_text(source)
    (tmp_path / "shop.py").write_text(quietly(python_from_ods, tmp_path / "shop.td"))
    assert runpy.run_path(tmp_path / "shop.py")["AddOp"].__doc__ == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\ninclude "no/such.td"', r"(?s)bad\.td:2:.*no/such\.td.*include_dirs"),
        ("\n\ndef A : Unknown;", r"(?s)bad\.td:3:.*Unknown.*Correct that line"),
        ("", "defines no dialect"),
        ('include "mlir/Dialect/Math/IR/MathOps.td"', "MLIR has its own 'math'"),
        (None, "cannot read .*No such file"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    if text is not None:
        (tmp_path / "bad.td").write_text(text)
    with pytest.raises(TableGenError, match=message):
        from_ods(tmp_path / "bad.td")
    done = ext_opt("--dialect", tmp_path / "bad.td")
    assert done.returncode == 1 and "Traceback" not in done.stderr


def test_an_extension_with_a_misspelt_name_can_be_run_again(shop):
    for annotation in ("ext.Operand[I33]", "ext.Operand[ext.I32]"):
        extend(shop.LabelOp)(type("Body", (), {"__annotations__": {"item": annotation}}))
    shop.load()
    with pytest.raises(ir.MLIRError, match="i32"):
        ir.Module.parse(function('"shop.label"(%f) <{price = 1}> : (f32) -> ()'))
