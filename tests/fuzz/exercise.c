#include "fuzz/exercise.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "ir/type.h"
#include "isonn/compile.h"
#include "isonn/quantize.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PORTS = 64,
    MAX_PORT_BYTES = 16 << 20,
    DIGESTED_BYTES = 512, /* at each end of an output */
    FREE_DIMENSION = 2
};

void fuzz_touch(const void *data, size_t size) {
    const volatile unsigned char *bytes = data;
    if (size > 0)
        (void)(bytes[0] + bytes[size / 2] + bytes[size - 1]);
}

static void touch_text(const char *text) {
    if (text)
        fuzz_touch(text, strlen(text));
}

static void touch_info(const isonn_tensor_info *info) {
    touch_text(info->name);
    fuzz_touch(info->scales, info->scale_count * sizeof *info->scales);
    fuzz_touch(info->zero_points, info->scale_count * sizeof *info->zero_points);
    fuzz_touch(info->data, info->data ? info->bytes : 0);
}

void fuzz_inspect(const isonn_model *model) {
    isonn_tensor_info info = {sizeof info};
    for (size_t i = 0; isonn_model_input_info(model, i, &info) == ISONN_OK; i++)
        touch_info(&info);
    for (size_t i = 0; isonn_model_output_info(model, i, &info) == ISONN_OK; i++)
        touch_info(&info);
    for (size_t i = 0; isonn_model_tensor_info(model, i, &info) == ISONN_OK; i++)
        touch_info(&info);
    isonn_metadata metadata = {sizeof metadata};
    for (size_t i = 0; isonn_model_metadata(model, i, &metadata) == ISONN_OK; i++) {
        touch_text(metadata.name);
        fuzz_touch(metadata.data, metadata.size);
    }
    isonn_signature_info signature = {sizeof signature};
    for (size_t i = 0; isonn_model_signature_info(model, i, &signature) == ISONN_OK; i++) {
        touch_text(signature.name);
        for (size_t j = 0; j < signature.input_count; j++)
            touch_text(signature.input_names[j]);
        for (size_t j = 0; j < signature.output_count; j++)
            touch_text(signature.output_names[j]);
    }
}

/* Ports are bound to blocks of their exact size, where a sanitizer sees a byte too many. */
typedef struct ports {
    void *blocks[MAX_PORTS];
    size_t count;
    int fresh_byte; /* differs between back ends, so that an output left unwritten does too */
} ports;

static isonn_status bind(isonn_execution *execution, bool is_output, size_t index, size_t bytes,
                         ports *bound) {
    void **block = &bound->blocks[bound->count];
    ISN_REQUIRE(bound->count < MAX_PORTS && bytes <= MAX_PORT_BYTES &&
                    posix_memalign(block, ISN_ALIGNMENT, bytes) == 0,
                ISONN_ERROR_LIMIT, "the ports are too many or too large to try");
    bound->count++;
    memset(*block, bound->fresh_byte, bytes);
    const isonn_buffer buffer = {sizeof buffer, *block, bytes};
    return (is_output ? isonn_bind_output : isonn_bind_input)(execution, index, &buffer);
}

static isonn_status open_input(isonn_execution *execution, size_t index, ports *bound) {
    isonn_tensor_info info = {sizeof info};
    ISN_TRY(isonn_input_info(execution, index, &info));
    if (info.rank == ISONN_UNKNOWN)
        info = (isonn_tensor_info){sizeof info, .rank = 1, .shape = {ISONN_UNKNOWN}};
    for (int axis = 0; axis < info.rank; axis++)
        info.shape[axis] = info.shape[axis] == ISONN_UNKNOWN ? FREE_DIMENSION : info.shape[axis];
    ISN_TRY(isonn_set_input_shape(execution, index, info.rank, info.shape));
    ISN_TRY(isonn_input_info(execution, index, &info));
    return bind(execution, false, index, info.bytes, bound);
}

static isonn_status open_ports(isonn_execution *execution, ports *bound) {
    for (size_t i = 0; i < isonn_input_count(execution); i++)
        ISN_TRY(open_input(execution, i, bound));
    ISN_TRY(isonn_prepare(execution));
    isonn_tensor_info info = {sizeof info};
    for (size_t i = 0; isonn_output_info(execution, i, &info) == ISONN_OK; i++)
        if (info.bytes > 0)
            ISN_TRY(bind(execution, true, i, info.bytes, bound));
    return ISONN_OK;
}

