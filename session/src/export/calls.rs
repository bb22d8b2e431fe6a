//! Writes the statement of one GL call, with what has to come before and after it.

use glreel_gl_api::{Class, Cmd, Meaning, Pass, Traits, buffers::MapRole, enums::*};
use glreel_stream::{Call, Pointer, wire};

use super::objects::{Key, created_names, keeps_its_number};
use super::{Exporter, arguments::Arguments, problems::Skip};

/// Whether a command hands out names that the program can just as well choose, or installs the program's own code.
fn is_needless(cmd: Cmd) -> bool {
    let info = cmd.info();
    let own_numbers = |meaning| matches!(meaning, Meaning::Name(class) if keeps_its_number(class));
    cmd.is(Traits::CREATES) && info.params.iter().chain([&info.result]).any(|param| own_numbers(param.meaning))
        || matches!(cmd.canonical(), Cmd::glDebugMessageCallback | Cmd::glDebugMessageCallbackAMD)
}

impl Exporter<'_> {
    pub(super) fn call(&mut self, call: &Call) -> Result<(), Skip> {
        let link = self.programs.next_link.take();
        if call.cmd.is(Traits::QUERY) {
            return self.answered(call);
        }
        // A list keeps a call that failed as it was compiled, and that call may succeed when the list is run.
        if call.error == wire::NO_CONTEXT || call.had_no_effect() && !self.is_listed(call.cmd)? {
            return Err(Skip::no_effect(format!("it failed with {}", call.error_text().unwrap_or_default())));
        }
        if call.cmd.is(Traits::UNRECORDED) {
            return Err(Skip::because("glreel cannot record what it does"));
        }
        if call.cmd.is(Traits::ANNOTATION) && !self.offers(call.cmd)? {
            return Err(Skip::no_effect("it is a note for a debugger, and the driver does not have it"));
        }
        if is_needless(call.cmd) || self.follow_lists(call)? || self.generate_each(call)? || self.wait(call)? {
            return Ok(());
        }
        if link.as_ref().is_some_and(|link| !link.0) {
            self.before_failing_link(call);
        }
        let mut arguments = self.arguments(call)?;
        if let Some(pinned) = self.pin(call)? {
            arguments.expressions[2] = pinned;
        }
        self.statement(call, arguments)?;
        if call.cmd.is(Traits::DELETES) {
            self.forget_deleted(call)?;
        }
        self.follow_programs(call, link.filter(|link| link.0).map(|link| link.1))
    }

    fn statement(&mut self, call: &Call, mut arguments: Arguments) -> Result<(), Skip> {
        let around = self.window_buffers(call, &mut arguments.expressions)?;
        let mut statement = match around.instead {
            Some(function) => format!("{function}({})", arguments.expressions.join(", ")),
            None => self.source.call(call.cmd, &arguments.expressions),
        };
        if let [(class, name)] = created_names(call)[..] {
            let variable = self.declare(Key::new(self.context()?, class, name), class, Some(self.record));
            statement = format!("{variable} = {statement}");
        } else if MapRole::of(call.cmd) == Some(MapRole::Map)
            && let Some(mapping) = self.mapped_by(call)
        {
            statement = format!("{mapping} = {statement}");
        } else if call.cmd.is(Traits::MAKES_HANDLE) {
            statement = format!("expect_handle({statement}, {:#x})", call.result);
        }
        if let Some(what) = around.within {
            statement = format!("{{ begin_{what}(); {statement}; end_{what}(); }}");
        } else {
            statement.push(';');
        }
        if call.error != 0 {
            self.runtime("check_errors();");
        }
        arguments.tightens.iter().for_each(|direction| self.runtime(format!("begin_tight_pixels({direction});")));
        self.source.line(format!("{}{statement}", around.prefix));
        arguments.tightens.iter().for_each(|direction| self.source.line(format!("end_tight_pixels({direction});")));
        if call.error != 0 {
            self.source.line("forget_error();");
        }
        Ok(())
    }

    /// A question is not asked again, but its answer may show that the program waited.
    fn answered(&mut self, call: &Call) -> Result<(), Skip> {
        match call.cmd.canonical() {
            Cmd::glGetSynciv
                if call.arg::<u32>(1) == GL_SYNC_STATUS
                    && call.elements(4).any(|status| status == u64::from(GL_SIGNALED)) =>
            {
                self.wait_for_fence(call)?
            }
            Cmd::glTestFenceNV | Cmd::glTestFenceAPPLE if call.result != 0 => self.runtime("wait_for_gpu();"),
            _ => {}
        }
        Ok(())
    }

    fn wait_for_fence(&mut self, call: &Call) -> Result<(), Skip> {
        let fence = self.object(call, Class::Sync, call.arg(0))?;
        self.source.line(format!("wait_for_fence({fence});"));
        Ok(())
    }

    /// Where the capture saw a fence or query finish, the program went on to rely on that, so the export waits for it.
    /// False if the call is to be written as it is.
    fn wait(&mut self, call: &Call) -> Result<bool, Skip> {
        if call.cmd.canonical() == Cmd::glClientWaitSync {
            match call.result as u32 {
                GL_ALREADY_SIGNALED | GL_CONDITION_SATISFIED => self.wait_for_fence(call)?,
                _ => self.changed_call(call, 2, "0".to_owned())?,
            }
            return Ok(true);
        }
        let is_getter = call.cmd.info().params.last().is_some_and(|param| param.pass == Pass::QueryResult);
        let has_finished = is_getter
            && !matches!(call.pointer(2), Pointer::Address(_))
            && call.arg::<u32>(1) == GL_QUERY_RESULT_AVAILABLE
            && call.elements(2).any(|available| available != 0);
        if has_finished {
            let result = self.source.enumerant(GL_QUERY_RESULT);
            self.changed_call(call, 1, result)?;
        }
        Ok(has_finished)
    }

    fn changed_call(&mut self, call: &Call, at: usize, expression: String) -> Result<(), Skip> {
        let mut arguments = self.arguments(call)?;
        arguments.expressions[at] = expression;
        self.statement(call, arguments)
    }
}
