"""Reads the C++ of an ODS predicate as logic, as far as it says what MLIR's own `.td` files do."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .tablegen import Record


class Test(NamedTuple):
    """Of a type or an attribute."""

    kind: str
    """Logic over `parts`: "and", "or", "not". Of a part of the subject: "element", "type", "value"
    (what a TypeAttr holds), "each" (of an array), "parameter" (with its class and its getter).
    Otherwise "isa" a C++ class, "python" for the
    source of a class, "condition" for its name and arguments, or "unknown" for C++."""
    parts: tuple[Any, ...]


TRUE, FALSE = Test("and", ()), Test("or", ())

_NAMESPACES = re.compile(r"(?<![\w:])(?:::)?(?:llvm::|mlir::(?=[a-z]))")
_MLIR = re.compile(r"(?<![\w:])(?:::)?mlir::")
_SPACES = re.compile(r"(?<!\w)\s+|\s+(?![\w$])")
_TOKENS = re.compile(r'"(?:\\.|[^"\\])*"|&&|\|\||==|[][(){}?]')


def text_of(predicate: Record) -> str:
    """The C++ expression that `mlir-tblgen` makes of it."""
    if predicate.is_a("CPred"):
        return str(predicate["predExpr"])
    kind = predicate["kind"].name.removeprefix("PredCombiner")
    parts = [f"({text_of(child)})" for child in predicate["children"]]
    match kind:
        case "And":
            return "&&".join(parts) or "true"
        case "Or":
            return "||".join(parts) or "false"
        case "Not":
            return f"!{parts[0]}"
        case "SubstLeaves":
            return parts[0].replace(predicate["pattern"], predicate["replacement"])
    return f"{predicate['prefix']}{parts[0]}{predicate['suffix']}"


def tidy(code: str) -> str:
    """With no needless spaces or namespaces. A class of MLIR's own keeps a leading `::`."""
    return _MLIR.sub("::", _NAMESPACES.sub("", _SPACES.sub("", " ".join(code.split()))))


def _outermost(text: str) -> Iterator[re.Match[str]]:
    """The operators outside all brackets, and the brackets that close there."""
    depth = 0
    for token in _TOKENS.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            yield token


def _joined(kind: str, parts: list[Test]) -> Test:
    flat = [each for part in parts for each in (part.parts if part.kind == kind else [part])]
    if (absorbing := FALSE if kind == "and" else TRUE) in flat:
        return absorbing
    unique = tuple(dict.fromkeys(flat))
    return unique[0] if len(unique) == 1 else Test(kind, unique)


@functools.lru_cache(maxsize=4096)
def parse(text: str) -> Test:
    """Of what `tidy` gives."""
    tokens = list(_outermost(text))
    found = {token[0] for token in tokens}
    if "?" in found:
        return Test("unknown", (text,))
    for operator, kind in (("||", "or"), ("&&", "and")):
        if operator in found:
            ends = [token.start() for token in tokens if token[0] == operator]
            spans = zip([0, *(end + 2 for end in ends)], [*ends, len(text)], strict=True)
            return _joined(kind, [parse(text[start:end]) for start, end in spans])
    if text.startswith("(") and tokens and tokens[0].end() == len(text):
        return parse(text[1:-1])
    for pattern, read in _ATOMS:
        if (match := pattern.fullmatch(text)) and (steps := _steps(match["of"])) is not None:
            return _of_part(steps, read(match))
    if text.startswith("!") and text.endswith(")") and "==" not in found:
        return Test("not", (parse(text[1:]),))
    return {"true": TRUE, "false": FALSE, "$_self": TRUE}.get(text, Test("unknown", (text,)))


_CAST = re.compile(r"cast<([\w:]+)>\((.*)\)")
_GETTER = re.compile(r"(cast<.*\))\.(get\w+)\(\)")
_PARTS = {".getElementType()": "element", ".getType()": "type", ".getValue()": "value"}
_CONTAINERS = re.compile(
    r"(::)?(Shaped|(Ranked|Unranked)?Tensor|Vector|(Base|Unranked)?MemRef|Complex)Type|"
    r"(::)?(Type|Integer|Float|Typed|Array|Dense\w*|Elements)Attr|(::)?IntegerType"
)


