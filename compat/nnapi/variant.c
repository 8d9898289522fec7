/* Compiling a model for the inputs that it meets, and remembering the result. */
#include "compilation.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEPT_VARIANTS = 8
};

void isnn_free_variants(isnn_variant *first) {
    for (isnn_variant *variant = first, *next; variant; variant = next) {
        next = variant->next;
        for (size_t i = 0; i < variant->idle_count; i++)
            isonn_execution_release(variant->idle[i]);
        isonn_program_release(variant->program);
        isonn_model_release(variant->model);
        for (size_t i = 0; i < variant->input_count; i++)
            free(variant->assumptions[i].value);
        free(variant);
    }
}

static int build(const ANeuralNetworksCompilation *compilation, isnn_lowering lowering,
                 isnn_variant *variant) {
    lowering.assumptions = variant->assumptions;
    ISNN_TRY(isnn_lower(compilation->model, &lowering, &variant->model));
    variant->has_loop = lowering.has_loop;
    const isonn_program_options options = {
        .struct_size = sizeof options,
        .backend = compilation->backend,
        .flags = (compilation->saves_power ? ISONN_NEVER_SPIN : 0) |
                 (compilation->model->is_relaxed ? ISONN_ALLOW_FLOAT16 : 0),
        .custom_ops = isnn_custom_ops,
        .custom_op_count = ISNN_CUSTOM_OP_COUNT};
    return isnn_check(isonn_program_create(variant->model, &options, &variant->program));
}

static int add_variant(ANeuralNetworksCompilation *compilation, const isnn_argument *inputs,
                       bool fixes_shapes) {
    const size_t count = compilation->model->inputs.count;
    isnn_variant *variant = calloc(1, sizeof *variant + count * sizeof(isnn_assumption));
    ISNN_REQUIRE_MEMORY(variant);
    variant->assumptions = (isnn_assumption *)(variant + 1);
    variant->input_count = count;
    const int result = build(compilation, (isnn_lowering){inputs, fixes_shapes}, variant);
    if (result) {
        isnn_free_variants(variant);
        return result;
    }
    variant->next = compilation->variants;
    compilation->variants = variant;
    return 0;
}

int isnn_compile(ANeuralNetworksCompilation *compilation) {
    const int result = add_variant(compilation, NULL, false);
    return result == ANEURALNETWORKS_INCOMPLETE ? isnn_survey(compilation->model, NULL) : result;
}

static bool suits(const isnn_variant *variant, const isnn_argument *inputs) {
    for (size_t i = 0; i < variant->input_count; i++) {
        const isnn_assumption *assumed = &variant->assumptions[i];
        isonn_shape shape = assumed->shape;
        if (assumed->is_omitted != !inputs[i].data)
            return false;
        if (inputs[i].data &&
            (!isnn_merge_shape(&shape, &inputs[i].shape) ||
             (assumed->value && memcmp(assumed->value, inputs[i].data, inputs[i].length) != 0)))
            return false;
    }
    return true;
}

static void forget_old_variants(ANeuralNetworksCompilation *compilation) {
    size_t kept = 0;
    for (isnn_variant **link = &compilation->variants; *link;) {
        isnn_variant *variant = *link;
        if (kept++ < KEPT_VARIANTS || variant->lent_count > 0) {
            link = &variant->next;
            continue;
        }
        *link = variant->next;
        variant->next = NULL;
        isnn_free_variants(variant);
    }
}

/* Puts a variant that suits the inputs first. One that leaves their shapes open is preferred, as it
 * packs the weights once for all shapes. */
static int choose_variant(ANeuralNetworksCompilation *compilation, const isnn_argument *inputs) {
    for (isnn_variant **link = &compilation->variants; *link; link = &(*link)->next) {
        isnn_variant *variant = *link;
        if (!suits(variant, inputs))
            continue;
        *link = variant->next;
        variant->next = compilation->variants;
        compilation->variants = variant;
        return 0;
    }
    int result = add_variant(compilation, inputs, false);
    if (result == ANEURALNETWORKS_INCOMPLETE)
        result = add_variant(compilation, inputs, true);
    ISNN_REQUIRE(result != ANEURALNETWORKS_INCOMPLETE, ANEURALNETWORKS_OP_FAILED,
                 "an operation needs a shape that depends on data");
    forget_old_variants(compilation);
    return result;
}

int isnn_borrow(ANeuralNetworksCompilation *compilation, const isnn_argument *inputs,
                isnn_variant **variant, isonn_execution **execution) {
    pthread_mutex_lock(&compilation->lock);
    int result = choose_variant(compilation, inputs);
    isnn_variant *chosen = *variant = compilation->variants;
    if (!result && chosen->idle_count > 0)
        *execution = chosen->idle[--chosen->idle_count];
    else if (!result)
        result = isnn_check(isonn_execution_create(chosen->program, NULL, execution));
    if (!result)
        chosen->lent_count++;
    pthread_mutex_unlock(&compilation->lock);
    return result;
}

void isnn_give_back(ANeuralNetworksCompilation *compilation, isnn_variant *variant,
                    isonn_execution *execution) {
    pthread_mutex_lock(&compilation->lock);
    variant->lent_count--;
    if (variant->idle_count < ISNN_IDLE_EXECUTIONS)
        variant->idle[variant->idle_count++] = execution;
    else
        isonn_execution_release(execution);
    pthread_mutex_unlock(&compilation->lock);
}
