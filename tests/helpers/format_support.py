from mlir import ir

from ext_dialects import Dialect


def define(base, name, text, /, traits=(), members=(), **fields):
    """A class with that format. A field is an annotation, or one and its default in a tuple."""
    body = {"__annotations__": {}, "assembly_format": text, **dict(members)}
    for key, field in fields.items():
        body["__annotations__"][key] = field[0] if isinstance(field, tuple) else field
        if isinstance(field, tuple):
            body[key] = field[1]
    return type(name.title(), (base,), body, name=name, traits=list(traits))


def load_op(text, /, properties=False, **options):
    """Loads a dialect `t` whose one op is `t.op`."""
    dialect = type("Test", (Dialect,), {}, name="t", properties=properties)
    op = define(dialect.Operation, "op", text, **options)
    dialect.load()
    return op


def in_function(body):
    return f"func.func @f(%arg0: i32, %arg1: f32, %arg2: i1) {{\n{body}\nreturn\n}}"


def parse(body):
    return ir.Module.parse(in_function(body))


def generic(module):
    return module.operation.get_asm(print_generic_op_form=True)


def reprint(body):
    """The body as it prints, having checked that the printed text means the same."""
    module = parse(body)
    text = str(module)
    assert generic(ir.Module.parse(text)) == generic(module)
    return "\n".join(line[4:] for line in text.splitlines()[2:-3])
