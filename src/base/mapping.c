#include "base/mapping.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

isonn_status isn_map_descriptor(int descriptor, uint64_t offset, size_t size,
                                isn_mapping *mapping) {
    *mapping = (isn_mapping){0};
    struct stat file;
    ISN_REQUIRE(fstat(descriptor, &file) == 0, ISONN_ERROR_IO, "%s", strerror(errno));
    ISN_REQUIRE(!S_ISDIR(file.st_mode), ISONN_ERROR_IO, "is a folder, not a file");
    ISN_REQUIRE(S_ISREG(file.st_mode), ISONN_ERROR_IO, "is not a regular file");
    const uint64_t file_size = (uint64_t)file.st_size;
    ISN_REQUIRE(offset <= file_size && size <= file_size - offset, ISONN_ERROR_ARGUMENT,
                "%zu bytes at offset %" PRIu64 " pass the end of a file of %" PRIu64 " bytes", size,
                offset, file_size);
    const uint64_t length = size ? size : file_size - offset;
    ISN_REQUIRE(length < PTRDIFF_MAX, ISONN_ERROR_LIMIT, "is too large for this address space");
    if (length == 0)
        return ISONN_OK;

    const size_t page_offset = (size_t)(offset % page_size());
    unsigned char *pages = mmap(NULL, (size_t)length + page_offset, PROT_READ, MAP_PRIVATE,
                                descriptor, (off_t)(offset - page_offset));
    ISN_REQUIRE(pages != MAP_FAILED, errno == ENOMEM ? ISONN_ERROR_MEMORY : ISONN_ERROR_IO,
                "cannot be mapped: %s", strerror(errno));
    *mapping = (isn_mapping){pages + page_offset, (size_t)length, page_offset};
    return ISONN_OK;
}

isonn_status isn_map_file(const char *path, isn_mapping *mapping) {
    *mapping = (isn_mapping){0};
    /* Without O_NONBLOCK, a named pipe would hang here before it could be refused. */
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ISN_REQUIRE(descriptor >= 0, ISONN_ERROR_IO, "%s", strerror(errno));
    const isonn_status status = isn_map_descriptor(descriptor, 0, 0, mapping);
    close(descriptor);
    return status;
}

void isn_unmap(isn_mapping *mapping) {
    if (mapping->data)
        munmap((void *)(mapping->data - mapping->page_offset),
               mapping->size + mapping->page_offset);
    *mapping = (isn_mapping){0};
}

void isn_mapping_evict(const isn_mapping *mapping, const void *data, size_t size) {
    const size_t start = (uintptr_t)data - (uintptr_t)mapping->data;
    if (start >= mapping->size || size > mapping->size - start)
        return;
    const size_t lead = (start + mapping->page_offset) % page_size();
    madvise((unsigned char *)data - lead, size + lead, MADV_DONTNEED);
}
