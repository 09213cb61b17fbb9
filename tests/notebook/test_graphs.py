import pytest
from mlir import ir
from notebook_support import HOSTILE, Drawing, hostile_source, random_source, shown
from support import run_passes

from ext_dialects.notebook import dot, graph


def draw(op, kind="data"):
    return Drawing(graph(op, kind).svg)


def lines_of(op):
    return [line.strip() for line in str(op).split("\n")]


def test_dataflow(context):
    module = ir.Module.parse("""
      func.func @f(%x: i32) -> i32 {
        %c = arith.constant -1 : i32
        %low, %high = arith.mulsi_extended %x, %c : i32
        %0 = arith.addi %high, %high : i32
        return %0 : i32
      }""")
    result = graph(module)
    assert shown(result)["image/svg+xml"] == result.svg and str(result) == result.dot
    drawing = Drawing(result.svg)
    assert drawing.clusters == ["module {...}", "func.func @f(%arg0: i32) -> i32 {...}"]
    x, constant = ["%arg0: i32"], ["arith.constant -1 : i32", "%c-1_i32"]
    product = ["%arg0", "%c-1_i32", "arith.mulsi_extended %arg0, %c-1_i32 : i32", "%low", "%high"]
    total, end = ["%high", "arith.addi %high, %high : i32", "%0"], ["%0", "func.return %0 : i32"]
    assert len(drawing.nodes) == 5
    expected = [(x, product), (constant, product), (product, total), (total, end)]
    assert sorted(drawing.edges) == sorted((*edge, "") for edge in expected)


@pytest.mark.parametrize("seed", range(3))
def test_each_use_has_an_edge_from_its_definition(context, seed):
    function = ir.Module.parse(random_source(seed, 15)).body.operations[0]
    uses = []

    def visit(op):
        uses.extend(value.get_name() for value in set(op.operands))
        return ir.WalkResult.ADVANCE

    function.operation.walk(visit)
    edges = draw(function).edges
    assert len(edges) == len(uses)
    # An end is None where it is a loop, which is drawn as a cluster.
    inner = [(source, user) for source, user, _ in edges if source and user]
    assert inner and all(source[-1].partition(":")[0] in user for source, user in inner)


def test_values_from_outside_have_nodes(context):
    module = ir.Module.parse("""
      func.func @f(%x: i32, %c: i1) {
        scf.if %c { %0 = arith.addi %x, %x : i32 }
        return
      }""")
    branch = module.body.operations[0].entry_block.operations[0]
    addition = ["%arg0", "arith.addi %arg0, %arg0 : i32", "%0"]
    assert (["%arg0: i32"], addition, "") in draw(branch).edges
    assert draw(branch.then_block.operations[0]).edges == [(["%arg0: i32"], addition, "")]


def test_control_flow_has_the_branches(context):
    module = ir.Module.parse("""
      func.func private @declared()
      func.func @f(%n: index) {
        scf.for %i = %n to %n step %n { func.call @declared() : () -> () }
        return
      }""")
    [(outer, body, _)] = draw(module, "control").edges
    assert outer[1].startswith("scf.for") and body[1] == "func.call @declared() : () -> ()"
    drawing = draw(run_passes(module, "convert-scf-to-cf"), "control")
    assert sorted((a[0][:4], b[0][:4], label.strip()) for a, b, label in drawing.edges) == [
        ("^bb0", "^bb1", ""),
        ("^bb1", "^bb2", "0"),
        ("^bb1", "^bb3", "1"),
        ("^bb2", "^bb1", ""),
    ]


def test_a_long_block_keeps_its_terminator(context):
    module = ir.Module.parse(f"func.func @f() {{ {'call @f() : () -> () ' * 100} return }}")
    [lines] = draw(module, "control").nodes.values()
    assert len(lines) == 32 and lines[-2:] == ["… and 71 more", "func.return"]


@pytest.mark.parametrize("text", [*HOSTILE, b"\xff\xc3\n\r\x01", "a   b"])
def test_text_stays_text(context, text, monkeypatch):
    monkeypatch.setattr(dot, "MAX_LABEL", 1000)
    context.allow_unregistered_dialects = True
    function = ir.Module.parse(hostile_source(text)).body.operations[0]
    header, *body, _, _ = lines_of(function)
    data, control = draw(function), draw(function, "control")
    assert data.clusters == control.clusters == [header + "...}"]
    assert [lines[1:-1] for lines in control.nodes.values()] == [body]
    for line, node in zip(body, data.nodes.values(), strict=False):
        assert line == " = ".join(reversed(node))
    assert data.edges == control.edges == []


def test_a_cycle(context):
    context.allow_unregistered_dialects = True
    module = ir.Module.parse('%0 = "x.a"(%1) : (i1) -> i1 \n %1 = "x.b"(%0) : (i1) -> i1')
    assert sorted((a[-1], b[-1]) for a, b, _ in draw(module).edges) == [("%0", "%1"), ("%1", "%0")]


def test_refusals(context):
    module = ir.Module.parse(random_source(0, 1000))
    with pytest.raises(ValueError, match="more than 2,000 ops, blocks, values and uses"):
        graph(module)
    with pytest.raises(ValueError, match="more than 50 deep"):
        graph(ir.Module.parse("module {" * 60 + "}" * 60), "control")
    with pytest.raises(ValueError, match="'data' or 'control', but got 'cfg'"):
        graph(module, "cfg")
    with pytest.raises(TypeError, match="a module or an op, but got str"):
        graph("module {}")
    last = list(module.body.operations[0].entry_block)[-1]
    with pytest.raises(ValueError, match="'func.return' has no blocks"):
        graph(last, "control")
    last.erase()
    with pytest.raises(RuntimeError, match="erased|invalidated"):
        graph(last)


def test_a_value_that_escapes_its_region(context):
    context.allow_unregistered_dialects = True
    module = ir.Module.parse('"x.a"() ({ %0 = "x.b"() : () -> i1 }) : () -> ()')
    value = module.body.operations[0].regions[0].blocks[0].operations[0].result
    ir.Operation.create("x.c", operands=[value], ip=ir.InsertionPoint(module.body))
    with pytest.raises(ValueError, match="outside the region that defines it"):
        graph(module)


def test_a_layout_has_a_time_limit(context, monkeypatch):
    monkeypatch.setattr(dot, "MAX_SECONDS", 0.001)
    with pytest.raises(TimeoutError, match="no layout in 0.001 seconds"):
        draw(ir.Module.create())
