//! Follows what each display list holds, to tell whether calling it draws, and whether it can be called twice.

use std::collections::BTreeMap;

use glreel_gl_api::{Cmd, Family, Traits, enums::*, primitives::list_offsets};
use glreel_state_model::{Context, ShareGroupId};
use glreel_stream::Call;
use rustc_hash::FxHashSet;

/// The capabilities that a redraw switches, and so a list must leave alone.
const STAGES: [u32; 6] = [GL_CULL_FACE, GL_SCISSOR_TEST, GL_ALPHA_TEST, GL_STENCIL_TEST, GL_DEPTH_TEST, GL_BLEND];

/// Whether a call starts a draw of points, lines or triangles.
pub fn is_geometry(cmd: Cmd) -> bool {
    let has_pixels = cmd.position("width").is_some() || cmd.position("buffer").is_some();
    cmd.is(Traits::RENDER)
        && (cmd.is(Traits::DRAW) || cmd.family() == Family::Rect || cmd.position("first").is_some() && !has_pixels)
        || matches!(cmd, Cmd::glBegin | Cmd::glEvalMesh1 | Cmd::glEvalMesh2)
}

#[derive(Default)]
struct List {
    draws: bool,
    calls: Vec<u32>,
    pushed_matrices: u32,
    moves_matrix: bool,
    is_in_primitive: bool,
    /// The first call whose effect `glPopAttrib` does not undo, or that would defeat a change of ours.
    obstacle: Option<Cmd>,
}

impl List {
    fn add(&mut self, call: &Call) {
        let cmd = call.cmd.canonical();
        self.draws |= is_geometry(cmd);
        match cmd {
            Cmd::glBegin | Cmd::glEnd => self.is_in_primitive = cmd == Cmd::glBegin,
            Cmd::glCallList => self.calls.push(call.arg(0)),
            Cmd::glPushMatrix => self.pushed_matrices += 1,
            Cmd::glPopMatrix if self.pushed_matrices > 0 => self.pushed_matrices -= 1,
            Cmd::glEnable | Cmd::glDisable if !STAGES.contains(&call.arg(0)) => {}
            Cmd::glShadeModel | Cmd::glFrontFace | Cmd::glCullFace | Cmd::glPolygonMode | Cmd::glBindTexture => {}
            Cmd::glLineWidth | Cmd::glPointSize | Cmd::glColorMaterial | Cmd::glPolygonOffset => {}
            Cmd::glLightf | Cmd::glLightfv | Cmd::glLineStipple | Cmd::glActiveTexture => {}
            _ if cmd.family() == Family::Transform => self.moves_matrix |= self.pushed_matrices == 0,
            _ if matches!(cmd.family(), Family::TexEnv | Family::TexGen) || is_geometry(cmd) => {}
            _ if cmd.is(Traits::IN_BEGIN | Traits::NEVER_LISTED) && cmd != Cmd::glCallLists => {}
            _ => self.obstacle = self.obstacle.or(Some(call.cmd)),
        }
    }
}

#[derive(Default)]
pub struct Lists(BTreeMap<(ShareGroupId, u32), List>);

impl Lists {
    /// Follows a call, after the model has taken it.
    pub fn follow(&mut self, call: &Call, context: &Context) {
        let group = context.share_group();
        match (call.cmd, context.open_list()) {
            (Cmd::glDeleteLists, _) => {
                let (first, count): (u32, u32) = (call.arg(0), call.arg(1));
                while let Some((&(owner, name), _)) = self.0.range((group, first)..).next()
                    && owner == group
                    && name - first < count
                {
                    self.0.remove(&(owner, name));
                }
            }
            (Cmd::glNewList, Some(name)) => drop(self.0.insert((group, name), List::default())),
            (_, Some(name)) => self.0.entry((group, name)).or_default().add(call),
            _ => {}
        }
    }

    /// Every list that some calls run, directly or not.
    fn run_by<'a>(&self, context: &Context, calls: impl Iterator<Item = Call<'a>>) -> Vec<&List> {
        let (mut names, mut seen, mut lists) = (Vec::new(), FxHashSet::default(), Vec::new());
        for call in calls {
            match call.cmd {
                Cmd::glCallList => names.push(call.arg(0)),
                Cmd::glCallLists => {
                    names.extend(list_offsets(call.arg(1), call.data(2)).map(|at| context.list_base().wrapping_add(at)))
                }
                _ => {}
            }
        }
        while let Some(name) = names.pop() {
            if let Some(list) = self.0.get(&(context.share_group(), name)).filter(|_| seen.insert(name)) {
                names.extend(&list.calls);
                lists.push(list);
            }
        }
        lists
    }

    pub fn draws(&self, context: &Context, call: &Call) -> bool {
        self.run_by(context, [*call].into_iter()).iter().any(|list| list.draws)
    }

    pub fn moves_matrix<'a>(&self, context: &Context, calls: impl Iterator<Item = Call<'a>>) -> bool {
        self.run_by(context, calls).iter().any(|list| list.moves_matrix)
    }

    pub fn obstacle<'a>(&self, context: &Context, calls: impl Iterator<Item = Call<'a>>) -> Option<String> {
        self.run_by(context, calls).iter().find_map(|list| {
            let unclosed = [(list.pushed_matrices > 0, Cmd::glPushMatrix), (list.is_in_primitive, Cmd::glBegin)];
            let cmd = list.obstacle.or(unclosed.iter().find(|it| it.0).map(|it| it.1))?;
            Some(format!("its display list calls {}, which glreel cannot take back or work around", cmd.name()))
        })
    }
}
