//! Puts a draw's vertices together into points, lines or triangles, as its mode does.

/// How many vertices make a primitive, and the vertices of each in turn. `None` among the indices restarts a strip.
pub fn assemble(mode: &str, indices: &[Option<i64>]) -> (usize, Vec<i64>) {
    // The vertices that one group spans, how far apart groups start, and the primitives of an even and an odd group.
    let (corners, span, step, even, odd): (_, _, _, &[usize], &[usize]) = match mode.trim_end_matches("_ARB") {
        "GL_LINES" => (2, 2, 2, &[0, 1], &[]),
        "GL_LINE_STRIP" | "GL_LINE_LOOP" => (2, 2, 1, &[0, 1], &[]),
        "GL_LINES_ADJACENCY" => (2, 4, 4, &[1, 2], &[]),
        "GL_LINE_STRIP_ADJACENCY" => (2, 4, 1, &[1, 2], &[]),
        "GL_TRIANGLES" => (3, 3, 3, &[0, 1, 2], &[]),
        "GL_TRIANGLE_STRIP" => (3, 3, 1, &[0, 1, 2], &[1, 0, 2]),
        "GL_TRIANGLE_FAN" | "GL_POLYGON" => (3, 3, 1, &[0, 1, 2], &[]),
        "GL_TRIANGLES_ADJACENCY" => (3, 6, 6, &[0, 2, 4], &[]),
        "GL_TRIANGLE_STRIP_ADJACENCY" => (3, 6, 2, &[0, 2, 4], &[2, 0, 4]),
        "GL_QUADS" => (3, 4, 4, &[0, 1, 3, 1, 2, 3], &[]),
        "GL_QUAD_STRIP" => (3, 4, 2, &[0, 1, 3, 2, 0, 3], &[]),
        // Only a tessellation shader gives patches their shape.
        _ => (1, 1, 1, &[0], &[]),
    };
    let (is_fan, mut vertices) = (matches!(mode, "GL_TRIANGLE_FAN" | "GL_POLYGON"), Vec::new());
    for run in indices.split(Option::is_none) {
        for (number, group) in run.windows(span).step_by(step).enumerate() {
            let order = if number % 2 == 0 || odd.is_empty() { even } else { odd };
            vertices.extend(order.iter().filter_map(|&at| if is_fan && at == 0 { run[0] } else { group[at] }));
        }
        if let ("GL_LINE_LOOP", [first, .., last]) = (mode, run) {
            vertices.extend([last, first].into_iter().flatten());
        }
    }
    (corners, vertices)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_mode_keeps_its_winding_and_starts_afresh_at_a_restart() {
        let indices = [Some(0), Some(1), Some(2), Some(3), None, Some(7), Some(8), Some(9)];
        let assemble = |mode| super::assemble(mode, &indices);
        assert_eq!(assemble("GL_TRIANGLES"), (3, vec![0, 1, 2, 7, 8, 9]));
        assert_eq!(assemble("GL_TRIANGLE_STRIP"), (3, vec![0, 1, 2, 2, 1, 3, 7, 8, 9]));
        assert_eq!(assemble("GL_TRIANGLE_FAN"), (3, vec![0, 1, 2, 0, 2, 3, 7, 8, 9]));
        assert_eq!(assemble("GL_QUADS"), (3, vec![0, 1, 3, 1, 2, 3]));
        assert_eq!(assemble("GL_LINE_LOOP"), (2, vec![0, 1, 1, 2, 2, 3, 3, 0, 7, 8, 8, 9, 9, 7]));
        assert_eq!(assemble("GL_PATCHES"), (1, vec![0, 1, 2, 3, 7, 8, 9]));
    }
}
