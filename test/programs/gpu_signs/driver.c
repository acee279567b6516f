/* Stands in for a vendor's library, under whatever name it is given. */
int cuInit(void) { return 0; }
int hipLaunchKernel(void) { return 0; }
int zeCommandListAppendLaunchKernel(void) { return 0; }
