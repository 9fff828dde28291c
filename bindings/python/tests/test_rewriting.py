import loopwright as lw
import pytest
from conftest import find
from loopwright import transform


def count_trips(builder, arguments):
    (count,) = arguments
    one = builder.constant(1, count.type)
    return builder.create("arith.addi", [count.type], [count, one]).results


def test_new_yields_move_the_body_and_leave_a_no_op(module):
    before, loop, add = module.clone(), find(module, "scf.for"), find(module, "arith.addi")
    new = lw.scf.replace_loop_with_new_yields(loop, [loop.operands[3]], count_trips)
    assert add.parent == new and loop.result.uses == []
    loop.erase()
    lw.check(before, module)
    find(module, "func.return").operands[0] = new.results[1]
    assert module.run() == [5]


@pytest.mark.parametrize(
    "replace, result",
    [(lw.scf.replace_loop_with_new_yields, 15), (lw.scf.replace_loop_keeping_init_uses, 5)],
)
def test_only_one_variant_rewires(module, replace, result):
    loop = find(module, "scf.for")
    one = lw.InsertionPoint(loop).constant(1, loop.result.type)
    find(module, "arith.addi").operands[1] = one
    replace(loop, [one], count_trips)
    assert module.run() == [result]


def test_cloning_with_new_yields(module):
    loop, wide = find(module, "scf.for"), find(module, "arith.index_cast").result
    new = lw.scf.clone_with_new_yields(loop, [loop.operands[3]], [wide])
    assert wide.owner.parent == loop and loop.result.uses == []
    find(module, "func.return").operands[0] = new.results[1]
    assert module.run() == [4]


def test_a_failed_callback_leaves_no_trace(module):
    text, loop, made = str(module), find(module, "scf.for"), []

    def fail(builder, arguments):
        made.extend(count_trips(builder, arguments))
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        lw.scf.replace_loop_with_new_yields(loop, [loop.operands[3]], fail)
    with pytest.raises(lw.NewYieldsError, match="0 value"):
        lw.scf.replace_loop_with_new_yields(loop, [loop.operands[3]], lambda *_: [])
    with pytest.raises(TypeError):
        lw.scf.replace_loop_with_new_yields(loop, [loop.operands[3]], lambda *_: [7])
    with pytest.raises(TypeError, match="scf.for"):
        lw.scf.replace_loop_with_new_yields(loop.parent, [], lambda *_: [])
    assert str(module) == text and not made[0].is_valid


def test_transactions(module):
    text, terminator = str(module), find(module, "func.return")
    with pytest.raises(ZeroDivisionError):
        module.transaction(lambda: (terminator.erase(), 1 / 0))
    assert str(module) == text and terminator.is_valid
    assert module.transaction(lambda: terminator.name) == "func.return"


def test_a_pattern_adds_yields_and_the_driver_sweeps_up(module):
    @lw.pattern("scf.for")
    def add_counter(loop, _):
        if len(loop.results) == 1 and loop.result.uses:
            lw.scf.replace_loop_with_new_yields(loop, [loop.operands[3]], count_trips)

    assert lw.apply_patterns(module, [add_counter]) > 0
    assert [len(op.results) for op in module.walk() if op.name == "scf.for"] == [2]


def test_patterns_that_decline_raise_or_never_settle(module):
    text = str(module)

    def tag(op, _):
        op.attributes["tag"] = None
        return False

    def flip(op, builder):
        op.replace_with(builder.clone(op).results)

    assert lw.apply_patterns(module, [lw.Pattern("arith.addi", tag)], fold=False) == 0
    with pytest.raises(lw.TransformError, match="flip"):
        lw.apply_patterns(module, [lw.Pattern("arith.addi", flip)], max_rewrites=20)
    with pytest.raises(ZeroDivisionError):
        lw.apply_patterns(module, [lw.Pattern(None, lambda op, b: tag(op, b) or 1 / 0)])
    assert str(module) == text


