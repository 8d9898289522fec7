#include "base/memory.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/poison.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SMALL_ALIGNMENT = 16,
    GUARD_BYTES = ISN_POISONS ? 16 : 0, /* after each piece of a region */
    FIRST_BLOCK_BYTES = 2048,
    LARGEST_BLOCK_BYTES = 65536,
    FIRST_ARRAY_CAPACITY = 4,
    HUGE_PAGE_BYTES = 2 << 20
};

/* A block's memory follows its header, ISN_ALIGNMENT bytes in. */
struct isn_region_block {
    struct isn_region_block *next;
    size_t bytes;
};

static void *out_of_memory(size_t size) {
    isn_error_set("out of memory for %zu bytes", size);
    return NULL;
}

/* Huge pages halve the time to pack a large model's weights, and spare the TLB as it runs. */
static void *allocate_from_system(size_t size) {
#if defined(MADV_HUGEPAGE)
    void *memory;
    if (size >= HUGE_PAGE_BYTES && posix_memalign(&memory, HUGE_PAGE_BYTES, size) == 0) {
        madvise(memory, size / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
        return memory;
    }
#endif
    return aligned_alloc(ISN_ALIGNMENT, size);
}

void *isn_allocate(const isonn_allocator *allocator, size_t size) {
    if (size > PTRDIFF_MAX - ISN_ALIGNMENT)
        return out_of_memory(size);
    const size_t rounded = isn_round_up(ISN_MAX(size, 1), ISN_ALIGNMENT);
    void *memory = allocator ? allocator->allocate(allocator->user, rounded, ISN_ALIGNMENT)
                             : allocate_from_system(rounded);
    return memory ? memory : out_of_memory(size);
}

void *isn_allocate_zeroed(const isonn_allocator *allocator, size_t count, size_t size) {
    size_t bytes;
    if (!isn_mul_size(count, size, &bytes))
        return out_of_memory(SIZE_MAX);
    void *memory = isn_allocate(allocator, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void isn_release(const isonn_allocator *allocator, void *memory) {
    if (!allocator)
        free(memory);
    else if (memory)
        allocator->release(allocator->user, memory);
}

static unsigned char *add_block(isn_region *region, size_t size) {
    size_t bytes;
    if (!isn_add_size(size, ISN_ALIGNMENT, &bytes))
        return out_of_memory(size);
    struct isn_region_block *block = isn_allocate(region->allocator, bytes);
    if (!block)
        return NULL;
    *block = (struct isn_region_block){region->blocks, isn_round_up(bytes, ISN_ALIGNMENT)};
    ISN_POISON(block + 1, block->bytes - sizeof *block);
    region->blocks = block;
    region->bytes += bytes;
    return (unsigned char *)block + ISN_ALIGNMENT;
}

/* The system's memory costs nothing until it is touched, so a large block's unused end is free. */
static size_t next_block_bytes(const isn_region *region, size_t size) {
    if (region->may_grow_large && !region->allocator && size < PTRDIFF_MAX / 8 &&
        region->bytes + size >= HUGE_PAGE_BYTES / 2)
        return isn_round_up(ISN_MAX(region->bytes, 4 * size), HUGE_PAGE_BYTES);
    return ISN_MIN(ISN_MAX(region->bytes, FIRST_BLOCK_BYTES), (size_t)LARGEST_BLOCK_BYTES);
}

static void *carve(isn_region *region, size_t size, size_t alignment) {
    const size_t block_bytes = next_block_bytes(region, size);
    if (size > block_bytes / 4)
        return add_block(region, size);
    size_t skip = (size_t)(-(uintptr_t)region->next) & (alignment - 1);
    if (!region->next || skip + size > region->remaining) {
        unsigned char *memory = add_block(region, block_bytes);
        if (!memory)
            return NULL;
        region->next = memory;
        region->remaining = block_bytes;
        skip = 0;
    }
    void *memory = region->next + skip;
    region->next += skip + size;
    region->remaining -= skip + size;
    return memory;
}

static void *take(isn_region *region, size_t size, size_t alignment) {
    void *memory =
        size <= PTRDIFF_MAX ? carve(region, size + GUARD_BYTES, alignment) : out_of_memory(size);
    ISN_UNPOISON(memory, memory ? size : 0);
    return memory;
}

void *isn_region_array(isn_region *region, size_t count, size_t size) {
    size_t bytes;
    if (!isn_mul_size(count, size, &bytes))
        return out_of_memory(SIZE_MAX);
    void *memory = take(region, bytes, SMALL_ALIGNMENT);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *isn_region_buffer(isn_region *region, size_t size) {
    return take(region, size, ISN_ALIGNMENT);
}

void *isn_region_copy(isn_region *region, const void *data, size_t size) {
    void *memory = take(region, size, SMALL_ALIGNMENT);
    return memory && size ? memcpy(memory, data, size) : memory;
}

char *isn_region_string(isn_region *region, const char *text, size_t length) {
    char *copy = isn_region_array(region, length + 1, 1);
    return copy && length ? memcpy(copy, text, length) : copy;
}

/* The capacity is not stored: it is the count, rounded up to a power of two. */
void *isn_region_grow(isn_region *region, void *array, size_t count, size_t size) {
    const bool is_full = count == 0 || (count >= FIRST_ARRAY_CAPACITY && !(count & (count - 1)));
    if (!is_full)
        return array;
    void *larger = isn_region_array(region, count ? 2 * count : FIRST_ARRAY_CAPACITY, size);
    return larger && count ? memcpy(larger, array, count * size) : larger;
}

void isn_region_clear(isn_region *region) {
    for (struct isn_region_block *block = region->blocks, *next; block; block = next) {
        next = block->next;
        ISN_UNPOISON(block, block->bytes);
        isn_release(region->allocator, block);
    }
    *region =
        (isn_region){.allocator = region->allocator, .may_grow_large = region->may_grow_large};
}
