"""Defining and loading one op, and asking what it accepts."""

import enum

from mlir import ir
from support import function_body, new_dialect


def define(annotations, dialect=None, traits=(), **members):
    dialect = dialect or new_dialect()
    return type(
        "Op",
        (dialect.Operation,),
        {"__annotations__": annotations, **members},
        name="op",
        traits=traits,
    ), dialect


def load(annotations, **members):
    op, dialect = define(annotations, **members)
    dialect.load()
    return op


def verifies(op):
    try:
        return op.verify()
    except ir.MLIRError:
        return False


def accepts(*type_names):
    with function_body(*type_names) as (_module, *values):
        return verifies(ir.Operation.create("t.op", operands=values))


class Color(enum.Enum):
    RED = 1
    BLUE = 5


class Mode(enum.Enum):
    FAST = "fast"


class Access(enum.Flag):
    READ = 1
    WRITE = 4
