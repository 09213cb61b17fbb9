"""Compiles and runs a program in Toy's IR."""

import argparse
import sys
from pathlib import Path

from mlir import ir

# Running a directory puts that on the path, and not the one that it is in.
sys.path.insert(0, str(Path(__file__).parent.parent))

import toy

parser = argparse.ArgumentParser("toy", description=__doc__)
parser.add_argument("file", nargs="?", default=str(Path(__file__).with_name("example.mlir")))
parser.add_argument("--opt", action="store_true", help="optimize at every stage")
parser.add_argument("--emit", choices=toy.STAGES, help="print the IR after that stage, and stop")
options = parser.parse_args()

with ir.Context():
    toy.Toy.load()
    try:
        module = ir.Module.parseFile(options.file)
        if options.emit:
            toy.compile_to(options.emit, module, options.opt)
            print(module, end="")
        else:
            for tensor in toy.execute(module, options.opt):
                print(tensor)
    except (ir.MLIRError, RuntimeError) as error:  # type: ignore[attr-defined]
        sys.exit(str(error))
