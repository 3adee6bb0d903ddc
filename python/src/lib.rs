//! The native half of the Python package. `whilom/_native.pyi` describes it, and `whilom/_world.py` is what users call.

mod errors;
mod values;
mod world;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", module.py().get_type::<errors::Error>())?;
    module.add_class::<world::World>()?;
    module.add_class::<world::Subscription>()
}
