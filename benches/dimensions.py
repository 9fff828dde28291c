"""Modules that grow along one dimension each, for `growth.py`.

Each has a `@main` without arguments that runs all of it. The bounds are known only at run time,
and the loops have something for every pass to do.
"""

import random
from collections.abc import Callable, Iterable
from typing import NamedTuple

import workloads
from workloads import Lines

MATRIX = "memref<?x?xi64>"
TENSOR = "tensor<4xi64>"
TYPES = f"(index, i64, i1, {MATRIX}, {MATRIX}) -> ()"
ARGUMENTS = "(%n, %x, %p, %A, %B)"


class Dimension(NamedTuple):
    """How to write a module of a size, and the smaller of the two sizes that are timed."""

    write: Callable[[int], Lines]
    size: int


DIMENSIONS: dict[str, Dimension] = {}


def dimension(size: int) -> Callable[[Callable[[int], Lines]], Callable[[int], Lines]]:
    def register(write: Callable[[int], Lines]) -> Callable[[int], Lines]:
        DIMENSIONS[write.__name__.replace("_", "-")] = Dimension(write, size)
        return write

    return register


def numbered(pattern: str, count: int) -> str:
    """`pattern` for each number below `count`, with commas between."""
    return ", ".join(pattern.format(k) for k in range(count))


def program(bodies: Iterable[Iterable[str]], columns: int = 8) -> Lines:
    """A function for each of `bodies`, and a `@main` that calls them all."""
    count = 0
    for count, body in enumerate(bodies, 1):
        yield f"""\
func.func private @f{count}(%n: index, %x: i64, %p: i1, %A: {MATRIX} {{llvm.noalias}}, \
%B: {MATRIX} {{llvm.noalias}}) {{
{workloads.BOUNDS}
  %c2 = arith.constant 2 : index
  %t = arith.constant dense<1> : {TENSOR}"""
        yield from body
        yield "return\n}"
    yield f"""\
func.func @main() -> i64 {{
{workloads.BOUNDS}
  %n = arith.constant 4 : index
  %rows = arith.constant 8 : index
  %columns = arith.constant {columns + 8} : index
  %x = arith.constant 3 : i64
  %p = arith.constant true
  %A = memref.alloc(%rows, %columns) : {MATRIX}
  %B = memref.alloc(%rows, %columns) : {MATRIX}
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {{
    memref.store %x, %A[%i, %j] : {MATRIX}
    memref.store %x, %B[%i, %j] : {MATRIX}
  }}"""
    for number in range(1, count + 1):
        yield f"func.call @f{number}{ARGUMENTS} : {TYPES}"
    yield f"%r = memref.load %A[%c1, %c1] : {MATRIX}\nreturn %r : i64\n}}"


def keep(value: str) -> str:
    return f"memref.store {value}, %A[%i, %j] : {MATRIX}"


def in_each_loop(body: Callable[[], Iterable[str]], copies: int = 1) -> Lines:
    """`body`, which may use `%i` and `%j`, in a loop of each kind; `copies` times in those that fuse."""
    for _ in range(copies):
        yield "scf.for %i = %c1 to %n step %c2 {\nscf.for %j = %c0 to %n step %c1 {"
        yield from body()
        yield "}\n}"
    for _ in range(copies):
        yield "scf.parallel (%i, %j) = (%c0, %c0) to (%c2, %n) step (%c1, %n) {"
        yield from body()
        yield "}"
    yield "scf.forall (%i, %j) in (2, 1) {"
    yield from body()
    yield """\
}
scf.while (%i = %c0) : (index) -> index {
  %go = arith.cmpi slt, %i, %n : index
  scf.condition(%go) %i : index
} do {
^bb0(%i: index):
  %j = arith.subi %n, %i : index"""
    yield from body()
    yield "%next = arith.addi %i, %c2 : index\nscf.yield %next : index\n}"


