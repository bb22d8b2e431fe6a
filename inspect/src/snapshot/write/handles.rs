//! Bindless handles.

use crate::snapshot::journal::handles::Handles;
use crate::snapshot::writer::{Writer, repeat};

pub fn create(journal: &Handles, writer: &mut Writer) {
    let usage = writer.usage;
    for &group in &usage.groups {
        let handles = journal.of_group(group, writer.model);
        for handle in handles.filter(|handle| handle.objects.iter().all(|id| usage.objects.contains(id))) {
            writer.enter_group(group);
            let names: Vec<_> = handle.objects.iter().map(|&id| writer.name(id).into()).enumerate().collect();
            repeat(writer.out, &handle.made_by, &names);
        }
    }
}
