// RUN: ext-opt --dialect %examples/schedule.py --transform-interpreter --split-input-file --verify-diagnostics %s | FileCheck %s

module attributes {transform.with_named_sequence} {
  // CHECK-LABEL: func @by_eight
  // CHECK: %[[THREE:.*]] = arith.constant 3
  // CHECK-NEXT: arith.shli %arg0, %[[THREE]]
  func.func @by_eight(%x: i32) -> i32 {
    %eight = arith.constant 8 : i32
    %0 = arith.muli %x, %eight : i32
    return %0 : i32
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["arith.muli"]} in %root : (!transform.any_op) -> !transform.any_op
    %1 = "schedule.to_shift"(%0) : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

module attributes {transform.with_named_sequence} {
  func.func @square(%x: i32) -> i32 {
    %0 = arith.muli %x, %x : i32
    return %0 : i32
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["arith.muli"]} in %root : (!transform.any_op) -> !transform.any_op
    // expected-error @below {{is not a product with 2**n}}
    %1 = "schedule.to_shift"(%0) : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
