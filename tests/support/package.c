#include "support/package.h"

#include "base/file.h"
#include "support/test.h"
#include "support/tflite_file.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

const char *const package_files[4] = {"metadata/MANIFEST", "square.circle", "minus.tflite",
                                      "bytes.tflite"};

void package_write(const test_package *package, const char *name, const void *data, size_t size) {
    char path[ISN_PATH_CAPACITY];
    (void)snprintf(path, sizeof path, "%s/%s", package->folder, name);
    (void)remove(path);
    FILE *file = fopen(path, "wb");
    assert_true(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static void write_model(const test_package *package, const char *name, const char *identifier,
                        int32_t code, int type) {
    tflite_file file = {0};
    const file_part half = TABLE(&file, PART(ISN_TFL_QUANT_SCALE, VECTOR(&file, float, 0.5F)));
    for (int i = 0; i < 3; i++)
        file_tensor(&file, "t", type, INTS(&file, 1), 0, half);
    const file_part inputs = code == ISN_TFL_SUB ? INTS(&file, 0, 1) : INTS(&file, 0);
    file_operator(&file, file_opcode(&file, code, 1), inputs, INTS(&file, 2), ISN_TFL_NO_OPTIONS,
                  0);
    file_close_subgraph(&file, inputs, INTS(&file, 2));
    const unsigned char *data = file_finish(&file, identifier);
    package_write(package, name, data, file.size);
}

void package_create(test_package *package) {
    const char *parent = getenv("TMPDIR");
    (void)snprintf(package->folder, sizeof package->folder, "%s/isonn-package-XXXXXX",
                   parent ? parent : "/tmp");
    assert_non_null(mkdtemp(package->folder));
    char path[ISN_PATH_CAPACITY];
    (void)snprintf(path, sizeof path, "%s/metadata", package->folder);
    assert_ok(isn_make_folder(path));
    const char *const *names = package_files;
    write_model(package, names[1], ISN_CIRCLE_IDENTIFIER, ISN_TFL_SQUARE, ISN_TFL_TYPE_FLOAT32);
    write_model(package, names[2], ISN_TFL_IDENTIFIER, ISN_TFL_SUB, ISN_TFL_TYPE_FLOAT32);
    write_model(package, names[3], ISN_TFL_IDENTIFIER, ISN_TFL_ABS, ISN_TFL_TYPE_INT8);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk) {
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

void package_remove(const test_package *package) {
    assert_int_equal(nftw(package->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}
