//! Reads one process's records into the model and the open takes, and answers its pauses.

use std::io;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use glreel_gl_api::Class;
use glreel_inspect::snapshot::under_way::{has_open_primitive_or_list, interrupted, is_at_rest};
use glreel_link::frame_counter::FrameCounter;
use glreel_link::mailbox::Mailbox;
use glreel_link::pause::{Mode, Notice, Reason, Request, Stopped};
use glreel_state_model::ContextId;
use glreel_stream::event::Event;
use glreel_stream::{Ending, FrameEnd, LiveRecord, LiveRecords, Record, wire, wire::Raw};

use super::plan::Need;
use super::program_contexts::Access;
use super::{mirror::Mirror, news::News, plan::Choice, remote::Remote, take::Heading, takes::Takes};
use crate::recorder::Source;

/// How many bytes are copied out of the ring at a time, since stepping through another core's cache is slow.
const PIECE: usize = 32 << 10;
/// How many bytes are read before the other processes and the triggers have their turn.
const TURN: usize = 4 << 20;
/// Pauses come in bursts, as when display lists are compiled. So the ring is watched for this long after each.
const ALERT_TIME: Duration = Duration::from_millis(10);
/// A program that is silent for this long in a pause is taken to hang.
const TIME_TO_ANSWER: Duration = Duration::from_secs(120);

pub struct Follower {
    records: LiveRecords,
    piece: Vec<u8>,
    mirror: Mirror,
    counter: FrameCounter,
    takes: Takes,
    mode: Mode,
    /// The thread that has paused, and why.
    paused: Option<(u32, Reason)>,
    last_pause: Option<Instant>,
    /// The thread whose next call the journal may ask the driver about.
    asking: Option<u32>,
    /// The swap that ended the latest frame, with its thread.
    swap: Option<(u32, Event)>,
    /// The library's vertex arrays that it is yet to be told to delete.
    idle_holders: Vec<(ContextId, u32)>,
    has_gl_calls: bool,
}

fn malformed() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "a malformed record")
}

/// Runs `work` with the way to a process that has paused.
fn with_remote<T>(source: &Source, work: impl FnOnce(Remote) -> T) -> T {
    work(Remote::new(source.ring.channel(&|waited| waited < TIME_TO_ANSWER && !source.process.has_ended())))
}

impl Follower {
    pub fn new(choice: Choice, frame_end: Option<FrameEnd>, heading: Heading, news: Sender<News>) -> io::Result<Self> {
        let (counter, takes) = (FrameCounter::new(frame_end), Takes::new(choice, frame_end, heading, news)?);
        let (records, piece, mirror, paused, last_pause, asking, swap, idle_holders) = Default::default();
        let (mode, has_gl_calls) = (Mode::empty(), false);
        Ok(Self {
            records,
            piece,
            mirror,
            counter,
            takes,
            mode,
            paused,
            last_pause,
            asking,
            swap,
            idle_holders,
            has_gl_calls,
        })
    }

    pub fn greet(&mut self, mailbox: &Mailbox) {
        self.choose_mode(mailbox);
        mailbox.start_in(self.mode);
    }

    fn choose_mode(&mut self, mailbox: &Mailbox) {
        self.mode = self.takes.plan.mode(self.counter.frame());
        self.mirror.lacks_uniforms |= self.mode.contains(Mode::WAITING);
        mailbox.pause_before(self.takes.next_pause(&self.counter));
    }

    pub fn trigger(&mut self) {
        self.takes.plan.trigger(self.counter.frame());
    }

    pub fn has_gl_calls(&self) -> bool {
        self.has_gl_calls || self.counter.frame() > 0
    }

    pub fn is_complete(&self) -> bool {
        self.takes.is_complete()
    }

