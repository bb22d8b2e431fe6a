//! Which vertices a draw from arrays fetches.

use glreel_gl_api::vertices::{Reach, SubDraw, index_size, restart_index};
use glreel_gl_api::{Scalar, Traits, dispatch::GL, enums};
use glreel_state_model::{Object, ObjectId, Point};

use super::{MAX_VALUES, Overrun};
use crate::description::identity;
use crate::redraw::{Attempt, Redraw};

pub struct Fetch {
    draws: Vec<SubDraw>,
    index_size: Option<u64>,
    element_buffer: Option<ObjectId>,
    /// The indices of each draw, where they are in client memory.
    client_indices: Vec<Vec<u8>>,
    pub index_source: Option<String>,
    /// `None` if the indices cannot be read.
    pub reach: Option<Reach>,
    pub overrun: Option<Overrun>,
}

pub fn size_of(buffer: &Object) -> u64 {
    buffer.buffer().map_or(0, |storage| storage.size)
}

impl Fetch {
    pub fn of(redraw: &mut Redraw) -> Attempt<Self> {
        let (call, caps) = (redraw.first_call(), redraw.caps);
        if !call.cmd.is(Traits::DRAW) {
            return Err(format!("{} takes them from no array", call.cmd.name()));
        }
        let index_size = index_size(call.args());
        let array = redraw.model().container(redraw.context(), Point::VertexArray);
        let buffer = array.and_then(|array| redraw.model().object(array.bound(Point::ELEMENTS)?));
        let buffer = buffer.filter(|_| index_size.is_some()).map(|it| (it.id(), size_of(it), identity::labelled(it)));
        let bytes = |draw: &SubDraw| u64::from(draw.count) * index_size.unwrap_or(0);
        let fetched = redraw.with_live_args(|args| {
            // SAFETY: the replay has checked that each pointer leads to as much as GL reads.
            let draws = unsafe { SubDraw::all(&GL, &mut (&*GL, caps), args) }?;
            let end =
                draws.iter().filter(|draw| draw.count > 0).map(|draw| draw.first.saturating_add(bytes(draw))).max();
            let overrun =
                buffer.as_ref().zip(end).filter(|((_, size, _), end)| end > size).map(|((id, size, name), end)| {
                    let message = format!("its indices end at byte {end}, but {name} has only {size} bytes");
                    Overrun { message, buffer: Some(*id) }
                });
            let in_memory = draws.iter().filter(|_| index_size.is_some() && buffer.is_none());
            // SAFETY: as above.
            let client_indices = in_memory.map(|draw| unsafe { draw.client_indices(bytes(draw)) }.to_vec()).collect();
            // SAFETY: as above.
            let reach = overrun.is_none().then(|| unsafe { Reach::of(&GL, caps, args) }).flatten();
            Some((draws, client_indices, reach, overrun))
        });
        let (draws, client_indices, reach, overrun) = fetched?.ok_or("only the GPU knows how many there are")?;
        let place = buffer.as_ref().map_or("client memory", |buffer| &buffer.2);
        let index_source =
            index_size.and(call.args().named("type")).map(|kind| format!("{} in {place}", enums::label(kind)));
        Ok(Self {
            draws,
            index_size,
            element_buffer: buffer.map(|it| it.0),
            client_indices,
            index_source,
            reach,
            overrun,
        })
    }

    pub fn indices(&self, redraw: &Redraw, unavailable: &mut Vec<String>) -> Vec<Option<i64>> {
        let mut all = Vec::new();
        for (at, draw) in self.draws.iter().enumerate().filter(|(_, draw)| draw.instances > 0) {
            let count = u64::from(draw.count).min(MAX_VALUES - all.len() as u64);
            let Some(size) = self.index_size else {
                all.extend((0..count as i64).map(|at| Some(at + draw.first as i64)));
                continue;
            };
            let bytes = match self.element_buffer.and_then(|id| redraw.model().object(id)) {
                Some(buffer) => {
                    let [start, end] = [0, count * size].map(|at| draw.first.saturating_add(at).min(size_of(buffer)));
                    redraw.session().read_buffer(buffer, start..end)
                }
                None => Ok(self.client_indices[at].clone()),
            };
            let bytes = bytes.map_err(|reason| unavailable.push(format!("the indices: {reason}"))).unwrap_or_default();
            let restart = restart_index(&GL, redraw.caps, size).map(u64::from);
            let indices =
                [Scalar::U8, Scalar::U16, Scalar::U32][size as usize / 2].elements(&bytes).take(count as usize);
            all.extend(
                indices.map(|index| (Some(index) != restart).then(|| index as i64 + i64::from(draw.base_vertex))),
            );
        }
        if all.len() as u64 == MAX_VALUES {
            unavailable.push(format!("any further indices: the limit is {MAX_VALUES}"));
        }
        all
    }
}
