/* isonn._native: the C API for the package beside it, which python/isonn/_native.pyi describes.
 * A function that returns a pointer or a bool has set a Python exception if it gives NULL or false.
 */
#ifndef ISN_PYTHON_NATIVE_H
#define ISN_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "isonn/isonn.h"

#include <stdbool.h>

/* Models and programs are capsules of these names. Each one's context owns what it borrows from. */
#define PY_MODEL "isonn.model"
#define PY_PROGRAM "isonn.program"

/* ---- module.c ---- */

/* Raises the library's message unless the status is ISONN_OK. */
bool py_check(isonn_status status);
PyObject *py_raise(isonn_status status, const char *message);
/* Bracket a call of the library: other threads run meanwhile, and a fork waits for its end. */
PyThreadState *py_leave(void);
void py_return(PyThreadState *thread);

/* ---- fallback.c ---- */

isonn_log_callback py_note_fallback;
/* Bracket a call that makes a plan. The second fails if warnings are errors. */
void py_forget_fallback(void);
bool py_warn_of_fallback(void);

/* ---- values.c ---- */

/* Files may hold any bytes as a name, so bytes that are not UTF-8 are escaped. NULL gives None. */
PyObject *py_text(const char *text);
/* Appends `item`, which may be NULL, and gives up the reference to it. */
bool py_append(PyObject *list, PyObject *item);
PyObject *py_text_list(const char *const *texts, size_t count);
PyObject *py_shape(const isonn_tensor_info *info);
/* A tuple of the fields of isonn.TensorInfo. */
PyObject *py_describe(const isonn_tensor_info *info);
/* Converters for "O&". */
int py_to_model(PyObject *capsule, void *model);
int py_to_shape(PyObject *tuple, void *shape);
/* Converts each item of a tuple into an array, which the caller frees with PyMem_Free(). */
void *py_to_array(PyObject *tuple, size_t item_size, int (*convert)(PyObject *, void *));

/* ---- The module's functions and its one type ---- */

PyObject *py_load(PyObject *module, PyObject *arguments);
PyObject *py_tensors(PyObject *module, PyObject *capsule);
PyObject *py_constant(PyObject *module, PyObject *arguments);
PyObject *py_signatures(PyObject *module, PyObject *capsule);
PyObject *py_metadata(PyObject *module, PyObject *capsule);
PyObject *py_program(PyObject *module, PyObject *arguments);
PyObject *py_execution_create(PyObject *module, PyObject *arguments);
PyObject *py_compile(PyObject *module, PyObject *arguments);
PyObject *py_convert(PyObject *module, PyObject *arguments);
PyObject *py_quantize(PyObject *module, PyObject *arguments);

bool py_execution_initialize(void);

#endif