def test_listeners_hear_of_a_replacement_before_it_happens(module):
    add, heard = find(module, "arith.addi"), []

    def listen(event):
        heard.append((event.kind, event.op.name, len(add.result.uses), event.values))

    replacement, old = add.operands[1], add.result
    with module.listen(listen):
        add.replace_with([replacement])
    find(module, "func.return").erase()
    assert heard == [
        ("op_replacing", "arith.addi", 1, [replacement]),
        ("operands_changed", "scf.yield", 0, [old]),
        ("op_erasing", "arith.addi", 0, []),
    ]


def test_a_listener_that_raises_or_edits_takes_the_edit_back(module):
    text, terminator = str(module), find(module, "func.return")
    with module.listen(lambda _: 1 / 0), pytest.raises(ZeroDivisionError):
        module.run_pipeline("scf-for-loop-unroll{full}")
    with module.listen(lambda _: terminator.erase()), pytest.raises(lw.EditError, match="listener"):
        terminator.clone()
    assert str(module) == text


def test_pipelines_report_and_explain(module):
    unroll, fuse = module.run_pipeline("scf-for-loop-unroll{factor=2},scf-for-loop-interchange")
    assert (unroll.name, unroll.applied, fuse.applied) == ("scf-for-loop-unroll", 1, 0)
    assert fuse.remarks[0][0].start_line == 7
    assert "cse" in transform.passes()
    with pytest.raises(ValueError, match="no pass 'csee'"):
        module.run_pipeline("csee")


KERNEL = """
func.func @f(%m: memref<6x6xindex> {llvm.noalias}, %sum: memref<index>, %t: tensor<2xindex>,
             %c: i1, %n: index) -> tensor<2xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  scf.for %i = %c1 to %c5 step %c1 {
    scf.for %j = %c0 to %c5 step %c2 {
      %x = arith.muli %j, %n : index
      memref.store %x, %m[%i, %j] : memref<6x6xindex>
    }
  } {nest}
  scf.for %i = %c0 to %c5 step %c1 {
    memref.store %i, %m[%i, %c1] : memref<6x6xindex>
  } {first}
  scf.for %i = %c0 to %c5 step %c1 {
    %square = arith.muli %n, %n : index
    %twin = arith.muli %n, %n : index
    %x = memref.load %m[%i, %c1] : memref<6x6xindex>
    %old = memref.load %sum[] : memref<index>
    %new = arith.addi %old, %x : index
    memref.store %new, %sum[] : memref<index>
    scf.if %c {
      memref.store %square, %m[%i, %c5] : memref<6x6xindex>
    }
  } {second}
  %r = scf.for %i = %c0 to %c5 step %c2 iter_args(%a = %t) -> tensor<2xindex> {
    %shifted = arith.addi %i, %c2 : index
    %x = tensor.extract %a[%c0] : tensor<2xindex>
    %y = arith.addi %x, %shifted : index
    %b = tensor.insert %y into %a[%c0] : tensor<2xindex>
    scf.yield %b : tensor<2xindex>
  } {carries}
  %w = scf.while (%k = %c0) : (index) -> index {
    %go = arith.cmpi slt, %k, %c5 : index
    scf.condition(%go) %k : index
  } do {
  ^bb0(%k: index):
    vector.print %k : index
    %next = arith.addi %k, %c1 : index
    scf.yield %next : index
  } attributes {while}
  scf.parallel (%i, %j) = (%c0, %c0) to (%c2, %c2) step (%c1, %c1) {
    memref.store %n, %m[%i, %j] : memref<6x6xindex>
  } {box}
  scf.parallel (%i, %j) = (%c0, %c0) to (%c2, %c2) step (%c1, %c1) {
    memref.store %j, %m[%i, %j] : memref<6x6xindex>
  } {next_box}
  scf.forall (%i) in (3) {
    memref.store %i, %m[%c5, %i] : memref<6x6xindex>
  } {forall}
  return %r : tensor<2xindex>
}
"""

