// Prints transpose(a) * transpose(b) + offset, with a and b passed in a struct.
!pair = !toy.struct<tensor<*xf64>, tensor<*xf64>>

toy.func private @combine(%pair: !pair, %offset: tensor<*xf64>) -> tensor<*xf64> {
  %a = toy.struct_access %pair[0] : !pair -> tensor<*xf64>
  %b = toy.struct_access %pair[1] : !pair -> tensor<*xf64>
  %at = toy.transpose(%a : tensor<*xf64>) to tensor<*xf64>
  %bt = toy.transpose(%b : tensor<*xf64>) to tensor<*xf64>
  %product = toy.mul %at, %bt : tensor<*xf64>
  %sum = toy.add %product, %offset : tensor<*xf64>
  toy.return %sum : tensor<*xf64>
}

toy.func @main() {
  %pair = toy.struct_constant [
    dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf64>,
    dense<10.0> : tensor<2x3xf64>
  ] : !pair
  %flat = toy.constant dense<[0.5, 1.5, 2.5, 3.5, 4.5, 5.5]> : tensor<6xf64>
  %offset = toy.reshape(%flat : tensor<6xf64>) to tensor<3x2xf64>
  %result = toy.generic_call @combine(%pair, %offset) : (!pair, tensor<3x2xf64>) -> tensor<*xf64>
  toy.print %result : tensor<*xf64>
  toy.return
}
