// Translates types and shapes. The buffer protocol is all that this knows of NumPy.
#include "values.h"

#include <string.h>

// The struct module's codes. Where `long` is one of these sizes, NumPy prefers it.
static const char *const formats[] = {
    [GENNC_BOOL] = "?",    [GENNC_INT8] = "b",  [GENNC_UINT8] = "B",  [GENNC_INT16] = "h",
    [GENNC_UINT16] = "H",  [GENNC_INT32] = "i", [GENNC_UINT32] = "I", [GENNC_INT64] = "lq",
    [GENNC_UINT64] = "LQ", [GENNC_FLOAT] = "f", [GENNC_DOUBLE] = "d",
};
_Static_assert(sizeof(long) == sizeof(int64_t), "the formats are those of a 64-bit system");

// Values that are unaligned or in another byte order have a longer format.
static bool find_type(const char *format, gennc_type *type) {
    if (strlen(format) != 1) return false;
    for (*type = GENNC_BOOL; *type <= GENNC_DOUBLE; ++*type)
        if (strchr(formats[*type], *format)) return true;
    return false;
}

bool borrow_values(Values *values, PyObject *object, bool writable) {
    Py_buffer *view = &values->view;
    const int flags = PyBUF_C_CONTIGUOUS | PyBUF_FORMAT | (writable ? PyBUF_WRITABLE : 0);
    if (PyObject_GetBuffer(object, view, flags) < 0) {
        PyErr_Clear();
        return false;
    }
    if (!find_type(view->format, &values->type)) {
        PyBuffer_Release(view);
        return false;
    }
    values->count = (size_t)(view->len / view->itemsize);
    return true;
}

bool has_shape(const Values *values, const gennc_info *info) {
    if ((unsigned)values->view.ndim != info->rank) return false;
    for (unsigned axis = 0; axis < info->rank; axis++)
        if ((size_t)values->view.shape[axis] != info->shape[axis]) return false;
    return true;
}

PyObject *describe_to_python(const gennc_info *info) {
    PyObject *shape = PyTuple_New(info->rank);
    for (unsigned axis = 0; shape && axis < info->rank; axis++) {
        PyObject *length = PyLong_FromSize_t(info->shape[axis]);
        if (!length || PyTuple_SetItem(shape, axis, length) < 0) Py_CLEAR(shape);
    }
    return Py_BuildValue("NC", shape, formats[info->type][0]);
}
