// RUN: ext-opt --dialect %examples/myint.py --split-input-file --verify-diagnostics %s

func.func @wrong_type(%x: f32) {
  // expected-error @below {{must be i32, but got f32}}
  %0 = "myint.neg"(%x) : (f32) -> i32
  return
}

// -----

func.func @missing_operand(%x: i32) {
  // expected-error @below {{expected 2 operands (lhs, rhs), but got 1}}
  %0 = "myint.add"(%x) : (i32) -> i32
  return
}

// -----

// expected-error @below {{requires attribute 'value'}}
%0 = "myint.constant"() : () -> i32
