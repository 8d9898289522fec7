#include "base/shared_memory.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__linux__)
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#define DMA_BUF_FILE_SYSTEM 0x444d4142 /* DMA_BUF_MAGIC, which old headers lack */

static bool synchronize(const isn_shared_memory *memory, bool is_end) {
    struct dma_buf_sync sync = {(is_end ? DMA_BUF_SYNC_END : DMA_BUF_SYNC_START) |
                                (memory->is_writable ? DMA_BUF_SYNC_RW : DMA_BUF_SYNC_READ)};
    while (ioctl(memory->descriptor, DMA_BUF_IOCTL_SYNC, &sync) != 0)
        if (errno != EINTR && errno != EAGAIN)
            return false;
    return true;
}

/* Only a DMA-BUF knows the request, but its driver may refuse it for now. Since Linux 5.3, the file
 * system tells too. */
static bool is_dma_buf(const isn_shared_memory *memory) {
    struct statfs system;
    return (fstatfs(memory->descriptor, &system) == 0 && system.f_type == DMA_BUF_FILE_SYSTEM) ||
           (synchronize(memory, false) && synchronize(memory, true));
}
#else
static bool is_dma_buf(const isn_shared_memory *memory) {
    (void)memory;
    return false;
}

static bool synchronize(const isn_shared_memory *memory, bool is_end) {
    (void)memory;
    (void)is_end;
    return false;
}
#endif

static isonn_status map_pages(isn_shared_memory *memory, uint64_t offset, size_t size) {
    struct stat file;
    ISN_REQUIRE(fstat(memory->descriptor, &file) == 0, ISONN_ERROR_IO, "%s", strerror(errno));
    memory->device = (uint64_t)file.st_dev;
    memory->inode = (uint64_t)file.st_ino;
    /* Before Linux 5.3, only seeking told a DMA-BUF's size. */
    const off_t end = memory->is_dma ? lseek(memory->descriptor, 0, SEEK_END) : file.st_size;
    const uint64_t total = end > 0 ? (uint64_t)end : 0;
    ISN_REQUIRE(offset < total && size <= total - offset, ISONN_ERROR_ARGUMENT,
                "%zu bytes at offset %" PRIu64 " pass the end of its %" PRIu64 " bytes", size,
                offset, total);
    const uint64_t length = size ? size : total - offset;
    ISN_REQUIRE(length < PTRDIFF_MAX, ISONN_ERROR_LIMIT, "is too large for this address space");
    memory->size = (size_t)length;
    memory->page_offset = (size_t)(offset % (uint64_t)sysconf(_SC_PAGESIZE));
    unsigned char *pages = mmap(NULL, memory->size + memory->page_offset,
                                PROT_READ | (memory->is_writable ? PROT_WRITE : 0), MAP_SHARED,
                                memory->descriptor, (off_t)(offset - memory->page_offset));
    ISN_REQUIRE(pages != MAP_FAILED, errno == ENOMEM ? ISONN_ERROR_MEMORY : ISONN_ERROR_IO,
                "cannot be mapped: %s", strerror(errno));
    memory->data = pages + memory->page_offset;
    return ISONN_OK;
}

isonn_status isn_shared_memory_map(int descriptor, uint64_t offset, size_t size, bool is_writable,
                                   isn_shared_memory *memory) {
    *memory =
        (isn_shared_memory){.is_writable = is_writable, .descriptor = descriptor, .offset = offset};
    memory->is_dma = is_dma_buf(memory);
    isonn_status status = map_pages(memory, offset, size);
    memory->descriptor = -1;
    if (status == ISONN_OK) {
        memory->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
        if (memory->descriptor < 0)
            status = ISN_FAIL(ISONN_ERROR_IO, "%s", strerror(errno));
    }
    if (status == ISONN_OK)
        return status;
    isn_shared_memory_unmap(memory);
    return ISN_FAIL_AT(status, "descriptor %d", descriptor);
}

void isn_shared_memory_unmap(isn_shared_memory *memory) {
    if (memory->data)
        munmap(memory->data - memory->page_offset, memory->size + memory->page_offset);
    if (memory->data && memory->descriptor >= 0)
        close(memory->descriptor);
    *memory = (isn_shared_memory){0};
}

bool isn_shared_memory_overlaps(const isn_shared_memory *a, size_t a_bytes,
                                const isn_shared_memory *b, size_t b_bytes) {
    return a->data && b->data && a->device == b->device && a->inode == b->inode &&
           a->offset < b->offset + b_bytes && b->offset < a->offset + a_bytes;
}

static isonn_status require_synchronized(const isn_shared_memory *memory, bool is_end) {
    ISN_REQUIRE(!memory->is_dma || synchronize(memory, is_end), ISONN_ERROR_DEVICE,
                "the DMA-BUF cannot be synchronised: %s", strerror(errno));
    return ISONN_OK;
}

isonn_status isn_shared_memory_begin(const isn_shared_memory *memory) {
    return require_synchronized(memory, false);
}

isonn_status isn_shared_memory_end(const isn_shared_memory *memory) {
    return require_synchronized(memory, true);
}
