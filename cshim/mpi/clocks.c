#include "job.h"

void align_clocks(MPI_Comm ours) { (void)ours; }
