import gc
import pickle

import loopwright as lw
import pytest
from conftest import SUM, find

I64 = lw.Type.parse("i64")


def test_parse_print_clone_and_verify(module):
    assert str(lw.Module.parse(str(module))) == str(module)
    assert '"scf.for"' in module.get_asm(print_generic_op_form=True)
    copy = module.clone()
    find(copy, "func.return").erase()
    assert module.verify()
    with pytest.raises(lw.MLIRError, match="without a terminator"):
        copy.verify()
    assert str(pickle.loads(pickle.dumps(module))) == str(module)


def test_errors_name_the_file_and_the_place(tmp_path):
    path = tmp_path / "größe.mlir"
    path.write_bytes(b"\xef\xbb\xbf" + SUM.replace("\n", "\r\n").encode())
    assert find(lw.Module.parse_file(path), "scf.for").location.filename == str(path)
    path.write_text(SUM.replace("%wide :", "%narrow :"))
    with pytest.raises(lw.MLIRError, match="%narrow") as caught:
        lw.Module.parse_file(path)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.filename, error.line, error.col) == (str(path), 9, 30)
    with pytest.raises(FileNotFoundError, match="absent"):
        lw.Module.parse_file(tmp_path / "absent.mlir")


def test_navigation(module):
    loop = find(module, "scf.for")
    (body,) = loop.regions[0].blocks
    cast, add, terminator = body
    assert body.operations == [cast, add, terminator]
    assert (add.parent, add.block, body.owner, body.region) == (loop, body, loop, loop.regions[0])
    assert add.operands == [body.arguments[1], cast.result]
    assert (add.operands[-1], add.operands[:1]) == (cast.result, [body.arguments[1]])
    assert (cast.result.owner, body.arguments[1].owner) == (cast, body)
    assert body.arguments[1].position == 1
    assert loop.is_proper_ancestor(add) and loop.is_ancestor(loop) and cast.is_before_in_block(add)
    assert (module.operation.parent, add.module) == (None, module)
    assert len({add, find(module, "arith.addi")}) == 1
    assert repr(add).startswith("<Operation arith.addi") and repr(add.result) == "<Value %2 : i64>"
    with pytest.raises(IndexError):
        add.operands[2]


def test_walks(module):
    assert [op.name for op in module.walk()][:2] == ["builtin.module", "func.func"]
    seen = []
    module.walk(lambda op: seen.append(op.name))
    assert seen[-2:] == ["func.func", "builtin.module"]

    def visit(op):
        seen.append(op.name)
        return {"scf.for": lw.WalkResult.SKIP, "func.return": lw.WalkResult.INTERRUPT}.get(op.name)

    seen.clear()
    module.walk(visit, lw.WalkOrder.PRE_ORDER)
    assert seen[-2:] == ["scf.for", "func.return"]

    seen.clear()
    for op in module.walk():
        seen.append(op.name)
        if op.name == "scf.for":
            op.replace_with([op.operands[3]])
    assert seen[-2:] == ["scf.for", "func.return"]


def test_uses_are_replaced():
    module = lw.Module.parse(
        """%a = "a"() : () -> i32
           %b = "b"() : () -> i32
           %f = "f"() : () -> f32
           "x"(%a, %a) : (i32, i32) -> ()
           "y"(%a) : (i32) -> ()
           "z"(%a) : (i32) -> ()"""
    )
    a, b, f, _, y, z = module.body

    def uses(op):
        return sorted((use.owner.name, use.operand_number) for use in op.result.uses)

    a.result.replace_uses_with_if(b.result, lambda use: use.operand_number == 1)
    assert uses(b) == [("x", 1)]
    a.result.replace_all_uses_except(b.result, [y, z])
    assert uses(a) == [("y", 0), ("z", 0)]
    a.result.replace_all_uses_except(b.result, z)
    assert uses(a) == [("z", 0)]
    y.operands[0] = a.result
    with pytest.raises(ZeroDivisionError):
        a.result.replace_uses_with_if(b.result, lambda use: use.owner == y or 1 / 0)
    with pytest.raises(lw.EditError, match="type"):
        a.result.replace_all_uses_with(f.result)
    with pytest.raises(lw.EditError, match="still used"):
        a.erase()
    assert uses(a) == [("y", 0), ("z", 0)]
    a.result.replace_all_uses_with(b.result)
    assert uses(a) == []


def test_stale_and_foreign_handles_are_errors(module):
    loop = find(module, "scf.for")
    block, operands, point = loop.regions[0].blocks[0], loop.operands, lw.InsertionPoint(loop)
    argument = block.arguments[0]
    with pytest.raises(ValueError, match="another module"):
        loop.move_before(find(module.clone(), "func.return"))
    loop.replace_with([loop.operands[3]])
    uses = (
        lambda: loop.name,
        lambda: block.operations,
        lambda: argument.type,
        lambda: len(operands),
        lambda: point.create("t.op"),
        loop.erase,
    )
    for use in uses:
        with pytest.raises(lw.StaleHandleError):
            use()
    assert not loop.is_valid and repr(loop) == "<Operation erased>"


