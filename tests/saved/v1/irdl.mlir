module {
  irdl.dialect @shapes {
    irdl.type @none 
    irdl.type @point {
      %0 = irdl.is f32 
      %1 = irdl.is f64 
      %2 = irdl.any_of(%0, %1) 
      %3 = irdl.any
      %4 = irdl.parametric @units::@unit<%3> 
      irdl.parameters(element: %2, unit: %4)
    }
    irdl.operation @norm {
      %0 = irdl.any
      %1 = irdl.any
      %2 = irdl.parametric @units::@unit<%1> 
      %3 = irdl.parametric @shapes::@point<%0, %2> 
      %4 = irdl.is -1 : i32 
      %5 = irdl.is 0 : i32 
      %6 = irdl.is 7 : i32 
      %7 = irdl.any_of(%4, %5, %6) 
      %8 = irdl.base "#builtin.string" 
      irdl.operands(point: %3)
      irdl.attributes {"order" = %7, "name" = %8}
      irdl.results(length: %0)
    }
    irdl.operation @group {
      %0 = irdl.base "!builtin.integer" 
      %1 = irdl.is f32 
      %2 = irdl.parametric @shapes::@none<> 
      %3 = irdl.is i1 
      %4 = irdl.region
      irdl.operands(members: variadic %0, scale: optional %1)
      irdl.regions(body: %4)
      irdl.results(outputs: variadic %2, status: optional %3)
    }
  }
  irdl.dialect @units {
    irdl.attribute @unit {
      %0 = irdl.is "m" 
      %1 = irdl.is "\C2\B5s" 
      %2 = irdl.any_of(%0, %1) 
      irdl.parameters(symbol: %2)
    }
  }
}
