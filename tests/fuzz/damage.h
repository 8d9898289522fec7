/* Damage that gets past a format's framing, where blind changes are nearly all refused at once. */
#ifndef TESTS_FUZZ_DAMAGE_H
#define TESTS_FUZZ_DAMAGE_H

#include "support/random.h"

#include <stddef.h>

/* Changes a number of a FlatBuffer, a field of an ONNX model, or a byte of anything else. Returns
 * the new size, which is at most `capacity`. */
size_t fuzz_damage_structure(test_random *random, uint8_t *data, size_t size, size_t capacity);

/* Cuts the file short or changes a few bytes, as a bad download would. Returns the new size. */
size_t fuzz_damage_blindly(test_random *random, uint8_t *data, size_t size);

#endif
