/* Steps from Python's values: to run at once, or to keep in a program. */
#include "steps.h"

#include <string.h>

void start_frame(frame *places, const program *whole, bty_space space) {
    places->slots[CONSTANT_SLOT] = (char *)end_of_steps(whole);
    places->slots[FOUND_SLOT] = (char *)&places->found;
    places->space = space;
    places->length = ANY_LENGTH;
    places->found = FOUND_LENGTH;
}

bty_status run_step(bty_context *context, const step *own, const frame *places) {
    bty_array operands[MAX_OPERANDS];
    for (int i = 0; i < own->inputs + own->outputs; i++) {
        const bty_array *recorded = &own->operands[i];
        const int slot = slot_of(recorded);
        operands[i].type = 0;
        if (slot == 0)
            continue;
        const int64_t offset =
            (int64_t)(uintptr_t)recorded->data - ((2 * (int64_t)slot + 1) << (SLOT_BITS - 1));
        operands[i] = *recorded;
        operands[i].data = offset ? places->slots[slot] + offset : places->slots[slot];
        operands[i].space = slot < FIRST_ARRAY_SLOT ? BTY_HOST : places->space;
        operands[i].shape[0] = length_in(places, recorded->shape[0]);
    }
    return operations[own->operation].run(context, operands, operands + own->inputs, own->numbers);
}

typedef union step_with_room {
    step own;
    char bytes[sizeof(step) + MAX_OPERANDS * sizeof(bty_array)];
} step_with_room;

/* From (name, inputs, outputs, numbers). */
static int to_step(PyObject *object, void *out) {
    step *own = out;
    const char *name = NULL;
    PyObject *inputs = NULL, *outputs = NULL, *numbers = NULL;
    if (!PyArg_ParseTuple(object, "sO!O!O!", &name, &PyTuple_Type, &inputs, &PyTuple_Type, &outputs,
                          &PyTuple_Type, &numbers))
        return 0;
    memset(own, 0, sizeof *own);
    while (operations[own->operation].name && strcmp(operations[own->operation].name, name) != 0)
        own->operation++;
    if (!operations[own->operation].name || PyTuple_Size(numbers) > MAX_NUMBERS ||
        PyTuple_Size(inputs) + PyTuple_Size(outputs) > MAX_OPERANDS) {
        PyErr_Format(PyExc_ValueError, "%s is no step, or has too many arguments", name);
        return 0;
    }
    for (Py_ssize_t i = 0; i < PyTuple_Size(numbers) && !PyErr_Occurred(); i++)
        own->numbers[i] = PyLong_AsLongLong(PyTuple_GetItem(numbers, i));
    bool read = !PyErr_Occurred();
    for (; read && own->inputs < PyTuple_Size(inputs); own->inputs++)
        read = to_input(PyTuple_GetItem(inputs, own->inputs), &own->operands[own->inputs]);
    for (; read && own->outputs < PyTuple_Size(outputs); own->outputs++)
        read = to_output(PyTuple_GetItem(outputs, own->outputs),
                         &own->operands[own->inputs + own->outputs]);
    return read;
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *arguments) {
    place where;
    step_with_room room;
    const step *own = &room.own;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_place, &where, to_step, &room.own))
        return NULL;
    const call work = begin(where);
    const bty_status status = operations[own->operation].run(
        work.context, own->operands, own->operands + own->inputs, own->numbers);
    return finish(&work, status == DECLINED ? BTY_OK : status);
}

static PyObject *encode(PyObject *Py_UNUSED(module), PyObject *object) {
    step_with_room room;
    if (!to_step(object, &room.own))
        return NULL;
    return PyBytes_FromStringAndSize(room.bytes, (const char *)next_step(&room.own) - room.bytes);
}

PyMethodDef step_methods[] = {
    {"run", run, METH_VARARGS, NULL}, {"encode", encode, METH_O, NULL}, {0}};
