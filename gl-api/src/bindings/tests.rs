//! What calls bind, and what a tracker makes of that.

use super::*;
use crate::{Args, Class, Cmd, MAX_PARAMS, enums::*};

const UNIFORMS: Point = Point::Buffer { target: GL_UNIFORM_BUFFER };

fn decoded(cmd: Cmd, slots: &[u64]) -> Vec<Change> {
    let mut all = Vec::new();
    changes(Args { cmd: cmd.canonical(), slots }, 7, |change| all.push(change));
    all
}

fn tracked(calls: &[(Cmd, &[u32])]) -> Tracker {
    let mut tracker = Tracker::default();
    for &(cmd, values) in calls {
        let slots: Vec<_> = values.iter().map(|&value| value.into()).collect();
        tracker.follow(Args { cmd: cmd.canonical(), slots: &slots });
    }
    tracker
}

fn texture(unit: u32) -> Point {
    Point::Texture { unit, target: GL_TEXTURE_2D }
}

#[test]
fn exactly_the_commands_that_bind_have_changes() {
    for cmd in Cmd::all() {
        let slots = &[0; MAX_PARAMS][..cmd.info().params.len()];
        assert_eq!(!decoded(cmd, slots).is_empty(), binds(cmd), "{cmd:?}");
    }
}

#[test]
fn an_indexed_bind_sets_the_generic_point_too() {
    let (point, part) =
        (Point::IndexedBuffer { target: GL_UNIFORM_BUFFER, index: 2 }, Part::Range { offset: 64, size: 0 });
    assert_eq!(
        decoded(Cmd::glBindBufferOffsetNV, &[GL_UNIFORM_BUFFER.into(), 2, 5, 64]),
        [Change::Bind { point: UNIFORMS, name: 5, part: Part::Whole }, Change::Bind { point, name: 5, part }]
    );
}

#[test]
fn a_texture_goes_to_the_active_unit_or_the_named_one() {
    let tracker = tracked(&[
        (Cmd::glActiveTextureARB, &[GL_TEXTURE0 + 2]),
        (Cmd::glBindTextureEXT, &[GL_TEXTURE_2D, 5]),
        (Cmd::glBindMultiTextureEXT, &[GL_TEXTURE0 + 4, GL_TEXTURE_2D, 6]),
    ]);
    assert_eq!([0, 2, 4, 9].map(|unit| tracker.get(texture(unit))), [0, 5, 6, 0].map(Some));
    assert_eq!((tracker.active_unit(), tracker.units_in_use()), (Some(2), 5));
    assert_eq!([5, 7].map(|name| tracker.may_have_texture(name)), [true, false]);
}

#[test]
fn what_only_objects_can_tell_becomes_unknown() {
    let tracker = tracked(&[
        (Cmd::glBindBuffer, &[GL_ELEMENT_ARRAY_BUFFER, 3]),
        (Cmd::glBindVertexArrayAPPLE, &[1]),
        (Cmd::glBindTextures, &[1, 2, 0]),
    ]);
    assert_eq!([Point::VertexArray, Point::ELEMENTS].map(|point| tracker.get(point)), [Some(1), None]);
    assert_eq!([0, 1, 2, 3].map(|unit| tracker.get(texture(unit))), [Some(0), None, None, Some(0)]);

    let tracker = tracked(&[(Cmd::glPopAttrib, &[]), (Cmd::glBindTexture, &[GL_TEXTURE_2D, 5])]);
    assert_eq!((tracker.get(texture(0)), tracker.active_unit()), (None, None));
}

#[test]
fn a_deletion_unbinds_only_its_own_class_and_no_program() {
    let mut tracker = tracked(&[
        (Cmd::glBindTexture, &[GL_TEXTURE_2D, 1]),
        (Cmd::glBindSampler, &[0, 1]),
        (Cmd::glBindBufferBase, &[GL_UNIFORM_BUFFER, 0, 1]),
        (Cmd::glBindFramebuffer, &[GL_FRAMEBUFFER, 1]),
        (Cmd::glUseProgram, &[1]),
    ]);
    assert_eq!(deleted_class(Cmd::glDeleteTexturesEXT), Some(Class::Texture));
    [Class::Texture, Class::Framebuffer, Class::Program].into_iter().for_each(|class| tracker.delete(class, 1));
    tracker.forget_name(Class::Buffer, 1);
    let points = [texture(0), Point::Sampler { unit: 0 }, Point::ReadFramebuffer, Point::Program, UNIFORMS];
    assert_eq!(points.map(|point| tracker.get(point)), [Some(0), Some(1), Some(0), Some(1), None]);
}
