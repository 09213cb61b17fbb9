import re
from html import unescape

import pytest
from mlir import ir
from notebook_support import HOSTILE, hostile_source, page, quoted, random_source, shown
from support import declare, new_dialect, run_script

from ext_dialects import Dialect, rewrite


@pytest.mark.parametrize("text", [*HOSTILE, b"\xff\xc3\n\r\x01"])
def test_the_text_of_the_html_is_the_printed_ir(context, text):
    context.allow_unregistered_dialects = True
    module = ir.Module.parse(hostile_source(text))
    function = module.body.operations[0]
    for each in (module, module.operation, function, *function.entry_block):
        assert page(each).text == shown(each)["text/plain"] == str(each).rstrip("\n")


@pytest.mark.parametrize("seed", range(5))
def test_random_ir(context, seed):
    module = ir.Module.parse(random_source(seed, 30))
    assert page(module).text + "\n" == str(module)


def test_each_sort_of_token_has_a_colour_that_suits_both_themes(context):
    html = shown(
        ir.Module.parse('func.func @f() { %c = arith.constant {s = "t"} 7 : i8 \n return }')
    )["text/html"]
    colours = {
        unescape(text): rgb for rgb, text in re.findall(r"color: #(\w{6})[^>]*>([^<]*)", html)
    }
    tokens = ["arith.constant", "@f", "%c7_i8", '"t"', "7", "i8"]
    assert len({colours[token] for token in tokens}) == len(tokens)

    def luminance(rgb):
        linear = [((part / 255 + 0.055) / 1.055) ** 2.4 for part in bytes.fromhex(rgb)]
        return 0.05 + 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    for own in map(luminance, colours.values()):
        assert luminance("ffffff") / own > 4 and own / luminance("111111") > 4


def test_what_is_huge_is_cut_and_says_so(context):
    module = ir.Module.parse(f"""
      module attributes {{a.s = "{"x" * 10**6}"}} {{
        module attributes {{a.d = dense<{list(range(1000))}> : tensor<1000xi32>}} {{}}
        {random_source(0, 2000)}
      }}""")
    for text in (page(module).text, shown(module)["text/plain"]):
        assert len(text) < 100_000
        assert re.search(r"first 1,000 of [\d,]+ lines", text)
        assert "cut at 500 characters" in text and "more than 64 elements, are elided" in text


def test_an_erased_op(context, capsys):
    module = ir.Module.parse("func.func private @f()")
    function = module.body.operations[0]
    function.erase()
    assert list(shown(function)) == ["text/plain"]
    assert re.fullmatch("<FuncOp: .*(erased|invalidated).*>", shown(function)["text/plain"])
    assert capsys.readouterr() == ("", "")


def test_invalid_ir_shows_in_generic_form(context):
    assert page(ir.Operation.create("func.return")).text == '"func.return"() : () -> ()'


@pytest.mark.parametrize("text", HOSTILE)
def test_a_dialect_shows_as_its_reference(text):
    dialect = new_dialect()
    dialect.__doc__ = text
    op = declare(dialect, "op", {})
    op.__doc__ = f"{text}\n\nAs in:\n  {text}\nhttp://a.b \udcff"
    op.__name__ = text
    found = page(dialect).texts
    assert found["h1"] == ["The t dialect"] and found["h3"] == [f"t.op ({text})"]
    assert found["p"][:2] == [text, text]
    assert found["pre"] == [f"As in:\n  {text}\nhttp://a.b \\udcff\n"]


def test_other_classes_show_as_before(capsys):
    dialect = new_dialect()
    for cls in (Dialect, dialect.Operation, declare(dialect, "op", {}), ir.Module):
        assert list(shown(cls)) == ["text/plain"]
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("text", HOSTILE)
def test_a_profile_shows_as_tables(context, text):
    dialect = new_dialect()
    op = declare(dialect, "op", {})
    dialect.load()

    def pattern(op, rewriter):
        return rewriter.notify_match_failure(text)

    pattern.__name__ = pattern.__qualname__ = text
    patterns = rewrite.RewritePatternSet()
    patterns.add(op, pattern)
    module = ir.Module.parse(f'"t.op"() : () -> () loc({quoted(text)})')
    with rewrite.PatternProfile(trace=True) as profile:
        rewrite.walk_and_apply_patterns(module, patterns.freeze())
    cells = page(profile).texts["td"]
    assert cells[:4] == [text, "t.op", "1", "0"]
    assert cells[5:] == [text, "t.op", str(module.body.operations[0].location), "no match", text]
    assert shown(profile)["text/plain"] == str(profile)


def test_importing_the_library_imports_none_of_this():
    done = run_script("""
        import sys, ext_dialects
        print([name for name in sys.modules if name.startswith(("pyg", "ext_dialects.notebook"))])
    """)
    assert (done.stdout, done.stderr) == ("[]\n", "")


def test_without_the_extra():
    done = run_script("""
        import sys
        sys.modules.update(dict.fromkeys(["pygments", "pygraphviz", "markdown_it", "rapidfuzz"]))
        from mlir import ir
        from myint import MyInt
        from ext_dialects.notebook import changes, graph

        module = ir.Module.parse("", ir.Context())
        assert module._repr_mimebundle_() == {"text/plain": "module {\\n}"}
        assert list(MyInt._repr_mimebundle_()) == ["text/plain"]
        for call in (lambda: graph(module), lambda: changes("cse", module)):
            try:
                call()
            except ImportError as error:
                print(error)
    """)
    assert done.stderr == "" and done.stdout.count('pip install ".[notebook]"') == 2
