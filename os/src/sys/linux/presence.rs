//! Presence as a robust futex: a word that names a thread, and that the kernel clears when the thread dies.
//!
//! The kernel finds a thread's futexes through a linked list. We keep that list ourselves, since the C library's runs
//! through `pthread_mutex_t`, whose layout differs between processes.

use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::{cell::RefCell, mem::offset_of};

/// The part of a robust futex that names its owner, from linux/futex.h.
const FUTEX_TID_MASK: u32 = 0x3FFF_FFFF;

/// A place for one thread to be present in. Zeroed memory holds an empty one.
#[repr(C)]
#[derive(Default)]
pub struct Presence {
    owner: AtomicU32,
    /// Room for the list's pointer to the next entry, in the owner's width. Only the kernel reads it.
    link: AtomicU64,
}

/// The kernel's `robust_list_head`. The list is a circle through `first`.
#[repr(C)]
struct ListHead {
    first: AtomicUsize,
    link_to_futex: isize,
    pending: usize,
}

thread_local! {
    /// This has no destructor, so it is still there when the kernel reads it.
    static HEAD: ListHead = const {
        ListHead { first: AtomicUsize::new(0), link_to_futex: -(offset_of!(Presence, link) as isize), pending: 0 }
    };
    static ENTERED: RefCell<Vec<*const Presence>> = const { RefCell::new(Vec::new()) };
}

/// Changes where this thread has entered, and tells the kernel. The list is linked from its end, so that it is whole
/// whenever the thread dies.
fn update_list(change: impl FnOnce(&mut Vec<*const Presence>)) {
    let link_all = |head: &ListHead, entered: &[*const Presence]| {
        let mut next = head.first.as_ptr();
        for &place in entered {
            // SAFETY: a place stays mapped until it is left, and its link has the room and alignment of a pointer.
            let link = unsafe { AtomicUsize::from_ptr((*place).link.as_ptr().cast()) };
            link.store(next as usize, SeqCst);
            next = link.as_ptr();
        }
        head.first.store(next as usize, SeqCst);
        // Where an emulator refuses this, an orderly leaving still shows.
        // SAFETY: the head has the kernel's layout, and lasts as long as the thread.
        unsafe { libc::syscall(libc::SYS_set_robust_list, std::ptr::from_ref(head), size_of::<ListHead>()) };
    };
    ENTERED.with_borrow_mut(|entered| {
        change(entered);
        HEAD.with(|head| link_all(head, entered));
    });
}

impl Presence {
    /// Makes this thread present. From then on, the kernel frees none of the C library's robust mutexes for it.
    ///
    /// # Safety
    /// Nobody is present, and the memory stays mapped until this thread has left or died.
    pub unsafe fn enter(&self) {
        update_list(|entered| entered.push(self));
        self.owner.store(rustix::thread::gettid().as_raw_pid() as u32, SeqCst);
    }

    /// # Safety
    /// This thread has entered.
    pub unsafe fn leave(&self) {
        self.owner.store(0, SeqCst);
        update_list(|entered| entered.retain(|&place| !std::ptr::eq(place, self)));
    }

    /// Looking takes no system call, so no sandbox can forbid it.
    pub fn is_there(&self) -> bool {
        self.owner.load(SeqCst) & FUTEX_TID_MASK != 0
    }
}
