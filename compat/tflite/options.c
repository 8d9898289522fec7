/* An interpreter's options, and the XNNPACK delegate, which here is only a thread count. */
#include "objects.h"

#include <stdlib.h>

static const char ours[] = "isonn";

/* Every delegate begins with a pointer of its maker's, which tells ours from the others. */
struct TfLiteDelegate {
    const void *maker;
    int threads;
};

TfLiteXNNPackDelegateOptions TfLiteXNNPackDelegateOptionsDefault(void) {
    const uint32_t signed_and_unsigned_8bit = 3;
    return (TfLiteXNNPackDelegateOptions){.flags = signed_and_unsigned_8bit};
}

TfLiteDelegate *TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions *options) {
    TfLiteDelegate *delegate = malloc(sizeof *delegate);
    if (delegate)
        *delegate =
            (TfLiteDelegate){ours, options && options->num_threads > 0 ? options->num_threads : 0};
    return delegate;
}

void TfLiteXNNPackDelegateDelete(TfLiteDelegate *delegate) {
    free(delegate);
}

/* A weights cache only saves memory, so it is accepted, and holds nothing. */
void *TfLiteXNNPackDelegateWeightsCacheCreate(void) {
    return (void *)ours;
}

void *TfLiteXNNPackDelegateWeightsCacheCreateWithSize(size_t size) {
    (void)size;
    return TfLiteXNNPackDelegateWeightsCacheCreate();
}

bool TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(void *cache) {
    return cache == ours;
}

bool TfLiteXNNPackDelegateWeightsCacheFinalizeHard(void *cache) {
    return cache == ours;
}

void TfLiteXNNPackDelegateWeightsCacheDelete(void *cache) {
    (void)cache;
}

int tfl_delegate_threads(const TfLiteDelegate *delegate) {
    return delegate && delegate->maker == ours ? delegate->threads : -1;
}

TfLiteInterpreterOptions *TfLiteInterpreterOptionsCreate(void) {
    return calloc(1, sizeof(TfLiteInterpreterOptions));
}

TfLiteInterpreterOptions *TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions *options) {
    TfLiteInterpreterOptions *copy = TfLiteInterpreterOptionsCreate();
    if (copy)
        *copy = *options;
    return copy;
}

void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions *options) {
    free(options);
}

void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions *options, int32_t threads) {
    options->threads = threads;
}

void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions *options,
                                              TfLiteReporter *reporter, void *user) {
    options->reporter = (tfl_reporter){reporter, user};
}

TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions *options,
                                                        bool enable) {
    options->may_cancel = enable;
    return kTfLiteOk;
}

void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions *options,
                                         TfLiteDelegate *delegate) {
    const int threads = tfl_delegate_threads(delegate);
    if (threads < 0)
        options->unsupported = "a delegate other than XNNPACK";
    else if (threads > 0)
        options->delegate_threads = threads;
}

/* No delegate ever runs a node here, so there is nothing to fall back from. */
void TfLiteInterpreterOptionsSetEnableDelegateFallback(TfLiteInterpreterOptions *options,
                                                       bool enable) {
    (void)options;
    (void)enable;
}

void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions *options, bool enable) {
    options->asks_for_nnapi = enable;
}
