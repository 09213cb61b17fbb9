"""The control-flow graph. MLIR's `view-op-graph` has no edges between blocks, so this is ours."""

from __future__ import annotations

from typing import Any

from .._native._module import notebook as native
from .dot import STYLE, escape
from .walking import ops_of

MAX_OPS_OF_BLOCK = 30


def control_flow_dot(root: Any, labels: native.Labels) -> str:
    lines = ["digraph G {", STYLE, 'node [shape = Mrecord, style = filled, fillcolor = "#e4eefa"];']
    # They come last, since an edge puts a node that it is the first to name in its own cluster.
    edges: list[str] = []
    ids: dict[Any, str] = {}

    def node(block: Any) -> str:
        return ids.setdefault(block, f"b{len(ids)}")

    def add_block(block: Any, ops: list[Any]) -> None:
        arguments = ", ".join(f"{labels.value(v)}: {labels.type(v)}" for v in block.arguments)
        title = labels.block(block) + (f"({arguments})" if arguments else "")
        texts = [labels.op(op) for op in ops[:-1][: MAX_OPS_OF_BLOCK - 1] + ops[-1:]]
        if len(ops) > len(texts):
            texts.insert(-1, f"… and {len(ops) - len(texts):,} more")
        body = "".join(f"{escape(text)}\\l" for text in texts)
        lines.append(f'{node(block)} [label = "{{{escape(title)}\\l|{body}}}"];')
        for op in ops:
            for index, target in enumerate(op.successors):
                label = f" {index}" if len(op.successors) > 1 else ""
                edges.append(f'{node(block)} -> {node(target)} [label = "{label}"];')

    def add_regions(op: Any, entered_from: Any) -> None:
        # The block around the op has its text already, and edges would cross a long title.
        title = labels.op(op) if entered_from is None else labels.name(op)
        lines.append(f'subgraph cluster_{len(lines)} {{ label = "{escape(title)}";')
        for index, region in enumerate(op.regions):
            for position, block in enumerate(region):
                ops = ops_of(block)
                # Control does not flow through a module, which only lists its functions.
                is_listing = labels.name(op) == "builtin.module" and any(
                    len(o.regions) for o in ops
                )
                if not is_listing:
                    add_block(block, ops)
                    if entered_from is not None and position == 0:
                        label = f" region {index}" if len(op.regions) > 1 else ""
                        edge = f"{node(entered_from)} -> {node(block)}"
                        edges.append(f'{edge} [style = dashed, label = "{label}"];')
                for inner in ops:
                    if len(inner.regions):
                        add_regions(inner, None if is_listing else block)
        lines.append("}")

    if not any(len(region.blocks) for region in root.regions):
        raise ValueError(f"'{labels.name(root)}' has no blocks, so it has no control-flow graph")
    add_regions(root, None)
    return "\n".join([*lines, *edges, "}\n"])
