/* libFuzzer's way into the weighing and the formatter. */

#include "made_up.h"

int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  wp_record record = record_from_bytes(bytes, size);
  wp_record_destroy(&record);
  return 0;
}
