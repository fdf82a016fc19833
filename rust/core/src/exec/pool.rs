//! A private rayon pool. It is keyed by process id, because threads do not survive a `fork`.

use std::cell::Cell;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use super::monitor::{self, POLL_INTERVAL};
use crate::limits::MAX_THREADS;

/// Sleeping and waking cost about this much, so the caller first waits for its helpers awake.
const SPIN_TIME: Duration = Duration::from_micros(200);

/// Zero until it is first read or set.
static THREADS: AtomicUsize = AtomicUsize::new(0);
static POOL: Mutex<Option<Arc<Pool>>> = Mutex::new(None);

thread_local! {
    /// Whether this thread already works beside others, so that its loops stay on it.
    static SHARING: Cell<bool> = const { Cell::new(false) };
}

/// The thread count: as set, else `LAGWISE_NUM_THREADS`, else `OMP_NUM_THREADS`, else the usable cores.
pub fn threads() -> usize {
    if THREADS.load(SeqCst) == 0 {
        let from = |name| std::env::var(name).ok()?.trim().parse().ok();
        let asked = from("LAGWISE_NUM_THREADS").or_else(|| from("OMP_NUM_THREADS"));
        set_threads(asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get));
    }
    THREADS.load(SeqCst)
}

/// Sets how many threads, the caller's included, work on one call.
pub fn set_threads(count: usize) {
    THREADS.store(count.clamp(1, MAX_THREADS), SeqCst);
}

pub fn is_alone() -> bool {
    SHARING.get()
}

/// Sets whether calls from this thread do all their work on it, and returns the previous setting.
pub fn set_alone(alone: bool) -> bool {
    SHARING.replace(alone)
}

struct Pool {
    process_id: u32,
    workers: rayon::ThreadPool,
    idle: AtomicUsize,
}

impl Pool {
    /// This process's pool, or `None` if it cannot be had at once; the caller then works alone.
    fn get(size: usize) -> Option<Arc<Self>> {
        // Never wait for the lock: a fork may have copied it while another thread held it.
        let mut slot = POOL.try_lock().ok()?;
        let process_id = std::process::id();
        // Dropping the parent's pool would signal threads that do not exist here.
        std::mem::forget(slot.take_if(|pool| pool.process_id != process_id));
        if slot.as_ref().is_none_or(|pool| pool.workers.current_num_threads() != size) {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(size);
            let workers = builder.thread_name(|i| format!("lagwise-{i}")).build().ok()?;
            *slot = Some(Arc::new(Self { process_id, workers, idle: size.into() }));
        }
        slot.clone()
    }

    /// Claims up to `wanted` idle workers, so that no call queues behind another's long job.
    fn reserve(&self, wanted: usize) -> usize {
        let claim = |idle: usize| Some(idle.saturating_sub(wanted));
        self.idle.fetch_update(SeqCst, SeqCst, claim).map_or(0, |idle| idle.min(wanted))
    }
}

/// Runs `work` on this thread and on idle workers: on `most` threads at the most.
pub(super) fn share(most: usize, work: &(dyn Fn() + Sync)) {
    let threads = threads();
    let worthwhile = most > 1 && threads > 1 && !SHARING.get();
    let Some(pool) = worthwhile.then(|| Pool::get(threads - 1)).flatten() else {
        return work();
    };
    let job = monitor::current_job();
    let (running, all_done) = mpsc::channel::<()>();
    pool.workers.in_place_scope(|scope| {
        for _ in 0..pool.reserve(most - 1) {
            let (job, running, idle) = (job.clone(), running.clone(), &pool.idle);
            scope.spawn(move |_| {
                monitor::within(job, None, || as_sharer(work));
                idle.fetch_add(1, SeqCst);
                drop(running);
            });
        }
        drop(running);
        as_sharer(work);
        wait_and_poll(&all_done);
    });
}

fn as_sharer(work: &dyn Fn()) {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            SHARING.set(false);
        }
    }
    SHARING.set(true);
    let _leave = Leave;
    work();
}

/// Waits until every sender is gone, and keeps the monitor informed meanwhile.
fn wait_and_poll(all_done: &mpsc::Receiver<()>) {
    let start = Instant::now();
    while start.elapsed() < SPIN_TIME && all_done.try_recv() == Err(mpsc::TryRecvError::Empty) {
        std::thread::yield_now();
    }
    while all_done.recv_timeout(POLL_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
        // A cancellation reaches the helpers through the shared job.
        let _ = monitor::checkpoint();
    }
}
