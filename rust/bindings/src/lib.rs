//! `lagwise._core`: one submodule per family. The stubs are in `python/lagwise/_core/`.

mod arrays;
mod call;

mod arima;
mod likelihood;
mod process;
mod runtime;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{arima::arima, likelihood::likelihood, process::process, runtime::runtime};

    /// Makes each family importable by its dotted name.
    #[pymodule_init]
    fn register_submodules(core: &Bound<'_, PyModule>) -> PyResult<()> {
        let modules = core.py().import("sys")?.getattr("modules")?;
        for (name, item) in core.dict().iter().filter(|(_, item)| item.is_instance_of::<PyModule>()) {
            modules.set_item(format!("lagwise._core.{name}"), item)?;
        }
        Ok(())
    }
}
