// Makes a loop count its trips, checks that its old result is the same, and prints it.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loopwright.h"

#define TRY(call)                               \
  do {                                          \
    if ((call) != LW_STATUS_OK) {               \
      fprintf(stderr, "%s\n", lw_last_error()); \
      exit(1);                                  \
    }                                           \
  } while (0)

static const char SOURCE[] =
    "func.func @sum(%n: index) -> index {\n"
    "  %c0 = arith.constant 0 : index\n"
    "  %c1 = arith.constant 1 : index\n"
    "  %r = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %c0) -> index {\n"
    "    %next = arith.addi %acc, %i : index\n"
    "    scf.yield %next : index\n"
    "  }\n"
    "  return %r : index\n"
    "}\n";

static bool write_to(const char *text, size_t length, void *file) {
  return fwrite(text, 1, length, file) == length;
}

static bool find_loop(LwOp op, void *found) {
  bool is_loop;
  TRY(lw_op_is(op, "scf.for", &is_loop));
  if (is_loop) *(LwOp *)found = op;
  return !is_loop;
}

// Yields the new iter_arg plus the value in `one`.
static bool increment(LwInsertionPoint point, const LwValue *arguments, LwValue *yields,
                      size_t count, void *one) {
  LwValue operands[] = {arguments[0], *(LwValue *)one};
  LwType type;
  LwOp add;
  TRY(lw_value_type(arguments[0], &type));
  LwOpState state = {.name = "arith.addi",
                     .operands = operands,
                     .operand_count = 2,
                     .result_types = &type,
                     .result_count = 1};
  return lw_op_create(point, &state, &add) == LW_STATUS_OK &&
         lw_op_results(add, yields, count, &count) == LW_STATUS_OK;
}

int main(void) {
  LwModule module, before;
  TRY(lw_module_parse(SOURCE, strlen(SOURCE), &module));
  TRY(lw_module_clone(module, &before));

  LwOp root, loop = {0}, counting;
  TRY(lw_module_operation(module, &root));
  TRY(lw_op_walk(root, false, find_loop, &loop));

  LwValue bounds[3];
  size_t count;
  TRY(lw_op_operands(loop, bounds, 3, &count));
  TRY(lw_scf_replace_loop_with_new_yields(loop, &bounds[0], 1, increment, &bounds[2], &counting));
  TRY(lw_op_erase(loop));

  TRY(lw_check(before, module));
  TRY(lw_module_print(module, 0, write_to, stdout));
  const char *arguments[] = {"5"};
  TRY(lw_module_run(module, "sum", arguments, 1, 0, write_to, stdout));

  TRY(lw_module_destroy(before));
  TRY(lw_module_destroy(module));
  return 0;
}
