/* Shows AddressSanitizer the borders inside blocks that isonn divides itself. Free in other builds.
 */
#ifndef ISN_BASE_POISON_H
#define ISN_BASE_POISON_H

#include <stddef.h>

#if defined(__SANITIZE_ADDRESS__)
#define ISN_POISONS 1
#elif defined(__has_feature)
#define ISN_POISONS __has_feature(address_sanitizer)
#else
#define ISN_POISONS 0
#endif

#if ISN_POISONS
#include <sanitizer/asan_interface.h>
#define ISN_POISON(memory, size) __asan_poison_memory_region(memory, size)
#define ISN_UNPOISON(memory, size) __asan_unpoison_memory_region(memory, size)
#else
#define ISN_POISON(memory, size) ((void)(memory), (void)(size))
#define ISN_UNPOISON(memory, size) ((void)(memory), (void)(size))
#endif

#endif
