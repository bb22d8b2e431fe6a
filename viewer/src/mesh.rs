//! A draw's primitives in three dimensions, with the view volume around them after the vertex stages.

mod painter;
pub mod primitives;

use glreel_session::text::counted;

pub use painter::Camera;

pub type Point = [f32; 3];

/// How far the view volume is drawn past the farthest vertex, if its far plane is farther still.
const OVERSHOOT: f32 = 1.3;

#[derive(Default)]
pub struct Mesh {
    /// How many points make one primitive: 1, 2 or 3.
    pub corners: usize,
    pub points: Vec<Point>,
    /// For each point after the vertex stages, whether it is outside the view volume.
    pub is_outside: Vec<bool>,
    /// The edges of the view volume.
    pub volume: Vec<[Point; 2]>,
    /// Where a perspective view volume has its apex.
    pub eye: Option<Point>,
    /// How many primitives there are, and how many of them cannot be seen.
    pub summary: String,
    /// The middle and the radius of a sphere around everything that is drawn.
    sphere: (Point, f32),
}

fn is_finite(point: &[f32]) -> bool {
    point.iter().all(|value| value.is_finite())
}

/// The edges between two squares, each given by half its side and its place along z. The second is dashed if
/// the volume goes on past it.
fn frustum(squares: [(f32, f32); 2], has_far_end: bool) -> Vec<[Point; 2]> {
    const DASHES: usize = 25;
    const CORNERS: [[f32; 2]; 4] = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    let corner = |square: usize, at: usize| {
        let ([x, y], (half, z)) = (CORNERS[at % 4], squares[square]);
        [x * half, y * half, z]
    };
    let ring = |square| (0..4).map(move |at| [corner(square, at), corner(square, at + 1)]);
    let sides = (0..4).map(|at| [corner(0, at), corner(1, at)]);
    let dashes = if has_far_end { 1 } else { DASHES };
    let dashed = ring(1).flat_map(|[from, to]| {
        let along =
            move |part: usize| [0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * part as f32 / dashes as f32);
        (0..dashes).step_by(2).map(move |dash| [along(dash), along(dash + 1)])
    });
    sides.chain(ring(0)).chain(dashed).collect()
}

/// The w of the near and far planes. A perspective matrix makes z a linear function of w, which the vertices give away.
fn planes(clip: &[&[f32; 4]]) -> Option<[f32; 2]> {
    let by_w = |a: &&&[f32; 4], b: &&&[f32; 4]| a[3].total_cmp(&b[3]);
    let (low, high) = (clip.iter().min_by(by_w)?, clip.iter().max_by(by_w)?);
    let slope = (high[2] - low[2]) / (high[3] - low[3]);
    let offset = low[2] - slope * low[3];
    let is_linear = clip.iter().all(|it| (slope * it[3] + offset - it[2]).abs() <= 1e-4 * (1.0 + it[2].abs()));
    let near = -offset / (slope + 1.0);
    let far = if slope > 1.0 { -offset / (slope - 1.0) } else { f32::INFINITY };
    (is_linear && 0.0 < near && near < far).then_some([near, far])
}

impl Mesh {
    pub fn before(corners: usize, points: Vec<Point>) -> Self {
        Self { corners, points, ..Self::default() }.summed_up()
    }

    /// With perspective, a point is (x, y, -w). Unlike a division by w, that keeps what is behind the eye behind it.
    pub fn after(corners: usize, clip: &[[f32; 4]]) -> Self {
        let is_outside = clip.iter().map(|it| !it[..3].iter().all(|value| value.abs() <= it[3])).collect();
        let finite = Vec::from_iter(clip.iter().filter(|position| is_finite(*position)));
        if finite.iter().all(|position| position[3] == 1.0) {
            let points = clip.iter().map(|&[x, y, z, _]| [x, y, -z]).collect();
            return Self {
                corners,
                points,
                is_outside,
                volume: frustum([(1.0, 1.0), (1.0, -1.0)], true),
                eye: None,
                ..Self::default()
            }
            .summed_up();
        }
        let points = clip.iter().map(|&[x, y, _, w]| [x, y, -w]).collect();
        let [near, far] = planes(&finite).unwrap_or([0.0, f32::INFINITY]);
        let end = OVERSHOOT * finite.iter().map(|position| position[3].abs()).fold(near, f32::max);
        let volume = frustum([near, far.min(end)].map(|w| (w, -w)), far <= end);
        Self { corners, points, is_outside, volume, eye: Some([0.0; 3]), ..Self::default() }.summed_up()
    }

    fn bounds(&self) -> (Point, f32) {
        let all = || self.points.iter().chain(self.volume.as_flattened()).chain(&self.eye).filter(|it| is_finite(*it));
        let ends =
            |axis: usize| all().fold((f32::MAX, f32::MIN), |(low, high), it| (low.min(it[axis]), high.max(it[axis])));
        let middle = [0, 1, 2].map(ends).map(|(low, high)| low / 2.0 + high / 2.0);
        let distance = |it: &Point| (it[0] - middle[0]).hypot(it[1] - middle[1]).hypot(it[2] - middle[2]);
        (middle, Some(all().map(distance).fold(0.0, f32::max)).filter(|radius| radius.is_normal()).unwrap_or(1.0))
    }

    fn summed_up(self) -> Self {
        let primitives = self.points.chunks_exact(self.corners.max(1));
        let mut summary =
            counted(primitives.len() as u64, ["point", "line", "triangle"][self.corners.clamp(1, 3) - 1]) + ".";
        if let count @ 1.. = primitives.filter(|corners| !is_finite(corners.as_flattened())).count() {
            summary += &format!(" {count} cannot be drawn: a corner is NaN, infinite or outside its buffer.");
        }
        if let count @ 1.. = self.is_outside.iter().filter(|&&is_outside| is_outside).count() {
            summary += &format!(" Corners outside the view volume: {count} of {}.", self.points.len());
        }
        Self { summary, sphere: self.bounds(), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As `glFrustum(-1, 1, -1, 1, 1, 3)` has it.
    fn projected([x, y, z]: Point) -> [f32; 4] {
        [x, y, -2.0 * z - 3.0, -z]
    }

    #[test]
    fn the_view_volume_of_a_perspective_draw_is_that_of_its_matrix() {
        let eye_space = [[0.0, 0.0, -2.0], [0.0, 0.0, -4.0], [1.0, 0.0, 2.0], [f32::NAN; 3]];
        let mesh = Mesh::after(1, &eye_space.map(projected));
        assert_eq!(
            (&mesh.points[..3], &*mesh.summary),
            (
                &eye_space[..3],
                "4 points. 1 cannot be drawn: a corner is NaN, infinite or outside its buffer. Corners outside the view volume: 3 of 4."
            )
        );
        assert_eq!(mesh.is_outside, [false, true, true, true]);
        assert_eq!((mesh.volume.len(), mesh.volume[0]), (12, [[-1.0, -1.0, -1.0], [-3.0, -3.0, -3.0]]));
    }

    #[test]
    fn without_perspective_the_view_volume_is_a_cube() {
        let mesh = Mesh::after(1, &[[0.5, 0.0, 2.0, 1.0]]);
        assert_eq!((mesh.points[0], mesh.is_outside[0], mesh.eye), ([0.5, 0.0, -2.0], true, None));
        assert!(mesh.volume.as_flattened().as_flattened().iter().all(|value| value.abs() == 1.0));
    }
}
