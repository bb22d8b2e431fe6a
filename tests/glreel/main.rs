//! Drives the built `glreel` through its command line, on the programs in `fixtures/`.

#[macro_use]
mod support;

mod capture;
mod check;
mod diagnosis;
mod dump;
mod dump_formats;
mod dump_reach;
mod errors;
mod escapes;
mod formats;
mod replay;
mod reports;
mod routes;
mod scenes;
mod state;
mod verify;