def _steps(text: str) -> list[str] | None:
    """How an expression gets from the subject to a part of it; None if it does anything else."""
    if text == "$_self":
        return []
    if getter := _GETTER.fullmatch(text):
        steps = _steps(getter[1])
        if steps and steps[-1] not in _PARTS.values() and not _CONTAINERS.fullmatch(steps[-1]):
            return [*steps, f"{steps[-1]}.{getter[2]}"]
    for call, part in _PARTS.items():
        if text.endswith(call):
            steps = _steps(text.removesuffix(call))
            is_known = part != "value" or (steps or [""])[-1].endswith("TypeAttr")
            return [*steps, part] if steps is not None and is_known else None
    if (cast := _CAST.fullmatch(text)) and (steps := _steps(cast[2])) is not None:
        return [*steps, cast[1]]
    return None


def _of_part(steps: list[str], test: Test) -> Test:
    """A cast says what the subject must be, since C++ would otherwise assert."""
    if steps and steps[-1] not in _PARTS.values() and test.kind == "condition":
        is_quantized = steps[-1].endswith("QuantizedType") and test.parts[0] == "Width"
        if not (is_quantized or _CONTAINERS.fullmatch(steps[-1])):
            return Test("unknown", (f"a method of {steps[-1]}",))
    for step in reversed(steps):
        if "." in step:
            test = Test("parameter", (*step.split("."), test))
        elif step in _PARTS.values():
            test = Test(step, (test,))
        else:
            test = _joined("and", [Test("isa", (step,)), test])
    return test


def ties(text: str) -> dict[str, list[str]] | None:
    """If it only says that parts of the types of some fields are equal, the steps to each part."""
    test = parse(text)
    pairs = [
        str(x.parts[0]).split("==")
        for x in (test.parts if test.kind == "and" else [test])
        if x.parts
    ]
    if not pairs or any(len(pair) != 2 or pairs[0][0] not in pair for pair in pairs):
        return None
    found: dict[str, list[str]] = {}
    for side in dict.fromkeys(side for pair in pairs for side in pair):
        field = re.search(r"\$(\w+)\.getType\(\)", side)
        if (
            not field
            or field[1] in found
            or (steps := _steps(side.replace(field[0], "$_self"))) is None
        ):
            return None
        found[field[1]] = steps
    return found


def _python(*choices: str) -> Test:
    return _joined("or", [Test("python", (each,)) for each in choices])


def _condition(name: str, *arguments: str) -> Test:
    return Test("condition", (name, *arguments))


def _numbers(text: str) -> list[str]:
    return [str(int(each)) for each in text.split(",") if each]


def _compared(name: str, match: re.Match[str]) -> Test:
    number = int(match["number"])
    limits = {">=": f"min={number}", ">": f"min={number + 1}", "!=": f"but={number}"}
    limits |= {"<=": f"max={number}", "<": f"max={number - 1}", "==": str(number)}
    return _condition(name, limits[match["operator"]])


def _integer(match: re.Match[str]) -> Test:
    sign, width = match["sign"], match["width"]
    prefix = {"Signless": "I", "Signed": "SI", "Unsigned": "UI"}.get(sign)
    if prefix and (width in ("8", "16", "32", "64") or f"{prefix}{width}" in ("I1", "I128")):
        return _python(f"ext.{prefix}{width}")
    family = _python(f"ext.Any{sign}Integer")
    return _joined("and", [family, _condition("Width", width)]) if width else family


def _shape(match: re.Match[str]) -> Test:
    sizes = _numbers(match["list"])
    parts = [_condition("Rank", str(len(sizes))), _condition("Dimensions", *dict.fromkeys(sizes))]
    if len(set(sizes)) > 1:
        parts.append(Test("unknown", (f"the order of the dimensions {'x'.join(sizes)}",)))
    return _joined("and", parts if sizes else parts[:1])


