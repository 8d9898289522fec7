#include "backends/opencl/lower/constants.h"

#include "base/half.h"
#include "base/hash.h"

#include <string.h>

#define MAX_LAYOUT_BYTES 256

/* Compared as bytes, so it is zeroed before it is filled. */
typedef struct constant_key {
    const void *data;
    const float *scales;
    const int32_t *zero_points;
    size_t elements, type;
    unsigned char layout[MAX_LAYOUT_BYTES];
} constant_key;

static size_t make_key(const isn_cl_recipe *recipe, constant_key *key) {
    const isn_tensor *tensor = recipe->tensor;
    memset(key, 0, sizeof *key);
    key->data = tensor->data;
    key->scales = tensor->quant.scales;
    key->zero_points = tensor->quant.zero_points;
    key->elements = isn_tensor_elements(tensor);
    key->type = tensor->type;
    if (recipe->layout_size)
        memcpy(key->layout, recipe->layout, recipe->layout_size);
    return offsetof(constant_key, layout) + recipe->layout_size;
}

static isn_cl_constant **bucket_of(isn_cl_backend *backend, const constant_key *key) {
    return &backend->constants[isn_hash(ISN_HASH_START, &key->data, sizeof key->data) %
                               ISN_CL_CONSTANT_BUCKETS];
}

isn_cl_constant *isn_cl_find_constant(isn_cl_lowering *lowering, const isn_cl_recipe *recipe) {
    if (!lowering->partition->is_lasting[recipe->tensor->id])
        return NULL;
    constant_key key;
    const size_t size = make_key(recipe, &key);
    isn_cl_constant *constant = *bucket_of(lowering->backend, &key);
    while (constant && (constant->key_size != size || memcmp(constant->key, &key, size) != 0))
        constant = constant->next;
    return constant;
}

static isn_cl_constant *create(isn_cl_lowering *lowering, isn_region *region, isn_bytes data) {
    if (lowering->status != ISONN_OK)
        return NULL;
    isn_cl_constant *constant = ISN_REGION_NEW(region, isn_cl_constant, 1);
    if (!isn_cl_keep(lowering, constant ? isn_cl_buffer_create(lowering->backend->device, data.data,
                                                               data.size, &constant->value.constant)
                                        : ISONN_ERROR_MEMORY) ||
        !constant)
        return NULL;
    constant->value.bytes = data.size;
    return constant;
}

static isn_cl_constant *create_for_plan(isn_cl_lowering *lowering, isn_bytes data) {
    isn_cl_plan *plan = lowering->plan;
    cl_mem *buffers =
        isn_region_grow(lowering->region, plan->constants, plan->constant_count, sizeof *buffers);
    if (!buffers) {
        isn_cl_keep(lowering, ISONN_ERROR_MEMORY);
        return NULL;
    }
    plan->constants = buffers;
    isn_cl_constant *constant = create(lowering, lowering->region, data);
    if (constant)
        buffers[plan->constant_count++] = constant->value.constant;
    return constant;
}

isn_cl_constant *isn_cl_keep_constant(isn_cl_lowering *lowering, const isn_cl_recipe *recipe,
                                      isn_bytes data, const int64_t *sums, size_t sum_count) {
    const bool is_lasting = lowering->partition->is_lasting[recipe->tensor->id];
    isn_region *region = is_lasting ? &lowering->backend->region : lowering->region;
    constant_key key;
    const size_t key_size = make_key(recipe, &key);
    const void *kept_key = isn_region_copy(region, &key, key_size);
    const int64_t *kept_sums =
        sums ? isn_region_copy(region, sums, sum_count * sizeof *sums) : NULL;
    if (!isn_cl_keep(lowering, kept_key && (kept_sums || !sums) ? ISONN_OK : ISONN_ERROR_MEMORY))
        return NULL;
    isn_cl_constant *constant =
        is_lasting ? create(lowering, region, data) : create_for_plan(lowering, data);
    if (!constant)
        return NULL;
    constant->sums = kept_sums;
    if (is_lasting) {
        isn_cl_constant **bucket = bucket_of(lowering->backend, &key);
        constant->key = kept_key;
        constant->key_size = key_size;
        constant->next = *bucket;
        *bucket = constant;
        isn_module_evict(lowering->partition->graph->module, recipe->tensor);
    }
    return constant;
}

isn_cl_value *isn_cl_upload(isn_cl_lowering *lowering, const void *data, size_t size) {
    isn_cl_constant *constant = create_for_plan(lowering, (isn_bytes){data, size});
    return constant ? &constant->value : NULL;
}

isn_cl_value *isn_cl_upload_tensor(isn_cl_lowering *lowering, const isn_tensor *tensor) {
    const size_t element_bytes = isn_cl_element_bytes(lowering->backend, tensor->type);
    const isn_cl_recipe recipe = {tensor, &element_bytes, sizeof element_bytes};
    isn_cl_constant *constant = isn_cl_find_constant(lowering, &recipe);
    if (constant)
        return &constant->value;
    const size_t count = isn_tensor_elements(tensor);
    isn_bytes data = {tensor->data, count * element_bytes};
    uint16_t *halves = NULL;
    if (data.size != isn_tensor_bytes(tensor)) {
        data.data = halves = isn_cl_allocate(lowering, count, sizeof *halves);
        for (size_t i = 0; halves && i < count; i++)
            halves[i] = isn_half_from_float((float)isn_load_real(tensor->type, tensor->data, i));
    }
    constant = isn_cl_keep_constant(lowering, &recipe, data, NULL, 0);
    isn_cl_release(lowering, halves);
    return constant ? &constant->value : NULL;
}

void isn_cl_release_constants(isn_cl_backend *backend) {
    for (size_t i = 0; i < ISN_CL_CONSTANT_BUCKETS; i++)
        for (const isn_cl_constant *kept = backend->constants[i]; kept; kept = kept->next)
            isn_cl.clReleaseMemObject(kept->value.constant);
    isn_region_clear(&backend->region);
}
