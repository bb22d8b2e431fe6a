//! Lays a value out in lines that fit a narrow panel, with a matrix as a grid.

use glreel_session::view::StateValue;

const INDENT: &str = "    ";

/// A line, and whether it tells the earlier value.
pub type ValueLine = (String, bool);

/// The rows of a matrix as they are written in mathematics, given its numbers by column.
pub fn matrix_rows(numbers: &[impl AsRef<str>], rows: usize) -> Vec<String> {
    let columns = || numbers.chunks(rows);
    let width = |column: &[_]| column.iter().map(|number| AsRef::<str>::as_ref(number).len()).max().unwrap_or(0);
    let row = |row: usize| {
        let cells = columns().filter_map(|column| Some(format!("{:>1$}", column.get(row)?.as_ref(), width(column))));
        Vec::from_iter(cells).join("  ")
    };
    (0..rows).map(row).collect()
}

/// Breaks after a space where it can.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let (mut lines, mut rest) = (Vec::new(), text);
    while let Some((limit, _)) = rest.char_indices().nth(width.max(8)) {
        let end = rest[..limit].rfind(' ').map_or(limit, |space| space + 1);
        lines.push(rest[..end].trim_end().to_owned());
        rest = &rest[end..];
    }
    lines.push(rest.to_owned());
    lines
}

/// A number with no more digits than four columns have room for. Copying gives them all.
pub fn rounded(number: &str, width: usize) -> String {
    let shorter = |value: f64| {
        let is_plain = (1e-3..1e5).contains(&value.abs());
        let text = |digits| if is_plain { format!("{value:.digits$}") } else { format!("{value:.digits$e}") };
        (1..8).rev().map(text).find(|text| text.len() <= width && text.parse() != Ok(0.0))
    };
    number.parse().ok().filter(|_| number.len() > width).and_then(shorter).unwrap_or_else(|| number.to_owned())
}

fn block(text: &str, is_matrix: bool, width: usize) -> Vec<String> {
    let width = width.saturating_sub(INDENT.len());
    let numbers = Vec::from_iter(text.trim_matches(['[', ']']).split(", "));
    let side = numbers.len().isqrt();
    let lines = match is_matrix && side > 1 && side * side == numbers.len() {
        true => {
            let room = ((width + 2) / side).saturating_sub(2);
            matrix_rows(&Vec::from_iter(numbers.iter().map(|number| rounded(number, room))), side)
        }
        false => wrap(text, width),
    };
    lines.into_iter().map(|line| format!("{INDENT}{line}")).collect()
}

/// The value on one line, as it is copied.
pub fn whole(StateValue { name, text, was, .. }: &StateValue) -> String {
    format!("{name} = {text}{}", was.as_ref().map(|was| format!("  (was {was})")).unwrap_or_default())
}

/// `width` is in characters.
pub fn lines(value: &StateValue, width: usize) -> Vec<ValueLine> {
    let fits = |line: &String| !value.is_matrix && line.chars().count() <= width;
    if let Some(line) = Some(whole(value)).filter(fits) {
        return vec![(line, false)];
    }
    let part = |lead: String, text: &str| match Some(format!("{lead} {text}")).filter(fits) {
        Some(line) => vec![line],
        None => [wrap(&lead, width), block(text, value.is_matrix, width)].concat(),
    };
    let now = part(format!("{} =", value.name), &value.text).into_iter().map(|line| (line, false));
    now.chain(value.was.iter().flat_map(|was| part("  was".to_owned(), was)).map(|line| (line, true))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn laid_out(text: &str, was: Option<&str>, is_matrix: bool, width: usize) -> Vec<String> {
        let (section, name, text, was) = (String::new(), "m".to_owned(), text.to_owned(), was.map(str::to_owned));
        let value = StateValue { section, name, text, is_initial: false, is_matrix, was };
        lines(&value, width).into_iter().map(|line| line.0).collect()
    }

    #[test]
    fn no_line_is_wider_than_the_panel() {
        assert_eq!(laid_out("1", Some("2"), false, 20), ["m = 1  (was 2)"]);
        assert_eq!(laid_out("GL_GREATER", Some("GL_LESS"), false, 20), ["m = GL_GREATER", "  was GL_LESS"]);
        assert_eq!(laid_out("[100, 200, 300, 400]", None, false, 16), ["m =", "    [100, 200,", "    300, 400]"]);
    }

    #[test]
    fn a_matrix_has_its_translation_in_the_last_column() {
        let matrix = laid_out("[1, 0, 0, 0, -0.123456789, 0, 7, 1.2345678e-9, 1]", Some("unset"), true, 29);
        assert_eq!(
            matrix[..4],
            ["m =", "    1        0        7", "    0  -0.1235  1.23e-9", "    0        0        1"]
        );
        assert_eq!(matrix[4..], ["  was", "    unset"]);
    }
}