def test_a_handle_keeps_its_module_alive():
    op = find(lw.Module.parse(SUM), "scf.for")
    gc.collect()
    assert op.parent.attributes["sym_name"].value == "main"


def test_building_a_function_with_branches():
    module = lw.Module.create()
    with lw.InsertionPoint(module.body), lw.Location.file("built.py", 1, 1):
        signature = lw.Type.parse("(i64) -> i64")
        attributes = {"sym_name": "f", "function_type": signature}
        function = lw.Operation.create("func.func", attributes=attributes, regions=1)
    exit_ = function.regions[0].append_block(I64)
    entry = lw.Block.create_at_start(function.regions[0], [I64])
    builder = lw.InsertionPoint(entry)
    product = builder.create("arith.muli", [I64], [entry.arguments[0], builder.constant(-3, I64)])
    mapping = {entry.arguments[0]: product.result}
    builder.clone(product, mapping)
    builder.create("cf.br", operands=[mapping[product.result]], successors=[exit_])
    lw.InsertionPoint(exit_).create("func.return", operands=exit_.arguments)

    assert (entry.successors, exit_.predecessors) == ([exit_], [entry])
    assert product.location.filename == "built.py"
    assert module.run("f", 2) == [18]
    spare = entry.create_after()
    assert function.regions[0].blocks == [entry, spare, exit_]
    spare.erase()
    with pytest.raises(lw.EditError):
        module.body.create_after()
    assert module.verify()


def test_moving_ops(module):
    first, second, *_ = find(module, "func.func").regions[0].blocks[0]
    first.move_after(second)
    assert second.is_before_in_block(first)
    lw.InsertionPoint.at_block_begin(first.block).insert(first)
    assert first.is_before_in_block(second)
    assert first.clone().is_before_in_block(second)


def test_attributes(module):
    add = find(module, "arith.addi")
    add.attributes["overflowFlags"] = lw.Attribute.parse("#arith.overflow<nsw>")
    add.attributes["note"] = {"sizes": [1, 2.5, True], "unit": None}
    assert "overflow<nsw> {note = {sizes = [1, 2.500000e+00, true], unit}}" in str(add)
    assert [it.value for it in add.attributes["note"].value["sizes"].value] == [1, 2.5, True]
    add.attributes["overflowFlags"] = lw.Attribute.parse("#arith.overflow<none>")
    assert list(add.attributes) == ["note"]
    del add.attributes["note"]
    assert "note" not in add.attributes and module.verify()
    with pytest.raises(KeyError):
        add.attributes["note"]
    cycle = []
    cycle.append(cycle)
    with pytest.raises(ValueError, match="nested"):
        add.attributes["cycle"] = cycle


def test_types_and_attributes_belong_to_no_module(module):
    assert find(module, "arith.addi").result.type == I64 != lw.Type.parse("i32")
    assert len({I64, lw.Type.parse(" i64 ")}) == 1
    memref = lw.Type.parse("memref<?x4xf32>")
    assert (memref.shape, memref.element_type.width) == ([None, 4], 32)
    assert lw.Type.parse("(i64) -> ()").inputs == [I64]
    assert str(lw.Attribute.get(255, lw.Type.parse("vector<2xi8>"))) == "dense<-1> : vector<2xi8>"
    assert lw.Attribute.parse("200 : ui8").value == 200
    with pytest.raises(OverflowError):
        lw.Attribute.get(256, lw.Type.parse("i8"))
    with pytest.raises(lw.MLIRError):
        lw.Type.parse("i64 i64")


def test_locations(module):
    file = lw.Location.file("a.c", 1, 2, 3, 4)
    range_ = (file.start_line, file.start_col, file.end_line, file.end_col)
    assert (file.filename, range_) == ("a.c", (1, 2, 3, 4))
    name = lw.Location.name("why", file)
    assert (name.name_str, name.child_loc) == ("why", file)
    call = lw.Location.callsite(name, [file, lw.Location.unknown()])
    assert (call.callee, call.caller.callee) == (name, file)
    fused = lw.Location.fused([file, call], "both")
    assert fused.is_a_fused() and not fused.is_a_file()
    with pytest.raises(ValueError, match="no file location"):
        _ = fused.filename

    add = find(module, "arith.addi")
    add.location = fused
    assert add.result.location.locations == [file, call]
    assert add.block.arguments[0].location.start_line == 7
    assert 'fused<"both">' in module.get_asm(enable_debug_info=True)
