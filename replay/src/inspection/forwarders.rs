// TEMPORARY: &mut replayer -> &mut Inspector::new(&replayer, &model)

use glreel_inspect::Inspector;
use glreel_state_model::Model;
use glreel_state_model::fact::{Driver, Fact, Value};

impl Driver for crate::Replayer {
    fn answer(&mut self, model: &Model, facts: &[&Fact]) -> Vec<Result<Value, String>> {
        Inspector::new(self, model).answer(model, facts)
    }
}
