#include "base/sort.h"

#include "base/checked.h"

#include <string.h>

void isn_sort(uint32_t *items, uint32_t *spare, size_t count, isn_compare *compare,
              const void *context) {
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t begin = 0; begin < count; begin += 2 * run) {
            const size_t middle = ISN_MIN(begin + run, count), end = ISN_MIN(middle + run, count);
            size_t left = begin, right = middle;
            for (size_t next = begin; next < end; next++) {
                const bool takes_left =
                    right == end ||
                    (left < middle && compare(context, items[left], items[right]) <= 0);
                spare[next] = items[takes_left ? left++ : right++];
            }
        }
        memcpy(items, spare, count * sizeof *items);
    }
}
