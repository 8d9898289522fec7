/* The threads that do a program's started runs. Each is made when a start first finds none idle. */
#ifndef ISN_RUNTIME_WORKERS_H
#define ISN_RUNTIME_WORKERS_H

#include "runtime/program.h"

/* An execution's started run. Its fields are under the workers' mutex. */
typedef struct isn_job {
    isonn_execution *next; /* in the queue */
    isonn_done_callback *done;
    void *user;
    bool is_pending; /* queued or running */
    bool is_calling_back;
    bool is_released; /* by the user, who is waiting for it to end */
    bool is_orphaned; /* by its callback, so its worker must destroy it */
    size_t waiters;
    isonn_status status;
    char *message; /* NULL before the first start */
} isn_job;

isonn_status isn_workers_create(isonn_program *program, const isonn_program_options *options,
                                isn_workers **workers);
/* No run is pending. One of the workers may call this. */
void isn_workers_destroy(isn_workers *workers);

/* Ends the execution's run, if any. Returns false if a worker will destroy the execution. */
bool isn_workers_let_go(isonn_execution *execution);

#endif
