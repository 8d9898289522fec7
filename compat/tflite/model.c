/* Models, versions, and reporting errors. */
#include "objects.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_MESSAGE = 4096
};

static void call_reporter(tfl_reporter reporter, const char *format, ...) {
    va_list none;
    va_start(none, format);
    reporter.report(reporter.user, format, none);
    va_end(none);
}

/* Bindings to other languages often cannot read a va_list, so the format holds the whole text. */
static void report(tfl_reporter reporter, const char *message) {
    char format[2 * LONGEST_MESSAGE], *end = format;
    for (; *message; message++) {
        if (*message == '%')
            *end++ = '%';
        *end++ = *message;
    }
    *end = 0;
    call_reporter(reporter, format);
}

TfLiteStatus tfl_fail(tfl_reporter reporter, const char *format, ...) {
    char message[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (reporter.report)
        report(reporter, message);
    else
        (void)fprintf(stderr, "ERROR: %s\n", message);
    return kTfLiteError;
}

TfLiteStatus tfl_check(tfl_reporter reporter, isonn_status status) {
    if (status == ISONN_OK)
        return kTfLiteOk;
    tfl_fail(reporter, "%s", isonn_error_message());
    return status == ISONN_ERROR_CANCELLED ? kTfLiteCancelled : kTfLiteError;
}

/* The release whose interface, and whose integer results, this library has. */
const char *TfLiteVersion(void) {
    return "2.19.1";
}

const char *TfLiteExtensionApisVersion(void) {
    return TfLiteVersion();
}

int TfLiteSchemaVersion(void) {
    return 3;
}

static TfLiteModel *wrap(isonn_status status, isonn_model *loaded, tfl_reporter reporter) {
    if (tfl_check(reporter, status) != kTfLiteOk)
        return NULL;
    TfLiteModel *model = malloc(sizeof *model);
    if (!model) {
        isonn_model_release(loaded);
        tfl_fail(reporter, "out of memory");
        return NULL;
    }
    atomic_init(&model->references, 1);
    model->model = loaded;
    model->reporter = reporter;
    return model;
}

TfLiteModel *TfLiteModelCreateWithErrorReporter(const void *data, size_t size,
                                                TfLiteReporter *reporter, void *user) {
    isonn_model *loaded = NULL;
    const isonn_status status = isonn_model_load_memory(data, size, NULL, &loaded);
    return wrap(status, loaded, (tfl_reporter){reporter, user});
}

TfLiteModel *TfLiteModelCreateFromFileWithErrorReporter(const char *path, TfLiteReporter *reporter,
                                                        void *user) {
    isonn_model *loaded = NULL;
    const isonn_status status = isonn_model_load(path, NULL, &loaded);
    return wrap(status, loaded, (tfl_reporter){reporter, user});
}

TfLiteModel *TfLiteModelCreate(const void *data, size_t size) {
    return TfLiteModelCreateWithErrorReporter(data, size, NULL, NULL);
}

TfLiteModel *TfLiteModelCreateFromFile(const char *path) {
    return TfLiteModelCreateFromFileWithErrorReporter(path, NULL, NULL);
}

void TfLiteModelDelete(TfLiteModel *model) {
    if (!model || atomic_fetch_sub(&model->references, 1) > 1)
        return;
    isonn_model_release(model->model);
    free(model);
}
