{
  'target_defaults': {
    'include_dirs': ['src'],
    'defines': ['NAPI_VERSION=8'],
    'cflags': ['-fvisibility=hidden', '-Wall', '-Wextra'],
    'cflags_c': ['-std=gnu11'],
    'xcode_settings': {
      'GCC_C_LANGUAGE_STANDARD': 'gnu11',
      'GCC_SYMBOLS_PRIVATE_EXTERN': 'YES',
    },
  },
  'includes': ['src/reader/reader.gypi'],
}
