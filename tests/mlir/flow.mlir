// RUN: ext-opt --dialect %examples/flow.py --sccp --loop-invariant-code-motion --canonicalize %s | FileCheck %s

// CHECK-LABEL: func @constant_condition
// CHECK-NEXT: %[[ONE:.*]] = arith.constant 1
// CHECK-NEXT: return %[[ONE]]
func.func @constant_condition(%x: i32) -> i32 {
  %true = arith.constant true
  %one = arith.constant 1 : i32
  %0 = "flow.if"(%true) ({
    "flow.yield"(%one) : (i32) -> ()
  }, {
    "flow.yield"(%x) : (i32) -> ()
  }) : (i1) -> i32
  return %0 : i32
}

// CHECK-LABEL: func @loop_invariant
// CHECK-NEXT: arith.muli
// CHECK-NEXT: flow.repeat
// CHECK: arith.addi
func.func @loop_invariant(%n: index, %x: i32) -> i32 {
  %0 = "flow.repeat"(%n, %x) ({
  ^body(%i: index, %sum: i32):
    %square = arith.muli %x, %x : i32
    %next = arith.addi %sum, %square : i32
    "flow.yield"(%next) : (i32) -> ()
  }) : (index, i32) -> i32
  return %0 : i32
}

// CHECK-LABEL: func @constant_through_a_branch
// CHECK: %[[FOUR:.*]] = arith.constant 4
// CHECK: return %[[FOUR]]
func.func @constant_through_a_branch() -> i32 {
  %two = arith.constant 2 : i32
  "flow.br"(%two)[^next] : (i32) -> ()
^next(%x: i32):
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}
