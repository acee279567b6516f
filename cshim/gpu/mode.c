/* IPM_GPU, as runtime/config reads it. Adapters ask before the core has started. */
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

static bool is_word(const char *text, size_t length, const char *word) {
  return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

static bool is_listed(const char *list) {
  bool some = false, listed = false;
  for (size_t length; list += strspn(list, ", "), (length = strcspn(list, ", ")); list += length) {
    if (is_word(list, length, "-gpu") || is_word(list, length, "-all")) return false;
    some |= *list != '-';
    listed |= is_word(list, length, "gpu") || is_word(list, length, "all");
  }
  return listed || !some;
}

enum goipm_gpu_mode goipm_gpu_mode(void) {
  const char *text = getenv("IPM_GPU") ?: "";
  text += strspn(text, " \t\n");
  size_t length = strlen(text);
  while (length > 0 && strchr(" \t\n", text[length - 1])) length--;
  if (goipm_setting_is_on("IPM_OFF") || is_word(text, length, "none")) return GOIPM_GPU_NONE;
  if (is_word(text, length, "kernels")) return GOIPM_GPU_KERNELS;
  return is_listed(getenv("IPM_MODULES") ?: "") ? GOIPM_GPU_SUMMARY : GOIPM_GPU_NONE;
}
