"""IR that a release saved opens whole in every later one.

Never change or write again what a release saved. For a new release, copy the last
`definitions_v*.py`, add what is new, point `FOLDER` at a new folder, and run it with that release.
"""

import importlib
from pathlib import Path

import numpy as np
import pytest
from mlir import ir

from ext_dialects.irdl import from_irdl

RELEASES = sorted(path.stem for path in Path(__file__).parent.glob("definitions_v*.py"))
SAMPLES = ["custom.mlir", "generic.mlir", "bytecode.mlirbc"]
EXPORTS = ["irdl.mlir", "irdl.mlirbc"]

pytestmark = [pytest.mark.isolated, pytest.mark.usefixtures("context")]


@pytest.fixture(params=RELEASES)
def release(request):
    return importlib.import_module(request.param)


def read(release, name):
    module = ir.Module.parse((release.FOLDER / name).read_bytes())
    assert module.operation.verify()
    return module


def read_sample(release, name):
    for dialect in release.DIALECTS:
        dialect.load()
    module = read(release, name)
    for op in ops_in(module):
        if release.is_implicit(op):
            op.location = ir.Location.unknown()
    return module


def ops_in(root):
    found = []
    root.operation.walk(lambda op: found.append(op) or ir.WalkResult.ADVANCE)
    return found


def generic(module):
    return module.operation.get_asm(
        print_generic_op_form=True, enable_debug_info=True, use_local_scope=True
    )


def assert_reads_as(found, expected, path):
    """A dict gives some members or keys. A string stands for a value by its location, for a block
    by that of its last op, and for a builtin type or attribute by its text."""
    if isinstance(expected, dict):
        assert found is not None, path
        is_mapping = isinstance(found, ir.OpAttributeMap | ir.DictAttr)
        for key, item in expected.items():
            assert_reads_as(
                found[key] if is_mapping else getattr(found, key), item, f"{path}.{key}"
            )
    elif isinstance(expected, list | tuple):
        items = list(found)
        assert len(items) == len(expected), path
        for index, item in enumerate(expected):
            assert_reads_as(items[index], item, f"{path}[{index}]")
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, path, strict=True)
    elif isinstance(found, ir.Block):
        assert found.operations[-1].location == ir.Location.name(expected), path
    elif isinstance(found, ir.Value):
        assert found.location == ir.Location.name(expected), path
    elif isinstance(found, ir.Type | ir.Attribute):
        assert str(found) == expected, path
    else:
        # Unlike ==, this tells 1 from True and 1.0, and 0.0 from -0.0.
        assert repr(found) == repr(expected), path


def assert_fields(root, fields):
    for label, expected in fields.items():
        (op,) = (op for op in ops_in(root) if op.location == ir.Location.name(label))
        assert_reads_as(op.opview, expected, f"{op.name} at {label!r}")


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "generic.mlir"])
def test_every_form_holds_the_same_ir(release, name):
    found, expected = read_sample(release, name), read_sample(release, "generic.mlir")
    assert generic(found) == generic(expected)
    # The generic form still prints types and attributes with their own formats, which could hide
    # a difference.
    for ours, theirs in zip(ops_in(found), ops_in(expected), strict=True):
        assert ours.results.types == theirs.results.types
        assert dict(ours.attributes) == dict(theirs.attributes)


@pytest.mark.parametrize("name", SAMPLES)
def test_fields_read_as_they_were_saved(release, name):
    module = read_sample(release, name)
    assert_reads_as(module.operation, release.ROOT, "module")
    for part, location in zip(module.body, release.LOCATIONS.values(), strict=True):
        assert part.location.attr == ir.Attribute.parse(location)
        assert_fields(part, release.FIELDS)


@pytest.mark.parametrize("name", EXPORTS)
def test_irdl_accepts_its_sample(release, name):
    for dialect in from_irdl(read(release, name)):
        dialect.load()
    assert_fields(read(release, "irdl_sample.mlir"), release.IRDL_FIELDS)


@pytest.mark.parametrize("name", EXPORTS)
def test_irdl_keeps_its_constraints(release, name):
    for dialect in from_irdl(read(release, name)):
        dialect.load()
    text = (release.FOLDER / "irdl_sample.mlir").read_text("utf-8")
    for old, new, message in release.IRDL_MISTAKES:
        assert old in text
        # Errors quote the op, so only the first line tells which field is at fault.
        with pytest.raises(ir.MLIRError, match=f"error: .*{message}"):
            ir.Module.parse(text.replace(old, new))
