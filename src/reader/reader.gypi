# The log reader: pure Node-API, and never loaded by the profiled process.
{
  'targets': [
    {
      'target_name': 'windowprof_reader',
      'sources': [
        '../core/index.c',
        '../core/memory.c',
        '../core/names.c',
        '../core/tree.c',
        'binding.c',
        'line.c',
        'scan.c',
        'stacks.c',
      ],
    },
  ],
}