def sampler(k: int) -> Lines:
    """A few small loops, among which every pass finds work."""
    body = [f"%v = memref.load %B[%i, %j] : {MATRIX}", keep("%v")]
    yield from in_each_loop(lambda: body, copies=2)
    yield f"""\
%sum{k} = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x) -> i64 {{
  %j = arith.muli %i, %c2 : index
  %v = memref.load %B[%c0, %c0] : {MATRIX}
  %same = memref.load %B[%c0, %c0] : {MATRIX}
  %dead = arith.addi %v, %v : i64
  scf.if %p {{
    memref.store %same, %A[%c1, %j] : {MATRIX}
  }}
  %b = arith.addi %a, %v : i64
  memref.store %b, %A[%c0, %c0] : {MATRIX}
  scf.yield %b : i64
}}
%t{k} = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t) -> {TENSOR} {{
  %old = tensor.extract %a[%c1] : {TENSOR}
  %new = arith.addi %old, %sum{k} : i64
  %b = tensor.insert %new into %a[%c1] : {TENSOR}
  scf.yield %b : {TENSOR}
}}
%e{k} = tensor.extract %t{k}[%c1] : {TENSOR}
memref.store %e{k}, %A[%c1, %c1] : {MATRIX}"""


@dimension(60)
def functions(size: int) -> Lines:
    return program(sampler(0) for _ in range(size))


@dimension(60)
def sibling_loops(size: int) -> Lines:
    return program([(line for k in range(size) for line in sampler(k))])


@dimension(60)
def blocks(size: int) -> Lines:
    def body() -> Lines:
        for k in range(size):
            yield f"cf.cond_br %p, ^work{k}, ^skip{k}\n^work{k}:"
            yield from sampler(k)
            yield f"cf.br ^skip{k}\n^skip{k}:"

    return program([body()])


@dimension(600)
def loops_that_fuse(size: int) -> Lines:
    def body() -> Lines:
        for head in (
            "scf.for %j = %c0 to %n step %c1",
            "scf.parallel (%j) = (%c0) to (%n) step (%c1)",
        ):
            for _ in range(size):
                yield f"{head} {{\n%v = memref.load %B[%c1, %j] : {MATRIX}"
                yield f"memref.store %v, %A[%c1, %j] : {MATRIX}\n}}"

    return program([body()])


@dimension(1000)
def loops_that_share_an_init(size: int) -> Lines:
    return workloads.wide(size, random.Random(0))


@dimension(200)
def inner_loops(size: int) -> Lines:
    def body() -> Lines:
        for _ in range(size):
            yield f"scf.for %k = %c0 to %n step %c2 {{\n{keep('%x')}\n}}"

    return program([in_each_loop(body, copies=2)])


@dimension(1000)
def ops_in_a_block(size: int) -> Lines:
    def body() -> Lines:
        yield f"%v = memref.load %B[%i, %j] : {MATRIX}\n%w = arith.sitofp %v : i64 to f64"
        yield from workloads.chain(random.Random(0), "u", ["%one", "%w"], size)
        yield f"%bits = arith.bitcast %u{size - 1} : f64 to i64\n{keep('%bits')}"

    return program([in_each_loop(body, copies=2)])


@dimension(1000)
def invariant_ops(size: int) -> Lines:
    def body() -> Lines:
        yield f"%u0 = memref.load %B[%c0, %c0] : {MATRIX}"
        for k in range(size):
            yield f"%u{k + 1} = arith.{('muli', 'addi', 'divui')[k % 3]} %u{k}, %x : i64"
        yield keep(f"%u{size}")

    return program([in_each_loop(body)])


@dimension(1000)
def arithmetic_on_a_subscript(size: int) -> Lines:
    def body() -> Lines:
        yield "%u0 = arith.addi %j, %c0 : index"
        for k in range(size):
            yield f"%u{k + 1} = arith.{('addi', 'subi')[k % 2]} %u{k}, %c1 : index"
        yield f"memref.store %x, %A[%i, %u{size}] : {MATRIX}"

    return program([in_each_loop(body)])


@dimension(500)
def uses_of_a_value(size: int) -> Lines:
    def body() -> Lines:
        yield "%u0 = arith.addi %i, %j : index"
        for k in range(size):
            yield f"%m{k} = arith.muli %j, %n : index\n%u{k + 1} = arith.xori %u{k}, %m{k} : index"
        yield f"%v = arith.index_cast %u{size} : index to i64\n{keep('%v')}"

    return program([in_each_loop(body)])


def updates(size: int, place: Callable[[int], str]) -> Lines:
    for k in range(size):
        yield f"%v{k} = memref.load {place(k)} : {MATRIX}\n%w{k} = arith.addi %v{k}, %x : i64"
        yield f"memref.store %w{k}, {place(k)} : {MATRIX}"


