// RUN: ext-opt --dialect %examples/toy --split-input-file --verify-diagnostics %s

toy.func @reshape_to_another_size(%x: tensor<2xf64>) {
  // expected-error @below {{cannot turn tensor<2xf64> into tensor<3xf64>}}
  %0 = toy.reshape(%x : tensor<2xf64>) to tensor<3xf64>
  toy.return
}

// -----

toy.func @call_of_nothing() {
  // expected-error @below {{@absent}}
  %0 = toy.generic_call @absent() : () -> tensor<*xf64>
  toy.return
}
