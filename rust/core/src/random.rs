//! Random numbers that depend on the seed alone: one ChaCha8 stream per draw, path or chain.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub type Stream = rand_chacha::ChaCha8Rng;

/// The `index`-th independent stream of `seed`.
pub fn stream(seed: u64, index: usize) -> Stream {
    let mut stream = Stream::seed_from_u64(seed);
    stream.set_stream(index as u64);
    stream
}

pub fn fill_normal(stream: &mut Stream, out: &mut [f64]) {
    for value in out {
        *value = stream.sample(StandardNormal);
    }
}

pub fn normals(stream: &mut Stream, count: usize) -> Vec<f64> {
    let mut out = vec![0.0; count];
    fill_normal(stream, &mut out);
    out
}
