/* micro_cases FOLDER TARGET FIRST COUNT: compiles COUNT seeds of every kind of layer, and four
 * times as many random networks, each with its self-test. sources.h includes them, and cases.h
 * lists them. */
#include "isonn/compile.h"
#include "micro/generate/kinds.h"
#include "runtime/model.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_BYTES 60000
#define CHAINS_PER_SEED 4

typedef struct generator {
    const char *folder, *target;
    FILE *list, *sources;
    size_t written, refused;
} generator;

static FILE *create(const generator *g, const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", g->folder, name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    return file;
}

/* Most networks get the least RAM that they can have, or a little more. */
static size_t choose_ram(isonn_model *model, isonn_code_options options, uint64_t seed) {
    isonn_code *code;
    options.ram_bytes = 1;
    assert_fails(isonn_compile(model, &options, &code), ISONN_ERROR_LIMIT, "the least is ");
    const size_t least = strtoul(strrchr(isonn_error_message(), ' '), NULL, 10);
    return seed % 7 == 0 ? 0 : seed % 7 < 5 ? least : least + least / 4;
}

static void write_case(generator *g, const isonn_code *code, const char *name) {
    isonn_code_info info = {sizeof info};
    assert_ok(isonn_code_describe(code, &info));
    if (info.arena_bytes > 2 * MOST_BYTES || info.constant_bytes > MOST_BYTES)
        return;
    for (size_t i = 0; i < info.file_count; i++) {
        FILE *file = create(g, info.file_names[i]);
        fputs(info.file_texts[i], file);
        assert_int_equal(fclose(file), 0);
    }
    fprintf(g->sources, "#include \"%s.c\"\n#include \"%s_weights.c\"\n", name, name);
    fprintf(g->list, "CASE(%s, %zu)\n", name, info.arena_bytes);
    g->written++;
}

static void add_case(generator *g, const test_layer_kind *kind, uint64_t seed) {
    test_layer layer;
    layer_open(&layer, kind, seed);
    isonn_model *model;
    assert_ok(isn_model_wrap(layer.module, &model));
    char name[33];
    snprintf(name, sizeof name, "%s_%d", kind->name, (int)seed);
    isonn_code_options options = {sizeof options, g->target, name, .self_test = true};
    if (kind == chain_kinds)
        options.ram_bytes = choose_ram(model, options, seed);
    isonn_code *code;
    const isonn_status status = isonn_compile(model, &options, &code);
    if (status == ISONN_ERROR_UNSUPPORTED) {
        g->refused++;
        if (getenv("VERBOSE"))
            puts(isonn_error_message());
    } else {
        assert_ok(status);
        write_case(g, code, name);
    }
    isonn_code_release(code);
    isonn_model_release(model);
}

int main(int count, char **arguments) {
    if (count != 5)
        return 2;
    generator g = {arguments[1], arguments[2]};
    const uint64_t first = strtoul(arguments[3], NULL, 10), seeds = strtoul(arguments[4], NULL, 10);
    const test_layer_kind *const lists[] = {weighted_layer_kinds, plain_layer_kinds, chain_kinds,
                                            micro_layer_kinds};
    g.list = create(&g, "cases.h");
    g.sources = create(&g, "sources.h");
    for (size_t i = 0; i < ISN_COUNT_OF(lists); i++)
        for (const test_layer_kind *kind = lists[i]; kind->name; kind++)
            for (uint64_t seed = 0; seed < seeds * (kind == chain_kinds ? CHAINS_PER_SEED : 1);
                 seed++)
                add_case(&g, kind, first + seed);
    printf("%zu cases; %zu more have no microcontroller kernel\n", g.written, g.refused);
    return fclose(g.list) != 0 || fclose(g.sources) != 0 || g.refused > g.written / 4;
}