@dimension(300)
def accesses_to_one_element(size: int) -> Lines:
    return program([in_each_loop(lambda: updates(size, lambda _: "%A[%i, %j]"), copies=2)])


@dimension(300)
def accesses_to_many_elements(size: int) -> Lines:
    def body() -> Lines:
        yield from (f"%k{k} = arith.constant {k} : index" for k in range(size))
        yield from in_each_loop(lambda: updates(size, "%A[%i, %k{}]".format), copies=2)

    return program([body()], columns=size)


@dimension(300)
def accesses_of_a_stencil(size: int) -> Lines:
    def body() -> Lines:
        yield "%u0 = arith.addi %x, %x : i64"
        for k in range(size):
            yield f"%k{k} = arith.constant {k} : index\n%j{k} = arith.addi %j, %k{k} : index"
            yield f"%v{k} = memref.load %A[%i, %j{k}] : {MATRIX}"
            yield f"%u{k + 1} = arith.addi %u{k}, %v{k} : i64"
        yield keep(f"%u{size}")

    return program([in_each_loop(body)], columns=size)


@dimension(200)
def buffers(size: int) -> Lines:
    def body() -> Lines:
        yield "%side = arith.addi %n, %c1 : index"
        yield from (f"%m{k} = memref.alloc(%side, %side) : {MATRIX}" for k in range(size))
        yield from in_each_loop(lambda: updates(size, "%m{}[%i, %c0]".format))
        yield from in_each_loop(lambda: updates(size, "%m{}[%i, %j]".format))

    return program([body()])


@dimension(300)
def branches_in_a_loop(size: int) -> Lines:
    def body() -> Lines:
        yield f"%u0 = memref.load %B[%i, %j] : {MATRIX}\n%q = arith.cmpi slt, %i, %j : index"
        for k in range(size):
            yield f"""\
%u{k + 1} = scf.if {("%p", "%p", "%q")[k % 3]} -> i64 {{
  {keep(f"%u{k}")}
  %w = arith.addi %u{k}, %x : i64
  scf.yield %w : i64
}} else {{
  scf.yield %u{k} : i64
}}"""
        yield keep(f"%u{size}")

    return program([in_each_loop(body)])


@dimension(500)
def iter_args(size: int) -> Lines:
    types = ", ".join(["i64"] * size)
    sums = [f"%s{k} = arith.addi %b{k}, %v : i64" for k in range(size)]

    def body() -> Lines:
        for copy in range(2):
            yield f"""\
%r{copy}:{size} = scf.for %i = %c1 to %n step %c2 iter_args({numbered("%a{} = %x", size)}) -> ({types}) {{
%q:{size} = scf.for %j = %c0 to %n step %c1 iter_args({numbered("%b{0} = %a{0}", size)}) -> ({types}) {{
%at = arith.muli %j, %c2 : index
%v = memref.load %B[%i, %at] : {MATRIX}"""
            yield from sums
            yield f"scf.yield {numbered('%s{}', size)} : {types}\n}}"
            yield f"scf.yield {numbered('%q#{}', size)} : {types}\n}}"
        yield f"%z:{size} = scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1)"
        yield f"init ({numbered('%r0#{}', size)}) -> ({types}) {{"
        yield f"scf.reduce({numbered('%r1#{}', size)} : {types})"
        add = "{\n^bb0(%a: i64, %b: i64):\n%s = arith.addi %a, %b : i64\nscf.reduce.return %s : i64\n}"
        yield ", ".join([add] * size) + "\n}"
        yield f"""\
%w:{size + 1} = scf.while (%i = %c0, {numbered("%a{0} = %z#{0}", size)}) : (index, {types}) -> (index, {types}) {{
  %go = arith.cmpi slt, %i, %n : index
  scf.condition(%go) %i, {numbered("%a{}", size)} : index, {types}
}} do {{
^bb0(%i: index, {numbered("%b{}: i64", size)}):
  %v = memref.load %B[%i, %i] : {MATRIX}
  %next = arith.addi %i, %c1 : index"""
        yield from sums
        yield f"scf.yield %next, {numbered('%s{}', size)} : index, {types}\n}}"
        for k in range(1, size, 2):
            yield f"memref.store %w#{k}, %A[%c1, %c1] : {MATRIX}"

    return program([body()])


