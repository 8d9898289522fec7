#include "runtime/value.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/memory.h"

#include <string.h>

isonn_status isn_store_reserve(isn_store *store, isn_supply *supply, size_t bytes) {
    if (store->memory && bytes <= store->capacity)
        return ISONN_OK;
    ISN_REQUIRE(bytes <= PTRDIFF_MAX, ISONN_ERROR_LIMIT,
                "a tensor is too large for this address space");
    isn_store grown = {supply->next, isn_round_up(bytes, ISN_ALIGNMENT), false};
    if (supply->next && grown.capacity <= supply->remaining) {
        supply->next += grown.capacity;
        supply->remaining -= grown.capacity;
    } else {
        /* A tensor that grows a little in each run or round must not allocate in each. */
        grown.capacity = ISN_MAX(grown.capacity, store->capacity + store->capacity / 4);
        grown.memory = isn_allocate(supply->allocator, grown.capacity);
        grown.is_owned = true;
        if (!grown.memory)
            return ISONN_ERROR_MEMORY;
    }
    isn_store_release(store, supply);
    *store = grown;
    return ISONN_OK;
}

void isn_store_release(isn_store *store, const isn_supply *supply) {
    if (store->is_owned)
        isn_release(supply->allocator, store->memory);
    *store = (isn_store){0};
}

isonn_status isn_value_reserve(isn_value *value, isn_supply *supply, const isn_shape *shape,
                               size_t bytes) {
    const bool uses_loan = value->lent && bytes <= value->lent_bytes;
    if (!uses_loan)
        ISN_TRY(isn_store_reserve(&value->store, supply, bytes));
    value->data = uses_loan ? value->lent : value->store.memory;
    value->shape = *shape;
    value->bytes = bytes;
    value->certainty = ISN_VARYING;
    return ISONN_OK;
}

void isn_value_borrow(isn_value *value, const isn_value *source) {
    value->shape = source->shape;
    value->bytes = source->bytes;
    value->data = source->data;
    value->certainty = source->certainty;
}

isonn_status isn_value_copy(isn_value *value, isn_supply *supply, const isn_value *source) {
    ISN_TRY(isn_value_reserve(value, supply, &source->shape, source->bytes));
    memmove(value->data, source->data, source->bytes);
    return ISONN_OK;
}

isonn_status isn_value_append(isn_value *value, isn_supply *supply, const isn_value *source) {
    const size_t bytes = value->bytes + source->bytes;
    if (!value->store.memory || bytes > value->store.capacity) {
        isn_store grown = {.capacity = value->store.capacity};
        ISN_TRY(isn_store_reserve(&grown, supply, bytes));
        if (value->store.memory)
            memcpy(grown.memory, value->store.memory, value->bytes);
        isn_store_release(&value->store, supply);
        value->store = grown;
    }
    value->data = value->store.memory;
    memcpy((unsigned char *)value->data + value->bytes, source->data, source->bytes);
    value->bytes = bytes;
    return ISONN_OK;
}
