"""An import never rejects, or changes the meaning of, what C++ would accept."""

import runpy
import warnings

import pytest
from mlir import ir
from support import ROOT, run_passes

import ext_dialects as ext
from ext_dialects.ods import TableGenError, extend, from_ods

INCLUDES = ["IR/OpBase", "IR/EnumAttr", "IR/BuiltinAttributeInterfaces", "IR/SymbolInterfaces"]
INCLUDES += ["IR/BuiltinTypeInterfaces", "IR/RegionKindInterface"]
INCLUDES += ["Interfaces/InferTypeOpInterface", "Interfaces/SideEffectInterfaces"]
HEAD = "".join(f'include "mlir/{each}.td"\n' for each in INCLUDES) + (
    """def D : Dialect { let name = "d"; let cppNamespace = "::d"; }
    class O<list<Trait> traits, dag a = (ins), dag r = (outs)> : Op<D, "o", traits> {
      let arguments = a; let results = r; }
    class T<list<Trait> traits = []> : TypeDef<D, "T", traits> { let mnemonic = "t"; }
    class A<list<Trait> traits = []> : AttrDef<D, "A", traits> { let mnemonic = "a"; }
    def Mode : I32EnumAttr<"Mode", "", [I32EnumAttrCase<"A", 0>, I32EnumAttrCase<"B", 1>]>;
    """
)


@pytest.fixture
def read(context, tmp_path):
    def read(text):
        (tmp_path / "d.td").write_text(HEAD + text)
        with warnings.catch_warnings(action="ignore"):
            return from_ods(tmp_path / "d.td")

    return read


TEXT = "let hasCustomAssemblyFormat = 1;"
VALID = {
    "optional fields of one size": (
        "def : O<[SameVariadicResultSize], (ins), (outs Optional<I1>:$a, Optional<I1>:$b)>;",
        '"d.o"() : () -> (i1, i1)',
    ),
    "a type that is shaped in C++": (
        "def : T<[ShapedTypeInterface]>; def : O<[], (ins), (outs AnyShaped:$r)>;",
        '"d.o"() : () -> !d.t',
    ),
    "an attribute whose type C++ computes": (
        f"""def : A<[TypedAttrInterface]> {{ let parameters = (ins "Type":$type); {TEXT} }}
        def : O<[AllTypesMatch<["v", "r"]>], (ins TypedAttrInterface:$v), (outs AnyType:$r)>;""",
        '"d.o"() <{v = #d.a<i32>}> : () -> i32',
    ),
    "the type that is printed after such an attribute": (
        """def : A<[TypedAttrInterface]> { let parameters = (ins "Type":$type);
          let assemblyFormat = "`<` $type `>`"; } def : O<[], (ins AnyAttr:$v)>;""",
        '"d.o"() <{v = #d.a<i32> : i32}> : () -> ()',
    ),
    "a constraint on a parameter that is any attribute": (
        """def P : AttrOrTypeParameter<"::mlir::Attribute", "">, Constraint<I32Attr.predicate>;
        def : T { let parameters = (ins P:$n); let assemblyFormat = "`<` $n `>`"; }
        def : O<[], (ins), (outs AnyType:$r)>;""",
        '"d.o"() : () -> !d.t<1 : i32>',
    ),
    "a graph region": (
        """def : O<[DeclareOpInterfaceMethods<RegionKindInterface>, NoTerminator]> {
          let regions = (region SizedRegion<1>:$body); }""",
        '"d.o"() ({\n  %0 = arith.addi %0, %0 : i32\n}) : () -> ()',
    ),
    "a format with no parameters": (
        'def : T { let assemblyFormat = "`<` `x` `>`"; } def : O<[], (ins), (outs AnyType:$r)>;',
        '"d.o"() : () -> !d.t<x>',
    ),
    "a computed default of a parameter": (
        """def : T { let parameters = (ins DefaultValuedParameter<"int64_t", "most()">:$n);
          let assemblyFormat = "(`<` $n^ `>`)?"; } def : O<[], (ins), (outs AnyType:$r)>;""",
        '"d.o"() : () -> !d.t<0>',
    ),
    "computed and wrapping defaults": (
        """def : O<[], (ins DefaultValuedAttr<Mode, "usual()">:$m,
                            DefaultValuedAttr<I64Attr, "-1u">:$n)>;""",
        '"d.o"() : () -> ()',
    ),
    "a field with the name of an enum": (
        """def : O<[], (ins DefaultValuedAttr<Mode, "Mode::A">:$Mode,
                            DefaultValuedAttr<Mode, "Mode::B">:$x)>;""",
        '"d.o"() <{Mode = 1 : i32, x = 0 : i32}> : () -> ()',
    ),
    "a very deep predicate": (
        f"def : O<[], (ins), (outs Type<{'Neg<' * 600}I1.predicate{'>' * 600}>:$r)>;",
        '"d.o"() : () -> i1',
    ),
}


