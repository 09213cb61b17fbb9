// RUN: ext-opt --dialect %examples/myint.py --canonicalize --cse %s | FileCheck %s

// CHECK-LABEL: func @double_negation
// CHECK-NEXT: return %arg0
func.func @double_negation(%x: i32) -> i32 {
  %0 = "myint.neg"(%x) : (i32) -> i32
  %1 = "myint.neg"(%0) : (i32) -> i32
  return %1 : i32
}

// CHECK-LABEL: func @add_zero_then_double
// CHECK-NEXT: %[[SUM:.*]] = {{.*}}myint.add{{.*}}%arg0, %arg0
// CHECK-NEXT: return %[[SUM]]
func.func @add_zero_then_double(%x: i32) -> i32 {
  %zero = "myint.constant"() {value = 0 : i32} : () -> i32
  %two = "myint.constant"() {value = 2 : i32} : () -> i32
  %0 = "myint.add"(%x, %zero) : (i32, i32) -> i32
  %1 = "myint.mul"(%0, %two) : (i32, i32) -> i32
  return %1 : i32
}

// CHECK-LABEL: func @equal_ops_merge
// CHECK-NEXT: %[[PRODUCT:.*]] = {{.*}}myint.mul
// CHECK-NEXT: return %[[PRODUCT]], %[[PRODUCT]]
func.func @equal_ops_merge(%x: i32, %y: i32) -> (i32, i32) {
  %0 = "myint.mul"(%x, %y) : (i32, i32) -> i32
  %1 = "myint.mul"(%x, %y) : (i32, i32) -> i32
  return %0, %1 : i32, i32
}
