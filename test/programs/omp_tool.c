/* An OMPT tool that prints a line for each parallel region. */
#include <omp-tools.h>
#include <stdio.h>

static void begin(void) { puts("the tool saw a region"); }

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool) {
  ((ompt_set_callback_t)lookup("ompt_set_callback"))(ompt_callback_parallel_begin, begin);
  return 1;
}

static void finalize(ompt_data_t *tool) {}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
  return &tool;
}
