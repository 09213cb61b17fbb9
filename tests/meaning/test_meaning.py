"""Random programs over random dialects must do the same before and after passes and rules.

`make soak` sets SOAK to run many more.
"""

import os
import random

import pytest
from machine import Machine
from mlir import ir
from random_dialect import RandomDialect
from random_program import RandomProgram
from support import run_passes

from ext_dialects import rewrite

NUM_DIALECTS = 1000 if os.environ.get("SOAK") else 40
PROGRAMS_PER_DIALECT = 10
INPUTS = [(7, 1, False), (300, 0, True)]
DRIVERS = {
    "rules, walking": rewrite.walk_and_apply_patterns,
    "rules, greedily": rewrite.apply_patterns_and_fold_greedily,
}
STEPS = [
    *DRIVERS,
    "canonicalize",
    "canonicalize{region-simplify=aggressive top-down=false}",
    "control-flow-sink",
    "cse",
    "inline",
    "inline{default-pipeline=}",
    "arith-unsigned-when-equivalent",
    "loop-invariant-code-motion",
    "o.func(canonicalize,sccp),func.func(sccp,cse)",
    "sccp",
    "symbol-dce",
]


def observe(dialect, module):
    machine = Machine(dialect, module)
    return [machine.observe(*each) for each in INPUTS]


def check_program(dialect, patterns, choices):
    module = ir.Module.parse(RandomProgram(choices, dialect).text)
    expected = observe(dialect, module)
    for step in choices.sample(STEPS, 4):
        before = str(module)
        try:
            if step in DRIVERS:
                DRIVERS[step](module, patterns)
                module.operation.verify()
            else:
                run_passes(module, step)
            assert observe(dialect, module) == expected
        except Exception as error:
            error.add_note(f"{step} turned\n{before}\ninto\n{module}")
            raise


def check_dialect(seed, programs=range(PROGRAMS_PER_DIALECT)):
    dialect = RandomDialect(random.Random(seed))
    with ir.Context():
        dialect.dialect.load()
        patterns = rewrite.RewritePatternSet()
        for each in dialect.rules:
            patterns.add(each)
        for index in programs:
            check_program(dialect, patterns, random.Random(f"{seed} {index}"))


@pytest.mark.isolated
@pytest.mark.parametrize("seed", range(NUM_DIALECTS))
def test_passes_and_rules_keep_the_meaning(seed):
    check_dialect(seed)
