// Calls every function of the C API, rightly and wrongly.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loopwright.h"

#define EXPECT(condition)                                                                     \
  do {                                                                                        \
    if (!(condition)) {                                                                       \
      fprintf(stderr, "line %d: %s; last error: %s\n", __LINE__, #condition, lw_last_error()); \
      exit(1);                                                                                \
    }                                                                                         \
  } while (0)
#define OK(call) EXPECT((call) == LW_STATUS_OK)
#define FAILS(status, call) EXPECT((call) == LW_STATUS_##status && *lw_last_error())
#define SAME(a, b) EXPECT((a).module.id == (b).module.id && (a).bits == (b).bits)
// Checks what a function that ends in a text callback hands over.
#define SAYS(part, function, ...)             \
  do {                                        \
    text[0] = 0;                              \
    OK(function(__VA_ARGS__, append, text));  \
    EXPECT(strstr(text, part));               \
  } while (0)

static char text[4096];

static bool append(const char *piece, size_t length, void *buffer) {
  strncat(buffer, piece, length);
  return true;
}

static bool refuse(const char *piece, size_t length, void *unused) {
  return piece && length && unused;
}

static LwModule parse(const char *source) {
  LwModule module;
  OK(lw_module_parse(source, strlen(source), &module));
  return module;
}

typedef struct {
  const char *name;
  LwOp op;
} Search;

static bool search(LwOp op, void *data) {
  Search *wanted = data;
  bool found;
  OK(lw_op_is(op, wanted->name, &found));
  if (found) wanted->op = op;
  return !found;
}

static LwOp find(LwModule module, const char *name) {
  Search wanted = {.name = name};
  LwOp root;
  OK(lw_module_operation(module, &root));
  OK(lw_op_walk(root, true, search, &wanted));
  return wanted.op;
}

static LwValue result_of(LwOp op) {
  LwValue result;
  size_t count;
  OK(lw_op_results(op, &result, 1, &count));
  return result;
}

static const char LOOP[] =
    "func.func @main() -> i8 {\n"
    "  %one = arith.constant 1 : i8\n"
    "  %two = arith.addi %one, %one : i8\n"
    "  %end = arith.shli %two, %two : i8\n"
    "  %r = scf.for %i = %one to %end step %one iter_args(%a = %one) -> i8 : i8 {\n"
    "    %b = arith.subi %a, %two : i8\n"
    "    scf.yield %b : i8\n"
    "  }\n"
    "  return %r : i8\n"
    "}\n";

static void reads_and_replaces_uses(void) {
  LwModule module = parse(LOOP);
  LwOp add = find(module, "arith.addi"), shift = find(module, "arith.shli");
  LwOp loop = find(module, "scf.for"), inner = find(module, "arith.subi"), parent;
  LwValue one = result_of(find(module, "arith.constant")), two = result_of(add);
  LwUse uses[4];
  size_t count;
  bool inside;
  OK(lw_value_uses(two, NULL, 0, &count));
  EXPECT(count == 3);
  OK(lw_value_replace_all_uses_except(two, one, &shift, 1));
  OK(lw_value_uses(two, uses, 4, &count));
  EXPECT(count == 2 && uses[0].index + uses[1].index == 1);
  SAME(uses[0].op, shift);
  FAILS(REFUSED, lw_op_erase(add));
  OK(lw_op_set_operand(shift, 0, one));
  FAILS(REFUSED, lw_op_set_operand(shift, 2, one));
  OK(lw_value_replace_all_uses_with(two, one));
  OK(lw_op_erase(add));
  SAYS("0\n", lw_module_run, module, NULL, NULL, 0, 0);

  OK(lw_op_parent(inner, &parent));
  SAME(parent, loop);
  OK(lw_op_is_proper_ancestor(loop, inner, &inside));
  EXPECT(inside);
  OK(lw_value_defining_op(result_of(inner), &parent));
  SAME(parent, inner);
  SAYS("scf.for", lw_op_name, loop);
  SAYS("\"arith.subi\"", lw_op_print, inner, LW_PRINT_GENERIC);
  OK(lw_op_replace(loop, &one, 1));
  FAILS(STALE_HANDLE, lw_op_erase(inner));
  OK(lw_module_destroy(module));
}

static void builds_blocks_and_branches(void) {
  LwModule module;
  LwBlock body, blocks[2], found[2];
  LwRegion region, same_region;
  LwOp holder, branch, copy, ops[2];
  LwType type, same_type;
  LwAttribute seven, same_seven;
  LwValue argument;
  size_t count;
  int64_t number;
  OK(lw_module_create(&module));
  OK(lw_module_body(module, &body));
  OK(lw_type_parse(module, "i32", &type));
  FAILS(INVALID_IR, lw_type_parse(module, "i32 i32", &type));
  OK(lw_attribute_parse(module, "7 : i32", &seven));
  LwNamedAttribute tag = {"tag", seven};
  LwOpState state = {.name = "t.holder", .region_count = 1, .attributes = &tag, .attribute_count = 1};
  OK(lw_op_create((LwInsertionPoint){.block = body}, &state, &holder));
  OK(lw_op_regions(holder, &region, 1, &count));
  OK(lw_region_append_block(region, &type, 1, &blocks[0]));
  OK(lw_region_append_block(region, NULL, 0, &blocks[1]));
  FAILS(INVALID_IR, lw_module_verify(module));
  FAILS(INVALID_IR, lw_module_run_pipeline(module, "cse"));
  state = (LwOpState){.name = "cf.br", .successors = &blocks[1], .successor_count = 1};
  OK(lw_op_create((LwInsertionPoint){.block = blocks[0]}, &state, &branch));
  OK(lw_op_clone(branch, (LwInsertionPoint){.before = branch}, &copy));
  OK(lw_op_move(copy, (LwInsertionPoint){.block = blocks[1]}));
  OK(lw_module_verify(module));

  OK(lw_block_successors(blocks[0], found, 2, &count));
  SAME(found[0], blocks[1]);
  OK(lw_block_predecessors(blocks[1], found, 2, &count));
  EXPECT(count == 2);
  OK(lw_op_successors(copy, found, 2, &count));
  OK(lw_op_block(copy, &found[1]));
  SAME(found[0], found[1]);
  OK(lw_region_blocks(region, found, 2, &count));
  OK(lw_block_operations(found[1], ops, 2, &count));
  SAME(ops[0], copy);
  OK(lw_block_region(blocks[1], &same_region));
  OK(lw_region_parent(same_region, &copy));
  SAME(copy, holder);
  OK(lw_block_arguments(blocks[0], &argument, 1, &count));
  OK(lw_value_block(argument, &found[0]));
  SAME(found[0], blocks[0]);
  OK(lw_value_type(argument, &same_type));
  SAYS("i32", lw_type_print, same_type);

  OK(lw_op_attribute(holder, "tag", &same_seven));
  SAYS("7 : i32", lw_attribute_print, same_seven);
  OK(lw_attribute_integer(same_seven, &number));
  EXPECT(number == 7);
  OK(lw_op_set_attribute(holder, "tag", (LwAttribute){0}));
  OK(lw_op_attribute(holder, "tag", &same_seven));
  EXPECT(same_seven.module.id == 0);
  OK(lw_module_destroy(module));
}

static void makes_and_reads_locations(void) {
  LwModule module = parse(LOOP);
  LwOp add = find(module, "arith.addi");
  LwLocation parts[2], unknown, call, fused, children[2];
  LwLocationKind kind;
  LwRange range;
  size_t count;
  OK(lw_op_location(add, &parts[0]));
  OK(lw_location_range(parts[0], &range));
  EXPECT(range.start_line == 3 && range.end_column == 10);
  OK(lw_location_file(module, "a.c", (LwRange){1, 2, 3, 4}, &parts[0]));
  OK(lw_location_unknown(module, &unknown));
  OK(lw_location_name("why", unknown, &parts[1]));
  SAYS("why", lw_location_label, parts[1]);
  FAILS(INVALID_ARGUMENT, lw_location_range(parts[1], &range));
  OK(lw_location_call_site(parts[1], parts[0], &call));
  OK(lw_location_children(call, children, 2, &count));
  SAME(children[1], parts[0]);
  SAYS("callsite(\"why\" at \"a.c\":1:2 to 3:4)", lw_location_print, call);
  OK(lw_location_fused(module, parts, 2, (LwAttribute){0}, &fused));
  OK(lw_op_set_location(add, fused));
  OK(lw_value_location(result_of(add), &fused));
  OK(lw_location_kind(fused, &kind));
  EXPECT(kind == LW_LOCATION_KIND_FUSED);
  SAYS("fused[", lw_module_print, module, LW_PRINT_DEBUG_INFO);
  OK(lw_module_destroy(module));
}

typedef enum { YIELD_SUM, FAIL, FORGET } Behaviour;

static bool yields(LwInsertionPoint point, const LwValue *arguments, LwValue *values, size_t count,
                   void *data) {
  LwValue twice[] = {arguments[0], arguments[0]};
  LwType type;
  LwOp sum;
  OK(lw_value_type(arguments[0], &type));
  LwOpState state = {.name = "arith.addi", .operands = twice, .operand_count = 2,
                     .result_types = &type, .result_count = count};
  OK(lw_op_create(point, &state, &sum));
  if (*(Behaviour *)data == YIELD_SUM) values[0] = result_of(sum);
  return *(Behaviour *)data != FAIL;
}

static void adds_yields_or_leaves_no_trace(void) {
  LwModule module = parse(LOOP), before;
  OK(lw_module_clone(module, &before));
  LwOp loop = find(module, "scf.for"), add = find(module, "arith.addi"), wider;
  LwValue two = result_of(add);
  Behaviour fail = FAIL, forget = FORGET, sum = YIELD_SUM;
  char original[sizeof text] = "";
  OK(lw_module_print(module, 0, append, original));
  FAILS(CALLBACK_FAILED, lw_scf_replace_loop_with_new_yields(loop, &two, 1, yields, &fail, &wider));
  FAILS(INVALID_ARGUMENT, lw_scf_replace_loop_with_new_yields(loop, &two, 1, yields, &forget, &wider));
  FAILS(INVALID_ARGUMENT, lw_scf_replace_loop_with_new_yields(add, &two, 1, yields, &sum, &wider));
  FAILS(INVALID_ARGUMENT, lw_scf_replace_loop_with_new_yields(loop, &two, 1, yields, &sum, NULL));
  SAYS(original, lw_module_print, module, 0);

  OK(lw_scf_replace_loop_keeping_init_uses(loop, &two, 1, yields, &sum, &wider));
  OK(lw_module_run_pipeline(module, "scf-for-loop-unroll{factor=2},dce"));
  OK(lw_check(before, module));
  FAILS(INVALID_ARGUMENT, lw_module_run_pipeline(module, "no-such-pass"));
  OK(lw_module_destroy(module));

  OK(lw_module_clone(before, &module));
  two = result_of(find(module, "arith.addi"));
  OK(lw_scf_replace_loop_with_new_yields(find(module, "scf.for"), &two, 1, yields, &sum, &wider));
  FAILS(COUNTEREXAMPLE, lw_check(before, module));
  OK(lw_module_destroy(module));
  OK(lw_module_destroy(before));
}

static void runs_on_arguments(void) {
  LwModule module = parse("func.func @at(%m: memref<?xf32>, %i: index) -> f32 {\n"
                          "  %x = memref.load %m[%i] : memref<?xf32>\n"
                          "  return %x : f32\n}");
  const char *inside[] = {"[0.5, 1.5]", "1"}, *outside[] = {"[0.5]", "1"};
  SAYS("1.5\n", lw_module_run, module, "at", inside, 2, 0);
  FAILS(UNDEFINED_BEHAVIOUR, lw_module_run(module, "at", outside, 2, 0, append, text));
  FAILS(INVALID_ARGUMENT, lw_module_run(module, "at", inside, 1, 0, append, text));
  OK(lw_module_destroy(module));
  module = parse(LOOP);
  FAILS(INCONCLUSIVE, lw_module_run(module, NULL, NULL, 0, 1, append, text));
  OK(lw_module_destroy(module));
}

static void refuses_bad_handles_and_pointers(void) {
  LwModule module = parse(LOOP), other = parse(LOOP), none;
  LwOp add = find(module, "arith.addi"), forged = {module, 12345};
  LwValue ours = result_of(add), theirs = result_of(find(other, "arith.addi"));
  size_t count;
  FAILS(INVALID_ARGUMENT, lw_op_erase((LwOp){0}));
  FAILS(INVALID_ARGUMENT, lw_value_replace_all_uses_with(ours, (LwValue){0}));
  FAILS(FOREIGN_HANDLE, lw_value_replace_all_uses_with(ours, theirs));
  FAILS(STALE_HANDLE, lw_op_erase(forged));
  FAILS(STALE_HANDLE, lw_type_print((LwType){module, 12345}, append, text));
  FAILS(STALE_HANDLE, lw_location_print((LwLocation){module, UINT64_MAX}, append, text));
  FAILS(INVALID_ARGUMENT, lw_op_operands(add, NULL, 2, &count));
  FAILS(INVALID_ARGUMENT, lw_op_walk(add, false, NULL, NULL));
  FAILS(CALLBACK_FAILED, lw_module_print(module, 0, refuse, NULL));
  FAILS(INVALID_ARGUMENT, lw_module_parse("\xff", 1, &none));
  FAILS(INVALID_ARGUMENT, lw_module_parse_file(NULL, &none));
  FAILS(INVALID_IR, lw_module_parse_file("no such file.mlir", &none));
  FAILS(INVALID_IR, lw_module_parse("\n  %x = oops", 12, &none));
  EXPECT(strstr(lw_last_error(), ":2:8: error:"));
  OK(lw_module_destroy(module));
  FAILS(STALE_HANDLE, lw_op_erase(add));
  FAILS(STALE_HANDLE, lw_module_destroy(module));
  OK(lw_module_destroy(other));
}

int main(void) {
  reads_and_replaces_uses();
  builds_blocks_and_branches();
  makes_and_reads_locations();
  adds_yields_or_leaves_no_trace();
  runs_on_arguments();
  refuses_bad_handles_and_pointers();
  puts("c: 6 passed, 0 failed");
  return 0;
}
