//! Each overlay marks the pixels that a rectangle is known to cover.

use glreel_session::Session;
use glreel_session::overlay::{self, Overlay};
use glreel_stream::CallNumber;

/// The last rectangle is behind the first, and overlaps it in one column.
const TRACE: &str = "context 1
    window 1 6x2
    current 1 on 1
    glEnable(GL_DEPTH_TEST)
    glClear(GL_DEPTH_BUFFER_BIT)
    glOrtho(0, 6, 0, 2, -1, 1)
    glRecti(0, 0, 3, 2)
    glTranslatef(0, 0, -0.5)
    glRecti(2, 1, 5, 2)
    swap 1";

#[test]
fn tests_and_overdraw_are_told_for_each_pixel() {
    let session = &mut Session::new(&glreel_stream::script::process(TRACE), Default::default()).unwrap();
    let mut rows = |overlay| {
        let mask = overlay::of_call(session, CallNumber(8), overlay).unwrap();
        Vec::from_iter(mask.values.chunks(6).map(|row| String::from_iter(row.iter().map(u8::to_string))))
    };
    assert_eq!(rows(Overlay::DepthTest), ["002110", "000000"]);
    assert_eq!(rows(Overlay::StencilTest), ["001110", "000000"]);
    assert_eq!(rows(Overlay::Overdraw), ["112110", "111000"]);
    assert_eq!(rows(Overlay::NonFinite), ["000000", "000000"]);
    assert!(overlay::of_call(session, CallNumber(7), Overlay::Wireframe).is_err());
}
