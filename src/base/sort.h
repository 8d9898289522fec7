/* Sorting positions by what they stand for. The order is the same on every platform. */
#ifndef ISN_BASE_SORT_H
#define ISN_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Negative if item a comes before item b, and positive if after. */
typedef int isn_compare(const void *context, uint32_t a, uint32_t b);

/* Sorts `items` in n log n time, keeping the order of equal ones. `spare` holds as many. */
void isn_sort(uint32_t *items, uint32_t *spare, size_t count, isn_compare *compare,
              const void *context);

#endif
