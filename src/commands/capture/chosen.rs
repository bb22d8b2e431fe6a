//! `capture --frames` and its like: tells what the collector has chosen, and has each file written as it comes.

use std::io::{self, IsTerminal};
use std::ops::Range;
use std::sync::mpsc::{Receiver, channel};
use std::thread::scope;

use anyhow::{Result, anyhow, bail};
use glreel_capture::Capture;
use glreel_capture::chosen::{Choice, News};
use glreel_os::files::Claim;
use glreel_stream::FrameSet;

use super::{Args, conclude, delivery::Courier};
use crate::{outcome::Outcome, print};

fn in_words(frames: Range<u64>) -> String {
    FrameSet::of(&[frames]).map_or("no whole frame".to_owned(), |frames| frames.in_words())
}

fn why_no_frame(args: &Args) -> String {
    let missed = [
        (args.trigger || args.last.is_some(), "no trigger came"),
        (args.on_error, "no call raised a GL error"),
        (args.last.is_some(), "the program did not fail"),
    ];
    let missed = Vec::from_iter(missed.iter().filter(|cause| cause.0).map(|cause| cause.1));
    match missed.is_empty() {
        true => "no wanted frame could be kept".to_owned(),
        false => format!("no frame was chosen, as {}", missed.join(", and ")),
    }
}

/// Runs until recording has stopped and every file is checked. Tells whether the user has exactly what was asked for.
fn follow(args: &Args, output: &Claim, news: Receiver<News>) -> Result<bool> {
    let (courier, mut has_all, mut drawn) = (Courier::new(&args.output, output), true, None);
    let results = scope(|scope| {
        let mut deliveries = Vec::new();
        for news in news {
            match news {
                News::Keeping(frame) => print::note(format_args!("keeping frame {frame}")),
                News::FirstError { cmd, call, frame } => {
                    print::note(format_args!("the first GL error is in call {call} ({}, frame {frame})", cmd.name()));
                }
                News::Missed(frames, reason) => {
                    has_all = false;
                    print::note(format_args!("warning: cannot keep {}: {reason}", in_words(frames)));
                }
                News::EndedEarly(frames) => drawn = Some(in_words(0..frames)),
                News::Delivery(delivery) => {
                    let (courier, is_first) = (&courier, deliveries.is_empty());
                    deliveries.push(scope.spawn(move || courier.deliver(delivery, is_first)));
                }
            }
        }
        Vec::from_iter(deliveries.into_iter().map(|it| it.join().unwrap_or_else(|_| Err(anyhow!("a writer panicked")))))
    });
    match (&drawn, results.is_empty()) {
        (Some(drawn), true) => bail!("the program ended before any wanted frame, having drawn {drawn}"),
        (None, true) => bail!(why_no_frame(args)),
        (Some(drawn), false) => {
            print::note(format_args!("warning: the program ended before the last wanted frame, having drawn {drawn}"));
        }
        (None, false) => {}
    }
    results.into_iter().try_fold(has_all && drawn.is_none(), |all, result| Ok(result? && all))
}

fn tell_triggers(args: &Args, watches_key: bool) {
    let key = watches_key.then(|| format!("press {} in the program's window, ", args.trigger_key));
    let enter = io::stdin().is_terminal().then(|| "press Enter here, ".to_owned());
    let ways = String::from_iter([key, enter].into_iter().flatten());
    let or = if ways.is_empty() { "" } else { "or " };
    print::note(format_args!("to keep a frame, {ways}{or}run: glreel trigger {}", std::process::id()));
}

pub fn run(args: &Args, mut capture: Capture, output: &Claim) -> Result<Outcome> {
    let per_trigger = if args.trigger || args.last.is_some() { args.trigger_frames.get().into() } else { 0 };
    let (on_error, last) = (args.on_error, args.last.map_or(0, |last| last.get().into()));
    let choice = args.frames.clone().map_or(Choice::OnDemand { per_trigger, on_error, last }, Choice::Frames);
    (capture.options.samples, capture.options.frame_end) = (false, args.frame_end);
    let (sender, news) = channel();
    let mut running = capture.start_choosing(&choice, sender)?;
    super::tell_drop_in(&capture);
    if choice.takes_triggers() {
        tell_triggers(args, running.watches_key());
    }
    scope(|scope| {
        let following = scope.spawn(|| follow(args, output, news));
        let captured = running.record();
        conclude(running, captured, || following.join().unwrap_or_else(|_| Err(anyhow!("a writer panicked"))))
    })
}
