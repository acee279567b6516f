/* Adds lines of "COLUMN FROM TO AMOUNT" from a file to a grid, and writes that to stdout. Usage: grid ORIGIN UNIT FILE
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../cshim/intervals/grid.c"

int main(int argc, char **argv) {
  static struct goipm_grid grid;
  goipm_grid = &grid;
  grid.origin = strtoull(argv[1], NULL, 10);
  grid.unit = strtoull(argv[2], NULL, 10);
  FILE *file = fopen(argv[3], "r");
  for (uint64_t column, from, to, amount;
       fscanf(file, "%" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64, &column, &from, &to, &amount) == 4;) {
    if (column == GOIPM_COLUMN_MEMORY) {
      goipm_grid_note_memory(to, amount);
    } else {
      goipm_grid_spread(column, from, to, amount);
    }
  }
  fwrite(&grid, sizeof grid, 1, stdout);
}
