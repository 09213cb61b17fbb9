"""Optional parameters, aliases, typed attributes, enums, and attributes on any op."""

import enum
import io

import pytest
from format_support import define, load_op, reprint
from mlir import ir
from support import declare, new_dialect

import ext_dialects as ext
from ext_dialects import I32, Operand
from ext_dialects.rewrite import replace_types_and_attributes

pytestmark = pytest.mark.usefixtures("context")
Axis = enum.Enum("Axis", {"X": 0, "Y": 1})
Access = enum.Flag("Access", {"read": 1, "write": 2})


def ring(text):
    dialect = new_dialect()
    poly = define(dialect.Attribute, "poly", "`<` $n `>`", n=int)
    fields = {"element": ir.Type, "modulus": (poly | None, None), "level": (int | None, None)}
    cls = define(dialect.Type, "ring", text, **fields)
    dialect.load()
    return dialect, cls, poly


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (None, ["<i8>", "<i8, #t.poly<3>>", "<i8, ?, 2 : i64>"]),
        (
            "`<` struct(params) `>`",
            ["<element = i8>", "<element = i8, modulus = <3>>", "<element = i8, level = 2>"],
        ),
        (
            "`<` $element (`mod` $modulus^)? (`at` $level^)? `>`",
            ["<i8>", "<i8 mod <3>>", "<i8 at 2>"],
        ),
    ],
)
def test_an_absent_parameter_is_left_out(text, expected):
    _, cls, poly = ring(text)
    i8 = ir.IntegerType.get_signless(8)
    made = [cls.get(i8), cls.get(i8, poly.get(3)), cls.get(i8, None, 2)]
    assert [str(each).removeprefix("!t.ring") for each in made] == expected
    assert [ir.Type.parse(str(each)) for each in made] == made
    assert (made[0].modulus, made[1].modulus.n, made[2].level) == (None, 3, 2)
    assert made[0].params[1:] == [None, None]


@pytest.mark.parametrize(
    ("format_", "text", "message"),
    [
        (None, "!t.ring<?>", "'element' must be .* but got None"),
        (None, "!t.ring<i8, 1>", "'modulus' must be #t.poly"),
        ("`<` struct(params) `>`", "!t.ring<element = i8, level = >", "a value for .* 'level'"),
    ],
)
def test_an_optional_parameter_is_still_checked(format_, text, message):
    ring(format_)
    with pytest.raises(ir.MLIRError, match=message):
        ir.Type.parse(text)


def test_a_constraint_can_ask_for_a_parameter_or_for_none():
    dialect, cls, poly = ring(None)
    choices = {"without": None, "with": poly, "either": poly[3] | None}
    for name, choice in choices.items():
        declare(dialect, name, {"x": Operand[cls[I32, choice, None]]})
    dialect.load()

    def accepted(type_):
        for name in choices:
            try:
                ir.Module.parse(
                    f'func.func @f(%x: {type_}) {{ "t.{name}"(%x) : ({type_}) -> () return }}'
                )
                yield name
            except ir.MLIRError:
                pass

    assert list(accepted("!t.ring<i32>")) == ["without", "either"]
    assert list(accepted("!t.ring<i32, #t.poly<3>>")) == ["with", "either"]
    assert list(accepted("!t.ring<i32, #t.poly<4>>")) == ["with"]


def test_a_replacer_keeps_a_parameter_absent():
    _, _, poly = ring(None)
    module = ir.Module.parse("func.func private @f(!t.ring<i8, #t.poly<1>>)")
    replace_types_and_attributes(module, lambda x: poly.get(2) if isinstance(x, poly) else None)
    assert "!t.ring<i8, #t.poly<2>>" in str(module)


def with_alias(get_alias):
    dialect, members = new_dialect(), {"get_alias": get_alias}
    define(dialect.Type, "mod", "`<` $n `>`", members=members, n=int)
    tag = define(dialect.Attribute, "tag", "`<` $n `>`", members=members, n=int)
    define(dialect.Operation, "op", "$tag attr-dict", tag=tag)
    dialect.load()
    return ir.Module.parse(
        "func.func private @f(!t.mod<7>, !t.mod<7>, !t.mod<0>) t.op <5> t.op <0>"
    )


def test_an_alias_is_written_once():
    module = with_alias(lambda self: f"Z{self.n}_" if self.n else None)
    text = str(module)
    assert text.startswith(("!Z7_ = !t.mod<7>\n#Z5_ = #t.tag<5>\n", "#Z5_ = #t.tag<5>\n!Z7_ ="))
    assert "@f(!Z7_, !Z7_, !t.mod<0>)\n  t.op #Z5_\n  t.op <0>" in text
    assert str(ir.Module.parse(text)) == text


@pytest.mark.parametrize("name", ["a b", "1st", "t.mod", "é", "x\n#y = 1", "same"])
def test_any_name_gives_text_that_reads_back(name):
    module = with_alias(lambda self: name)
    local = {"use_local_scope": True}
    assert ir.Module.parse(str(module)).operation.get_asm(**local) == module.operation.get_asm(
        **local
    )


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("answer", "error"), [(lambda _: 3, TypeError), (lambda _: [][0], IndexError)]
)
def test_a_wrong_alias_raises(answer, error):
    module = with_alias(answer)
    with pytest.raises(error):
        str(module)


