#distinct = distinct[0]<{inner = distinct[1]<>}>
#loc = loc("a.c":1:2 to 3:4)
#loc1 = loc("f")
#loc2 = loc(unknown)
#map = affine_map<(d0, d1)[s0] -> (d0 * 8 + d1 floordiv 2 - s0)>
#set = affine_set<(d0)[s0] : (-d0 + s0 - 1 >= 0, d0 mod 2 == 0)>
#loc3 = loc("name"(#loc))
#loc4 = loc(callsite(#loc1 at #loc2))
#loc5 = loc(fused<"why">[#loc3, #loc4])
module {
  %0:2 = "my.graph"(%1) <{kind = #my.kind<"a>b", [1]>, size = 3 : ui8}> ({
  ^bb0(%arg0: !my.type<4x?>, %arg1: tuple<i1, complex<f16>>):
    "my.branch"(%arg0)[^bb1, ^bb1] : (!my.type<4x?>) -> ()
  ^bb1:  // 2 preds: ^bb0, ^bb0
    "my.end"(%0#1) : (memref<2x?xf32, #map, 3>) -> ()
  }, {
  }, {
  ^bb0:
  }) {"odd key" = @a::@"b c", set = #set, unit} : (vector<2x[4]xi8>) -> (tensor<*xbf16>, memref<2x?xf32, #map, 3>)
  %1 = "my.data"() {a = dense<[[1, -2], [3, 4]]> : tensor<2x2xi70>, b = dense<(1.500000e+00,-2.000000e+00)> : tensor<3xcomplex<f32>>, c = sparse<[[0, 1]], 2.500000e+00> : tensor<2x2xf64>, d = dense<["x", "\C3\A9"]> : tensor<2x!my.string>, e = dense_resource<weights> : tensor<2xi16>, f = array<i1: true, false>, g = [1, 2.000000e+00, 0x7FC00000 : f32, "s" : i32, (i32) -> ()], h = #distinct, i = strided<[?, 1], offset: 4>, j = #loc5} : () -> vector<2x[4]xi8>
  "my.bare"() <-1 : i3> : () -> ()
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x0200000001000200"
    }
  },
  external_resources: {
    tool: {
      flag: true,
      text: "a\0Ab"
    }
  }
#-}
