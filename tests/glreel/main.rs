//! Drives the built `glreel` through its command line, on the programs in `fixtures/`.

#[macro_use]
mod support;

mod bisect;
mod budget;
mod call_data;
mod call_diff;
mod capture;
mod capture_frames;
mod check;
mod check_mistakes;
mod checkpoints;
mod cut_commands;
mod cut_formats;
mod diagnosis;
mod diff;
mod driver_messages;
mod drivers;
mod dump;
mod dump_formats;
mod dump_reach;
mod edit;
mod errors;
mod escapes;
mod explain;
mod export;
mod failing;
mod foreign_suites;
mod formats;
mod hostile;
mod import;
mod inputs;
mod limits;
mod looping;
mod manual;
mod offscreen;
mod pairing;
mod probe;
mod profile;
mod reduce;
mod replay;
mod reports;
mod retrace;
mod routes;
mod scenes;
mod side_by_side;
mod state;
mod state_of_draws;
mod suites;
mod text;
mod verify;
#[cfg(feature = "viewer")]
mod view;
mod windows;
