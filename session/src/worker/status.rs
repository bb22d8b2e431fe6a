//! Memory in which a worker shows what it is doing, so that its parent knows that even after a crash or a hang.

use std::sync::atomic::{AtomicU8, AtomicU64};
use std::{fs::File, io, ops::Deref, sync::OnceLock, sync::atomic::Ordering::Relaxed};

use glreel_os::crash::{self, Cause, Crash};
use glreel_replay::Position;
use glreel_stream::CallNumber;
use memmap2::MmapRaw;

/// Each cause with its words, which a fault's name may follow, and its next step.
const CAUSES: [(Cause, &str, &str); 4] = [
    (
        Cause::Library,
        "the driver crashed with ",
        "`glreel calls` shows the call; try another --device, or report it to the driver's makers",
    ),
    (Cause::Executable, "glreel itself crashed with ", "report it as a bug in glreel, with the capture"),
    (Cause::Stack, "the stack overflowed", crash::STACK_ADVICE),
    (Cause::Memory, "memory ran out", crash::MEMORY_ADVICE),
];

/// It starts as zeros.
#[repr(C)]
pub struct Status {
    positions: [Position; 32],
    beats: AtomicU64,
    /// How many replays are making a checkpoint, or starting from one.
    at_checkpoints: AtomicU8,
    /// After a crash, one more than the index of its cause, and of the position of its thread if that has one.
    cause: AtomicU8,
    thread: AtomicU8,
    fault: [AtomicU8; 32],
}

impl Status {
    pub fn beat(&self) {
        self.beats.fetch_add(1, Relaxed);
    }

    /// A number that changes for as long as the worker gets anywhere.
    pub fn steps(&self) -> u64 {
        self.positions.iter().map(Position::steps).fold(self.beats.load(Relaxed), u64::wrapping_add)
    }

    pub fn is_at_checkpoint(&self) -> bool {
        self.at_checkpoints.load(Relaxed) > 0
    }

    fn record(&self, Crash { cause, fault }: Crash) {
        let plus_one = |index: Option<usize>| index.map_or(0, |index| index as u8 + 1);
        self.fault.iter().zip(fault.bytes()).for_each(|(stored, letter)| stored.store(letter, Relaxed));
        self.thread.store(plus_one(Position::index_here()), Relaxed);
        self.cause.store(plus_one(CAUSES.iter().position(|known| known.0 == cause)), Relaxed);
    }

    fn crashed_replay(&self) -> Option<&Position> {
        self.positions.get(usize::from(self.thread.load(Relaxed)).checked_sub(1)?)
    }

    /// The replay whose thread crashed, or else every replay.
    fn replays(&self) -> Vec<&Position> {
        let all = || self.positions.iter().filter(|position| position.is_used()).collect();
        self.crashed_replay().map_or_else(all, |position| vec![position])
    }

    pub fn call(&self) -> Option<(CallNumber, bool)> {
        self.replays().first()?.call()
    }

    pub fn position(&self) -> String {
        Vec::from_iter(self.replays().iter().map(|position| format!(" {position}"))).join(" and another")
    }

    pub fn diagnosis(&self) -> Option<String> {
        let (_, words, advice) = CAUSES.get(usize::from(self.cause.load(Relaxed)).checked_sub(1)?)?;
        let letters = self.fault.iter().map(|letter| char::from(letter.load(Relaxed)));
        let fault = String::from_iter(letters.take_while(|&letter| letter != '\0' && words.ends_with(' ')));
        let position = self.position();
        // A driver's threads lag behind the calls, and do not tell which replay they work for.
        let is_elsewhere = self.crashed_replay().is_none() && !position.is_empty();
        let thread = if is_elsewhere { " on another thread, with the replay" } else { "" };
        Some(format!("{words}{fault}{thread}{position}; {advice}"))
    }
}

pub struct SharedStatus(MmapRaw);

static OWN: OnceLock<SharedStatus> = OnceLock::new();

/// While one lives, a crash is the checkpoint's fault and not the capture's.
pub struct AtCheckpoint(Option<&'static AtomicU8>);

impl AtCheckpoint {
    pub fn enter() -> Self {
        Self(OWN.get().map(|status| &status.at_checkpoints).inspect(|count| _ = count.fetch_add(1, Relaxed)))
    }
}

impl Drop for AtCheckpoint {
    fn drop(&mut self) {
        self.0.inspect(|count| _ = count.fetch_sub(1, Relaxed));
    }
}

impl SharedStatus {
    pub fn map(file: &File) -> io::Result<Self> {
        // Windows does not resize a file that is mapped.
        if file.metadata()?.len() == 0 {
            file.set_len(size_of::<Status>() as u64)?;
        }
        MmapRaw::map_raw(file).map(Self)
    }

    /// Makes this process's replayers, and its crash, show in the status.
    pub fn report_here(self) -> &'static Status {
        let status = OWN.get_or_init(|| self);
        Position::publish(&status.positions);
        crash::on_crash(|crash| OWN.get().into_iter().for_each(|status| status.record(crash)));
        status
    }
}

impl Deref for SharedStatus {
    type Target = Status;

    fn deref(&self) -> &Status {
        // SAFETY: the mapping is aligned, large enough and lives as long as `self`, and a status holds only atomics.
        unsafe { &*self.0.as_ptr().cast() }
    }
}