def _inside(match: re.Match[str]) -> Test:
    return parse(re.sub(rf"(?<![\w$]){re.escape(match['name'])}\b", "$_self", match["body"]))


_OF = r"(?P<of>.+)"
_COMPARED = r"(?P<operator>[=!<>]=|[<>])(?P<number>-?\d{1,18})"
_LIST = r"(?:ArrayRef<int64_t>\()?\{(?P<list>(?:-?\d{1,18}(?:,|(?=\})))*)\}\)?"
_EACH = rf"\[&?\]\(auto v\)\{{return v{_COMPARED};\}}\)"
_LAMBDA = r"(?P<name>[\w$]+)\)\{return ?(?P<body>.*);\}"
_MEASURES = {
    r"\.getRank\(\)": "Rank",
    r"\.(?:getNumElements|size)\(\)": "NumElements",
    r"\.(?:getWidth|getStorageTypeIntegralWidth)\(\)": "Width",
    r"\.getInt\(\)": "Number",
}
_METHODS = {
    "isIndex": _python("ext.Index"),
    "isBF16": _python("ext.BF16"),
    "isTF32": _python("ir.FloatTF32Type"),
    **{f"isF{width}": _python(f"ext.F{width}") for width in (16, 32, 64)},
    **{
        f"isF{n}": _joined("and", [_python("ext.AnyFloat"), _condition("Width", str(n))])
        for n in (80, 128)
    },
    "isSignlessIntOrIndex": _python("ext.AnySignlessInteger", "ext.Index"),
    "isIntOrIndex": _python("ext.AnyInteger", "ext.Index"),
    "isIntOrFloat": _python("ext.AnyInteger", "ext.AnyFloat"),
    "isIntOrIndexOrFloat": _python("ext.AnyInteger", "ext.Index", "ext.AnyFloat"),
    "hasTrait<::ValueSemantics>": _python("ext.AnyTensor", "ir.VectorType"),
    "hasRank": _condition("Rank", "min=0"),
    "hasStaticShape": _condition("Dimensions", "min=0"),
    "isScalable": _condition("Scalable"),
    "getValue().isStrictlyPositive": _condition("Number", "min=1"),
    "getValue().isNegative": _condition("Number", "max=-1"),
}
_READERS: dict[str, Callable[[re.Match[str]], Test]] = {
    rf"isa<(?P<classes>[\w:,]+)>\({_OF}\)": lambda match: _joined(
        "or", [Test("isa", (each,)) for each in match["classes"].split(",")]
    ),
    rf"{_OF}\.is(?P<sign>Signless|Signed|Unsigned|)Integer\((?P<width>\d*)\)": _integer,
    rf"{_OF}\.(?P<method>{'|'.join(map(re.escape, _METHODS))})\(\)": lambda match: _METHODS[
        match["method"]
    ],
    rf"!{_OF}\.getValue\(\)\.isNegative\(\)": lambda _: _condition("Number", "min=0"),
    **{
        _OF + call + _COMPARED: functools.partial(_compared, name)
        for call, name in _MEASURES.items()
    },
    rf"is_contained\({_LIST},{_OF}\.getInt\(\)\)": lambda match: (
        _condition("Number", *_numbers(match["list"])) if match["list"] else FALSE
    ),
    rf"{_OF}\.getShape\(\)=={_LIST}": _shape,
    rf"all_of\({_OF}\.getShape\(\),{_EACH}": functools.partial(_compared, "Dimensions"),
    rf"all_of\({_OF}\.asArrayRef\(\),{_EACH}": functools.partial(_compared, "Number"),
    rf"\[\]\((?:::)?Type {_LAMBDA}\({_OF}\)": _inside,
    rf"all_of\((?P<of>[^,]+),\[&\]\((?:::)?Attribute {_LAMBDA}\)": lambda match: Test(
        "each", (_inside(match),)
    ),
}
_ATOMS = [(re.compile(pattern), read) for pattern, read in _READERS.items()]
