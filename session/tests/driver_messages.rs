//! What a session tells of the driver's errors and logs.

use std::ops::ControlFlow;

use glreel_gl_api::{Class, Cmd, dispatch::GL, enums::*};
use glreel_replay::Options;
use glreel_session::{Session, Stop};
use glreel_state_model::ContextId;

fn session(calls: &str) -> Session {
    let process = glreel_stream::script::process(&format!("context 1\nwindow 1 1x1\ncurrent 1 on 1\n{calls}"));
    Session::new(&process, Options::default()).unwrap()
}

fn messages(session: &mut Session) -> Vec<(String, String)> {
    let mut messages = Vec::new();
    let mut visit = |session: &mut Session, record: &glreel_stream::Record| {
        messages.extend(session.driver_message().map(|text| (record.function().unwrap().into(), text.into())));
        Ok(ControlFlow::Continue(()))
    };
    session.run(&mut visit).unwrap();
    messages
}

/// Makes program 2 of one shader, which is then gone.
fn program(source: &str) -> String {
    format!(
        r#"glCreateShader(GL_FRAGMENT_SHADER) = 1
        glShaderSource(1, 1, ["{source}"], NULL)
        glCompileShader(1)
        glShaderSource(1, 1, ["changed"], NULL)
        glCreateProgram() = 2
        glAttachShader(2, 1)
        glLinkProgram(2)
        glDetachShader(2, 1)
        glDeleteShader(1)"#
    )
}

fn build_log(calls: &str) -> Option<String> {
    let mut session = session(calls);
    session.seek(&Stop::End).unwrap();
    session.build_log(session.model().find(ContextId(1), Class::Program, 2).unwrap())
}

#[test]
fn only_the_call_that_failed_has_a_message() {
    let session = &mut session(&format!(
        "{}\nglUseProgram(2)\nglUniform3fv(0, 1, ?) ! GL_INVALID_OPERATION\nglFlush()",
        program("uniform vec4 k; void main() { gl_FragColor = k; }")
    ));
    let messages = messages(session);
    assert!(matches!(&messages[..], [(call, text)] if call == "glUniform3fv" && text.contains("4 components")));
    assert!(session.diagnostics().is_empty());
}

#[test]
fn the_programs_debug_state_neither_hides_a_message_nor_changes() {
    let session = &mut session(
        "glEnable(GL_DEBUG_OUTPUT)
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, 1, \"a\")
        glDebugMessageControl(GL_DONT_CARE, GL_DONT_CARE, GL_DONT_CARE, 0, NULL, GL_FALSE)
        glEnable(GL_RED) ! GL_INVALID_ENUM",
    );
    assert!(messages(session)[0].1.contains("glEnable(GL_RED)"));
    assert_eq!([GL_DEBUG_OUTPUT, GL_DEBUG_OUTPUT_SYNCHRONOUS].map(|switch| GL.is_enabled(switch)), [true, false]);
    let logged = GL.integer(GL_DEBUG_LOGGED_MESSAGES);
    GL.call(Cmd::glEnable, &[GL_RED]);
    assert_eq!([GL_DEBUG_GROUP_STACK_DEPTH, GL_DEBUG_LOGGED_MESSAGES].map(|pname| GL.integer(pname)), [2, logged]);
}

#[test]
fn another_driver_is_not_given_a_call_that_it_might_accept() {
    let driver = r#"{"vendor": "", "renderer": "other", "version": "4.6", "extensions": ""}"#;
    let session = &mut session(&format!(
        r#"{{"event": "context-described", "context": 1, "driver": {driver}}}
        glEnable(GL_BLEND) ! GL_INVALID_ENUM
        glDrawArrays(GL_RED, 0, 3) ! GL_INVALID_ENUM"#
    ));
    assert_eq!(Vec::from_iter(messages(session).into_iter().map(|message| message.0)), ["glDrawArrays"]);
    assert!(!GL.is_enabled(GL_BLEND) && session.diagnostics().is_empty());
}

#[test]
fn a_log_outlives_its_shaders() {
    let log = build_log(&program(r"void main() {\n  gl_FragColor = kk;\n}")).unwrap();
    assert!(log.contains("`kk' undeclared\n     2 | gl_FragColor = kk;"), "{log}");
    assert!(build_log(&program("void f(); void main() { f(); }")).unwrap().contains("unresolved reference"));
    assert_eq!(build_log(&program("void main() {}")), None);
    assert_eq!(build_log("glCreateProgram() = 2").unwrap(), "the program has not been linked");
}
