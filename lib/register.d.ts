// Importing this module starts the profiler, with options from the WINDOWPROF_* variables.
export {};