static void fill(const isonn_tensor_info *info, void *data, size_t skipped, bool is_extreme) {
    static const double tame[] = {1, 0, 2, 1, 1};
    static const double extreme[] = {-INFINITY, INFINITY, -1, NAN, FLT_MAX, 0, INT32_MIN};
    const isonn_type type = info->type == ISONN_COMPLEX64 ? ISONN_FLOAT32 : info->type;
    const size_t count = info->bytes / isn_type_size(type);
    /* Past whole periods of both lists, copying is much quicker. */
    const size_t stored = ISN_MIN(count, 2 * ISN_COUNT_OF(tame) * ISN_COUNT_OF(extreme));
    memset(data, 0, info->bytes);
    for (size_t i = 0; i < stored; i++)
        isn_store_real(type, data, i,
                       is_extreme ? extreme[(i + skipped) % ISN_COUNT_OF(extreme)]
                                  : tame[(i + skipped) % ISN_COUNT_OF(tame)]);
    /* Quantized values are no indices, so they may be any. */
    for (size_t i = 0; !is_extreme && info->scale_count > 0 && i < stored * isn_type_size(type);
         i++)
        ((uint8_t *)data)[i] = (uint8_t)((i + skipped) * (i + skipped) * 37 + 11);
    for (size_t done = stored * isn_type_size(type); done < info->bytes; done *= 2)
        memcpy((char *)data + done, data, ISN_MIN(done, info->bytes - done));
}

static isonn_status run_once(isonn_execution *execution, const ports *bound, bool is_extreme,
                             bool is_started) {
    isonn_tensor_info info = {sizeof info};
    for (size_t i = 0; i < bound->count && isonn_input_info(execution, i, &info) == ISONN_OK; i++)
        fill(&info, bound->blocks[i], i, is_extreme);
    if (!is_started)
        return isonn_run(execution);
    ISN_TRY(isonn_start(execution, NULL, NULL));
    return isonn_wait(execution, ISONN_FOREVER);
}

static isonn_status use(isonn_execution *execution, const fuzz_plan *plan, ports *bound,
                        uint64_t *digest) {
    ISN_TRY(open_ports(execution, bound));
    ISN_TRY(run_once(execution, bound, false, plan->threads > 1));
    isonn_tensor_info info = {sizeof info};
    for (size_t i = 0; isonn_output_info(execution, i, &info) == ISONN_OK; i++) {
        const void *data;
        ISN_TRY(isonn_output_data(execution, i, &data));
        fuzz_touch(data, info.bytes);
        /* The last byte of 4-bit values may be half unwritten. */
        const size_t whole = info.bytes - (info.bytes > 0 && isn_type_bits(info.type) < 8);
        const size_t part = ISN_MIN(whole, (size_t)DIGESTED_BYTES);
        *digest = isn_hash(*digest, data, part);
        if (whole > part)
            *digest = isn_hash(*digest, (const char *)data + whole - part, part);
    }
    if (plan->tries_extremes)
        (void)run_once(execution, bound, true, false);
    return ISONN_OK;
}

static isonn_status generate_code(isonn_model *model, uint64_t *digest) {
    isonn_code *code = NULL;
    isonn_code_info info = {sizeof info};
    ISN_TRY(isonn_compile(model, NULL, &code));
    const isonn_status status = isonn_code_describe(code, &info);
    for (size_t i = 0; i < info.file_count; i++)
        *digest = isn_hash(*digest, info.file_texts[i], strlen(info.file_texts[i]));
    isonn_code_release(code);
    return status;
}

static isonn_status convert(isonn_model *model, uint64_t *digest) {
    isonn_tflite *tflite = NULL;
    isonn_tflite_info info = {sizeof info};
    ISN_TRY(isonn_convert(model, NULL, &tflite));
    const isonn_status status = isonn_tflite_describe(tflite, &info);
    *digest = isn_hash(*digest, info.data, info.size);
    isonn_tflite_release(tflite);
    return status;
}

isonn_status fuzz_run(isonn_model *model, const fuzz_plan *plan, uint64_t *digest) {
    *digest = ISN_HASH_START;
    if (strcmp(plan->backend, "c") == 0)
        return generate_code(model, digest);
    if (strcmp(plan->backend, "tflite") == 0)
        return convert(model, digest);
    const isonn_program_options options = {sizeof options, plan->backend, plan->isa, plan->threads,
                                           ISONN_NEVER_SPIN};
    const isonn_execution_options limited = {sizeof limited, .timeout_ns = plan->timeout_ns};
    isonn_program *program = NULL;
    isonn_execution *execution = NULL;
    ports bound = {.fresh_byte = plan->backend[0]};
    isonn_status status = isonn_program_create(model, &options, &program);
    if (status == ISONN_OK)
        status = isonn_execution_create(program, &limited, &execution);
    if (status == ISONN_OK)
        status = use(execution, plan, &bound, digest);
    isonn_execution_release(execution);
    isonn_program_release(program);
    while (bound.count > 0)
        free(bound.blocks[--bound.count]);
    return status;
}
