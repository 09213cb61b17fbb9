"""Bytecode records a dialect's version, and older IR is handed to `upgrade`."""

import io

import pytest
from format_support import define
from mlir import ir
from support import declare, new_dialect

from ext_dialects import Dialect, Result
from ext_dialects.rewrite import replace_types_and_attributes

pytestmark = pytest.mark.isolated

OLD = """
func.func private @f(tuple<!d.tile<4, 1>>) attributes {d.list = [!d.tile<2, 3>]}
%0 = "d.make"() {size = 7} : () -> !d.tile<4, 1>
"""


def release(version, *, is_new=False, upgrade=None, properties=False):
    """The new one has its tile's parameters the other way round, and has renamed an attribute."""
    members = {"upgrade": staticmethod(upgrade)} if upgrade else {}
    d = type("D", (Dialect,), members, name="d", version=version, properties=properties)
    names = ["cols", "rows"] if is_new else ["rows", "cols"]
    d.Tile = define(d.Type, "tile", "`<` params `>`", **dict.fromkeys(names, int))
    d.Make = declare(d, "make", {"count" if is_new else "size": int, "result": Result[d.Tile]})
    return d


class Plain(Dialect, name="plain"):
    pass


class BoxAttr(Plain.Attribute, name="box"):
    held: ir.Attribute


def save(dialect, text=OLD, **options):
    with ir.Context():
        dialect.load()
        Plain.load()
        buffer = io.BytesIO()
        ir.Module.parse(text).operation.write_bytecode(buffer, **options)
        return buffer.getvalue()


def new_release(calls, **options):
    def upgrade(root, version):
        calls.append(version)
        replace_types_and_attributes(
            root, lambda old: d.Tile.get(*old.params[::-1]) if isinstance(old, d.Tile) else None
        )
        for op in d.Make.walk(root):
            op.count = op.attributes["size"]
            del op.attributes["size"]

    d = release(2, is_new=True, upgrade=upgrade, **options)
    return d


@pytest.mark.parametrize("properties", [False, True])
@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(("old", "reported"), [(None, 0), (0, 0), (1, 1)])
def test_older_bytecode_is_upgraded(tmp_path, old, reported, from_file, properties):
    saved, calls = save(release(old, properties=properties)), []
    (path := tmp_path / "old.mlirbc").write_bytes(saved)
    with ir.Context():
        new_release(calls, properties=properties).load()
        module = ir.Module.parseFile(str(path)) if from_file else ir.Module.parse(saved)
        make = module.body.operations[1]
        assert (make.count, make.result.type.rows, make.result.type.cols) == (7, 4, 1)
        assert "(tuple<!d.tile<1, 4>>) attributes {d.list = [!d.tile<3, 2>]}" in str(module)
    assert calls == [reported]


def test_the_same_version_and_text_are_not_upgraded():
    calls, text = [], OLD.replace("size", "count")
    new = new_release(calls)
    with ir.Context():
        new.load()
        assert str(ir.Module.parse(save(new, text))) == str(ir.Module.parse(text))
    assert calls == []


@pytest.mark.parametrize(
    "place",
    [
        "#plain.box<{}>",
        "!async.value<{}>",
        "dense<1> : tensor<2xi8, {}>",
        '"text" : {}',
        "distinct[0]<{}>",
    ],
)
@pytest.mark.parametrize(("old", "expected"), [(1, "!d.tile<1, 4>"), (2, "!d.tile<4, 1>")])
def test_a_type_is_upgraded_once_wherever_it_is(place, old, expected):
    frame = f"module attributes {{{{d.x = {place}}}}} {{{{}}}}"
    saved = save(release(old), frame.format("!d.tile<4, 1>"))
    with ir.Context():
        new_release([]).load()
        Plain.load()
        assert str(ir.Module.parse(saved)) == str(ir.Module.parse(frame.format(expected)))


def test_a_bytecode_format_with_no_place_for_the_version_is_refused():
    with pytest.raises(ValueError, match="cannot record the version of 'd'"):
        save(release(1), desired_version=0)


@pytest.mark.parametrize("also", ["", ", !d.tile<4, 1>"])
def test_what_an_upgrade_adds_is_not_upgraded(also):
    def upgrade(root, version):
        new = d.Tile.get(cols=1, rows=4)
        replace_types_and_attributes(root, lambda old: new if old.type_name == "a.old" else None)

    def user(version, dependency, **members):
        a = type("A", (Dialect,), members, name="a", version=version, dependencies=[dependency])
        type("Old", (a.Type,), {}, name="old")
        return a

    saved = save(user(1, release(1)), f"func.func private @f(!a.old{also})")
    d = release(
        2,
        is_new=True,
        upgrade=lambda root, _: replace_types_and_attributes(
            root, lambda old: d.Tile.get(*reversed(old.params)) if old.params else None
        ),
    )
    with ir.Context():
        user(2, d, upgrade=staticmethod(upgrade)).load()
        inputs = ir.Module.parse(saved).body.operations[0].type.inputs
        assert {(tile.rows, tile.cols) for tile in inputs} == {(4, 1)}


