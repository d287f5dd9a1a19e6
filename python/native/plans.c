/* A short call, from its arguments to its result without Python. The call's signature finds its
 * plan, which is a program and the means of making the arrays that it needs. */
#include "signatures.h"

#include <string.h>

/* The fields of a Plan. */
enum { PROGRAM, RESULT, MAKERS, ALLOCATE };

/* With fewer elements, letting go of the GIL would be a fair part of the call. */
enum { MIN_ELEMENTS_WITHOUT_GIL = 1 << 12 };

/* For each array: its type, its shape and its strides. */
static PyObject *list_forms(const signature *own) {
    PyObject *forms = PyTuple_New(own->array_count);
    for (int i = 0; forms && i < own->array_count; i++) {
        const bty_array *array = &own->arrays[i];
        PyObject *shape = PyTuple_New(array->ndim), *strides = PyTuple_New(array->ndim);
        for (int dim = 0; shape && strides && dim < array->ndim; dim++) {
            const int64_t length = own->has_any_length[i] ? ANY_LENGTH : array->shape[dim];
            PyTuple_SetItem(shape, dim, PyLong_FromLongLong(length));
            PyTuple_SetItem(strides, dim, PyLong_FromLongLong(array->strides[dim]));
        }
        PyObject *form = Py_BuildValue("iNN", (int)array->type, shape, strides);
        if (!form || PyTuple_SetItem(forms, i, form) != 0 || PyErr_Occurred())
            Py_CLEAR(forms);
    }
    return forms;
}

/* Returns a Plan, or None if the call can have none. */
static PyObject *find_plan(PyObject *planner, PyObject *arguments, PyObject *keywords,
                           const signature *own) {
    PyObject *key = PyBytes_FromStringAndSize(own->bytes, (Py_ssize_t)own->size);
    PyObject *plan = key ? PyObject_GetItem(PyTuple_GetItem(planner, PLANS), key) : NULL;
    if (key && !plan && PyErr_ExceptionMatches(PyExc_KeyError)) {
        PyErr_Clear();
        plan = PyObject_CallFunction(PyTuple_GetItem(planner, MAKE_PLAN), "OOONOi", key, arguments,
                                     keywords, list_forms(own), own->objects[0], own->gpu);
    }
    Py_XDECREF(key);
    return plan;
}

typedef struct run {
    const signature *call;
    PyObject *plan;
    place where;
    frame places;
    PyObject *arrays[MAX_SLOTS];
    int end; /* of the slots that have an array */
} run;

static PyObject *call_with(PyObject *function, PyObject *argument) {
    PyObject *result = argument ? PyObject_CallFunctionObjArgs(function, argument, NULL) : NULL;
    Py_XDECREF(argument);
    return result;
}

/* Returns false with an exception set. */
static bool ask_for_address(const run *self, int field, PyObject *argument, void *address) {
    PyObject *number = call_with(PyTuple_GetItem(self->call->library, field), argument);
    *(void **)address = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_XDECREF(number);
    return number && !PyErr_Occurred();
}

/* NumPy's own zeros let go of the GIL, which takes longer than clearing a few. */
static PyObject *make_ndarray(PyArray_Descr *type, int ndim, npy_intp *lengths, bool zeroed) {
    enum { MAX_FEW_ZEROS = 1 << 12 };
    const npy_intp count = PyArray_MultiplyList(lengths, ndim);
    if (zeroed && count > MAX_FEW_ZEROS)
        return PyArray_Zeros(ndim, lengths, type, 0);
    PyObject *array = PyArray_NewFromDescr(&PyArray_Type, type, ndim, lengths, NULL, NULL, 0, NULL);
    if (array && zeroed)
        memset(PyArray_DATA((PyArrayObject *)array), 0,
               (size_t)(count * PyArray_ITEMSIZE((PyArrayObject *)array)));
    return array;
}

/* A maker is NumPy's type, or a function from a shape to an array of the library's. A vector's
 * shape is given as one number, which PyTorch reads in half the time. */
static bool allocate(run *self, const step *allocation) {
    const bty_array *form = allocation->operands;
    const int slot = self->end;
    PyObject *maker = PyTuple_GetItem(PyTuple_GetItem(self->plan, MAKERS),
                                      slot - FIRST_ARRAY_SLOT - self->call->array_count);
    npy_intp lengths[BTY_MAX_DIMS];
    for (int dim = 0; dim < form->ndim; dim++)
        lengths[dim] = dim ? form->shape[dim] : length_in(&self->places, form->shape[0]);
    PyObject *array = NULL;
    if (self->call->library) {
        array = call_with(maker, form->ndim == 1 ? PyLong_FromSsize_t(lengths[0])
                                                 : PyArray_IntTupleFromIntp(form->ndim, lengths));
    } else {
        PyArray_Descr *type = (PyArray_Descr *)Py_NewRef(maker);
        array = make_ndarray(type, form->ndim, lengths, allocation->numbers[0]);
    }
    if (!array)
        return false;
    self->arrays[self->end++] = array;
    if (self->call->library)
        return ask_for_address(self, ADDRESS, Py_NewRef(array), &self->places.slots[slot]);
    self->places.slots[slot] = PyArray_DATA((PyArrayObject *)array);
    return true;
}