@dimension(1000)
def values_that_settle_in_turn(size: int) -> Lines:
    """Each carried value turns out to be invariant only once the one before it has."""
    types, inits = ", ".join(["i64"] * size), numbered("%a{} = %zero", size)

    def step(name: str) -> Lines:
        yield f"%s0 = arith.addi %{name}0, %zero : i64"
        yield from (f"%s{k} = arith.addi %{name}{k}, %{name}{k - 1} : i64" for k in range(1, size))

    def body() -> Lines:
        yield "%zero = arith.constant 0 : i64"
        yield f"%r:{size} = scf.for %i = %c0 to %n step %c1 iter_args({inits}) -> ({types}) {{"
        yield from step("a")
        yield f"""\
scf.yield {numbered("%s{}", size)} : {types}
}}
%w:{size + 1} = scf.while ({inits}, %i = %c0) : ({types}, index) -> ({types}, index) {{
  %go = arith.cmpi slt, %i, %n : index
  scf.condition(%go) {numbered("%a{}", size)}, %i : {types}, index
}} do {{
^bb0({numbered("%b{}: i64", size)}, %i: index):
  %next = arith.addi %i, %c1 : index"""
        yield from step("b")
        yield f"scf.yield {numbered('%s{}', size)}, %next : {types}, index\n}}"
        yield f"%sum = arith.addi %r#{size - 1}, %w#{size - 1} : i64"
        yield f"memref.store %sum, %A[%c1, %c1] : {MATRIX}"

    return program([body()])


@dimension(500)
def branches_that_fold_in_turn(size: int) -> Lines:
    """Each condition is known only once the branch or loop before it has been simplified."""

    def body() -> Lines:
        yield "%q0 = arith.constant true\n%no = arith.constant false"
        for k in range(size):
            yield f"""\
%h{k} = scf.if %q{k} -> i1 {{
  memref.store %x, %A[%c1, %c1] : {MATRIX}
  scf.yield %no : i1
}} else {{
  scf.yield %p : i1
}}
%q{k + 1} = scf.while (%a = %q0) : (i1) -> i1 {{
  scf.condition(%h{k}) %a : i1
}} do {{
^bb0(%a: i1):
  scf.yield %p : i1
}}"""

    return program([body()])


@dimension(1000)
def blocks_that_fold_in_turn(size: int) -> Lines:
    def body() -> Lines:
        yield "%yes = arith.constant true\ncf.br ^join0(%yes : i1)"
        for k in range(size):
            yield f"""\
^join{k}(%q{k}: i1):
  cf.cond_br %q{k}, ^then{k}, ^join{k + 1}(%p : i1)
^then{k}:
  memref.store %x, %A[%c1, %c1] : {MATRIX}
  cf.br ^join{k + 1}(%q{k} : i1)"""
        yield f"^join{size}(%last: i1):"

    return program([body()])


@dimension(1000)
def branches_to_one_block(size: int) -> Lines:
    def body() -> Lines:
        for k in range(size):
            yield f"%v{k} = memref.load %B[%c1, %c1] : {MATRIX}"
            yield f"%q{k} = arith.cmpi eq, %v{k}, %x : i64"
            yield f"cf.cond_br %q{k}, ^next{k}, ^via(%v{k} : i64)\n^next{k}:"
        yield "cf.br ^exit(%x : i64)\n^via(%w: i64):\ncf.br ^exit(%w : i64)\n^exit(%v: i64):"
        yield f"memref.store %v, %A[%c1, %c1] : {MATRIX}"

    return program([body()])


@dimension(1000)
def cases_of_a_switch(size: int) -> Lines:
    def body() -> Lines:
        yield "%u = scf.index_switch %j -> i64"
        for k in range(size):
            yield f"case {k} {{\n%v = arith.constant {k} : i64\nscf.yield %v : i64\n}}"
        yield f"default {{\nscf.yield %x : i64\n}}\n{keep('%u')}"

    return program([in_each_loop(body)])


