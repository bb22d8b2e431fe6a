//! Queries and transform feedbacks that have been under way for many frames.

use glreel_stream::{FrameSet, script};

use crate::queries::{RESULT_BUFFER, feeding_back};
use crate::{check_frame, cut};

const PAUSED: &str = "glBeginTransformFeedback(GL_TRIANGLES)\nglPauseTransformFeedback()";
const FEED: &str = "glResumeTransformFeedback()\nglRectf(0, 0, 1, 1)\nglPauseTransformFeedback()";
const QUERY: &str = "glBeginQuery(GL_SAMPLES_PASSED, 1)";
const TO_BUFFER: &str = "glEndQuery(GL_SAMPLES_PASSED)\nglGetQueryBufferObjectuiv(1, 7, GL_QUERY_RESULT, 8)";
const DRAW_FED: &str = "glEndTransformFeedback()\nglVertexPointer(4, GL_FLOAT, 0, 0)
    glEnableClientState(GL_VERTEX_ARRAY)\nglClear(GL_COLOR_BUFFER_BIT)\nglDrawTransformFeedback(GL_TRIANGLES, 0)";
const IDLE_FRAMES: usize = 20;

/// Checks the cut of the last frame, and tells how many frames its set-up replays. Many frames lie between the parts.
#[track_caller]
fn lead_in(parts: &[&str]) -> usize {
    let idle = format!("\n{}", "swap 1\n".repeat(IDLE_FRAMES));
    let trace = format!("{}\n{RESULT_BUFFER}\nglGenQueries(2, [1, 2])\n{}", feeding_back(), parts.join(&idle));
    check_frame(&trace);
    let process = script::process(&format!("context 1\nwindow 1 8x8\ncurrent 1 on 1\n{trace}\nswap 1"));
    let last = "last".parse::<FrameSet>().unwrap().resolve(&process.frame_numbers()).unwrap();
    let (mut records, mut swaps) = (cut(&process, &last, None, false).process.records(), 0);
    while let Some(record) = records.next_record().unwrap() {
        let is_swap = record.function().is_some_and(|function| function.contains("Swap"));
        swaps += usize::from(record.place().set_up && is_swap);
    }
    swaps
}

#[test]
fn what_has_counted_nothing_is_begun_again() {
    let begun = format!("{QUERY}\n{PAUSED}\nglUseProgram(0)");
    assert_eq!(lead_in(&[&begun, &format!("glUseProgram(9)\n{FEED}\n{DRAW_FED}\n{TO_BUFFER}")]), 0);
}

#[test]
fn what_the_frames_do_not_depend_on_is_begun_again() {
    let ended = "glRectf(-1, -1, 0, 0)\nglEndTransformFeedback()\nglEndQuery(GL_SAMPLES_PASSED)";
    assert_eq!(lead_in(&[&format!("{QUERY}\n{PAUSED}\n{FEED}"), ended]), 0);
}

#[test]
fn a_feedback_goes_on_from_where_it_was() {
    assert_eq!(lead_in(&[PAUSED, FEED, FEED]), IDLE_FRAMES);
    assert_eq!(lead_in(&[PAUSED, FEED, DRAW_FED]), IDLE_FRAMES);
}

#[test]
fn a_query_keeps_what_it_has_counted() {
    let condition = "glEndQuery(GL_SAMPLES_PASSED)\nglBeginConditionalRender(1, GL_QUERY_WAIT)
        glRectf(-1, -1, 0, 0)\nglEndConditionalRender()";
    for last in [TO_BUFFER, condition] {
        assert_eq!(lead_in(&[QUERY, "glRectf(0, 0, 1, 1)", last]), IDLE_FRAMES);
    }
}

#[test]
fn a_count_that_the_lead_in_uses_is_kept_too() {
    let second = format!("{PAUSED}\n{FEED}\n{TO_BUFFER}");
    assert_eq!(lead_in(&[&format!("{QUERY}\nglRectf(-1, -1, 0, 0)"), &second, FEED]), 2 * IDLE_FRAMES);
}

#[test]
fn a_display_list_may_count() {
    let list = "glNewList(1, GL_COMPILE)\nglRectf(0, 0, 1, 1)\nglEndList()";
    assert_eq!(lead_in(&[&format!("{list}\n{QUERY}"), "glCallList(1)", TO_BUFFER]), IDLE_FRAMES);
}
