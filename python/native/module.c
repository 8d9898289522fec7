/* The module itself, its exceptions, and how it gives up the GIL. */
#include "native.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

enum {
    SETTLE_STEP_NANOSECONDS = 500000,
    SETTLE_STEPS = 20000,
    GIL_SPIN_NANOSECONDS = 5000
};

static atomic_size_t calls_in_progress;
/* Whether a thread took the GIL after a call, and none has given it up for a call since. */
static atomic_bool is_between_calls;

PyObject *py_raise(isonn_status status, const char *message) {
    PyObject *text = py_text(message);
    PyObject *errors = text ? PyImport_ImportModule("isonn._errors") : NULL;
    PyObject *type = errors ? PyObject_CallMethod(errors, "class_of", "i", (int)status) : NULL;
    if (type)
        PyErr_SetObject(type, text);
    Py_XDECREF(type);
    Py_XDECREF(errors);
    Py_XDECREF(text);
    return NULL;
}

bool py_check(isonn_status status) {
    if (status != ISONN_OK && !PyErr_Occurred())
        py_raise(status, isonn_error_message());
    return status == ISONN_OK;
}

PyThreadState *py_leave(void) {
    atomic_fetch_add(&calls_in_progress, 1);
    PyThreadState *thread = PyEval_SaveThread();
    atomic_store_explicit(&is_between_calls, false, memory_order_relaxed);
    return thread;
}

static int64_t clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Sleeping on the GIL costs as much as a small model's run, and a thread that is calling one in a
 * loop gives it up within microseconds. */
static void await_turn(void) {
    if (!atomic_exchange(&is_between_calls, true))
        return;
    for (const int64_t end = clock_ns() + GIL_SPIN_NANOSECONDS; clock_ns() < end;)
        if (!atomic_load(&is_between_calls) && !atomic_exchange(&is_between_calls, true))
            return;
}

void py_return(PyThreadState *thread) {
    atomic_fetch_sub(&calls_in_progress, 1);
    await_turn();
    PyEval_RestoreThread(thread);
}

/* A child must not inherit a lock that another thread holds inside the library. The forking thread
 * has the GIL, so no new call begins. Python's own hooks would not do: it may switch after them. */
static void settle(void) {
    const struct timespec pause = {.tv_nsec = SETTLE_STEP_NANOSECONDS};
    for (int step = 0; step < SETTLE_STEPS && atomic_load(&calls_in_progress) > 0; step++)
        nanosleep(&pause, NULL);
}

static void forget_calls(void) {
    atomic_store(&calls_in_progress, 0);
}

static PyMethodDef functions[] = {
    {"load", py_load, METH_VARARGS},
    {"tensors", py_tensors, METH_O},
    {"constant", py_constant, METH_VARARGS},
    {"signatures", py_signatures, METH_O},
    {"metadata", py_metadata, METH_O},
    {"program", py_program, METH_VARARGS},
    {"execution", py_execution_create, METH_VARARGS},
    {"compile", py_compile, METH_VARARGS},
    {"convert", py_convert, METH_VARARGS},
    {"quantize", py_quantize, METH_VARARGS},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "isonn._native", NULL, -1, functions};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    if (pthread_atfork(settle, NULL, forget_calls))
        return PyErr_NoMemory();
    PyObject *module = py_execution_initialize() ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddStringConstant(module, "VERSION", isonn_version()) ||
                   PyModule_AddIntConstant(module, "NEVER_SPIN", ISONN_NEVER_SPIN) ||
                   PyModule_AddIntConstant(module, "SAVE_MEMORY", ISONN_SAVE_MEMORY) ||
                   PyModule_AddIntConstant(module, "ALLOW_FLOAT16", ISONN_ALLOW_FLOAT16) ||
                   PyModule_AddIntConstant(module, "ALLOW_INEXACT", ISONN_ALLOW_INEXACT) ||
                   PyModule_AddIntConstant(module, "OBSERVABLE", ISONN_OBSERVABLE)))
        Py_CLEAR(module);
    return module;
}