def test_saved_parameters_do_not_get_new_defaults():
    def upgrade(root, version):
        replace_types_and_attributes(root, lambda old: tile.get(*old.params, len(old.params)))

    d = type("D", (Dialect,), {"upgrade": staticmethod(upgrade)}, name="d", version=2)
    tile = define(d.Type, "tile", "`<` params `>`", rows=int, cols=int, depth=(int, 9))
    saved = save(release(1), "func.func private @f(!d.tile<4, 1>)")
    with ir.Context():
        d.load()
        assert "!d.tile<4, 1, 2>" in str(ir.Module.parse(saved))


def test_a_dialect_with_no_version_keeps_resources_and_identities():
    saved = save(
        Plain,
        """module attributes {a.a = #plain.box<dense_resource<b> : tensor<1xi32>>,
                              a.b = #plain.box<distinct[0]<>>, a.c = distinct[0]<>} {}
        {-# dialect_resources: {builtin: {b: "0x04000000EFBEADDE"}} #-}""",
    )
    with ir.Context():
        Plain.load()
        module = ir.Module.parse(saved).operation
        assert "EFBEADDE" in str(module)
        assert module.attributes["a.b"].held == module.attributes["a.c"]


def test_the_first_version_reads_bytecode_that_has_none():
    saved = save(release(None))
    with ir.Context():
        release(1).load()
        assert str(ir.Module.parse(saved)) == str(ir.Module.parse(OLD))


def fail(root, version):
    raise KeyError("no way")


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        (3, {"version": 2}, ir.MLIRError, "version 3 of the dialect 'd', which is newer"),
        (1, {"version": None}, ir.MLIRError, "'d'"),
        (1, {"version": 2}, ir.MLIRError, r"now version 2 and has no upgrade\(\)"),
        (None, {"version": 2}, ir.MLIRError, r"now version 2 and has no upgrade\(\)"),
        (1, {"version": 2, "upgrade": fail}, Exception, "no way"),
        (1, {"version": 2, "is_new": True, "upgrade": lambda *_: None}, ir.MLIRError, "'count'"),
    ],
)
def test_bytecode_that_cannot_be_upgraded_is_refused(old, new, error, message):
    saved = save(release(old))
    with ir.Context():
        release(**new).load()
        with pytest.raises(error, match=message):
            ir.Module.parse(saved)


@pytest.mark.parametrize("old", [None, 1])
@pytest.mark.parametrize("mends", [False, True])
def test_parameters_are_checked_after_the_upgrade(old, mends):
    def upgrade(root, version):
        if mends:
            replace_types_and_attributes(root, lambda old: tile.get(list(old.params)))

    saved = save(release(old), "func.func private @f(!d.tile<4, 1>)")
    d = type("D", (Dialect,), {"upgrade": staticmethod(upgrade)}, name="d", version=2)
    tile = type("Tile", (d.Type,), {"__annotations__": {"shape": list[int]}}, name="tile")
    with ir.Context():
        d.load()
        if mends:
            assert "!d.tile<[4, 1]>" in str(ir.Module.parse(saved))
        else:
            with pytest.raises(ir.MLIRError, match="expected 1 parameter, but got 2"):
                ir.Module.parse(saved)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"version": -1}, "whole number"),
        ({"version": "2"}, "whole number"),
        ({"version": None, "upgrade": fail}, "never called without version="),
    ],
)
def test_mistakes_in_a_version(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        release(**options)


@pytest.mark.parametrize(
    ("answer", "message"),
    [(lambda old: 1 / 0, "division by zero"), (lambda old: ir.UnitAttr.get(), "a type or None")],
)
def test_a_replacement_that_fails_changes_nothing(context, answer, message):
    (d := release(None)).load()
    module = ir.Module.parse(OLD)
    before, answers = str(module), iter([lambda old: d.Tile.get(9, 9), answer])
    with pytest.raises(Exception, match=message):
        replace_types_and_attributes(module, lambda old: next(answers)(old))
    assert str(module) == before


@pytest.mark.parametrize(
    ("type", "answer", "message"),
    [
        ("memref<2xf32, #d.inner>", "[1]", "cannot take the place of"),
        ("!d.outer<#d.inner>", "1", "after the replacement, '!d.outer' parameter 'held'"),
    ],
)
def test_a_replacement_must_fit_what_holds_it(context, type, answer, message):
    d = new_dialect("d")
    inner = define(d.Attribute, "inner", "")
    define(d.Type, "outer", "`<` $held `>`", held=inner)
    d.load()
    module = ir.Module.parse(f"func.func private @f({type})")
    with pytest.raises(Exception, match=message):
        replace_types_and_attributes(
            module, lambda old: ir.Attribute.parse(answer) if isinstance(old, inner) else None
        )
