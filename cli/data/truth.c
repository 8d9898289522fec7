#include "cli/data/truth.h"

#include "cli/frame/print.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static isonn_status read_one_hot(const cli_array *array, size_t row, size_t class_count,
                                 double *index) {
    size_t marks = 0;
    for (size_t i = 0; i < class_count; i++) {
        if (cli_array_real(array, row * class_count + i) != 0) {
            *index = (double)i;
            marks++;
        }
    }
    CLI_REQUIRE_INPUT(marks == 1, "row %zu marks %zu classes, not one", row, marks);
    return ISONN_OK;
}

static isonn_status take_classes(const cli_array *array, const cli_samples *samples,
                                 size_t class_count, uint32_t *truth) {
    const size_t values = cli_array_elements(array);
    const bool is_one_hot = values != samples->count && values == samples->count * class_count &&
                            (size_t)array->shape.dim[0] == samples->count;
    CLI_REQUIRE_INPUT(values == samples->count || is_one_hot,
                      "has the shape %s, but %s has %zu samples",
                      isn_shape_text(&array->shape).text, samples->path, samples->count);
    for (size_t i = 0; i < samples->count; i++) {
        double index = cli_array_real(array, i);
        if (is_one_hot)
            ISN_TRY(read_one_hot(array, i, class_count, &index));
        CLI_REQUIRE_INPUT(index >= 0 && index < (double)class_count && index == floor(index),
                          "sample %zu has the class %g, but the model has the classes 0 to %zu", i,
                          index, class_count - 1);
        truth[i] = (uint32_t)index;
    }
    return ISONN_OK;
}

isonn_status cli_read_truth(cli_call *call, const char *path, const cli_samples *samples,
                            size_t class_count, uint32_t **truth) {
    cli_array *array = NULL;
    ISN_TRY(cli_new_arrays(call, 1, &array));
    ISN_TRY(cli_read_numbers(call, path, array));
    *truth = ISN_REGION_NEW(&call->region, uint32_t, samples->count);
    if (!*truth)
        return ISN_OUT_OF_MEMORY();
    const isonn_status status = take_classes(array, samples, class_count, *truth);
    return status == ISONN_OK ? status : ISN_FAIL_AT(status, "%s", path);
}

static int folded(char c) {
    return c == '_' || c == '-' ? ' ' : tolower((unsigned char)c);
}

/* A folder may also be named by the start of a label: "tench" or "n01440764" for
 * "n01440764 tench, Tinca tinca" or "tench, Tinca tinca". */
static bool names_label(const char *folder, const char *label, bool may_be_start) {
    for (; *folder && folded(*folder) == folded(*label); folder++)
        label++;
    return !*folder && (!*label || (may_be_start && (*label == ',' || *label == ' ')));
}

static bool is_number(const char *name) {
    return name[strspn(name, "0123456789")] == '\0';
}

static isonn_status find_class(const char *folder, const cli_labels *labels, size_t class_count,
                               uint32_t *index) {
    for (int may_be_start = 0; may_be_start < 2; may_be_start++) {
        size_t matches = 0;
        for (size_t i = 0; i < labels->count; i++) {
            if (labels->names[i] && names_label(folder, labels->names[i], may_be_start)) {
                *index = (uint32_t)i;
                matches++;
            }
        }
        CLI_REQUIRE_INPUT(matches <= 1, "fits %zu labels; name it by its class's number", matches);
        if (matches == 1)
            return ISONN_OK;
    }
    CLI_REQUIRE_INPUT(is_number(folder), "is named by no label, nor by a class's number%s",
                      labels->count ? "" : "; give --labels");
    CLI_REQUIRE_INPUT(strtoull(folder, NULL, 10) < class_count,
                      "names no class: the model has the classes 0 to %zu", class_count - 1);
    *index = (uint32_t)strtoul(folder, NULL, 10);
    return ISONN_OK;
}

/* Gives each sample its folder's place in `folders`. */
static isonn_status list_folders(cli_call *call, const cli_samples *samples, cli_labels *folders,
                                 uint32_t *places) {
    for (size_t i = 0; i < samples->count; i++) {
        const char *name = samples->files[i] + strlen(samples->path);
        name += *name == '/';
        const size_t length = strcspn(name, "/");
        CLI_REQUIRE_INPUT(name[length], "%s: lies in no class's folder; move it, or give CLASSES",
                          samples->files[i]);
        const char *latest = folders->count ? folders->names[folders->count - 1] : "";
        if (strncmp(latest, name, length) != 0 || latest[length] != '\0') {
            folders->names[folders->count] = isn_region_string(&call->region, name, length);
            if (!folders->names[folders->count++])
                return ISN_OUT_OF_MEMORY();
        }
        places[i] = (uint32_t)folders->count - 1;
    }
    return ISONN_OK;
}

isonn_status cli_truth_from_folders(cli_call *call, const cli_samples *samples, size_t class_count,
                                    cli_labels *labels, uint32_t **truth) {
    cli_labels folders = {ISN_REGION_NEW(&call->region, const char *, samples->count)};
    uint32_t *classes = ISN_REGION_NEW(&call->region, uint32_t, samples->count);
    *truth = ISN_REGION_NEW(&call->region, uint32_t, samples->count);
    if (!folders.names || !classes || !*truth)
        return ISN_OUT_OF_MEMORY();
    ISN_TRY(list_folders(call, samples, &folders, *truth));
    bool are_numbers = true;
    for (size_t i = 0; i < folders.count; i++)
        are_numbers = are_numbers && is_number(folders.names[i]);
    if (labels->count == 0 && !are_numbers && folders.count == class_count) {
        cli_note("taking the folders, in the order of their names, for the classes; --labels would "
                 "give another order");
        *labels = folders;
        return ISONN_OK;
    }
    for (size_t i = 0; i < folders.count; i++) {
        const isonn_status status = find_class(folders.names[i], labels, class_count, &classes[i]);
        if (status != ISONN_OK)
            return ISN_FAIL_AT(status, "%s: the folder \"%s\"", samples->path, folders.names[i]);
    }
    for (size_t i = 0; i < samples->count; i++)
        (*truth)[i] = classes[(*truth)[i]];
    return ISONN_OK;
}
