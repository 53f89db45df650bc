#pragma once

extern double stopwatch_ms;

double thread_cpu_ms();
