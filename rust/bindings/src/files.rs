//! Reading saved files. Python's `zipfile` spends most of its time on checksums, which this does faster.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod files {
    use std::fs::File;
    use std::io::{self, BufReader, Read};
    use std::path::{Path, PathBuf};

    use pyo3::prelude::*;
    use zip::ZipArchive;

    use crate::arrays::{self, Output};

    /// The name and the bytes of each member of a zip archive.
    #[pyfunction]
    fn unzip(py: Python<'_>, path: PathBuf) -> PyResult<Vec<(String, Output<'_, u8>)>> {
        let members = py.detach(|| read_members(&path))?;
        Ok(members.into_iter().map(|(name, bytes)| (name, arrays::vector(py, bytes))).collect())
    }

    fn read_members(path: &Path) -> io::Result<Vec<(String, Vec<u8>)>> {
        let mut archive = ZipArchive::new(BufReader::new(File::open(path)?))?;
        let count = archive.len();
        let read = |index| {
            let (mut member, mut bytes) = (archive.by_index(index)?, Vec::new());
            // A damaged file may claim any size, and a failed allocation would abort.
            bytes.try_reserve_exact(member.size() as usize)?;
            member.read_to_end(&mut bytes)?;
            Ok((member.name()?.to_string(), bytes))
        };
        (0..count).map(read).collect()
    }
}
