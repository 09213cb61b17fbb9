"builtin.module"() ({
  %0:2 = "builtin.unrealized_conversion_cast"() : () -> (!shapes.point<f32, #units.unit<"\C2\B5s">>, i32) loc(#loc1)
  %1 = "shapes.norm"(%0#0) {name = "gr\C3\B6\C3\9Fe", order = 7 : i32} : (!shapes.point<f32, #units.unit<"\C2\B5s">>) -> f32 loc(#loc2)
  %2 = "shapes.group"(%0#1, %0#1, %1) ({
  }) {operandSegmentSizes = array<i32: 2, 1>, resultSegmentSizes = array<i32: 1, 0>} : (i32, i32, f32) -> !shapes.none loc(#loc3)
  %3 = "shapes.group"() ({
  }) {operandSegmentSizes = array<i32: 0, 0>, resultSegmentSizes = array<i32: 0, 1>} : () -> i1 loc(#loc4)
}) : () -> () loc(#loc)
#loc = loc(unknown)
#loc1 = loc("in")
#loc2 = loc("norm")
#loc3 = loc("group full")
#loc4 = loc("group short")
