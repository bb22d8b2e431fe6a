//! Builds the table of commands from the generated data, at compile time.

#![allow(clippy::large_const_arrays, reason = "`ROWS` is read only by the compiler")]

use crate::kind::{Effect, Encoding, Family, Kind, Legacy, Traits, Vendor};
use crate::param::{Class::*, Image, Len, Meaning, Meaning::*, Param, Pass, Pass::*, Scalar, Scalar::*, TextLen::*};
use crate::{Cmd, Command};

/// A command's name, the numbers that [`command`] unpacks, and its providers.
type Row = (&'static str, [u16; 7], &'static str);

const fn param(name: &'static str, scalar: Scalar, meaning: Meaning, pass: Pass) -> Param {
    Param { name, scalar, meaning, pass }
}

macro_rules! traits {
    ($($trait:ident)*) => { Traits::empty()$(.union(Traits::$trait))* };
}

/// Takes the lengths of the three arrays, and then a line for each command: its index and [`Row`], and the parameters and
/// the kind that it is the first to have. Later commands share those.
macro_rules! commands {
    ($count:literal $params:literal $kinds:literal;
     $($index:literal $name:ident $numbers:tt $providers:literal [$($param:expr),*] [$($kind:expr)?])*) => {
        pub const COUNT: usize = $count;
        const ROWS: [Row; COUNT] = [$((stringify!($name), $numbers, $providers)),*];
        static PARAMS: [Param; $params] = [$($($param,)*)*];
        static KINDS: [Kind; $kinds] = [$($($kind,)?)*];

        #[allow(non_upper_case_globals, missing_docs)]
        impl Cmd {
            $(pub const $name: Self = Self($index);)*
        }
    };
}

include!("generated/commands.rs");

const fn command((name, numbers, providers): Row) -> Command {
    let [first_param, params, result, kind, canonical, unsuffixed, signature] = numbers;
    Command {
        name,
        params: PARAMS.split_at(first_param as usize).1.split_at(params as usize).0,
        result: PARAMS[result as usize],
        canonical: Cmd(canonical),
        kind: KINDS[kind as usize],
        unsuffixed: Cmd(unsuffixed),
        signature,
        providers,
    }
}

pub static COMMANDS: [Command; COUNT] = {
    let (rows, mut commands, mut at) = (ROWS, [const { command(ROWS[0]) }; COUNT], 0);
    while at < COUNT {
        (commands[at], at) = (command(rows[at]), at + 1);
    }
    commands
};
