/* Reads .eh_frame, as the Linux Standard Base and section 6.4 of DWARF 4 describe it. Nothing is read before the kernel
   has said that it can be, and whatever is not understood ends the path. */
#include "rules.h"

#include <string.h>

enum { RBP = 6, RSP = 7, RETURN_COLUMN = 16 };
enum { UDATA4 = 0x03, SDATA4 = 0x0b, PC_RELATIVE = 0x10, TABLE_RELATIVE = 0x30 };
enum { OP_DEREF = 0x06, OP_FROM_RBP = 0x70 + RBP };

struct bytes {
  uintptr_t next, end;
  bool bad;
};

static struct bytes take(struct bytes *from, uint64_t size) {
  if (from->bad || size > from->end - from->next) {
    from->bad = true;
    return *from;
  }
  from->next += size;
  return (struct bytes){from->next - size, from->next, false};
}

static uint64_t fixed(struct bytes *from, size_t size) {
  uint64_t value = 0;
  struct bytes part = take(from, size);
  if (!part.bad) memcpy(&value, (const void *)part.next, size);
  return value;
}

static uint64_t leb128(struct bytes *from, bool with_sign) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    uint64_t byte = fixed(from, 1);
    value |= (byte & 0x7f) << shift;
    if (!(byte & 0x80)) return with_sign && byte & 0x40 && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
  }
  from->bad = true;
  return 0;
}

static uint64_t uleb(struct bytes *from) { return leb128(from, false); }
static uint64_t sleb(struct bytes *from) { return leb128(from, true); }

static uint64_t encoded(struct bytes *from, unsigned encoding) {
  if ((encoding & 15) == SDATA4) return (int32_t)fixed(from, 4);
  from->bad |= (encoding & 7) != 0 && (encoding & 7) != UDATA4 && (encoding & 7) != 4;
  return fixed(from, (encoding & 7) == UDATA4 ? 4 : 8);
}

static struct bytes bytes_at(uintptr_t start, size_t size) {
  return (struct bytes){start, start + size, !all_readable(start, size)};
}

/* ---- Finding a function's entry ---- */

static struct bytes record_at(uintptr_t start) {
  enum { LONGEST = 1 << 24 };
  struct bytes head = bytes_at(start, 4);
  uint64_t size = fixed(&head, 4);
  return head.bad || size > LONGEST ? (struct bytes){.bad = true} : bytes_at(start + 4, size);
}

