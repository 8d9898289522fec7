/* A memfd stands in for a DMA-BUF, and this program's own ioctl() for its driver. */
#include "support/building.h"

#include <errno.h>
#include <linux/dma-buf.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t requests[8];
static size_t request_count;
static int next_error;
static bool refuses_end;

int ioctl(int descriptor, unsigned long request, ...);
int ioctl(int descriptor, unsigned long request, ...) {
    (void)descriptor;
    errno = request == DMA_BUF_IOCTL_SYNC ? next_error : ENOTTY;
    next_error = 0;
    if (errno != 0)
        return -1;
    va_list arguments;
    va_start(arguments, request);
    const uint64_t flags = va_arg(arguments, struct dma_buf_sync *)->flags;
    va_end(arguments);
    requests[request_count++ % ISN_COUNT_OF(requests)] = flags;
    errno = refuses_end && flags & DMA_BUF_SYNC_END ? EIO : 0;
    return errno ? -1 : 0;
}

static void a_run_lies_between_sync_requests(void **state) {
    (void)state;
    test_builder b = begin_model(NULL);
    APPLY_TO(&b, OUTPUT(&b), "NOT", TENSOR(&b, INPUT, .type = ISONN_UINT8));
    isonn_execution *execution = execute_model(&b);
    isonn_buffer buffer = {
        .struct_size = sizeof buffer, .size = 1, .descriptor = memfd_create("frame", 0)};
    uint8_t bytes[] = {0x0f, 0};
    assert_int_equal(write(buffer.descriptor, bytes, sizeof bytes), sizeof bytes);
    assert_ok(isonn_bind_input(execution, 0, &buffer));
    buffer.offset = 1;
    assert_ok(isonn_bind_output(execution, 0, &buffer));

    next_error = EIO;
    assert_fails(isonn_run(execution), ISONN_ERROR_DEVICE, "cannot be synchronised");
    request_count = 0;
    next_error = EINTR;
    assert_ok(isonn_run(execution));
    const uint64_t expected[] = {
        DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ, DMA_BUF_SYNC_START | DMA_BUF_SYNC_RW,
        DMA_BUF_SYNC_END | DMA_BUF_SYNC_READ, DMA_BUF_SYNC_END | DMA_BUF_SYNC_RW};
    assert_int_equal(request_count, ISN_COUNT_OF(expected));
    assert_memory_equal(requests, expected, sizeof expected);
    assert_int_equal(pread(buffer.descriptor, bytes, sizeof bytes, 0), sizeof bytes);
    assert_int_equal(bytes[1], 0xf0);
    refuses_end = true;
    assert_fails(isonn_run(execution), ISONN_ERROR_DEVICE, "output 0");
    close(buffer.descriptor);
    isonn_execution_release(execution);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_run_lies_between_sync_requests)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