@pytest.mark.parametrize("text", [None, "`<` $n `>`"])
def test_a_typed_attribute_has_its_type_after_a_colon(text):
    dialect = new_dialect()
    cls = define(dialect.Attribute, "a", text, [ext.TypedAttrInterface], type=ir.Type, n=int)
    define(dialect.Operation, "any", "$value attr-dict", value=ext.TypedAttrOf[ir.Type])
    define(dialect.Operation, "int", "$value attr-dict", value=ext.TypedAttrOf[I32])
    dialect.load()
    attr, body = cls.get(ir.IntegerType.get_signless(32), 3), "<3>" if text else "<3 : i64>"
    assert str(attr) == f"#t.a{body} : i32" and ir.Attribute.parse(str(attr)) == attr
    assert ir.Attribute(attr).type == attr.type
    for line in (f"t.any #t.a{body} : f32", f"t.any #t.a{body}", f"t.int #t.a{body}"):
        assert reprint(line) == line
    with pytest.raises(ir.MLIRError, match="expected 'i32', but got 'f32'"):
        ir.Module.parse(f"t.int #t.a{body} : f32")


def test_an_alias_is_kept_apart_from_what_follows():
    dialect, members = new_dialect(), {"get_alias": lambda self: "k"}
    define(dialect.Attribute, "a", None, [ext.TypedAttrInterface], members, type=ir.Type)
    define(dialect.Operation, "op", "$a `<` $n `>` attr-dict", a=ext.TypedAttrOf[I32], n=int)
    dialect.load()
    text = str(ir.Module.parse('"t.op"() {a = #t.a : i32, n = 2} : () -> ()'))
    assert "#k <2>" in text and str(ir.Module.parse(text)) == text


def test_irdl_is_told_nothing_of_an_absent_parameter():
    dialect, cls, _ = ring(None)
    declare(dialect, "op", {"x": Operand[cls[I32, None, None]]})
    with pytest.warns(ext.IRDLWarning, match="'t.op', field 'x': IRDL has no optional param"):
        assert "absent" not in str(dialect.to_irdl())


def test_a_typed_attribute_needs_its_type():
    dialect, traits = new_dialect(), [ext.TypedAttrInterface]
    with pytest.raises(TypeError, match="needs a parameter `type`"):
        define(dialect.Attribute, "a", None, traits, type=int)
    with pytest.raises(TypeError, match="comes after a colon"):
        define(dialect.Attribute, "b", "`<` $type `>`", traits, type=ir.Type)
    define(dialect.Attribute, "c", None, traits, type=ir.FloatType)
    dialect.load()
    with pytest.raises(ir.MLIRError, match="expected a colon and a type"):
        ir.Attribute.parse("#t.c")


@pytest.mark.parametrize(
    ("values", "member", "word"),
    [(Axis, Axis.Y, "Y"), (Access, Access.read | Access.write, "read | write")],
)
def test_an_attribute_of_one_enum_is_written_as_in_ods(values, member, word):
    dialect = new_dialect("d")
    cls = type("E", (dialect.Attribute,), {"__annotations__": {"value": values}}, name="e")
    op = load_op("`[` $axis `]` attr-dict", axis=cls, more=(list[cls] | None, None))
    assert str(cls.get(member)) == f"#d<e {word}>"
    assert op(member, [member]).axis == cls.get(member) and op(member).axis.value == member
    # The last is what was printed before such an attribute had a syntax.
    for text in (word, f"#d<e {word}>", f"#d.e<{member.value} : i32>"):
        assert reprint(f"t.op[{text}]") == f"t.op[{word}]"
    with pytest.raises(TypeError, match=r"must be #d\.e"):
        op(enum.Enum("Other", {"X": 0}).X)
    with pytest.raises(ir.MLIRError, match="expected one of"):
        ir.Module.parse("t.op[Z]")


def test_a_dialect_checks_its_attributes_on_any_op():
    def verify_attribute(op, name, value):
        if name != "t.secret":
            raise ext.VerifyError("is unknown")
        return isinstance(value, ir.UnitAttr)

    dialect = new_dialect()
    dialect.verify_attribute = staticmethod(verify_attribute)
    dialect.load()
    good = (
        "func.func private @f(i1 {t.secret}) -> (i1 {t.secret}) attributes {t.secret, secret = 1}"
    )
    buffer = io.BytesIO()
    ir.Module.parse(good).operation.write_bytecode(buffer)
    assert ir.Module.parse(buffer.getvalue()).operation.verify()
    for count in (1, 2, 3):
        parts = good.split("t.secret")
        text = "t.secret".join(parts[:count]) + "t.other" + "t.secret".join(parts[count:])
        with pytest.raises(
            ir.MLIRError, match=r"'func\.func' op attribute \"t\.other\": is unknown"
        ):
            ir.Module.parse(text)
    with pytest.raises(ir.MLIRError, match=r"rejected by .*verify_attribute"):
        ir.Module.parse("module attributes {t.secret = 1} {}")


def test_nothing_equals_none():
    module = ir.Module.parse(
        "func.func @f(%x: i1) attributes {m = affine_map<(d) -> (d)>} { return }"
    )
    function = module.body.operations[0]
    affine = function.attributes["m"]
    things = [module, function, function.operation, function.body, function.entry_block, affine]
    things += [function.arguments[0], function.location, function.type, affine.typeid, affine.value]
    for thing in [*things, affine.value.results[0]]:
        assert (thing == None, thing != None, thing in [None, thing]) == (False, True, True)  # noqa: E711
