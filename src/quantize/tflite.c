/* The public object, and isonn_convert(). */
#include "quantize/draft.h"

isonn_status isn_tflite_create(isonn_model *model, isonn_tflite **tflite) {
    const isonn_allocator *allocator = model->module->allocator;
    isonn_tflite *made = *tflite = isn_allocate_zeroed(allocator, 1, sizeof *made);
    if (!made)
        return ISONN_ERROR_MEMORY;
    made->model = isn_model_retain(model);
    made->region.allocator = made->builder.allocator = allocator;
    made->inexact.region = &made->region;
    return ISONN_OK;
}

isonn_status isn_tflite_finish(isonn_status status, isonn_model *model, isonn_tflite **tflite) {
    if (status != ISONN_OK) {
        isonn_tflite_release(*tflite);
        *tflite = NULL;
    }
    return isn_model_report(model, status);
}

isonn_status isonn_convert(isonn_model *model, const isonn_convert_options *options,
                           isonn_tflite **tflite) {
    ISN_REQUIRE_POINTER(tflite);
    *tflite = NULL;
    ISN_REQUIRE_POINTER(model);
    isonn_convert_options own;
    ISN_TRY(ISN_READ_STRUCT(options, &own));
    isn_draft draft = {0};
    isonn_status status = isn_tflite_create(model, tflite);
    if (status == ISONN_OK)
        status = isn_draft_begin(model, &own, false, &draft);
    if (status == ISONN_OK)
        status = isn_draft_write(&draft, draft.module, own.allow_inexact, *tflite);
    isn_draft_clear(&draft);
    return isn_tflite_finish(status, model, tflite);
}

isonn_status isonn_tflite_describe(const isonn_tflite *tflite, isonn_tflite_info *info) {
    ISN_REQUIRE_POINTER(tflite);
    const isonn_tflite_info own = {sizeof own,
                                   tflite->bytes.data,
                                   tflite->bytes.size,
                                   tflite->inexact.count,
                                   tflite->inexact.lines,
                                   tflite->layer_count};
    return ISN_WRITE_STRUCT(&own, info);
}

isonn_status isonn_tflite_layer(const isonn_tflite *tflite, size_t index,
                                isonn_quantized_layer *layer) {
    ISN_REQUIRE_POINTER(tflite);
    ISN_REQUIRE_ARGUMENT(index < tflite->layer_count, "there is no layer %zu among %zu", index,
                         tflite->layer_count);
    return ISN_WRITE_STRUCT(&tflite->layers[index], layer);
}

isonn_status isonn_tflite_save(const isonn_tflite *tflite, const char *path) {
    ISN_REQUIRE_POINTER(tflite);
    ISN_REQUIRE_POINTER(path);
    const isonn_status status = isn_write_file(path, &tflite->bytes, 1);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", path);
}

void isonn_tflite_release(isonn_tflite *tflite) {
    if (!tflite)
        return;
    isonn_model *model = tflite->model;
    isn_release(tflite->builder.allocator, tflite->builder.memory);
    isn_region_clear(&tflite->region);
    isn_release(model->module->allocator, tflite);
    isonn_model_release(model);
}
