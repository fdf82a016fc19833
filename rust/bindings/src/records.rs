//! The two steps that every result takes, natively: in Python they would be a quarter of a small call.

use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyTuple, PyType};

/// Makes `value` read-only if it is an array.
pub fn freeze(value: &Bound<'_, PyAny>) {
    if let Ok(array) = value.cast_exact::<PyUntypedArray>() {
        // SAFETY: this is `PyArray_CLEARFLAGS`, on an array that the caller holds.
        unsafe { (*npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).flags &= !NPY_ARRAY_WRITEABLE };
    }
}

/// `object.__setattr__`, which a frozen class allows, and the value becomes read-only.
fn set_frozen(record: &Bound<'_, PyAny>, name: &Py<PyString>, value: &Bound<'_, PyAny>) -> PyResult<()> {
    freeze(value);
    // SAFETY: all three are live objects.
    match unsafe { pyo3::ffi::PyObject_GenericSetAttr(record.as_ptr(), name.as_ptr(), value.as_ptr()) } {
        0 => Ok(()),
        _ => Err(PyErr::fetch(record.py())),
    }
}

/// A record's `__init__`. It sets a full list of fields itself, and leaves any other call to `general`.
#[pyclass(frozen)]
pub struct Initializer {
    fields: Vec<Py<PyString>>,
    general: Py<PyAny>,
}

#[pymethods]
impl Initializer {
    #[new]
    fn new(fields: Vec<Py<PyString>>, general: Py<PyAny>) -> Self {
        Self { fields, general }
    }

    /// The class itself shows `general`, which has a signature.
    fn __get__<'py>(
        this: &Bound<'py, Self>,
        record: &Bound<'py, PyAny>,
        _class: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        static METHOD: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        if record.is_none() {
            return Ok(this.get().general.bind(this.py()).clone());
        }
        METHOD.import(this.py(), "types", "MethodType")?.call1((this, record))
    }

    /// Where newer versions of `inspect` look for the signature.
    #[getter]
    fn __wrapped__(&self, py: Python<'_>) -> Py<PyAny> {
        self.general.clone_ref(py)
    }

    /// The first of `values` is the record.
    #[pyo3(signature = (*values, **named))]
    fn __call__(&self, values: &Bound<'_, PyTuple>, named: Option<&Bound<'_, PyDict>>) -> PyResult<()> {
        if named.is_some() || values.len() != 1 + self.fields.len() {
            return self.general.bind(values.py()).call(values, named).map(drop);
        }
        let record = values.get_borrowed_item(0)?;
        let mut pairs = self.fields.iter().zip(values.iter_borrowed().skip(1));
        pairs.try_for_each(|(field, value)| set_frozen(&record, field, &value))
    }
}

/// A property that is computed on first use, and then lies among the record's own attributes.
#[pyclass(frozen, subclass)]
pub struct Cached {
    #[pyo3(get)]
    compute: Py<PyAny>,
    name: Py<PyString>,
}

#[pymethods]
impl Cached {
    #[new]
    fn new(compute: Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self { name: compute.getattr("__name__")?.extract()?, compute: compute.unbind() })
    }

    fn __get__<'py>(
        this: &Bound<'py, Self>,
        record: &Bound<'py, PyAny>,
        _class: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if record.is_none() {
            return Ok(this.clone().into_any());
        }
        let value = this.get().compute.bind(this.py()).call1((record,))?;
        set_frozen(record, &this.get().name, &value)?;
        Ok(value)
    }
}
