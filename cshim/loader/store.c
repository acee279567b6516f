/* A launcher may offer both protocols. Only the one that MPI speaks sees a barrier. */
#include "goipm_store.h"

static bool through_pmix;

void goipm_store_open(void) {
  goipm_pmix_open();
  goipm_pmi_open();
}

bool goipm_store_close(int size) {
  through_pmix = goipm_pmix_close();
  bool through_pmi = goipm_pmi_close(size);
  goipm_debug("the launcher's store: %s", through_pmix ? "PMIx" : through_pmi ? "PMI" : "none");
  return through_pmix || through_pmi;
}

bool goipm_store_has(int rank) { return through_pmix ? goipm_pmix_has(rank) : goipm_pmi_has(rank); }

void goipm_store_release(void) { goipm_pmi_withdraw(); }
