// RUN: ext-opt --dialect %examples/flow.py --split-input-file --verify-diagnostics=only-expected %s

func.func @yield_outside() {
  // expected-error @below {{parent}}
  "flow.yield"() : () -> ()
}

// -----

func.func @wrong_block_argument(%x: f32) {
  // expected-error @below {{type mismatch}}
  "flow.br"(%x)[^next] : (f32) -> ()
^next(%y: i32):
  return
}
