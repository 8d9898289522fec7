#include "cli/data/samples.h"

#include "cli/frame/print.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SAMPLE_EXTENSIONS "npy|bin|raw|csv|tsv|png|jpg|jpeg|jfif|wav|flac|ogg|aif|aiff"
#define MAX_DEPTH 16

typedef struct search {
    cli_call *call;
    cli_samples *samples;
    size_t skipped;
    const char *first_skipped;
} search;

static int is_shown(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "__MACOSX") != 0 &&
           strcmp(entry->d_name, "Thumbs.db") != 0 && strcmp(entry->d_name, "desktop.ini") != 0;
}

static isonn_status search_folder(search *state, const char *folder, int depth);

static isonn_status visit(search *state, const char *folder, const char *name, int depth) {
    const bool has_slash = folder[strlen(folder) - 1] == '/';
    const char *path = cli_format(state->call, "%s%s%s", folder, has_slash ? "" : "/", name);
    if (!path)
        return ISN_OUT_OF_MEMORY();
    struct stat found;
    if (stat(path, &found) == 0 && S_ISDIR(found.st_mode))
        return search_folder(state, path, depth + 1);
    if (!cli_has_extension(name, SAMPLE_EXTENSIONS)) {
        state->first_skipped = state->skipped++ ? state->first_skipped : path;
        return ISONN_OK;
    }
    cli_samples *samples = state->samples;
    samples->files =
        isn_region_grow(&state->call->region, samples->files, samples->count, sizeof(char *));
    if (!samples->files)
        return ISN_OUT_OF_MEMORY();
    samples->files[samples->count++] = path;
    return ISONN_OK;
}

static isonn_status search_folder(search *state, const char *folder, int depth) {
    ISN_REQUIRE(depth <= MAX_DEPTH, ISONN_ERROR_LIMIT, "%s: is more than %d folders deep", folder,
                MAX_DEPTH);
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_shown, alphasort);
    ISN_REQUIRE(count >= 0, ISONN_ERROR_IO, "%s: %s", folder, strerror(errno));
    isonn_status status = ISONN_OK;
    for (int i = 0; i < count; i++) {
        if (status == ISONN_OK)
            status = visit(state, folder, entries[i]->d_name, depth);
        free(entries[i]);
    }
    free(entries);
    return status;
}

isonn_status cli_open_samples(cli_call *call, const char *path, const cli_input *input,
                              cli_samples *samples) {
    *samples = (cli_samples){.path = path, .input = input};
    struct stat found;
    if (stat(path, &found) != 0 || !S_ISDIR(found.st_mode)) {
        ISN_TRY(cli_new_arrays(call, 1, &samples->stack));
        ISN_TRY(cli_read_stack(call, path, input, samples->stack));
        samples->count = (size_t)samples->stack->shape.dim[0];
        return ISONN_OK;
    }
    search state = {call, samples};
    ISN_TRY(search_folder(&state, path, 0));
    CLI_REQUIRE_INPUT(samples->count > 0,
                      "%s: holds no samples: no .npy, .bin, .csv, PNG, JPEG, WAV or FLAC file",
                      path);
    if (state.skipped > 0)
        cli_note("passing over %zu file%s of other kinds, such as %s", state.skipped,
                 cli_plural(state.skipped), cli_name_text(state.first_skipped).text);
    return ISONN_OK;
}

isonn_status cli_read_sample(const cli_call *call, const cli_samples *samples, size_t index,
                             cli_array *array) {
    cli_array_release(array);
    isonn_status status = ISONN_OK;
    if (samples->files)
        ISN_TRY(cli_read_input(call, samples->files[index], samples->input, array, NULL));
    else
        status = cli_take_entry(call, samples->stack, index, samples->input, array);
    if (status == ISONN_OK)
        status = cli_array_require_finite(array);
    if (status == ISONN_OK)
        return ISONN_OK;
    return samples->files ? ISN_FAIL_AT(status, "%s", samples->files[index])
                          : ISN_FAIL_AT(status, "%s: sample %zu", samples->path, index);
}
