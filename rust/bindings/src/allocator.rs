//! The system's allocator, asking for huge pages for large blocks as NumPy does.
//!
//! Without them, first touching a large array can cost more than computing it.

use std::alloc::{GlobalAlloc, Layout, System};

const HUGE_PAGE: usize = 1 << 21;
/// glibc keeps freed blocks up to this size for each thread, but its `calloc` never uses them.
const CACHED: usize = 1024;

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

/// A block near one huge page in size gains only if it is aligned to one, and fills it.
#[inline]
fn padded(layout: Layout) -> Layout {
    match (HUGE_PAGE / 2..2 * HUGE_PAGE).contains(&layout.size()) {
        true => layout.align_to(HUGE_PAGE).map_or(layout, |aligned| aligned.pad_to_align()),
        false => layout,
    }
}

#[inline]
fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if size >= HUGE_PAGE && !block.is_null() {
        let offset = block.align_offset(HUGE_PAGE);
        // SAFETY: the range lies within the block, and this advice changes no contents. A refusal is harmless.
        unsafe {
            libc::madvise(
                block.add(offset).cast(),
                (size - offset) / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
    block
}

// SAFETY: each block is made and freed by `System` with the same padded layout, which covers the one asked for.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let layout = padded(layout);
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.size() > CACHED && padded(layout) == layout {
            return advised(unsafe { System.alloc_zeroed(layout) }, layout.size());
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            // The compiler would otherwise join the two steps into `calloc` again.
            unsafe { std::hint::black_box(block).write_bytes(0, layout.size()) };
        }
        block
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let wanted = unsafe { Layout::from_size_align_unchecked(size, layout.align()) };
        if padded(layout) == layout && padded(wanted) == wanted {
            return unsafe { System.realloc(block, layout, size) };
        }
        let moved = unsafe { self.alloc(wanted) };
        if !moved.is_null() {
            unsafe {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
        }
        moved
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, padded(layout)) }
    }
}
