"""A user's interfaces of types and attributes."""

from abc import abstractmethod

import pytest
from mlir import ir
from support import declare, new_dialect

import ext_dialects as ext
from ext_dialects import Operand

pytestmark = pytest.mark.usefixtures("context")


def load():
    class Sized(ext.TypeInterface):
        @abstractmethod
        def bits(self): ...

        def bytes(self):
            return (self.bits() + 7) // 8

    class Named(ext.AttrInterface):
        def label(self):
            return f"<{self.attribute}>"

    dialect = new_dialect()

    class Word(dialect.Type, name="word", traits=[Sized]):
        n: int

        def bits(self):
            return self.n

    class Other(dialect.Type, name="other"):
        pass

    class Tag(dialect.Attribute, name="tag", traits=[Named]):
        pass

    declare(dialect, "op", {"x": Operand[Sized | ext.TensorOf[Sized]], "tag": Named | None})
    dialect.load()
    return Sized, Named, Word, Other, Tag


def accepts(type_, attributes=""):
    op = f'"t.op"(%x) {{{attributes}}} : ({type_}) -> ()'
    try:
        return bool(ir.Module.parse(f"func.func @f(%x: {type_}) {{ {op} return }}"))
    except ir.MLIRError as error:
        assert "with Sized" in str(error) or "an attribute with Named" in str(error)
        return False


def test_a_view_has_the_methods_of_the_class_and_the_defaults():
    sized, named, word, other, tag = load()
    view = sized(ir.Type(word.get(12)))
    assert (view.bits(), view.bytes(), view.type) == (12, 2, word.get(12))
    assert named(tag.get()).label() == "<#t.tag>" and sized.of(other.get()) is None
    with pytest.raises(ValueError, match="i1 does not implement Sized"):
        sized(ir.Type.parse("i1"))
    with pytest.raises(TypeError, match="can be asked of types"):
        sized.of(tag.get())


def test_an_interface_is_a_constraint_that_follows_what_is_attached():
    sized, _, _, other, _ = load()
    assert accepts("!t.word<3>", "tag = #t.tag") and accepts("tensor<2x!t.word<3>>")
    assert not any(map(accepts, ["!t.other", "f32", "tensor<2xf16>"]))
    assert not accepts("!t.word<3>", "tag = 1") and not accepts("!t.word<3>", "tag = i1")

    class ByWidth(sized):
        def bits(self):
            return getattr(self.type, "width", 0)

    assert ByWidth.attach(ir.FloatType) and ByWidth.attach(other) and not ByWidth.attach(other)
    assert all(map(accepts, ["!t.other", "f80", "tensor<2xf16>"])) and not accepts("i32")
    assert sized(ir.F16Type.get()).bytes() == 2


def test_mistakes_are_refused():
    sized, named, *_ = load()
    dialect = new_dialect("u")
    for base, trait, message in [
        (dialect.Type, sized, "needs the class or a model to define bits"),
        (dialect.Type, named, "is an interface of attributes"),
        (dialect.Operation, sized, "is an interface of types"),
        (dialect.Type, ext.TypeInterface, "the base of interfaces"),
    ]:
        with pytest.raises(TypeError, match=message):
            type("X", (base,), {}, name="x", traits=[trait])
    with pytest.raises(TypeError, match="constrained by a type"):
        declare(dialect, "op", {"x": Operand[named]})
    with pytest.raises(TypeError, match="it lacks bits"):
        sized.attach(ir.IndexType)
