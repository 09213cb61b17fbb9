// RUN: ext-opt --dialect %examples/cmath.py --emit-bytecode %s -o %t
// RUN: ext-opt --dialect %examples/cmath.py --canonicalize %t | FileCheck %s

// CHECK-LABEL: func @real_of_make
// CHECK-NEXT: return %arg0
func.func @real_of_make(%re: f64, %im: f64) -> f64 {
  %z = "cmath.make"(%re, %im) : (f64, f64) -> !cmath.complex<f64>
  %0 = "cmath.real"(%z) : (!cmath.complex<f64>) -> f64
  return %0 : f64
}

// CHECK-LABEL: func @unused_product(%arg0: !cmath.complex<f32>)
// CHECK-NEXT: "cmath.norm"(%arg0)
// CHECK-NEXT: return
func.func @unused_product(%z: !cmath.complex<f32>) -> f32 {
  %0 = "cmath.mul"(%z, %z) : (!cmath.complex<f32>, !cmath.complex<f32>) -> !cmath.complex<f32>
  %1 = "cmath.norm"(%z) : (!cmath.complex<f32>) -> f32
  return %1 : f32
}