/* The last entry that begins at or before the address. */
static struct bytes search_table(uintptr_t table, uintptr_t address) {
  struct bytes head = bytes_at(table, 20);
  uint64_t version = fixed(&head, 1), frames = fixed(&head, 1), counted = fixed(&head, 1), listed = fixed(&head, 1);
  encoded(&head, frames);
  uintptr_t found = 0, low = 0, high = encoded(&head, counted);
  if (head.bad || version != 1 || counted != UDATA4 || listed != (TABLE_RELATIVE | SDATA4)) high = 0;
  while (low < high) {
    uintptr_t middle = (low + high) / 2;
    struct bytes row = bytes_at(head.next + 8 * middle, 8);
    uintptr_t start = table + encoded(&row, SDATA4), entry = table + encoded(&row, SDATA4);
    if (row.bad) return row;
    if (start <= address) {
      found = entry;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return record_at(found);
}

/* A common information entry. */
struct common {
  uint64_t code_factor, data_factor;
  unsigned encoding;
  bool augmented, signal;
  struct bytes program;
};

static struct common read_common(struct bytes from) {
  struct common common = {0};
  uint64_t id = fixed(&from, 4), version = fixed(&from, 1);
  struct bytes letters = from;
  while (fixed(&from, 1)) continue;
  common.code_factor = uleb(&from);
  common.data_factor = sleb(&from);
  from.bad |= id != 0 || (version != 1 && version != 3) || fixed(&from, 1) != RETURN_COLUMN;
  uint64_t letter = fixed(&letters, 1);
  common.augmented = letter == 'z';
  struct bytes data = take(&from, common.augmented ? uleb(&from) : 0);
  for (data.bad |= letter && !common.augmented; letter && !data.bad; letter = fixed(&letters, 1)) {
    if (letter == 'R') common.encoding = fixed(&data, 1);
    if (letter == 'L') fixed(&data, 1);
    if (letter == 'P') encoded(&data, fixed(&data, 1));
    common.signal |= letter == 'S';
    data.bad |= !strchr("zRLPS", (int)letter);
  }
  from.bad |= data.bad;
  common.program = from;
  return common;
}

/* ---- Running its instructions ---- */

struct row {
  enum frame_rule frame;
  enum bp_rule bp;
  enum { ELSEWHERE, BELOW_FRAME, NOWHERE } return_address;
  int64_t frame_offset, bp_offset;
};

struct machine {
  const struct common *common;
  uintptr_t location;
  struct row row, initial, remembered[8];
  unsigned depth;
};

static void save(struct row *row, uint64_t column, enum bp_rule how, int64_t offset) {
  if (column == RETURN_COLUMN) row->return_address = how == BP_AT_FRAME && offset == -8 ? BELOW_FRAME : ELSEWHERE;
  if (column != RBP) return;
  row->bp = how;
  row->bp_offset = offset;
}

static void restore(struct machine *m, uint64_t column) {
  if (column == RETURN_COLUMN) m->row.return_address = m->initial.return_address;
  if (column == RBP) save(&m->row, RBP, m->initial.bp, m->initial.bp_offset);
}

static enum frame_rule from_register(uint64_t column) {
  return column == RSP ? FROM_SP : column == RBP ? FROM_BP : UNKNOWN_FRAME;
}

/* Whether an expression is rbp plus an offset, or with deref what lies there. */
static bool is_from_bp(struct bytes *from, bool deref, int64_t *offset) {
  struct bytes code = take(from, uleb(from));
  if (fixed(&code, 1) != OP_FROM_RBP) return false;
  *offset = (int64_t)sleb(&code);
  return (!deref || fixed(&code, 1) == OP_DEREF) && !code.bad && code.next == code.end;
}

/* The names are DWARF's, after DW_CFA_. The first three have an operand in their low bits. */
// clang-format off
enum {
  ADVANCE_LOC = 0x40, OFFSET = 0x80, RESTORE = 0xc0,
  NOP = 0, ADVANCE_LOC1 = 2, ADVANCE_LOC2, ADVANCE_LOC4, OFFSET_EXTENDED, RESTORE_EXTENDED, UNDEFINED, SAME_VALUE,
  REGISTER, REMEMBER_STATE, RESTORE_STATE, DEF_CFA, DEF_CFA_REGISTER, DEF_CFA_OFFSET, DEF_CFA_EXPRESSION, EXPRESSION,
  OFFSET_EXTENDED_SF, DEF_CFA_SF, DEF_CFA_OFFSET_SF, VAL_OFFSET, VAL_OFFSET_SF, VAL_EXPRESSION, GNU_ARGS_SIZE = 0x2e,
};
// clang-format on

static void step(struct machine *m, struct bytes *from) {
  struct row *row = &m->row;
  uint64_t code = fixed(from, 1), operand = code & 0x3f, factor = m->common->data_factor;
  int64_t offset = 0;
  switch (code < ADVANCE_LOC ? code : code - operand) {
    case NOP:
      break;
    case ADVANCE_LOC1 ... ADVANCE_LOC4:
      operand = fixed(from, 1u << (code - ADVANCE_LOC1));
      __attribute__((fallthrough));
    case ADVANCE_LOC:
      m->location += operand * m->common->code_factor;
      break;
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
      operand = uleb(from);
      __attribute__((fallthrough));
    case OFFSET:
      save(row, operand, BP_AT_FRAME, (int64_t)(leb128(from, code == OFFSET_EXTENDED_SF) * factor));
      break;
    case RESTORE_EXTENDED:
      operand = uleb(from);
      __attribute__((fallthrough));
    case RESTORE:
      restore(m, operand);
      break;
    case UNDEFINED:
      save(row, operand = uleb(from), BP_LOST, 0);
      if (operand == RETURN_COLUMN) row->return_address = NOWHERE;
      break;
    case SAME_VALUE:
      save(row, uleb(from), BP_UNCHANGED, 0);
      break;
    case REGISTER:
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
      save(row, uleb(from), BP_LOST, 0);
      __attribute__((fallthrough));
    case GNU_ARGS_SIZE:
      uleb(from);
      break;
    case EXPRESSION:
    case VAL_EXPRESSION: {
      operand = uleb(from);
      bool known = is_from_bp(from, false, &offset) && code == EXPRESSION;
      save(row, operand, known ? BP_AT_BP : BP_LOST, offset);
      break;
    }
    case REMEMBER_STATE:
      from->bad |= m->depth == sizeof m->remembered / sizeof *m->remembered;
      if (!from->bad) m->remembered[m->depth++] = *row;
      break;
    case RESTORE_STATE:
      from->bad |= m->depth == 0;
      if (!from->bad) *row = m->remembered[--m->depth];
      break;
    case DEF_CFA:
    case DEF_CFA_SF:
      row->frame = from_register(uleb(from));
      __attribute__((fallthrough));
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF:
      row->frame_offset = (int64_t)(code == DEF_CFA || code == DEF_CFA_OFFSET ? uleb(from) : sleb(from) * factor);
      break;
    case DEF_CFA_REGISTER:
      operand = uleb(from);
      row->frame = row->frame == THROUGH_BP ? UNKNOWN_FRAME : from_register(operand);
      break;
    case DEF_CFA_EXPRESSION:
      row->frame = is_from_bp(from, true, &row->frame_offset) ? THROUGH_BP : UNKNOWN_FRAME;
      break;
    default:
      from->bad = true;
  }
}

static bool run(struct machine *m, struct bytes program, uintptr_t address) {
  while (!program.bad && program.next < program.end && m->location <= address) step(m, &program);
  return !program.bad;
}

static struct rule read_rule(uintptr_t table, uintptr_t address) {
  const struct rule unknown = {.frame = UNKNOWN_FRAME};
  struct bytes entry = search_table(table, address);
  uintptr_t here = entry.next, back = fixed(&entry, 4);
  if (entry.bad) return unknown;
  struct common common = read_common(record_at(here - back));
  uintptr_t base = common.encoding & PC_RELATIVE ? entry.next : 0, start = base + encoded(&entry, common.encoding);
  if (common.encoding >= 2 * PC_RELATIVE || address - start >= encoded(&entry, common.encoding)) return unknown;
  if (common.signal) return (struct rule){.frame = NO_CALLER};
  if (common.augmented) take(&entry, uleb(&entry));

  struct machine m = {.common = &common, .location = start, .row.frame = UNKNOWN_FRAME};
  if (!run(&m, common.program, address)) return unknown;
  m.initial = m.row;
  if (!run(&m, entry, address)) return unknown;
  if (m.row.return_address == NOWHERE) return (struct rule){.frame = OUTERMOST};
  if (m.row.return_address != BELOW_FRAME || m.row.frame_offset != (int32_t)m.row.frame_offset) return unknown;
  if (m.row.bp_offset != (int16_t)m.row.bp_offset) m.row.bp = BP_LOST;
  return (struct rule){(int32_t)m.row.frame_offset, (int16_t)m.row.bp_offset, m.row.frame, m.row.bp, OF_PROGRAM};
}

/* A call is e8 and 4 bytes, or ff and an operand with 2 in the middle of its first byte. */
static bool follows_call(uintptr_t address) {
  enum { LONGEST = 7, WITH_INDEX = 4, RELATIVE = 5 };
  const uint8_t *end = (const uint8_t *)address;
  if (!all_readable(address - LONGEST, LONGEST + 1)) return false;
  for (int length = 2; length <= LONGEST; length++) {
    const uint8_t *call = end - length;
    int mode = call[1] >> 6, indexed = mode != 3 && (call[1] & 7) == WITH_INDEX;
    int displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && (call[1 + indexed] & 7) == RELATIVE) ? 4 : 0;
    if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 && length == 2 + indexed + displacement) return true;
  }
  return end[-5] == 0xe8;
}

struct rule rule_at(uintptr_t return_address) {
  if (!follows_call(return_address)) return (struct rule){.frame = NO_CALLER};
  const struct image *image = image_at(return_address - 1);
  if (!image || !image->table) return (struct rule){.frame = UNKNOWN_FRAME};
  struct rule rule = read_rule(image->table, return_address - 1);
  rule.owner = image->owner;
  return rule;
}
