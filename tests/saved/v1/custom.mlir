#loc9 = loc("a")
#loc10 = loc("b")
#loc11 = loc("c")
#loc35 = loc("d")
module attributes {user.bare = #kinds.bare<-9223372036854775808 : i64, 0.30000000000000004 : f64, 0xFFF0000000000000 : f64, true, "gr\C3\B6\C3\9Fe \22\E5\90\8D\22\0A\F0\9F\99\82", "\00\FF\\", [3, -1], [], [[5.000000e-01, -0.000000e+00], []], ["a", "\C3\A9"], -1 : i32, 1099511627776 : i64, "to even", "far", [7 : i32, 0 : i32], 9 : i32, 0 : i32, "right", 2 : i64, "4", 4.000000e+00 : f64, -128 : i8, 4294967295 : ui32, 9 : index, 1.500000e+00 : f32, dense<[[1, -2], [3, 4]]> : tensor<2x2xi32>, dense<2.500000e-01> : tensor<3xf64>, dense<[true, false, true]> : tensor<3xi1>, dense<[0, 255]> : tensor<2xui8>, dense<"0xCECFD0D1D2D3D4D5D6D7D8D9DADBDCDDDEDFE0E1E2E3E4E5E6E7E8E9EAEBECEDEEEFF0F1F2F3F4F5F6F7F8F9FAFBFCFDFEFF000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132"> : tensor<101xi8>, dense<[5.000000e-01, -2.000000e+00]> : tensor<2xf16>, dense<[0.333333343, 9.99999968E-21]> : tensor<2xf32>, array<i1: true, false>, array<i8: -128, 127>, array<i16: -300>, array<i32>, array<i64: 1099511627776, -1>, array<f32: 5.000000e-01, -8.000000e+00>, array<f64: 2.500000e-01, -1.024000e+03>>, user.keyed = #kinds.keyed<integer = -9223372036854775808, real = 0.30000000000000004, infinite = 0xFFF0000000000000, truth = true, text = "gr\C3\B6\C3\9Fe \22\E5\90\8D\22\0A\F0\9F\99\82", data = "\00\FF\\", sizes = [3, -1], empty = [], rows = [[5.000000e-01, -0.000000e+00], []], words = ["a", "\C3\A9"], order = less, wide = huge, rounding = "to even", corner = far, orders = [more, equal], access = read | run, no_access = none, side = "right", level = 2, count_or_name = "4", count_or_real = 4.000000e+00 : f64, byte = -128, unsigned = 4294967295, offset = 9, single = 1.500000e+00, array = dense<[[1, -2], [3, 4]]> : tensor<2x2xi32>, splat = dense<2.500000e-01> : tensor<3xf64>, bits = dense<[true, false, true]> : tensor<3xi1>, pixels = dense<[0, 255]> : tensor<2xui8>, table = dense<"0xCECFD0D1D2D3D4D5D6D7D8D9DADBDCDDDEDFE0E1E2E3E4E5E6E7E8E9EAEBECEDEEEFF0F1F2F3F4F5F6F7F8F9FAFBFCFDFEFF000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132"> : tensor<101xi8>, halves = dense<[5.000000e-01, -2.000000e+00]> : tensor<2xf16>, weights = dense<[0.333333343, 9.99999968E-21]> : tensor<2xf32>, dense_bool = [true, false], dense_i8 = [-128, 127], dense_i16 = [-300], dense_i32 = [], dense_i64 = [1099511627776, -1], dense_f32 = [5.000000e-01, -8.000000e+00], dense_f64 = [2.500000e-01, -1.024000e+03]>} {
  module {
    "plain.bare"() {access = 9 : i32, array = dense<[[1, -2], [3, 4]]> : tensor<2x2xi32>, bits = dense<[true, false, true]> : tensor<3xi1>, byte = -128 : i8, corner = "far", count_or_name = "4", count_or_real = 4.000000e+00 : f64, data = "\00\FF\\", dense_bool = array<i1: true, false>, dense_f32 = array<f32: 5.000000e-01, -8.000000e+00>, dense_f64 = array<f64: 2.500000e-01, -1.024000e+03>, dense_i16 = array<i16: -300>, dense_i32 = array<i32>, dense_i64 = array<i64: 1099511627776, -1>, dense_i8 = array<i8: -128, 127>, empty = [], halves = dense<[5.000000e-01, -2.000000e+00]> : tensor<2xf16>, infinite = 0xFFF0000000000000 : f64, integer = -9223372036854775808 : i64, level = 2 : i64, no_access = 0 : i32, offset = 9 : index, order = -1 : i32, orders = [7 : i32, 0 : i32], pixels = dense<[0, 255]> : tensor<2xui8>, real = 0.30000000000000004 : f64, rounding = "to even", rows = [[5.000000e-01, -0.000000e+00], []], side = "right", single = 1.500000e+00 : f32, sizes = [3, -1], splat = dense<2.500000e-01> : tensor<3xf64>, table = dense<"0xCECFD0D1D2D3D4D5D6D7D8D9DADBDCDDDEDFE0E1E2E3E4E5E6E7E8E9EAEBECEDEEEFF0F1F2F3F4F5F6F7F8F9FAFBFCFDFEFF000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132"> : tensor<101xi8>, text = "gr\C3\B6\C3\9Fe \22\E5\90\8D\22\0A\F0\9F\99\82", truth = true, unsigned = 4294967295 : ui32, weights = dense<[0.333333343, 9.99999968E-21]> : tensor<2xf32>, wide = 1099511627776 : i64, words = ["a", "\C3\A9"]} : () -> () loc(#loc3)
    plain.spelled integer = -9223372036854775808 real = 0.30000000000000004 infinite = 0xFFF0000000000000 truth = true text = "gr\C3\B6\C3\9Fe \22\E5\90\8D\22\0A\F0\9F\99\82" data = "\00\FF\\" sizes = [3, -1] empty = [] rows = [[5.000000e-01, -0.000000e+00], []] words = ["a", "\C3\A9"] order = less wide = huge rounding = "to even" corner = far orders = [more, equal] access = read | run no_access = none side = "right" level = 2 count_or_name = "4" count_or_real = 4.000000e+00 : f64 byte = -128 unsigned = 4294967295 offset = 9 single = 1.500000e+00 array = dense<[[1, -2], [3, 4]]> : tensor<2x2xi32> splat = dense<2.500000e-01> : tensor<3xf64> bits = dense<[true, false, true]> : tensor<3xi1> pixels = dense<[0, 255]> : tensor<2xui8> table = dense<"0xCECFD0D1D2D3D4D5D6D7D8D9DADBDCDDDEDFE0E1E2E3E4E5E6E7E8E9EAEBECEDEEEFF0F1F2F3F4F5F6F7F8F9FAFBFCFDFEFF000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132"> : tensor<101xi8> halves = dense<[5.000000e-01, -2.000000e+00]> : tensor<2xf16> weights = dense<[0.333333343, 9.99999968E-21]> : tensor<2xf32> dense_bool = [true, false] dense_i8 = [-128, 127] dense_i16 = [-300] dense_i32 = [] dense_i64 = [1099511627776, -1] dense_f32 = [5.000000e-01, -8.000000e+00] dense_f64 = [2.500000e-01, -1.024000e+03] loc(#loc4)
    plain.global @g : !kinds.box.of<!kinds.record<(!kinds.vec<i8, more>, !kinds.token) ["\C3\BC", "b"]>, #kinds.mark, 1 : i64> loc(#loc5)
    plain.global frozen @"gr\C3\B6\C3\9Fe 1" : !kinds.box.of<tuple<!kinds.token>, #kinds.layout<<sizes = [4, 8]> !kinds.vec<2x?xf32> span = <5>, rank = 2 loose>, 3 : i64> attributes {alignment = 16 : i64, name = "\E5\90\8D"} loc(#loc6)
    plain.func private @callee(i32) -> (i32, f32) loc(#loc7)
    plain.func @main(%arg0: i32 loc("a"), %arg1: f32 {user.in = #kinds.mark} loc("b"), %arg2: i1 loc("c")) -> (i32 {user.out = #kinds.mark}) attributes {"user.n\C3\B6te" = "\C3\B1"} {
      %0:2 = plain.call @callee(%arg0) : (i32) -> (i32, f32) loc(#loc12)
      %1 = plain.cast %arg1, %arg2 : f32, i1 -> i8 loc(#loc13)
      %cst = plain.constant -3 : i8 loc(#loc14)
      %cst_0 = plain.constant 2.500000e+00 : f32 loc(#loc15)
      %cst_1 = plain.constant "t" : !kinds.token loc(#loc16)
      %2 = plain.literal <9, 3> as <2x?xf32> loc(#loc17)
      %low, %high = plain.split #kinds.tile<sizes = [], access = read | write> %2 : !kinds.vec<2x?xf32> loc(#loc18)
      %3:4 = "plain.segments"(%arg0, %arg1, %arg0, %arg2) ({
        plain.yield %arg1, %arg0 : f32, i32 loc(#loc20)
      }) {operandSegmentSizes = array<i32: 1, 2, 1>, resultSegmentSizes = array<i32: 1, 2, 1>, "user.n\C3\B6te" = "\C3\B1"} : (i32, f32, i32, i1) -> (i8, f32, i32, i1) loc(#loc19)
      %4 = "plain.segments"(%arg0) {operandSegmentSizes = array<i32: 1, 0, 0>, resultSegmentSizes = array<i32: 1, 0, 0>} : (i32) -> i8 loc(#loc21)
      %5:3 = plain.gather[%arg0, %arg1] if %arg2
       : (i32, f32) -> (f32, f32) status i8 loc(#loc22)
      plain.gather[] always
       : () -> () loc(#loc23)
      plain.clauses limit %arg0 stride 4 nowait named "\C3\A9" {rounding = "to even"} loc(#loc24)
      plain.clauses loc(#loc25)
      %6 = plain.scale %arg0 0xff : i32 loc(#loc26)
      %7 = plain.scale %arg0 0x2 {"user.n\C3\B6te" = "\C3\B1"} : i32 to f32 loc(#loc27)
      plain.if %arg2 {
      } else {
      } loc(#loc28)
      plain.if %arg2 {
      } loc(#loc29)
      plain.cases {
      }, {
      }, {
      } loc(#loc30)
      plain.switch ^bb1, ^bb3, ^bb2 loc(#loc31)
    ^bb1:  // pred: ^bb0
      plain.try ^bb2 or ^bb3 loc(#loc32)
    ^bb2:  // 2 preds: ^bb0, ^bb1
      plain.try ^bb3 loc(#loc33)
    ^bb3:  // 3 preds: ^bb0, ^bb1, ^bb2
      plain.br ^bb4(%arg0 : i32) loc(#loc34)
    ^bb4(%8: i32 loc("d")):  // pred: ^bb3
      plain.yield %8 : i32 loc(#loc36)
    } loc(#loc8)
  } loc(#loc40)
  module {
    "props.bare"() <{access = 9 : i32, array = dense<[[1, -2], [3, 4]]> : tensor<2x2xi32>, bits = dense<[true, false, true]> : tensor<3xi1>, byte = -128 : i8, corner = "far", count_or_name = "4", count_or_real = 4.000000e+00 : f64, data = "\00\FF\\", dense_bool = array<i1: true, false>, dense_f32 = array<f32: 5.000000e-01, -8.000000e+00>, dense_f64 = array<f64: 2.500000e-01, -1.024000e+03>, dense_i16 = array<i16: -300>, dense_i32 = array<i32>, dense_i64 = array<i64: 1099511627776, -1>, dense_i8 = array<i8: -128, 127>, empty = [], halves = dense<[5.000000e-01, -2.000000e+00]> : tensor<2xf16>, infinite = 0xFFF0000000000000 : f64, integer = -9223372036854775808 : i64, level = 2 : i64, no_access = 0 : i32, offset = 9 : index, order = -1 : i32, orders = [7 : i32, 0 : i32], pixels = dense<[0, 255]> : tensor<2xui8>, real = 0.30000000000000004 : f64, rounding = "to even", rows = [[5.000000e-01, -0.000000e+00], []], side = "right", single = 1.500000e+00 : f32, sizes = [3, -1], splat = dense<2.500000e-01> : tensor<3xf64>, table = dense<"0xCECFD0D1D2D3D4D5D6D7D8D9DADBDCDDDEDFE0E1E2E3E4E5E6E7E8E9EAEBECEDEEEFF0F1F2F3F4F5F6F7F8F9FAFBFCFDFEFF000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132"> : tensor<101xi8>, text = "gr\C3\B6\C3\9Fe \22\E5\90\8D\22\0A\F0\9F\99\82", truth = true, unsigned = 4294967295 : ui32, weights = dense<[0.333333343, 9.99999968E-21]> : tensor<2xf32>, wide = 1099511627776 : i64, words = ["a", "\C3\A9"]}> : () -> () loc(#loc3)
    props.spelled integer = -9223372036854775808 real = 0.30000000000000004 infinite = 0xFFF0000000000000 truth = true text = "gr\C3\B6\C3\9Fe \22\E5\90\8D\22\0A\F0\9F\99\82" data = "\00\FF\\" sizes = [3, -1] empty = [] rows = [[5.000000e-01, -0.000000e+00], []] words = ["a", "\C3\A9"] order = less wide = huge rounding = "to even" corner = far orders = [more, equal] access = read | run no_access = none side = "right" level = 2 count_or_name = "4" count_or_real = 4.000000e+00 : f64 byte = -128 unsigned = 4294967295 offset = 9 single = 1.500000e+00 array = dense<[[1, -2], [3, 4]]> : tensor<2x2xi32> splat = dense<2.500000e-01> : tensor<3xf64> bits = dense<[true, false, true]> : tensor<3xi1> pixels = dense<[0, 255]> : tensor<2xui8> table = dense<"0xCECFD0D1D2D3D4D5D6D7D8D9DADBDCDDDEDFE0E1E2E3E4E5E6E7E8E9EAEBECEDEEEFF0F1F2F3F4F5F6F7F8F9FAFBFCFDFEFF000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132"> : tensor<101xi8> halves = dense<[5.000000e-01, -2.000000e+00]> : tensor<2xf16> weights = dense<[0.333333343, 9.99999968E-21]> : tensor<2xf32> dense_bool = [true, false] dense_i8 = [-128, 127] dense_i16 = [-300] dense_i32 = [] dense_i64 = [1099511627776, -1] dense_f32 = [5.000000e-01, -8.000000e+00] dense_f64 = [2.500000e-01, -1.024000e+03] loc(#loc4)
    props.global @g : !kinds.box.of<!kinds.record<(!kinds.vec<i8, more>, !kinds.token) ["\C3\BC", "b"]>, #kinds.mark, 1 : i64> loc(#loc5)
    props.global frozen @"gr\C3\B6\C3\9Fe 1" : !kinds.box.of<tuple<!kinds.token>, #kinds.layout<<sizes = [4, 8]> !kinds.vec<2x?xf32> span = <5>, rank = 2 loose>, 3 : i64> attributes {alignment = 16 : i64, name = "\E5\90\8D"} loc(#loc6)
    props.func private @callee(i32) -> (i32, f32) loc(#loc7)
    props.func @main(%arg0: i32 loc("a"), %arg1: f32 {user.in = #kinds.mark} loc("b"), %arg2: i1 loc("c")) -> (i32 {user.out = #kinds.mark}) attributes {"user.n\C3\B6te" = "\C3\B1"} {
      %0:2 = props.call @callee(%arg0) : (i32) -> (i32, f32) loc(#loc12)
      %1 = props.cast %arg1, %arg2 : f32, i1 -> i8 loc(#loc13)
      %cst = props.constant -3 : i8 loc(#loc14)
      %cst_0 = props.constant 2.500000e+00 : f32 loc(#loc15)
      %cst_1 = props.constant "t" : !kinds.token loc(#loc16)
      %2 = props.literal <9, 3> as <2x?xf32> loc(#loc17)
      %low, %high = props.split #kinds.tile<sizes = [], access = read | write> %2 : !kinds.vec<2x?xf32> loc(#loc18)
      %3:4 = "props.segments"(%arg0, %arg1, %arg0, %arg2) <{operandSegmentSizes = array<i32: 1, 2, 1>, resultSegmentSizes = array<i32: 1, 2, 1>}> ({
        props.yield %arg1, %arg0 : f32, i32 loc(#loc20)
      }) {"user.n\C3\B6te" = "\C3\B1"} : (i32, f32, i32, i1) -> (i8, f32, i32, i1) loc(#loc19)
      %4 = "props.segments"(%arg0) <{operandSegmentSizes = array<i32: 1, 0, 0>, resultSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> i8 loc(#loc21)
      %5:3 = props.gather[%arg0, %arg1] if %arg2
       : (i32, f32) -> (f32, f32) status i8 loc(#loc22)
      props.gather[] always
       : () -> () loc(#loc23)
      props.clauses limit %arg0 stride 4 nowait named "\C3\A9" <{rounding = "to even"}> loc(#loc24)
      props.clauses loc(#loc25)
      %6 = props.scale %arg0 0xff : i32 loc(#loc26)
      %7 = props.scale %arg0 0x2 {"user.n\C3\B6te" = "\C3\B1"} : i32 to f32 loc(#loc27)
      props.if %arg2 {
      } else {
      } loc(#loc28)
      props.if %arg2 {
      } loc(#loc29)
      props.cases {
      }, {
      }, {
      } loc(#loc30)
      props.switch ^bb1, ^bb3, ^bb2 loc(#loc31)
    ^bb1:  // pred: ^bb0
      props.try ^bb2 or ^bb3 loc(#loc32)
    ^bb2:  // 2 preds: ^bb0, ^bb1
      props.try ^bb3 loc(#loc33)
    ^bb3:  // 3 preds: ^bb0, ^bb1, ^bb2
      props.br ^bb4(%arg0 : i32) loc(#loc34)
    ^bb4(%8: i32 loc("d")):  // pred: ^bb3
      props.yield %8 : i32 loc(#loc36)
    } loc(#loc8)
  } loc(#loc39)
} loc(#loc)
#loc = loc("root")
#loc1 = loc("model.py":3:4 to 5:6)
#loc2 = loc("main.py":7:1)
#loc3 = loc("bare")
#loc4 = loc("spelled")
#loc5 = loc("global short")
#loc6 = loc("global long")
#loc7 = loc("func declared")
#loc8 = loc("func defined")
#loc12 = loc("call")
#loc13 = loc("cast")
#loc14 = loc("constant integer")
#loc15 = loc("constant float")
#loc16 = loc("constant own")
#loc17 = loc("literal")
#loc18 = loc("split")
#loc19 = loc("segments full")
#loc20 = loc("yield some")
#loc21 = loc("segments short")
#loc22 = loc("gather full")
#loc23 = loc("gather short")
#loc24 = loc("clauses full")
#loc25 = loc("clauses short")
#loc26 = loc("scale same")
#loc27 = loc("scale other")
#loc28 = loc("if both")
#loc29 = loc("if one")
#loc30 = loc("cases")
#loc31 = loc("switch")
#loc32 = loc("try both")
#loc33 = loc("try one")
#loc34 = loc("br")
#loc36 = loc("yield last")
#loc37 = loc("a.py":1:2)
#loc38 = loc("gr\C3\B6\C3\9Fe"(#loc1))
#loc39 = loc(fused<#kinds.mark>[#loc37, #loc10])
#loc40 = loc(callsite(#loc38 at #loc2))
