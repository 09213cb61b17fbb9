import codecs
import importlib.metadata
import subprocess
import sys
import tomllib

import pytest
from ext_opt import ext_opt
from support import ROOT

from ext_dialects.cli import script
from ext_dialects.cli.inputs import ALIAS_NESTING_LIMIT, NESTING_LIMIT

MYINT = ROOT / "examples/dialects/myint.py"
CMATH = ROOT / "examples/dialects/cmath.py"
DIALECT = '''
from ext_dialects import Dialect, VerifyError
from ext_dialects.passes import Pass

class Demo(Dialect, name="demo"):
    """Ops for a café."""

class NopOp(Demo.Operation, name="nop"):
    def verify_invariants(self):
        if "bad" in self.attributes:
            raise VerifyError("is bad")
        if "bug" in self.attributes:
            return {}["missing"]

    @staticmethod
    def get_canonicalization_patterns(patterns):
        patterns.add(NopOp, forever)

def forever(op, rewriter):
    NopOp()
    rewriter.erase_op(op)

def show(op):
    """Prints the op's name."""
    print("visiting", op.operation.name)

def broken(op):
    raise KeyError("in a pass")

show_all = Pass(show)
show_functions = Pass(show, name="show-functions", anchor="func.func")
broken_pass = Pass(broken)
'''
NOP = '"demo.nop"() : () -> ()\n'
DOUBLE_NEGATION = """func.func @f(%x: i32) -> i32 {
  %0 = "myint.neg"(%x) : (i32) -> i32
  %1 = "myint.neg"(%0) : (i32) -> i32
  return %1 : i32
}
"""


@pytest.fixture
def demo(tmp_path):
    path = tmp_path / "demo_dialect.py"
    path.write_text(DIALECT, encoding="utf-8")
    return path


