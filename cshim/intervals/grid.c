/* Adds to the rows of the process's grid. internal/record/grid does the same in Go. */
#include "grid.h"

enum { HALF = GOIPM_GRID_ROWS / 2, SPINS = 1 << 16 };

struct goipm_grid *goipm_grid;

bool goipm_grid_lock(void) {
  for (int spin = 0; spin < SPINS; spin++) {
    if (!__atomic_load_n(&goipm_grid->busy, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&goipm_grid->busy, 1, __ATOMIC_ACQUIRE))
      return true;
  }
  return false;
}

void goipm_grid_unlock(void) { __atomic_store_n(&goipm_grid->busy, 0, __ATOMIC_RELEASE); }

static uint64_t since_origin(uint64_t tick) { return tick > goipm_grid->origin ? tick - goipm_grid->origin : 0; }

struct goipm_edges goipm_grid_edges(uint64_t tick) {
  uint64_t time = since_origin(tick), width = goipm_grid->unit;
  for (int level = 0; level < GOIPM_GRID_RECENT_LEVEL && time >= width * GOIPM_GRID_ROWS; level++) width *= 2;
  uint64_t from = goipm_grid->origin + time - time % width;
  return (struct goipm_edges){from, from + width};
}

static struct goipm_row merged(const struct goipm_row *pair) {
  struct goipm_row row = pair[0];
  for (int column = 0; column < GOIPM_COLUMN_MEMORY; column++) row.column[column] += pair[1].column[column];
  if (pair[1].column[GOIPM_COLUMN_MEMORY] > row.column[GOIPM_COLUMN_MEMORY])
    row.column[GOIPM_COLUMN_MEMORY] = pair[1].column[GOIPM_COLUMN_MEMORY];
  return row;
}

static void set_stage(uint32_t stage) {
  __atomic_store_n(&goipm_grid->stage, stage, __ATOMIC_RELEASE);
  __atomic_thread_fence(__ATOMIC_RELEASE);
}

static void merge_pairs(struct goipm_grid *grid) {
  uint32_t stage = grid->stage;
  grid->spare = merged(grid->rows);
  for (int row = 0; row < HALF; row++) {
    set_stage(stage + row + 1);
    grid->rows[row] = row == 0 ? grid->spare : merged(&grid->rows[2 * row]);
  }
  set_stage(stage + HALF + 1);
  for (int row = HALF; row < GOIPM_GRID_ROWS; row++) grid->rows[row] = (struct goipm_row){0};
  set_stage(stage + (1 << 16));
}

static uint64_t row_width(void) { return goipm_grid->unit << (goipm_grid->stage >> 16); }

static uint64_t recent_width(void) { return goipm_grid->unit << GOIPM_GRID_RECENT_LEVEL; }

/* Makes the rows reach a time since the origin, and returns the number of the oldest recent one. */
static uint64_t reach(uint64_t time) {
  struct goipm_grid *grid = goipm_grid;
  while (time / GOIPM_GRID_ROWS >= row_width()) merge_pairs(grid);
  uint64_t newest = time / recent_width();
  for (uint64_t n = newest; n > grid->newest && newest - n < GOIPM_GRID_RECENT; n--)
    grid->recent[n % GOIPM_GRID_RECENT] = (struct goipm_row){0};
  if (newest > grid->newest) __atomic_store_n(&grid->newest, newest, __ATOMIC_RELEASE);
  return grid->newest < GOIPM_GRID_RECENT ? 0 : grid->newest + 1 - GOIPM_GRID_RECENT;
}

struct portion {
  enum goipm_column column;
  uint64_t from, to, amount; /* from < to, since the origin */
};

static uint64_t share_before(const struct portion *portion, uint64_t time) {
  if (time <= portion->from) return 0;
  if (time >= portion->to) return portion->amount;
  enum { BITS = 30 }; /* of the fraction. Floating point could trap, and a wider division needs libgcc. */
  uint64_t part = time - portion->from, whole = portion->to - portion->from;
  while (whole >> (63 - BITS)) part /= 2, whole /= 2;
  return (uint64_t)((unsigned __int128)portion->amount * ((part << BITS) / whole) >> BITS);
}

static void spread_over(struct goipm_row *rows, uint64_t count, uint64_t oldest, uint64_t width,
                        const struct portion *portion) {
  uint64_t first = portion->from / width;
  for (uint64_t n = first > oldest ? first : oldest; n * width < portion->to; n++)
    rows[n % count].column[portion->column] +=
        share_before(portion, (n + 1) * width) - share_before(portion, n * width);
}

void goipm_grid_spread(enum goipm_column column, uint64_t from, uint64_t to, uint64_t amount) {
  if (to <= from) to = from + 1;
  struct portion portion = {column, from, to, amount};
  amount -= share_before(&portion, goipm_grid->origin);
  if (amount == 0) return;
  portion = (struct portion){column, since_origin(from), since_origin(to), amount};
  uint64_t oldest = reach(portion.to - 1);
  spread_over(goipm_grid->rows, GOIPM_GRID_ROWS, 0, row_width(), &portion);
  spread_over(goipm_grid->recent, GOIPM_GRID_RECENT, oldest, recent_width(), &portion);
}

static void raise_memory(struct goipm_row *row, uint64_t bytes) {
  if (bytes > row->column[GOIPM_COLUMN_MEMORY]) row->column[GOIPM_COLUMN_MEMORY] = bytes;
}

void goipm_grid_note_memory(uint64_t tick, uint64_t bytes) {
  uint64_t time = since_origin(tick), oldest = reach(time), recent = time / recent_width();
  raise_memory(&goipm_grid->rows[time / row_width()], bytes);
  if (recent >= oldest) raise_memory(&goipm_grid->recent[recent % GOIPM_GRID_RECENT], bytes);
}
