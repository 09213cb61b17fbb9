// The classes, and those made from their IRDL, reject the same IR.
// RUN: ext-opt --dialect %examples/cmath.py --split-input-file --verify-diagnostics %s
// RUN: ext-opt --dialect %examples/cmath.py --emit-irdl -o %t
// RUN: ext-opt --dialect %t --split-input-file --verify-diagnostics %s

// expected-error @below {{but got i32}}
func.func private @integer_parts(!cmath.complex<i32>)

// -----

func.func @mixed_precision(%a: !cmath.complex<f32>, %b: !cmath.complex<f64>) {
  // expected-error @below {{but got !cmath.complex<f64>}}
  %0 = "cmath.mul"(%a, %b) : (!cmath.complex<f32>, !cmath.complex<f64>) -> !cmath.complex<f32>
  return
}