@pytest.mark.parametrize("case", VALID)
def test_valid_ir_comes_back_unchanged(read, case):
    records, text = VALID[case]
    read(records).load()
    assert str(ir.Module.parse(text).body.operations[0]).endswith(text)


def test_a_constant_that_cpp_computes_does_not_fold(read):
    read("def : O<[Pure, ConstantLike], (ins I32Attr:$exponent), (outs I32:$r)>;").load()
    module = ir.Module.parse("""func.func @f() -> i32 {
      %0 = "d.o"() <{exponent = 3 : i32}> : () -> i32
      %1 = arith.addi %0, %0 : i32
      return %1 : i32 }""")
    run_passes(module, "canonicalize")
    assert "arith.addi" in str(module)


def test_a_symbol_that_cpp_may_keep_is_kept(read):
    methods = 'DeclareOpInterfaceMethods<Symbol, ["canDiscardOnUseEmpty"]>'
    read(f"def : O<[{methods}], (ins SymbolNameAttr:$sym_name)>;").load()
    module = ir.Module.parse('"d.o"() <{sym_name = "s"}> {sym_visibility = "private"} : () -> ()')
    run_passes(module, "symbol-dce")
    assert "d.o" in str(module)


def test_a_resource_is_not_kept_as_text(read):
    read(f"def : A {{ {TEXT} }}").load()
    assert str(ir.Attribute.parse('#d.a<"dense_resource<r>">')) == '#d.a<"dense_resource<r>">'
    with pytest.raises(ir.MLIRError, match="its data would not be written"):
        ir.Attribute.parse("#d.a<dense_resource<r> : tensor<1xi8>>")


def test_an_argument_that_is_no_constraint_is_explained(read):
    with pytest.raises(TableGenError, match=r"line \d+ of the file: .*'int'"):
        read('def X : O<[], (ins "int":$x)>;')


def test_a_replaced_field_keeps_its_name_and_a_trait_can_complete_the_format(read):
    dialect = read("""def X : O<[], (ins I64Attr:$from, AnyType:$x), (outs AnyType:$r)> {
      let assemblyFormat = "$x attr-dict `:` type($x)"; }""")

    @extend(dialect.X, traits=[ext.AllTypesMatch("x", "r")])
    class _:
        from_: int

    dialect.load()
    module = ir.Module.parse("%0 = arith.constant 1 : i8 d.o %0 {from = 2} : i8")
    assert module.body.operations[1].from_ == 2


def test_a_failed_extension_of_a_dialect_changes_nothing(read):
    dialect = read("""def X : O<[], (ins I64Attr:$n)> {
      let assemblyFormat = "custom<N>($n) attr-dict"; }""")
    members = {"parse_n": staticmethod(lambda parser: 1), "print_n": staticmethod(lambda: None)}
    with pytest.raises(TypeError, match="print_n"):
        extend(dialect)(type("Body", (), members))
    assert not hasattr(dialect, "parse_n") and not hasattr(dialect.X, "assembly_format")


def test_parameters_and_their_ties_come_back_from_an_export(context, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        original = runpy.run_path(ROOT / "examples/dialects/cmath.py")["CMath"]
        (tmp_path / "cmath.td").write_text(original.to_ods())
        from_ods(tmp_path / "cmath.td").load()
    text = 'func.func @f(%0: {0}) {{ "cmath.norm"(%0) : ({0}) -> {1} return }}'.format
    assert ir.Module.parse(text("!cmath.complex<f32>", "f32"))
    for types in [("!cmath.complex<f32>", "f64"), ("!cmath.complex<i32>", "i32")]:
        with pytest.raises(ir.MLIRError, match="must be"):
            ir.Module.parse(text(*types))
