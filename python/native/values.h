// Python's buffers as the C API's values, and the C API's shapes as NumPy takes them.
#ifndef GENNC_PYTHON_VALUES_H
#define GENNC_PYTHON_VALUES_H

#include <Python.h>

#include "gennc.h"

typedef struct {
    Py_buffer view;
    gennc_type type;
    size_t count;
} Values;

// Succeeds for contiguous numbers of a type that the C API has; PyBuffer_Release gives them back.
// Failure sets no exception.
bool borrow_values(Values *values, PyObject *object, bool writable);
bool has_shape(const Values *values, const gennc_info *info);

// (shape, dtype), the arguments of numpy.empty.
PyObject *describe_to_python(const gennc_info *info);

#endif
