"""The options of a pass."""

import enum
import functools
from collections.abc import Sequence
from typing import Annotated, Literal

import pytest
from ext_opt import ext_opt
from hypothesis import given
from hypothesis import strategies as st
from mlir import ir
from mlir.passmanager import PassManager
from support import run_passes

from ext_dialects.passes import Pass

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]
seen = []


class Mode(enum.Enum):
    FAST = "quick"
    VERY_SAFE = 2


def tune(
    op,
    *,
    factor: int = 4,
    only: list[str] = [],  # noqa: B006
    dry_run: bool = False,
    scale: "float" = 1.0,
    mode: Mode = Mode.FAST,
    label: str | None = None,
    sizes: tuple[int, ...] = (8, 8),
    modes: Sequence[Mode] = (),
    order: Literal["up", "down"] = "up",
    guess=3,
):
    seen.append({name: value for name, value in locals().items() if name != "op"})


def run(pipeline):
    Pass(tune).register()
    run_passes(ir.Module.parse("func.func @f() { return }"), pipeline)
    return seen.pop()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", {}),
        ("factor=8 only=a,b", {"factor": 8, "only": ["a", "b"]}),
        ("factor=-0x10\n  guess=010", {"factor": -16, "guess": 10}),
        ("dry-run", {"dry_run": True}),
        ("dry_run=1 scale=1e-3", {"dry_run": True, "scale": 0.001}),
        ("mode=very-safe modes=quick,VERY_SAFE", {"mode": Mode(2), "modes": [*Mode]}),
        ('label="a b=c" order=down', {"label": "a b=c", "order": "down"}),
        ("label={cse{x=1 y=2}}", {"label": "cse{x=1 y=2}"}),
        ('label=""', {"label": ""}),
        ('only="a","b,c",tensor<f(1,2)>', {"only": ["a", "b,c", "tensor<f(1,2)>"]}),
        ("only={a, café} sizes=", {"only": ["a", "café"], "sizes": ()}),
    ],
)
def test_options_in_a_pipeline(text, expected):
    assert run(f"func.func(tune{{{text}}})") == tune.__kwdefaults__ | expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("factr=8", "no option 'factr'; its options are factor=<int> only=<str,...> dry-run="),
        ("factor=8.5", "needs factor=<int>, but got factor=8.5"),
        ("factor", "needs factor=<int>"),
        ("label", "needs label=<str>"),
        ("factor=1 factor=2", "got the option 'factor' twice"),
        ("mode=slow", r"needs mode=<fast\|very-safe>"),
        ("dry-run=yes", r"needs dry-run=<true\|false>"),
        ("sizes=1,,2", "needs sizes=<int,...>"),
        ("label='open", "a closing ' is missing"),
    ],
)
def test_a_wrong_option(text, message):
    with pytest.raises(ValueError, match=message):
        run(f"tune{{{text}}}")


def test_a_pass_with_wrong_options_never_runs():
    # The inliner parses its pipeline when it runs, and ignores an error.
    with pytest.raises(ir.MLIRError, match="no option 'factr'"):
        run("inline{default-pipeline=tune{factr=8}}")
    assert run("inline{default-pipeline=tune{factor=8}}")["factor"] == 8


TEXT = st.text(st.sampled_from("ab ,=()[]'é\n"), max_size=6)


@given(
    options=st.fixed_dictionaries(
        {
            "factor": st.integers(),
            "only": st.lists(TEXT, max_size=3),
            "dry_run": st.booleans(),
            "scale": st.floats(allow_nan=False),
            "mode": st.sampled_from(Mode),
            "label": st.none() | TEXT,
            "modes": st.lists(st.sampled_from(Mode), max_size=2),
        }
    )
)
def test_a_printed_pipeline_has_the_same_options(options):
    manager = PassManager("func.func")
    manager.add(Pass(tune).with_options(**options))
    assert run(str(manager)) == tune.__kwdefaults__ | options


def test_each_use_and_each_call_has_its_own_values():
    def note(op, *, names: list[str] = []):  # noqa: B006
        names.append(op.name.value)
        seen.append(names)

    Pass(note).register()
    module = ir.Module.parse("func.func @f() { return } func.func @g() { return }")
    run_passes(module, "func.func(note{names=x},note)")
    assert sorted(seen) == [["f"], ["g"], ["x", "f"], ["x", "g"]]
    manager, collected = PassManager(), []
    manager.add(Pass(functools.partial(note, names=collected), anchor="func.func"))
    manager.run(module.operation)
    assert sorted(collected) == ["f", "g"]


def test_a_required_option():
    def split(op, *, size: int):
        seen.append(size)

    Pass(split).register()
    for add in ("split", Pass(split)):
        with pytest.raises(ValueError, match="the pass 'split' needs size=<int>"):
            PassManager().add(add)
    assert run("split{size=3}") == 3


@pytest.mark.parametrize(
    "options", [{"factor": True}, {"only": "ab"}, {"mode": "fast"}, {"dry_run": 1}, {"size": 1}]
)
def test_a_wrong_value_from_python(options):
    with pytest.raises(TypeError, match="the pass 'tune' (needs|has no option)"):
        Pass(tune).with_options(**options)


def test_parameters_that_are_no_options():
    def plain(op, extra=1, *, table: dict = {}, log=seen):  # noqa: B006
        log.append(extra)

    Pass(plain).register()
    assert run("plain") == 1
    with pytest.raises(ValueError, match=r"no option 'table' \(an option has.*takes no options"):
        run("plain{table=1}")
    with pytest.raises(TypeError, match="'x' of the pass .* cannot be an option"):
        Pass(lambda op, *, x: None)


def test_annotations_as_strings():
    class Local(enum.Enum):
        A, B = 1, 2

    def pick(op, *, which: "Local" = Local.A, n: "Annotated[int, 'How many']" = 1):
        seen.append((which, n))

    Pass(pick).register()
    assert run("pick{which=b n=2}") == (Local.B, 2)


def test_options_in_ext_opt(tmp_path):
    path = tmp_path / "tools.py"
    path.write_text('''
from typing import Annotated
from ext_dialects import Dialect
from ext_dialects.passes import Pass

class Tools(Dialect, name="tools"):
    pass

def unroll(function, *, factor: Annotated[int, "Copies, or 100%"] = 4, only: list[str] = []):
    """Unrolls loops."""
    print("got", factor, only)

unroll_pass = Pass(unroll, anchor="func.func")
''')

    def output(*arguments):
        done = ext_opt("--dialect", path, *arguments, input="func.func @f() { return }")
        return done.returncode, done.stdout.decode() + done.stderr

    assert "got 8 ['a', 'b']\ngot 4 []" in output("--unroll=factor=8 only=a,b", "--unroll")[1]
    assert "got 2 []" in output("-p", "builtin.module(func.func(unroll{factor=2}))")[1]
    code, text = output("--unroll=factr=8")
    assert code == 1 and "factor=<int> only=<str,...>" in text and "Traceback" not in text
    for flag in ("--help", "--list-passes", "--emit-markdown"):
        code, text = output(flag)
        assert code == 0 and "factor=<int>" in text and "Copies, or 100% (default: 4)" in text


def test_list_defaults_of_methods_and_under_wrappers():
    class Noting:
        def note(self, op, *, items: list[int] = [1]):  # noqa: B006
            items.append(2)
            seen.append(items)

    Pass(Noting().note).register()
    assert run("note") == run("note") == [1, 2]
    Pass(functools.wraps(tune)(lambda op: tune(op)), "wrapped").register()
    assert run("wrapped") == tune.__kwdefaults__
