#include "cli/frame/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A list, latest first, so that files come before the folders that hold them. */
struct cli_staged {
    const char *name;      /* as the user gave it */
    const char *temporary; /* what to remove on failure; NULL for a device or a pipe */
    const char *place;     /* NULL for a folder */
    FILE *stream;
    bool replaces;
    struct cli_staged *next;
};

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
static cli_call *guarded_call;

static sigset_t hold_signals(void) {
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    for (size_t i = 0; i < ISN_COUNT_OF(ending_signals); i++)
        sigaddset(&held, ending_signals[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

static void restore_signals(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

static void remove_staged(const struct cli_staged *staged) {
    for (; staged; staged = staged->next)
        if (staged->temporary)
            (void)(staged->place ? unlink(staged->temporary) : rmdir(staged->temporary));
}

static void end_by_signal(int number) {
    remove_staged(guarded_call->staged);
    (void)raise(number);
}

void cli_guard_files(cli_call *call) {
    guarded_call = call;
    const struct sigaction action = {.sa_handler = end_by_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < ISN_COUNT_OF(ending_signals); i++) {
        struct sigaction before;
        if (sigaction(ending_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &action, NULL);
    }
    (void)signal(SIGXFSZ, SIG_IGN); /* a write past the size limit then fails as on a full disk */
}

static isonn_status fail_on(const char *name, int cause) {
    return ISN_FAIL(ISONN_ERROR_IO, "%s: %s", name, strerror(cause));
}

static isonn_status make_one_folder(cli_call *call, const char *path, size_t length) {
    struct cli_staged *staged = ISN_REGION_NEW(&call->region, struct cli_staged, 1);
    const char *name = isn_region_string(&call->region, path, length);
    if (!staged || !name)
        return ISN_OUT_OF_MEMORY();
    const sigset_t before = hold_signals();
    const int cause = mkdir(name, 0777) == 0 ? 0 : errno;
    if (cause == 0) {
        *staged = (struct cli_staged){.name = name, .temporary = name, .next = call->staged};
        call->staged = staged;
    }
    restore_signals(&before);
    struct stat found;
    if (stat(name, &found) != 0)
        return fail_on(name, cause ? cause : errno);
    ISN_REQUIRE(S_ISDIR(found.st_mode), ISONN_ERROR_IO, "%s: is a file, not a folder", name);
    return ISONN_OK;
}

isonn_status cli_make_folder(cli_call *call, const char *path) {
    const size_t length = strlen(path);
    for (size_t end = 1; end <= length; end++)
        if (path[end] == '/' || end == length)
            ISN_TRY(make_one_folder(call, path, end));
    return ISONN_OK;
}

static mode_t mode_for_new_files(void) {
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static isonn_status open_temporary(cli_call *call, struct cli_staged *staged, mode_t mode) {
    const char *slash = strrchr(staged->place, '/');
    const int folder_length = slash ? (int)(slash - staged->place + 1) : 0;
    char *temporary = cli_format(call, "%.*s.isonn-XXXXXX", folder_length, staged->place);
    if (!temporary)
        return ISN_OUT_OF_MEMORY();
    const sigset_t before = hold_signals();
    const int descriptor = mkstemp(temporary);
    const int cause = errno;
    if (descriptor >= 0)
        staged->temporary = temporary;
    restore_signals(&before);
    if (descriptor < 0)
        return fail_on(staged->name, cause);
    fchmod(descriptor, mode); /* some file systems have no modes */
    staged->stream = fdopen(descriptor, "wb");
    if (staged->stream)
        return ISONN_OK;
    close(descriptor);
    return ISN_OUT_OF_MEMORY();
}

isonn_status cli_create_file(cli_call *call, const char *path, FILE **stream) {
    struct stat found;
    const bool exists = stat(path, &found) == 0;
    if (!exists && errno != ENOENT)
        return fail_on(path, errno);
    char target[PATH_MAX]; /* of a link, which stays one */
    const char *place = cli_format(call, "%s", exists && realpath(path, target) ? target : path);
    const char *name = cli_format(call, "%s", path);
    struct cli_staged *staged = ISN_REGION_NEW(&call->region, struct cli_staged, 1);
    if (!staged || !place || !name)
        return ISN_OUT_OF_MEMORY();
    const sigset_t before = hold_signals();
    *staged = (struct cli_staged){.name = name, .place = place, .next = call->staged};
    call->staged = staged;
    restore_signals(&before);

    if (exists && !S_ISREG(found.st_mode)) {
        staged->stream = fopen(path, "wb");
        if (!staged->stream)
            return fail_on(path, errno);
    } else {
        if (exists && access(path, W_OK) != 0)
            return fail_on(path, errno);
        staged->replaces = exists;
        ISN_TRY(open_temporary(call, staged, exists ? found.st_mode & 0777 : mode_for_new_files()));
    }
    *stream = staged->stream;
    return ISONN_OK;
}

static isonn_status close_staged(struct cli_staged *staged) {
    FILE *stream = staged->stream;
    staged->stream = NULL;
    /* Without the sync, a power cut could leave neither the old file nor the new. */
    const bool is_written =
        fflush(stream) == 0 && !ferror(stream) && (!staged->replaces || fsync(fileno(stream)) == 0);
    const int cause = errno;
    const bool is_closed = fclose(stream) == 0;
    return is_written && is_closed ? ISONN_OK : fail_on(staged->name, is_written ? errno : cause);
}

isonn_status cli_close_file(cli_call *call, FILE *stream) {
    struct cli_staged *staged = call->staged;
    while (staged->stream != stream)
        staged = staged->next;
    return close_staged(staged);
}

isonn_status cli_write_file(cli_call *call, const char *path, const void *data, size_t size) {
    FILE *stream = NULL;
    ISN_TRY(cli_create_file(call, path, &stream));
    if (size > 0)
        (void)fwrite(data, 1, size, stream);
    return cli_close_file(call, stream);
}

isonn_status cli_commit_files(cli_call *call) {
    for (struct cli_staged *staged = call->staged; staged; staged = staged->next)
        if (staged->stream)
            ISN_TRY(close_staged(staged));
    isonn_status status = ISONN_OK;
    const sigset_t before = hold_signals();
    while (call->staged && status == ISONN_OK) {
        const struct cli_staged *staged = call->staged;
        if (staged->temporary && staged->place && rename(staged->temporary, staged->place) != 0)
            status = fail_on(staged->name, errno);
        else
            call->staged = staged->next;
    }
    restore_signals(&before);
    return status;
}

void cli_discard_files(cli_call *call) {
    for (const struct cli_staged *staged = call->staged; staged; staged = staged->next)
        if (staged->stream)
            (void)fclose(staged->stream);
    const sigset_t before = hold_signals();
    remove_staged(call->staged);
    call->staged = NULL;
    restore_signals(&before);
}
