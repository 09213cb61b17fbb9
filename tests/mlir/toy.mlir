// The second run reads what the first printed, in generic form.
// RUN: ext-opt --dialect %examples/toy --mlir-print-op-generic %s -o %t
// RUN: ext-opt --dialect %examples/toy --inline --canonicalize %t | FileCheck %s

// CHECK-NOT: @flip(
toy.func private @flip(%x: tensor<*xf64>) -> tensor<*xf64> {
  %0 = toy.transpose(%x : tensor<*xf64>) to tensor<*xf64>
  toy.return %0 : tensor<*xf64>
}

// CHECK-LABEL: toy.func @flip_twice
// CHECK-NEXT: toy.return %arg0
toy.func @flip_twice(%x: tensor<*xf64>) -> tensor<*xf64> {
  %0 = toy.generic_call @flip(%x) : (tensor<*xf64>) -> tensor<*xf64>
  %1 = toy.generic_call @flip(%0) : (tensor<*xf64>) -> tensor<*xf64>
  toy.return %1 : tensor<*xf64>
}

// CHECK-LABEL: toy.func @reshape_of_constant
// CHECK-NEXT: %[[COLUMN:.*]] = toy.constant {{.*}} : tensor<2x1xf64>
// CHECK-NEXT: toy.print %[[COLUMN]]
toy.func @reshape_of_constant() {
  %0 = toy.constant dense<[1.0, 2.0]> : tensor<2xf64>
  %1 = toy.reshape(%0 : tensor<2xf64>) to tensor<2x1xf64>
  toy.print %1 : tensor<2x1xf64>
  toy.return
}