def succeeds(*arguments, **options):
    done = ext_opt(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def fails(*arguments, **options):
    done = ext_opt(*arguments, **options)
    assert done.returncode == 1, done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr


def test_the_script_and_the_module_are_the_same_tool():
    target = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]["ext-opt"]
    assert importlib.metadata.EntryPoint("ext-opt", target, "console_scripts").load() is script
    command = [sys.executable, "-m", "ext_dialects.cli", "--dialect", MYINT, "--canonicalize"]
    done = subprocess.run(command, input=DOUBLE_NEGATION, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "return %arg0" in done.stdout


def test_help_and_lists(demo):
    assert "--split-input-file[=MARKER]" in succeeds("-help")
    assert ",demo," in succeeds("--dialect", demo, "--show-dialects")
    passes = succeeds("--dialect", demo, "--list-passes")
    assert "--cse" in passes
    assert "Prints the op's name." in passes


def test_ways_to_name_a_dialect(demo, tmp_path):
    package = tmp_path / "pack"
    package.mkdir()
    (package / "ops.py").write_text(DIALECT, encoding="utf-8")
    (package / "__init__.py").write_text("from .ops import Demo")
    (package / "more.py").write_text("from . import ops\nDemo = ops.Demo")
    (tmp_path / "neighbour.py").write_text("from demo_dialect import Demo")
    for name in ("json.py", "not an.identifier.py"):
        (tmp_path / name).write_bytes(demo.read_bytes())
    for sources in (
        ["demo_dialect"],
        ["pack.ops"],
        ["pack/", "pack/more.py", "pack/__init__.py"],
        ["demo_dialect.py", "neighbour.py", demo],
        ["json.py", "json.py"],
        ["not an.identifier.py"],
    ):
        flags = [f"--dialect={source}" for source in sources]
        assert "demo.nop" in succeeds(*flags, input=NOP, cwd=tmp_path)
    assert "has the name of another" in fails("-dialect=pack", "-dialect", demo, cwd=tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("absent.py", None, "cannot open dialect file 'absent.py'"),
        ("absent.irdl", None, "cannot open input file 'absent.irdl'"),
        ("absent.module", None, "neither a file nor a module"),
        ("empty.py", "", "defines no dialect and no pass"),
        ("a.irdl", "\nirdl.dialect {", "a.irdl:2:14: error: "),
        ("a.irdl", "irdl.dialect @Big {}", "a.irdl:1:1: error: name of dialect"),
        ("a.irdl", 'irdl.dialect @a { irdl.type @"" {} }', "a.irdl:1:19: the name of"),
        ("a.irdl", "[" * 9999, "nesting is deeper"),
        ("cse.py", "import ext_dialects.passes as p\nx = p.Pass(print, 'cse')", "MLIR's own"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_dialects_that_cannot_be_loaded(tmp_path, name, text, message):
    if text is not None:
        (tmp_path / name).write_text(text)
    assert message in fails("--dialect", name, cwd=tmp_path)


def test_passes_of_the_dialect_file(demo):
    def visited(*flags):
        output = succeeds("--dialect", demo, *flags, input="func.func @f() { return }")
        return output.partition("module {")[0].split()[1::2]

    assert visited("--show-functions", "-show") == ["func.func", "builtin.module"]
    assert visited("--pass-pipeline=builtin.module(func.func(cse,show))") == ["func.func"]
    assert "takes no options" in fails("--dialect", demo, "--show=a=1")


def test_pattern_statistics():
    flags = ("--dialect", MYINT, "--canonicalize")
    rows = ext_opt(*flags, "--pattern-statistics", input=DOUBLE_NEGATION).stderr.splitlines()
    assert rows[0].split() == ["attempts", "matches", "ms", "pattern"]
    assert [row.split()[1] for row in rows[1:] if "myint.neg" in row] == ["1"]
    assert ":3:8): matched" in ext_opt(*flags, "--pattern-trace", input=DOUBLE_NEGATION).stderr


def test_installed_dialects(demo, tmp_path, monkeypatch):
    metadata = tmp_path / "offer-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: offer\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "[ext_dialects.dialects]\ndemo = demo_dialect\nbroken = no_such_module:Dialect\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    done = ext_opt("--show", input=NOP)
    assert done.returncode == 0
    assert done.stdout.startswith(b"visiting")
    assert "warning: cannot load the entry point 'broken'" in done.stderr

    (tmp_path / "newer.py").write_text(DIALECT.replace('"nop"', '"new"'), encoding="utf-8")
    assert succeeds("--dialect", tmp_path / "newer.py", input=NOP.replace("nop", "new"))


def test_a_rejected_op_shows_its_line(demo):
    line = '"demo.nop"() {bad} : () -> ()'
    errors = fails("--dialect", demo, input=f"\n  {line}")
    assert errors.startswith(f"<stdin>:2:3: error: 'demo.nop' op is bad\n  {line}\n  ^\n")


@pytest.mark.parametrize("checking", [[], ["--verify-diagnostics=only-expected"]])
@pytest.mark.parametrize(
    ("flags", "text", "source"),
    [
        ([], '"demo.nop"() {bug} : () -> ()', 'return {}["missing"]'),
        (["--broken"], NOP, 'raise KeyError("in a pass")'),
    ],
)
def test_an_exception_of_the_user_has_a_traceback(demo, checking, flags, text, source):
    done = ext_opt("--dialect", demo, *flags, *checking, input=text)
    assert (done.returncode, done.stdout) == (1, b"")
    assert done.stderr.count("Traceback") == 1
    assert source in done.stderr


def test_an_exception_on_import_shows_only_the_frames_of_the_user(tmp_path):
    (tmp_path / "raises.py").write_text("import no_such_module")
    done = ext_opt("--dialect", "raises", cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.count("File ") == 1
    assert 'raises.py", line 1' in done.stderr


def test_a_pattern_that_never_ends_is_named(demo):
    assert "forever" in fails("--dialect", demo, "--canonicalize", input=NOP)


def test_the_output_file_is_written_only_on_success(tmp_path):
    path = tmp_path / "out.mlir"
    path.write_text("module {}\n// -----\nnonsense")
    fails(path, "--split-input-file", "-o", path)
    fails(path, "-o", tmp_path / "new.mlir")
    assert path.read_text().endswith("nonsense")
    assert not (tmp_path / "new.mlir").exists()
    assert succeeds("-o", path, input="module {}") == ""
    assert path.read_text() == "module {\n}\n\n"


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data.rstrip(),
    ],
    ids=["crlf", "cr", "bom", "no final newline"],
)
def test_files_as_other_editors_save_them(tmp_path, change):
    text = f"""func.func private @"größe"()
// -----
// expected-error @below {{{{is bad}}}}
"demo.nop"() {{bad}} : () -> ()
// -----
{NOP}"""
    irdl = "irdl.dialect @other {\n}\n"
    outputs = []
    for name, write in (("clean", bytes), ("día 日本", change)):
        (tmp_path / name).mkdir()
        for suffix, content in (("py", DIALECT), ("mlir", text), ("irdl", irdl)):
            (tmp_path / name / f"{name}.{suffix}").write_bytes(write(content.encode()))
        stem = tmp_path / name / name
        flags = (f"--dialect={stem}.py", f"--dialect={stem}.irdl", "-split-input-file")
        outputs.append(succeeds(*flags, "-verify-diagnostics", f"{stem}.mlir"))
    assert outputs[0] == outputs[1]
    assert "demo.nop" in outputs[0]


def test_bytes_that_are_not_text(tmp_path):
    assert "<stdin>:1:1: error: " in fails(input=b"\xff\xfem\x00")
    assert "error: " in fails(input=b"ML\xefR\x0d")
    assert "Is a directory" in fails(tmp_path)
    (tmp_path / "\udcff.mlir").write_bytes(b"// \xe9\nmodule {}")
    assert succeeds(tmp_path / "\udcff.mlir")
    assert "no flag and no pass" in fails("--\udcff")


NESTED = {
    "regions": lambda n: "module {" * n + "}" * n,
    "generic": lambda n: '"a.b"() ({' * (n // 2) + "}) : () -> ()" * (n // 2),
    "arrays": lambda n: "module attributes {a.b = " + "[" * (n - 1) + "]" * (n - 1) + "} {}",
    "types": lambda n: "!t = " + "tuple<() -> i1, " * (n - 1) + "i1" + ">" * (n - 1),
    "signs": lambda n: "#m = affine_map<(i) -> (" + "- " * (n - 2) + "i)>",
}


@pytest.mark.parametrize("kind", NESTED)
def test_the_nesting_limit(kind):
    flags = ("--allow-unregistered-dialect", "--canonicalize", "--cse")
    succeeds(*flags, input=NESTED[kind](NESTING_LIMIT))
    for depth in (NESTING_LIMIT + 2, 200_000):
        errors = fails(*flags, input=NESTED[kind](depth))
        assert f": error: nesting is deeper than the limit of {NESTING_LIMIT}" in errors
        assert len(errors) < 500


DEEP = """
from mlir import ir
from ext_dialects import Dialect, NoTerminatorTrait, Region

class Deep(Dialect, name="deep"):
    pass

class BoxType(Deep.Type, name="box"):
    item: ir.Type

class ScopeOp(Deep.Operation, name="scope", traits=[NoTerminatorTrait]):
    body: Region
    assembly_format = "$body attr-dict"

    def verify_region_invariants(self):
        return True
"""
ALIASES = {
    "types": ("!t", "i1", "tuple<{}>"),
    "functions": ("!t", "i1", "() -> ({})"),
    "results": ("!t", "i1", "() -> {}"),
    "our types": ("!t", "i1", "!deep.box<{}>"),
    "arrays": ("#a", "1", "[{}]"),
    "locations": ("#l", "loc(unknown)", 'loc("name"({}))'),
}


@pytest.mark.parametrize("kind", ALIASES)
def test_the_limit_on_a_chain_of_aliases(kind, tmp_path):
    name, first, link = ALIASES[kind]

    def chain(length):
        lines = (f"{name}{i + 1} // next\n= {link.format(name + str(i))}\n" for i in range(length))
        use = f"module attributes {{a.b = {name}{length}}} {{}}"
        return f"{name}0 = {first}\n{''.join(lines)}{use}"

    (tmp_path / "deep.py").write_text(DEEP)
    dialect = f"--dialect={tmp_path}/deep.py"
    longest = (ALIAS_NESTING_LIMIT - 2) // (2 if kind == "locations" else 1)
    for flags in (
        (),
        ("--emit-bytecode", f"-o={tmp_path}/out"),
        ("--mlir-print-debuginfo", "--inline"),
    ):
        succeeds(dialect, *flags, input=chain(longest))
    errors = fails(dialect, input=chain(20_000))
    assert f"through aliases is deeper than the limit of {ALIAS_NESTING_LIMIT}" in errors
    assert len(errors) < 500


def test_uses_of_an_alias_do_not_add_up():
    assert succeeds(input="!t = tuple<i1>\n" + "module attributes {a.b = [!t]} {}\n" * 5000)


def test_the_nesting_limit_leaves_room_for_python_definitions(tmp_path):
    (tmp_path / "deep.py").write_text(DEEP)
    depth = NESTING_LIMIT - 1
    scopes = "deep.scope {" * depth + "}" * depth
    text = f"!t = {'!deep.box<' * depth}i1{'>' * depth}\n" + f"module {{ {scopes} }}" * 2
    flags = ("--dialect", tmp_path / "deep.py", "-p=builtin.module(any(canonicalize,cse))")
    assert succeeds(*flags, input=text).count("deep.scope") == 2 * depth


def test_threads_with_python_verifiers_and_printing(demo):
    text = "".join(f"func.func @f{i}() {{ {NOP} return }}" for i in range(8))
    flags = ("-p=builtin.module(func.func(cse))", "--mlir-print-ir-after-all")
    done = ext_opt("--dialect", demo, *flags, input=text)
    assert (done.returncode, done.stderr.count("IR Dump After CSE")) == (0, 8)


def test_brackets_that_do_not_nest():
    many = "([{<" * NESTING_LIMIT
    sets = ", ".join(["affine_set<(i) : (i <= 3, i >= -1)>"] * NESTING_LIMIT)
    assert succeeds(
        input=f'// {many}\nmodule attributes {{a.b = "\\"{many}", a.c = [{sets}]}} {{}}'
    )


def test_irdl_out_and_in(tmp_path):
    path = tmp_path / "cmath.irdl"
    done = ext_opt("--dialect", CMATH, "--emit-irdl", "-o", path)
    assert "warning: 'cmath.mul': its traits are left out" in done.stderr
    text = "func.func private @f(!cmath.complex<{}>)"
    assert "complex<f32>" in succeeds("--dialect", path, input=text.format("f32"))
    assert "but got i32" in fails("--irdl-file", path, input=text.format("i32"))
    assert "name the dialect" in fails("--emit-irdl")


def test_markdown(demo):
    reference = succeeds("--dialect", CMATH, "--dialect", demo, "--emit-markdown")
    for expected in (
        "# The `cmath` dialect\n\nArithmetic on complex numbers.",
        "### `cmath.norm` (NormOp)\n\nThe distance of a complex number from zero.",
        "| `result` | result, inferred | `T (f32 or f64)` |",
        "### `!cmath.complex` (ComplexType)",
        "`Pure`",
        "Ops for a café.",
        "| `--show` | Prints the op's name. |",
    ):
        assert expected in reference


def test_docstrings_stay_text_in_markdown(tmp_path):
    (tmp_path / "marked.py").write_text('''
from typing import Literal
from ext_dialects import Dialect

class Marked(Dialect, name="marked"):
    """# <script>*a*</script> [b](c) &amp; `d`
    ===

    1. e

    - f

        ```
        <g>
    """

class Op(Marked.Operation, name="op"):
    mode: Literal["|`"]
    assembly_format = "`(` $mode `)` attr-dict"
''')
    blocks = succeeds("--dialect", tmp_path / "marked.py", "--emit-markdown").split("\n\n")
    assert blocks[1:5] == [
        r"\# &lt;script&gt;\*a\*&lt;/script&gt; \[b\](c) &amp;amp; \`d\` ===",
        r"1\. e",
        r"\- f",
        "````text\n    ```\n    <g>\n````",
    ]
    assert blocks[-3].endswith(r'| `mode` | attribute | `` "\|`" `` |')
    assert blocks[-1] == "```text\n`(` $mode `)` attr-dict\n```\n"
