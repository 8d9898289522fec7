/* What isonn-nnom builds around a generated header, which it names in NNOM_WEIGHTS.
 * Arguments: the target, the name, the most RAM or 0, and "1" for a self-test. The files go to the
 * current folder, the report to standard output, and all else to standard error. */
#include "isonn/compile.h"
#include "isonn_nnom.h"

#include <stdio.h>
#include <stdlib.h>

#include NNOM_WEIGHTS

#define STATIC_BYTES (64 << 20)

static bool write_file(const char *name, const char *text) {
    FILE *file = fopen(name, "w");
    const bool is_written = file && fputs(text, file) >= 0;
    if (file && fclose(file) == 0 && is_written)
        return true;
    perror(name);
    return false;
}

static bool compile(isonn_model *model, const isonn_code_options *options) {
    isonn_code *code = NULL;
    isonn_code_info info = {sizeof info};
    bool is_done = isonn_compile(model, options, &code) == ISONN_OK &&
                   isonn_code_describe(code, &info) == ISONN_OK;
    if (!is_done)
        fprintf(stderr, "%s\n", isonn_error_message());
    for (size_t i = 0; is_done && i < info.file_count; i++)
        is_done = write_file(info.file_names[i], info.file_texts[i]);
    if (is_done)
        fputs(info.report, stdout);
    isonn_code_release(code);
    return is_done;
}

int main(int count, char **arguments) {
    if (count != 5)
        return 2;
#ifdef NNOM_USING_STATIC_MEMORY
    static char memory[STATIC_BYTES];
    nnom_set_static_buf(memory, sizeof memory);
#endif
    const isonn_code_options options = {.struct_size = sizeof options,
                                        .target = arguments[1],
                                        .name = arguments[2],
                                        .ram_bytes = strtoul(arguments[3], NULL, 10),
                                        .self_test = arguments[4][0] == '1'};
    nnom_model_t *source = nnom_model_create();
    isonn_model *model = NULL;
    const bool is_done = isonn_nnom_capture(source, &model) == ISONN_OK && compile(model, &options);
    isonn_model_release(model);
    model_delete(source);
    return !is_done;
}
