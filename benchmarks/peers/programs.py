"""The input of the whole-compiler workloads, and a summary of their output."""

import re
from collections import Counter

CALLEE = """func.func private @callee(%x: i32) -> i32 {
  %a = "bench.neg"(%x) : (i32) -> i32
  %b = "bench.add"(%a, %x) : (i32, i32) -> i32
  func.return %b : i32
}"""
STEP = """%a# = "bench.neg"(%v@) : (i32) -> i32
  %b# = "bench.neg"(%a#) : (i32) -> i32
  %c# = "bench.add"(%b#, %zero) : (i32, i32) -> i32
  %d# = "bench.add"(%c#, %x) : (i32, i32) -> i32
  %e# = func.call CALLEE(%d#) : (i32) -> i32
  %v# = "bench.add"(%e#, %e#) : (i32, i32) -> i32"""


def program(size: int, is_split: bool) -> str:
    """About `size` ops, in one function or in functions of twenty."""
    steps, count = (3, max(1, size // 20)) if is_split else (size // 6, 1)
    body = "\n".join(STEP.replace("#", str(i + 1)).replace("@", str(i)) for i in range(steps))
    body = body.replace("CALLEE", "@callee")
    functions = (
        f"""func.func @f{i}(%x: i32, %v0: i32) -> i32 {{
          %zero = arith.constant 0 : i32
          {body}
          func.return %v{steps} : i32
        }}"""
        for i in range(count)
    )
    return "\n".join([CALLEE, *functions])


def count_ops(text: str) -> dict[str, int]:
    return dict(Counter(re.findall(r"arith\.\w+|bench\.\w+|call", text)))
