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

/* Reads rather than touches the mapped pages, which would fault if the file had shrunk. */
static isonn_status replace_with_copy(int descriptor, isn_mapping *mapping) {
    const size_t size = mapping->size;
    isn_unmap(mapping);
    unsigned char *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ISN_REQUIRE(pages != MAP_FAILED, ISONN_ERROR_MEMORY, "cannot be copied: %s", strerror(errno));
    *mapping = (isn_mapping){pages, size, .is_copy = true};
    for (size_t done = 0; done < size;) {
        const ssize_t count = read(descriptor, pages + done, size - done);
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            const char *cause = count ? strerror(errno) : "changed while it was read";
            isn_unmap(mapping);
            return ISN_FAIL(ISONN_ERROR_IO, "%s", cause);
        }
    }
    return ISONN_OK;
}

static isonn_status open_file(const char *path, bool copies, isn_mapping *mapping) {
    *mapping = (isn_mapping){0};
    /* Without O_NONBLOCK, a named pipe would hang here before it could be refused. */
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ISN_REQUIRE(descriptor >= 0, ISONN_ERROR_IO, "%s", strerror(errno));
    isonn_status status = isn_map_descriptor(descriptor, 0, 0, mapping);
    if (status == ISONN_OK && copies && mapping->size > 0)
        status = replace_with_copy(descriptor, mapping);
    close(descriptor);
    return status;
}

isonn_status isn_map_file(const char *path, isn_mapping *mapping) {
    return open_file(path, false, mapping);
}

isonn_status isn_copy_file(const char *path, isn_mapping *mapping) {
    return open_file(path, true, mapping);
}

void isn_unmap(isn_mapping *mapping) {
    if (mapping->data)
        munmap((void *)(mapping->data - mapping->page_offset),
               mapping->size + mapping->page_offset);
    *mapping = (isn_mapping){0};
}

void isn_mapping_evict(const isn_mapping *mapping, const void *data, size_t size) {
    const size_t start = (uintptr_t)data - (uintptr_t)mapping->data;
    if (mapping->is_copy || start >= mapping->size || size > mapping->size - start)
        return;
    const size_t lead = (start + mapping->page_offset) % page_size();
    madvise((unsigned char *)data - lead, size + lead, MADV_DONTNEED);
}