# The tag of the op to transform, and the other arguments, which may be found from it.
CALLS = {
    "canonicalize": ("sym_name",),
    "cse": ("sym_name",),
    "dce": ("sym_name",),
    "strength_reduce": ("inner",),
    "unroll": ("first", 2),
    "unroll_fully": ("first",),
    "peel_first": ("first",),
    "peel_last": ("carries",),
    "build_trip_count": ("carries",),
    "normalize": ("nest",),
    "fold_range": ("carries",),
    "split": ("first", lambda ops: ops["carries"].operands[2]),
    "strip_mine": ("first", 2),
    "coalesce": ("nest", 2),
    "unswitch": ("second",),
    "collapse_parallel": ("box", [[0, 1]]),
    "tile_parallel": ("box", [2, 1]),
    "for_to_while": ("first",),
    "while_to_for": ("while",),
    "rotate_while": ("while",),
    "forall_to_for": ("forall",),
    "forall_to_parallel": ("forall",),
    "parallel_to_for": ("box",),
    "lower_to_cf": ("first",),
    "outline": ("first", "outlined"),
    "outline_region": ("region", "outlined"),
    "hoist_invariants": ("second",),
    "hoist_subsets": ("carries",),
    "promote_memory": ("second",),
    "interchange": ("nest", [1, 0]),
    "tile": ("nest", [2, 2]),
    "unroll_and_jam": ("nest", 2),
    "fuse": ("first", lambda ops: ops["second"]),
    "fuse_parallel": ("box", lambda ops: ops["next_box"]),
    "distribute": ("second",),
    "for_to_parallel": ("first",),
    "software_pipeline": ("second", lambda ops: transform.schedule_early_loads(ops["second"])),
}


def tagged_ops(module):
    ops = {name: op for op in module.walk() for name in op.attributes}
    inner = ops["nest"].regions[0].blocks[0].operations[0]
    return ops | {"inner": inner, "region": ops["first"].regions[0]}


@pytest.mark.parametrize("name", CALLS)
def test_each_transformation_fires_and_keeps_the_behaviour(name):
    before = lw.Module.parse(KERNEL)
    after = before.clone()
    ops, (tag, *arguments) = tagged_ops(after), CALLS[name]
    getattr(transform, name)(ops[tag], *(it(ops) if callable(it) else it for it in arguments))
    assert str(after) != str(before)
    lw.check(before, after, inputs=4)


def test_every_transformation_is_tested():
    functions = {name for name, it in vars(transform).items() if type(it) is type(tagged_ops)}
    others = {"__annotate__", "_apply", "cast", "NamedTuple", "passes", "schedule_early_loads"}
    assert functions - others == set(CALLS)


def test_transformations_return_their_loops_or_their_reason():
    ops = tagged_ops(lw.Module.parse(KERNEL))
    tiled = transform.tile(ops["nest"], [2, 2])
    assert tiled.tiles[1].parent == tiled.tiles[0] and len(tiled.points) == 2
    assert transform.unroll(ops["first"], 2).remainder is None
    with pytest.raises(lw.Declined, match="distance"):
        transform.for_to_parallel(ops["second"])
    assert transform.for_to_parallel(ops["second"], vouch=True).name == "scf.parallel"
    ops["carries"].regions[0].blocks[0].operations[-1].erase()
    with pytest.raises(lw.MLIRError, match="terminator"):
        transform.unroll(ops["carries"], 2)


def test_threading_values_through_a_nest():
    ops = tagged_ops(lw.Module.parse(KERNEL))
    zero = ops["first"].operands[0]
    nest = [ops["nest"], ops["inner"]]
    outer, inner = lw.scf.replace_nest_with_new_yields(nest, [zero], count_trips, rewire=False)
    assert inner.operands[3] == outer.regions[0].blocks[0].arguments[1]
    assert outer.module.verify()
