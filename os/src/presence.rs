//! Shows through shared memory whether a thread of another process is still there.

pub use crate::sys::presence::Presence;

// Processes of either pointer width, with any C library, share one.
const _: () = assert!(size_of::<Presence>() == 16 && align_of::<Presence>() == 8);

#[test]
fn a_thread_is_present_wherever_it_has_entered_until_it_leaves_or_dies() {
    let places: [Presence; 4] = Default::default();
    let present = || places.each_ref().map(Presence::is_there);
    // SAFETY: each place is entered once, and outlasts the thread.
    let enter_and_die = || unsafe {
        places[..3].iter().for_each(|place| place.enter());
        places[1].leave();
        assert_eq!(present(), [true, false, true, false]);
        places[3].enter();
        assert_eq!(present(), [true, false, true, true]);
    };
    std::thread::scope(|scope| scope.spawn(enter_and_die).join().unwrap());
    assert_eq!(present(), [false; 4]);
}