/* Returns false if a step declines, or with an exception set. */
static bool run_steps(run *self, const program *whole) {
    const bool keeps_gil = self->where.gpu < 0 && self->call->elements < MIN_ELEMENTS_WITHOUT_GIL &&
                           !self->call->library;
    for (const step *own = first_step(whole); own < end_of_steps(whole); own = next_step(own)) {
        if (own->operation == ALLOCATION) {
            if (!allocate(self, own))
                return false;
            continue;
        }
        const call work =
            keeps_gil ? (call){ON_CPU, context_for(ON_CPU), NULL} : begin(self->where);
        const bty_status status = run_step(work.context, own, &self->places);
        if (!succeeded(&work, status == DECLINED ? BTY_OK : status) || status == DECLINED)
            return false;
    }
    return true;
}

/* The template is a slot, or a list or any kind of tuple of templates. */
static PyObject *build_result(const run *self, PyObject *template) {
    if (PyLong_Check(template)) {
        const long slot = PyLong_AsLong(template);
        PyObject *array = Py_NewRef(self->arrays[slot]);
        const bool is_new = slot >= FIRST_ARRAY_SLOT + self->call->array_count;
        return is_new && !self->call->library ? PyArray_Return((PyArrayObject *)array) : array;
    }
    const bool is_list = PyList_Check(template);
    const Py_ssize_t size = is_list ? PyList_Size(template) : PyTuple_Size(template);
    PyObject *items = is_list ? PyList_New(size) : PyTuple_New(size);
    for (Py_ssize_t i = 0; items && i < size; i++) {
        PyObject *item =
            build_result(self, (is_list ? PyList_GetItem : PyTuple_GetItem)(template, i));
        if (!item || (is_list ? PyList_SetItem : PyTuple_SetItem)(items, i, item) != 0)
            Py_CLEAR(items);
    }
    if (!items || is_list || PyTuple_CheckExact(template))
        return items;
    PyObject *named = PyObject_CallObject((PyObject *)Py_TYPE(template), items);
    Py_DECREF(items);
    return named;
}

static bool start_run(run *self, const program *whole) {
    const signature *own = self->call;
    start_frame(&self->places, whole, own->gpu < 0 ? BTY_HOST : BTY_CUDA);
    self->places.length = own->length;
    self->end = FIRST_ARRAY_SLOT;
    for (int i = 0; i < own->array_count; i++, self->end++) {
        self->arrays[self->end] = Py_NewRef(own->objects[i]);
        self->places.slots[self->end] = own->arrays[i].data;
    }
    if (own->library && own->output >= 0) {
        PyObject *none = call_with(PyTuple_GetItem(own->library, NOTE_WRITE),
                                   Py_NewRef(own->objects[own->output]));
        Py_XDECREF(none);
        if (!none)
            return false;
    }
    self->where = (place){own->gpu, .allocate = PyTuple_GetItem(self->plan, ALLOCATE)};
    return own->gpu < 0 ||
           ask_for_address(self, CURRENT_STREAM, PyLong_FromLong(own->gpu), &self->where.stream);
}

static PyObject *run_plan(PyObject *plan, const signature *own) {
    const program *whole = PyArray_DATA((PyArrayObject *)PyTuple_GetItem(plan, PROGRAM));
    run self;
    self.call = own;
    self.plan = plan;
    PyObject *result = start_run(&self, whole) && run_steps(&self, whole)
                           ? build_result(&self, PyTuple_GetItem(plan, RESULT))
                           : NULL;
    while (self.end > FIRST_ARRAY_SLOT)
        Py_DECREF(self.arrays[--self.end]);
    return result;
}

/* Takes a Planner, and a call's arguments and keywords. Returns None if it leaves the call to
 * Python. */
static PyObject *run_planned(PyObject *Py_UNUSED(module), PyObject *const *given,
                             Py_ssize_t Py_UNUSED(count)) {
    signature own;
    PyObject *plan = read_signature(given[0], given[1], given[2], &own)
                         ? find_plan(given[0], given[1], given[2], &own)
                         : NULL;
    PyObject *result = plan && plan != Py_None ? run_plan(plan, &own) : NULL;
    Py_XDECREF(plan);
    return result || PyErr_Occurred() ? result : Py_NewRef(Py_None);
}

PyMethodDef plan_methods[] = {
    {"run_planned", (PyCFunction)(void (*)(void))run_planned, METH_FASTCALL, NULL}, {0}};
