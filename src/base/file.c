#include "base/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_all(int descriptor, isn_bytes piece) {
    for (size_t done = 0; done < piece.size;) {
        const ssize_t written =
            write(descriptor, (const char *)piece.data + done, piece.size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

/* Returns the descriptor of a new file whose name, put in `draft`, starts with `path`; or -1. */
static int open_draft(const char *path, char draft[ISN_PATH_CAPACITY]) {
    static atomic_uint serial;
    int descriptor = -1;
    do {
        if (snprintf(draft, ISN_PATH_CAPACITY, "%s.%ld-%u.part", path, (long)getpid(),
                     atomic_fetch_add(&serial, 1)) >= ISN_PATH_CAPACITY) {
            errno = ENAMETOOLONG;
            return -1;
        }
        descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

isonn_status isn_write_file(const char *path, const isn_bytes *pieces, size_t count) {
    char draft[ISN_PATH_CAPACITY];
    const int descriptor = open_draft(path, draft);
    ISN_REQUIRE(descriptor >= 0, ISONN_ERROR_IO, "%s", strerror(errno));
    int error = 0;
    for (size_t i = 0; i < count && !error; i++)
        error = write_all(descriptor, pieces[i]) ? 0 : errno;
    if (close(descriptor) != 0 && !error)
        error = errno;
    if (!error && rename(draft, path) != 0)
        error = errno;
    if (!error)
        return ISONN_OK;
    unlink(draft);
    return ISN_FAIL(ISONN_ERROR_IO, "%s", strerror(error));
}

bool isn_is_folder(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISDIR(file.st_mode);
}

isonn_status isn_make_folder(const char *path) {
    char prefix[ISN_PATH_CAPACITY];
    const size_t length = strlen(path);
    ISN_REQUIRE(length < sizeof prefix, ISONN_ERROR_IO, "%s", strerror(ENAMETOOLONG));
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        memcpy(prefix, path, end);
        prefix[end] = '\0';
        ISN_REQUIRE(mkdir(prefix, 0777) == 0 || errno == EEXIST, ISONN_ERROR_IO, "%s",
                    strerror(errno));
    }
    struct stat folder;
    ISN_REQUIRE(stat(path, &folder) == 0, ISONN_ERROR_IO, "%s", strerror(errno));
    ISN_REQUIRE(S_ISDIR(folder.st_mode), ISONN_ERROR_IO, "is not a folder");
    return ISONN_OK;
}

const char *isn_environment(const char *name) {
    const char *value = getuid() == geteuid() && getgid() == getegid() ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}