@dimension(300)
def subsets_of_a_tensor(size: int) -> Lines:
    tensor = f"tensor<{size}xi64>"

    def body() -> Lines:
        yield f"%full = arith.constant dense<1> : {tensor}"
        yield f"%r = scf.for %i = %c0 to %c2 step %c1 iter_args(%t0 = %full) -> {tensor} {{"
        for k in range(size):
            yield f"%k{k} = arith.constant {k} : index"
            yield f"%v{k} = tensor.extract %t{k}[%k{k}] : {tensor}"
            yield f"%w{k} = arith.addi %v{k}, %x : i64"
            yield f"%t{k + 1} = tensor.insert %w{k} into %t{k}[%k{k}] : {tensor}"
        yield f"scf.yield %t{size} : {tensor}\n}}\n%v = tensor.extract %r[%c1] : {tensor}"
        yield f"memref.store %v, %A[%c1, %c1] : {MATRIX}"

    return program([body()])


@dimension(500)
def chain_of_calls(size: int) -> Lines:
    for k in range(size):
        yield f"func.func private @g{k}(%n: index, %x: i64, %p: i1, %A: {MATRIX}, %B: {MATRIX}) {{"
        yield "%c0 = arith.constant 0 : index\nscf.for %i = %c0 to %n step %n {"
        if k > 0:
            yield f"func.call @g{k - 1}{ARGUMENTS} : {TYPES}"
        yield f"memref.store %x, %A[%i, %i] : {MATRIX}\n}}\nreturn\n}}"
    yield from program([[f"func.call @g{size - 1}{ARGUMENTS} : {TYPES}"]])


@dimension(500)
def constants_and_types(size: int) -> Lines:
    def body() -> Lines:
        yield "%u0 = arith.index_cast %j : index to i64"
        for k in range(size):
            yield f"%k{k} = arith.constant {k + 2} : i64\n%u{k + 1} = arith.muli %u{k}, %k{k} : i64"
            yield f"%e{k} = tensor.empty() {{tag{k}}} : tensor<{k // 64}x{k % 64}x0xi8>"
        yield keep(f"%u{size}")

    return program([in_each_loop(body)])


@dimension(10_000)
def elements_of_an_attribute(size: int) -> Lines:
    def body() -> Lines:
        yield f"%d = arith.constant dense<[{numbered('{}', size)}]> : tensor<{size}xi64>"
        yield f"%v = tensor.extract %d[%j] : tensor<{size}xi64>\n{keep('%v')}"

    return program([in_each_loop(body)])


@dimension(500)
def attributes_of_a_loop(size: int) -> Lines:
    def body() -> Lines:
        for name in "ab":
            yield "scf.for %i = %c1 to %n step %c2 {\nscf.for %j = %c0 to %n step %c1 {"
            yield f"{keep('%x')}\n}} {{{numbered(name + 'j{}', size)}}}"
            yield f"}} {{{numbered(name + 'i{}', size)}}}"

    return program([body()])


@dimension(38)
def nest_depth(size: int) -> Lines:
    def body() -> Lines:
        yield "%a0 = arith.addi %x, %x : i64"
        for k in range(size):
            yield f"%r{k} = scf.for %i{k} = %c3 to %n step %c1 iter_args(%a{k + 1} = %a{k}) -> i64 {{"
        yield f"%v = memref.load %B[%i0, %i{size - 1}] : {MATRIX}"
        yield f"memref.store %v, %A[%i0, %i{size - 1}] : {MATRIX}"
        yield f"%square = arith.muli %x, %x : i64\n%r{size} = arith.addi %a{size}, %square : i64"
        yield from (f"scf.yield %r{k} : i64\n}}" for k in range(size, 0, -1))
        yield f"memref.store %r0, %A[%c1, %c1] : {MATRIX}"

    return program(body() for _ in range(20))


@dimension(9)
def depth_of_mixed_regions(size: int) -> Lines:
    def body() -> Lines:
        for k in range(size):
            yield f"""\
scf.for %i{k} = %c3 to %n step %c1 {{
%q{k} = arith.cmpi slt, %i{k}, %n : index
scf.if %q{k} {{
scf.parallel (%j{k}) = (%c3) to (%n) step (%c1) {{
%w{k} = scf.while (%a{k} = %c3) : (index) -> index {{
  %go = arith.cmpi slt, %a{k}, %n : index
  scf.condition(%go) %a{k} : index
}} do {{
^bb0(%b{k}: index):
memref.store %x, %A[%i{k}, %j{k}] : {MATRIX}"""
        for k in reversed(range(size)):
            yield f"%s{k} = arith.addi %b{k}, %c1 : index\nscf.yield %s{k} : index\n}}\n}}\n}}\n}}"

    return program(body() for _ in range(20))