    /// The process that ranks highest is the one that the user means.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.is_complete(), self.counter.end() == FrameEnd::SWAP, self.counter.frame(), self.has_gl_calls)
    }

    #[inline(always)]
    fn record(&mut self, raw: &Raw, source: Option<&Source>) -> io::Result<()> {
        let record = match self.records.decode(raw).ok_or_else(malformed)? {
            LiveRecord::Record(record) => record,
            LiveRecord::Notice(thread, bytes) => {
                let notice = Notice::parse(bytes).ok_or_else(malformed)?;
                self.notice(thread, notice);
                return Ok(());
            }
            LiveRecord::Nothing => return Ok(()),
        };
        let thread = record.place().thread;
        let is_asked = self.asking == Some(thread) && matches!(record, Record::Call(call) if !call.injected);
        let followed = match source.filter(|_| is_asked) {
            Some(source) => with_remote(source, |remote| {
                self.asking = None;
                self.mirror.follow(&record, Some(&Access::new(remote, self.mirror.context_of(thread))))
            }),
            None => self.mirror.follow(&record, None),
        };
        followed.map_err(io::Error::other)?;
        self.takes.copy(&record, self.mirror.uses_counts, self.mirror.lists_accumulate);
        let ended = match &record {
            Record::Call(call) => {
                self.has_gl_calls = true;
                if call.error != 0 && call.error != wire::NO_CONTEXT {
                    self.takes.failed(call, self.counter.frame());
                }
                let ends =
                    FrameEnd::READ_PIXELS.or(FrameEnd::FINISH).or(FrameEnd::FLUSH).is_at(call.cmd) && !call.injected;
                ends.then(|| self.counter.count(|end| end.is_at(call.cmd))).flatten().inspect(|_| self.swap = None)
            }
            Record::Event(record) => match &record.event {
                swap @ Event::Swap { .. } => self
                    .counter
                    .count(|end| end.includes(FrameEnd::SWAP))
                    .inspect(|_| self.swap = Some((thread, swap.clone()))),
                event => (self.takes.note(event), None).1,
            },
            _ => None,
        };
        if let Some(ended) = ended {
            self.takes.plan.is_feeding = self.takes.plan.minds_feeding() && !interrupted(&self.mirror.model).is_empty();
            self.takes.frame_ended(ended, &self.counter);
        }
        Ok(())
    }

    fn notice(&mut self, thread: u32, notice: Notice) {
        match notice {
            Notice::Paused(reason) => (self.paused, self.asking) = (Some((thread, reason)), None),
            Notice::Asking => self.asking = Some(thread),
            Notice::Marker => self.trigger(),
            Notice::Held { buffer, array } => self.idle_holders.extend(self.mirror.hold(thread, buffer, array)),
        }
    }

    /// Reads records up to the next pause, and gives their length.
    fn read(&mut self, source: &mut Source) -> io::Result<usize> {
        let (mut piece, mut total) = (std::mem::take(&mut self.piece), 0);
        let was_paused = self.paused.is_some();
        while total < TURN && !source.ring.pending().is_empty() && self.paused.is_some() == was_paused {
            let pending = source.ring.pending();
            let first = Raw::first(pending).ok_or_else(malformed)?.len;
            piece.clear();
            piece.extend_from_slice(&pending[..pending.len().min(first + PIECE)]);
            let mut len = 0;
            while let Some(raw) = Raw::first(&piece[len..]).filter(|_| self.paused.is_some() == was_paused) {
                self.record(&raw, Some(source))?;
                len += raw.len;
            }
            source.ring.consume(len);
            total += len;
        }
        self.piece = piece;
        Ok(total)
    }

    /// Stops every thread, and reads all that they have recorded. `None` if the process has ended or hangs.
    fn stop_others(&mut self, source: &mut Source) -> io::Result<Option<Stopped>> {
        with_remote(source, |remote| remote.send(&Request::StopOthers));
        let began = Instant::now();
        // A thread may need room in the ring before it can stop.
        while !source.ring.channel(&|_| false).has_message() {
            if source.process.has_ended() || began.elapsed() > TIME_TO_ANSWER {
                return Ok(None);
            }
            if self.read(source)? == 0 {
                glreel_os::threads::pause();
            }
        }
        while self.read(source)? > 0 && began.elapsed() < TIME_TO_ANSWER {}
        let stopped = with_remote(source, |remote| remote.receive::<Stopped>());
        stopped.iter().for_each(|stopped| self.records.skip_calls(stopped.skipped));
        Ok(stopped)
    }

    /// Takes a snapshot if the plan needs one, and the program's state allows it.
    fn consider_snapshot(&mut self, source: &mut Source, thread: u32, is_at_edge: bool) -> io::Result<()> {
        let (began, frame) = (Instant::now(), self.counter.frame());
        let need = self.takes.plan.need(frame, is_at_edge);
        if need == Need::None
            || need == Need::IfAtRest
                && !is_at_rest(&self.mirror.model)
                && !has_open_primitive_or_list(&self.mirror.model)
        {
            return Ok(());
        }
        let Some(stopped) = self.stop_others(source)? else { return Ok(()) };
        let is_at_rest = is_at_rest(&self.mirror.model) && stopped.unflushed.is_empty();
        if has_open_primitive_or_list(&self.mirror.model) || need == Need::IfAtRest && !is_at_rest {
            return Ok(());
        }
        let (frame, home) = (self.counter.frame(), self.mirror.context_of(thread));
        let mut take = self.takes.begin(&self.counter, self.records.next_call())?;
        let is_whole = with_remote(source, |remote| {
            let mut access = Access::new(remote, home);
            access.parked = Some(stopped.parked.clone());
            access.remote.ask::<()>(&Request::Record);
            self.mirror.write_snapshot(&mut take, home, &stopped, &access);
            !access.remote.is_broken()
        });
        // The real swap is yet to be made, so the set-up has the state before it.
        if let Some((thread, swap)) = self.swap.as_ref().filter(|swap| is_at_edge && swap.0 == thread) {
            take.out.thread(*thread);
            take.out.event(swap);
        }
        take.pause = began.elapsed();
        if is_whole {
            self.mirror.lacks_uniforms = false;
            self.takes.add(take, frame, is_at_edge);
        }
        Ok(())
    }

    fn answer_pause(&mut self, source: &mut Source, thread: u32, reason: Reason) -> io::Result<()> {
        match reason {
            Reason::FrameEnd | Reason::Beginning => {
                self.consider_snapshot(source, thread, reason == Reason::FrameEnd)?;
                self.takes.paused(&self.counter, reason == Reason::FrameEnd);
                self.choose_mode(source.ring.mailbox());
            }
            Reason::Relink(name) => with_remote(source, |remote| {
                let home = self.mirror.context_of(thread);
                let program = home.and_then(|home| self.mirror.model.find(home, Class::Program, name.into()));
                self.mirror.read_uniforms(Vec::from_iter(program.map(|it| it.id())), home, &Access::new(remote, home));
            }),
            Reason::Asked => {}
        }
        let changes = matches!(reason, Reason::FrameEnd | Reason::Beginning);
        with_remote(source, |remote| remote.send(&Request::Resume(changes.then_some(self.mode.bits()))));
        (self.paused, self.last_pause) = (None, Some(Instant::now()));
        Ok(())
    }

    fn release_holders(&mut self, source: &Source) {
        self.idle_holders.extend(self.mirror.take_idle_holders());
        let mut channel = source.ring.channel(&|_| false);
        while channel.has_room()
            && let Some((context, array)) = self.idle_holders.pop()
        {
            let _ = channel.send(&Request::Release { context, array });
        }
    }

    /// True if the process should be looked at again at once.
    pub fn drain(&mut self, source: &mut Source) -> io::Result<bool> {
        let len = self.read(source)?;
        if let Some((thread, reason)) = self.paused {
            self.answer_pause(source, thread, reason)?;
        }
        self.release_holders(source);
        self.takes.release_held(&self.counter);
        let records_in_vain = self.takes.plan.starts.is_empty() && !self.mode.contains(Mode::WAITING);
        if records_in_vain || self.takes.next_pause(&self.counter) == 0 {
            source.ring.mailbox().pause_before(0);
        }
        let is_alert = self.last_pause.is_some_and(|time| time.elapsed() < ALERT_TIME);
        if is_alert && len == 0 {
            glreel_os::threads::pause();
        }
        Ok(is_alert || len >= TURN)
    }

    /// Follows the end of the process, and tells whether it has left a trigger unanswered.
    pub fn close(&mut self, last_records: &[u8]) -> io::Result<bool> {
        Raw::first(last_records).map_or(Ok(()), |raw| self.record(&raw, None))?;
        self.mirror = Mirror::default();
        self.takes.close(&self.counter);
        Ok(self.takes.plan.is_triggered())
    }

    /// Delivers what is left of the process that the user means.
    pub fn finish(self, ending: Ending) {
        self.takes.finish(&self.counter, ending);
    }
}
