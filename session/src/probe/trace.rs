//! Reads the series of records from a shader, a redraw at a time, and turns it into values.

use std::time::{Duration, Instant};

use super::records::{SUMMARY, TYPES_PER_SITE, Type};
use super::{Value, copy, sites::Site};
use crate::{real::Real, redraw::Attempt};

/// Each value takes a redraw, and a draw may be very large.
const TIME_LIMIT: Duration = Duration::from_secs(30);

const UNSTEADY: &str = "its shader does not compute the same each time that it is run";

/// Makes the draw with the copy in use, and gives the four floats that the shader wrote.
pub type Run<'a> = &'a mut dyn FnMut() -> Attempt<[f32; 4]>;

pub struct Trace {
    pub values: Vec<Value>,
    pub outputs: Vec<Value>,
    /// A sentence on why the values end early.
    pub cut: Option<String>,
}

fn record(run: Run, number: i32) -> Attempt<[f32; 4]> {
    copy::set(c"glreel_wanted", &[number as f32; 4]);
    copy::set(c"glreel_wants_tags", &[0.0]);
    run()
}

/// Whether the shader runs at all and writes its result, given that nothing else leaves a 1 in the first channel.
pub fn is_written(run: Run) -> Attempt<bool> {
    Ok(record(run, SUMMARY)?[0] == 1.0)
}

struct Reader<'a> {
    run: Run<'a>,
    sites: &'a [Site],
    next: i32,
    /// The tags that were read last, and the number of the first.
    tags: Option<(i32, [f32; 4])>,
}

impl Reader<'_> {
    fn tag(&mut self) -> Attempt<usize> {
        let (first, tags) = match self.tags.filter(|&(first, _)| (first..first + 4).contains(&self.next)) {
            Some(known) => known,
            None => {
                copy::set(c"glreel_wanted", &[0, 1, 2, 3].map(|at| (self.next + at) as f32));
                copy::set(c"glreel_wants_tags", &[1.0]);
                *self.tags.insert((self.next, (self.run)()?))
            }
        };
        Ok(tags[(self.next - first) as usize] as usize)
    }

    /// `None` where the shader has made no record, which leaves a tag of 0.
    fn value(&mut self) -> Attempt<Option<Value>> {
        let tag = self.tag()?;
        let Some(site) = (tag / TYPES_PER_SITE).checked_sub(1) else { return Ok(None) };
        let (site, kind) = self.sites.get(site).zip(Type::all().nth(tag % TYPES_PER_SITE)).ok_or(UNSTEADY)?;
        let numbers = self.next..self.next + kind.records().len() as i32;
        self.next = numbers.end;
        let value = kind.decode(&numbers.map(|number| record(self.run, number)).collect::<Attempt<Vec<_>>>()?);
        let Site { object: source, line, function, kind: how, name } = site.clone();
        Ok(Some(Value {
            source,
            line,
            function,
            kind: how,
            name,
            glsl_type: kind.name(),
            text: kind.text(&value),
            value,
        }))
    }
}

pub fn read(run: Run, sites: &[Site], limit: usize) -> Attempt<Trace> {
    let (summary, start) = (record(run, SUMMARY)?, Instant::now());
    let (end, is_discarded) = (summary[1] as i32, summary[2] != 0.0);
    let mut reader = Reader { run, sites, next: SUMMARY + 1, tags: None };
    let mut trace = Trace { values: Vec::new(), outputs: Vec::new(), cut: None };
    while !is_discarded
        && reader.next < -4
        && let Some(output) = reader.value()?
    {
        trace.outputs.push(output);
    }
    reader.next = 0;
    while reader.next < end && trace.cut.is_none() {
        let count = trace.values.len();
        match () {
            () if count >= limit => trace.cut = Some(format!("The shader goes on after the limit of {limit} values.")),
            () if start.elapsed() > TIME_LIMIT => {
                trace.cut = Some(format!("The shader goes on after the {count} values that {TIME_LIMIT:?} allowed."))
            }
            () => trace.values.push(reader.value()?.ok_or(UNSTEADY)?),
        }
    }
    match record(reader.run, SUMMARY)? == summary {
        true => Ok(trace),
        false => Err(UNSTEADY.to_owned()),
    }
}

/// A clause that gives both values, if an output is not bit for bit what the unchanged shader gave.
pub fn difference(output: &Value, unchanged: &[f64]) -> Option<String> {
    let unchanged = Vec::from_iter(unchanged.iter().take(output.value.len()).map(|&it| Real(it)));
    let is_same = output
        .value
        .iter()
        .zip(&unchanged)
        .all(|(a, b)| a.0.to_bits() == b.0.to_bits() || a.0.is_nan() && b.0.is_nan());
    let unchanged = Real::list(&unchanged);
    (!is_same).then(|| format!("{} is {} here, but {unchanged} from the unchanged shader", output.name, output.text))
}
