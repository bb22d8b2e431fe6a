//! Probes one vertex, by drawing it alone as a point and taking the record from transform feedback.

use glreel_gl_api::vertices::SubDraw;
use glreel_gl_api::{Cmd, Traits, buffers, dispatch::GL, enums::*};

use super::copy::{Copy, vertex_stage};
use super::{Check, Invocation, Probed, Stage, Value, trace};
use crate::redraw::{Attempt, Redraw, feed_back, spelled};

const RECORD_SIZE: u64 = 16;

struct Vertex {
    number: u32,
    instance: u32,
    base_instance: u32,
    /// Whether it lies between `glBegin` and `glEnd`, where all vertices are drawn and not one.
    is_immediate: bool,
}

impl Vertex {
    fn find(redraw: &mut Redraw, indices: &[Option<i64>], number: u32, instance: u32) -> Attempt<Self> {
        let (cmd, caps) = (redraw.first_call().cmd, redraw.caps);
        let is_immediate = cmd == Cmd::glBegin;
        if !is_immediate && !cmd.is(Traits::DRAW) {
            return Err(format!("glreel cannot single out a vertex of {}", cmd.name()));
        }
        if !indices.contains(&Some(number.into())) {
            return Err(format!("it has no vertex {number}; `glreel inputs` lists those that it has"));
        }
        // SAFETY: the replay has checked that each pointer leads to as much as GL reads.
        let all = |args: glreel_gl_api::Args| unsafe { SubDraw::all(&GL, &mut (&*GL, caps), args) };
        let draws = if is_immediate { Vec::new() } else { redraw.with_live_args(all)?.unwrap_or_default() };
        let mut instances = Vec::from_iter(draws.iter().map(|it| (it.base_instance, it.instances)));
        instances.dedup();
        let (base_instance, count) = match instances[..] {
            [] => (0, 1),
            [all] => all,
            _ => {
                return Err(
                    "its draws differ in their instances, so a vertex's number does not single it out".to_owned()
                );
            }
        };
        match instance < count {
            true => Ok(Self { number, instance, base_instance, is_immediate }),
            false => Err(format!("it has no instance {instance}, as it draws {count} and they count from 0")),
        }
    }

    /// Where its record is among those of the points that are drawn.
    fn offset(&self) -> u64 {
        RECORD_SIZE * u64::from(if self.is_immediate { self.number } else { self.instance })
    }

    fn run(&self, redraw: &mut Redraw) -> Attempt<[f32; 4]> {
        let (caps, instanced) = (redraw.caps, [GL_POINTS, self.number, 1, self.instance + 1, self.base_instance]);
        let (cmd, args) = match self.base_instance {
            0 => (Cmd::glDrawArraysInstanced, &instanced[..4]),
            _ => (Cmd::glDrawArraysInstancedBaseInstance, &instanced[..]),
        };
        GL.error();
        GL.call(spelled(caps, Cmd::glBeginTransformFeedback), &[GL_POINTS]);
        let ran = match self.is_immediate {
            true => redraw.run_as(Some(GL_POINTS)),
            // SAFETY: the draw itself reads this vertex and these instances, and its arrays have just been checked.
            false => redraw.with_live_args(|_| unsafe {
                GL.invoke(spelled(caps, cmd), &Vec::from_iter(args.iter().map(|&it| u64::from(it))));
            }),
        };
        GL.call(spelled(caps, Cmd::glEndTransformFeedback), &[]);
        ran?;
        if GL.error() != GL_NO_ERROR {
            return Err("the driver refuses to draw one vertex of it".to_owned());
        }
        let bytes = buffers::read(&GL, caps, GL_TRANSFORM_FEEDBACK_BUFFER, self.offset(), RECORD_SIZE);
        Ok(bytemuck::pod_read_unaligned(&bytes.ok_or("its transform feedback cannot be read")?))
    }

    /// Runs the unchanged shader, and compares the position.
    fn check(&self, redraw: &mut Redraw, outputs: &[Value]) -> Attempt<Check> {
        let position = outputs.iter().find(|it| it.name == "gl_Position").ok_or("the shader gives no gl_Position")?;
        let mut changes = redraw.changes();
        redraw.use_variant(&vertex_stage(redraw.variant()?, "gl_Position"), &mut changes)?;
        Ok(trace::difference(position, &self.run(redraw)?.map(f64::from)).map_or(Check::Same, Check::Differs))
    }
}

pub fn probe(
    redraw: &mut Redraw,
    indices: &[Option<i64>],
    number: u32,
    instance: u32,
    limit: usize,
) -> Attempt<Probed> {
    let (_prepared, mut copy) = (redraw.prepare()?, Copy::new(redraw, Stage::Vertex, None, Vec::new())?);
    let vertex = Vertex::find(redraw, indices, number, instance)?;
    redraw.can_feed_back()?;
    let mentions = |word| copy.sources.iter().any(|source| source.contains(word));
    if let Some(word) = ["gl_DrawID", "gl_BaseVertex"].into_iter().find(|&word| mentions(word)) {
        return Err(format!("its vertex shader uses {word}, which would differ for a vertex that is drawn alone"));
    }
    let (mut feedback, mut changes) = (redraw.changes(), redraw.changes());
    feed_back(&mut feedback, vertex.offset() + RECORD_SIZE);
    copy.apply(redraw, &mut changes)?;
    let run = &mut || vertex.run(redraw);
    if !trace::is_written(run)? {
        return Err("the driver does not run its vertex shader".to_owned());
    }
    let trace = trace::read(run, &copy.sites, limit)?;
    drop(changes);
    let check = vertex.check(redraw, &trace.outputs).unwrap_or_else(Check::NotMade);
    Ok(Probed::new(redraw, Invocation::Vertex { number, instance }, copy, trace, check))
}
