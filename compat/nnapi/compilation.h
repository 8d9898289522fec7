/* A compilation, and the programs behind it. */
#ifndef ISONN_COMPAT_NNAPI_COMPILATION_H
#define ISONN_COMPAT_NNAPI_COMPILATION_H

#include "lower.h"

#include <pthread.h>

enum {
    ISNN_ALIGNMENT = 64,
    ISNN_IDLE_EXECUTIONS = 8
};

struct ANeuralNetworksDevice {
    const char *name, *backend;
};

/* The model compiled under some assumptions about its inputs. Most models need only one. */
typedef struct isnn_variant {
    isnn_assumption *assumptions;
    size_t input_count;
    bool has_loop;
    isonn_model *model;
    isonn_program *program;
    /* Applications make an execution for each run, so isonn's are kept and lent out. */
    isonn_execution *idle[ISNN_IDLE_EXECUTIONS];
    size_t idle_count, lent_count;
    struct isnn_variant *next;
} isnn_variant;

struct ANeuralNetworksCompilation {
    const ANeuralNetworksModel *model;
    const char *backend;
    bool has_one_device; /* chosen by the application, as timeouts and timing require */
    bool saves_power;
    bool is_closed, is_valid;
    pthread_mutex_t lock;
    isnn_variant *variants; /* the latest used comes first */
};

int isnn_find_port(const ANeuralNetworksCompilation *compilation, bool is_output, uint32_t index,
                   const isnn_operand **operand);
/* Refuses a list that is empty, or repeats a device. Gives the back end of the fastest. */
int isnn_choose_backend(const ANeuralNetworksDevice *const *devices, uint32_t count,
                        const char **backend);

/* Compiles the model now, unless that has to wait for arguments. */
int isnn_compile(ANeuralNetworksCompilation *compilation);
/* An execution that suits the inputs, from a variant that is compiled if need be. From any thread.
 */
int isnn_borrow(ANeuralNetworksCompilation *compilation, const isnn_argument *inputs,
                isnn_variant **variant, isonn_execution **execution);
void isnn_give_back(ANeuralNetworksCompilation *compilation, isnn_variant *variant,
                    isonn_execution *execution);
void isnn_free_variants(isnn_variant *first);

#endif
