#pragma once

extern double stopwatch_ms;
extern double deleting_ms;  // The part of it in V8's CpuProfile::Delete.

double thread_cpu_ms();
