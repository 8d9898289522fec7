/* Calls for the client's own kernels, for telemetry, and for buffers that a delegate holds. They
 * are here so that bindings which name every call still load, and each says what cannot be had. */
#include "objects.h"

static const char own_kernels[] = "the client's own kernels (see isonn_custom_op)";

void TfLiteInterpreterOptionsAddOperator(TfLiteInterpreterOptions *options, void *registration) {
    (void)registration;
    options->unsupported = own_kernels;
}

void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions *options, int op,
                                          const void *registration, int32_t min_version,
                                          int32_t max_version) {
    (void)op, (void)registration, (void)min_version, (void)max_version;
    options->unsupported = own_kernels;
}

void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions *options, const char *name,
                                         const void *registration, int32_t min_version,
                                         int32_t max_version) {
    (void)name, (void)registration, (void)min_version, (void)max_version;
    options->unsupported = own_kernels;
}

void TfLiteInterpreterOptionsSetOpResolver(TfLiteInterpreterOptions *options, TfLiteFinder *builtin,
                                           TfLiteFinder *custom, void *user) {
    (void)user;
    if (builtin || custom)
        options->unsupported = own_kernels;
}

void TfLiteInterpreterOptionsSetOpResolverExternal(TfLiteInterpreterOptions *options,
                                                   TfLiteFinder *builtin, TfLiteFinder *custom,
                                                   void *user) {
    TfLiteInterpreterOptionsSetOpResolver(options, builtin, custom, user);
}

void TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(
    TfLiteInterpreterOptions *options, TfLiteFinder *builtin, TfLiteFinder *custom,
    TfLiteFinder *other_builtin, TfLiteFinder *other_custom, void *user) {
    TfLiteInterpreterOptionsSetOpResolver(options, builtin, custom, user);
    TfLiteInterpreterOptionsSetOpResolver(options, other_builtin, other_custom, user);
}

void TfLiteInterpreterOptionsSetTelemetryProfiler(TfLiteInterpreterOptions *options,
                                                  void *profiler) {
    if (profiler)
        options->unsupported = "a telemetry profiler";
}

TfLiteInterpreter *TfLiteInterpreterCreateWithSelectedOps(const TfLiteModel *model,
                                                          const TfLiteInterpreterOptions *options) {
    TfLiteInterpreterOptions refused = options ? *options : (TfLiteInterpreterOptions){0};
    refused.unsupported = own_kernels;
    return TfLiteInterpreterCreate(model, &refused);
}

TfLiteStatus TfLiteInterpreterSetBufferHandle(TfLiteInterpreter *interpreter, TfLiteTensor *tensor,
                                              int handle, TfLiteDelegate *delegate) {
    (void)tensor, (void)handle, (void)delegate;
    return tfl_fail(interpreter->options.reporter, "buffer handles are not supported");
}

TfLiteStatus TfLiteInterpreterGetBufferHandle(TfLiteInterpreter *interpreter, int number,
                                              int *handle, TfLiteDelegate **delegate) {
    const TfLiteTensor *tensor = TfLiteInterpreterGetTensor(interpreter, number);
    if (!tensor)
        return tfl_fail(interpreter->options.reporter, "there is no tensor %d", number);
    *handle = tensor->buffer_handle;
    *delegate = tensor->delegate;
    return kTfLiteOk;
}

/* It only permits, and no output is ever left in a delegate's buffer. */
void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter *interpreter, bool allow) {
    (void)interpreter, (void)allow;
}

TfLiteStatus TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter *interpreter,
                                                         int number) {
    const TfLiteTensor *tensor = TfLiteInterpreterGetTensor(interpreter, number);
    if (!tensor || !tensor->data)
        return tfl_fail(interpreter->options.reporter, "tensor %d has no data to read", number);
    return kTfLiteOk;
}
