// Preloaded, it makes every launch of a kernel succeed and do nothing.
int hipLaunchKernel() { return 0; }
int hipLaunchCooperativeKernel() { return 0; }
int hipModuleLaunchKernel() { return 0; }
int hipGraphLaunch() { return 0; }
