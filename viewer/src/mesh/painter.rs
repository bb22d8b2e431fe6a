//! Paints a mesh into an image. egui would make several triangles of each edge, which is too many for a large mesh.

use egui::{Color32, ColorImage, Pos2, Vec2, pos2};

use super::{Mesh, Point, is_finite};

const BACKGROUND: Color32 = Color32::from_gray(18);
const EDGE: Color32 = Color32::from_rgb(255, 225, 110);
const OUTSIDE: Color32 = Color32::from_rgb(255, 110, 100);
const VOLUME: Color32 = Color32::from_rgb(120, 170, 150);
const FRONT: [f32; 3] = [120.0, 135.0, 160.0];
const BACK: [f32; 3] = [150.0, 105.0, 95.0];
const CLIPPED: [f32; 3] = [210.0, 70.0, 70.0];
/// Faces are left out if filling them would visit more pixels than this.
const MOST_FILLED: f32 = 4e7;
/// With more points than this, edges shorter than so many pixels are left out, as they would paint over every face.
const DENSE: usize = 10_000;
const SHORTEST_EDGE: f32 = 8.0;

/// It circles the mesh, and has no perspective of its own to confuse with the draw's.
#[derive(Clone, Copy, PartialEq)]
pub struct Camera {
    /// The turns about y and then x, in radians.
    pub angles: Vec2,
    pub zoom: f32,
    /// In pixels.
    pub pan: Vec2,
}

impl Camera {
    pub const fn turned(yaw: f32, pitch: f32) -> Self {
        Self { angles: Vec2::new(yaw, pitch), zoom: 1.0, pan: Vec2::ZERO }
    }

    /// Gives a point's pixel, and its distance towards the viewer in the same unit.
    pub fn projection(self, mesh: &Mesh, size: [usize; 2]) -> impl Fn(&Point) -> Point + use<> {
        let ((middle, radius), size) = (mesh.sphere, Vec2::new(size[0] as f32, size[1] as f32));
        let (scale, origin) = (0.48 * self.zoom * size.min_elem() / radius, size / 2.0 + self.pan);
        let ((sin_yaw, cos_yaw), (sin_pitch, cos_pitch)) = (self.angles.x.sin_cos(), self.angles.y.sin_cos());
        move |point| {
            let [x, y, z] = [0, 1, 2].map(|axis| (point[axis] - middle[axis]) * scale);
            let (x, z) = (x * cos_yaw + z * sin_yaw, z * cos_yaw - x * sin_yaw);
            let (y, z) = (y * cos_pitch - z * sin_pitch, z * cos_pitch + y * sin_pitch);
            [origin.x + x, origin.y - y, z]
        }
    }

    pub fn paint(self, mesh: &Mesh, size: [usize; 2]) -> ColorImage {
        let (project, depths) = (self.projection(mesh, size), vec![f32::MIN; size[0] * size[1]]);
        let mut canvas = Raster { image: ColorImage::filled(size, BACKGROUND), depths };
        let points = Vec::from_iter(mesh.points.iter().map(&project));
        let triangles = if mesh.corners == 3 { points.as_chunks::<3>().0 } else { &[] };
        let triangles = triangles.iter().enumerate().filter(|(_, triangle)| is_finite(triangle.as_flattened()));
        let area = |(_, triangle)| canvas.bounds(triangle).map(|span| span.len() as f32).iter().product::<f32>();
        let is_filled = mesh.corners == 3 && triangles.clone().map(area).sum::<f32>() < MOST_FILLED;
        let is_outside = |at: usize| mesh.is_outside.get(at) == Some(&true);
        for (at, triangle) in triangles.filter(|_| is_filled) {
            canvas.fill(triangle, (3 * at..3 * at + 3).all(is_outside));
        }
        let shortest = if is_filled && points.len() > DENSE { SHORTEST_EDGE } else { 0.0 };
        mesh.volume.iter().for_each(|[from, to]| canvas.line(project(from), project(to), VOLUME));
        let corners = mesh.corners.max(1);
        for (at, &from) in points.iter().enumerate().take(points.len() / corners * corners) {
            let next = at - at % corners + (at + 1) % corners;
            if (from[0] - points[next][0]).hypot(from[1] - points[next][1]) < shortest {
                continue;
            }
            let color = if is_outside(at) && is_outside(next) { OUTSIDE } else { EDGE };
            canvas.line(from, points[next], color);
            // A point, or a primitive that has collapsed into one, would be too small to notice.
            if from[..2] == points[next][..2] {
                (-1..=1).for_each(|y| {
                    [-1.0, 0.0, 1.0]
                        .into_iter()
                        .for_each(|x| canvas.plot([from[0] + x, from[1] + y as f32, from[2]], color))
                });
            }
        }
        canvas.image
    }
}

struct Raster {
    image: ColorImage,
    depths: Vec<f32>,
}

impl Raster {
    /// The columns and the rows that a triangle may cover.
    fn bounds(&self, triangle: &[Point; 3]) -> [std::ops::Range<usize>; 2] {
        [0, 1].map(|axis| {
            let [a, b, c] = triangle.map(|corner| corner[axis]);
            a.min(b).min(c) as usize..(a.max(b).max(c).ceil() as usize).min(self.image.size[axis])
        })
    }

    fn fill(&mut self, triangle @ &[a, b, c]: &[Point; 3], is_outside: bool) {
        let [u, v] = [b, c].map(|corner| [0, 1, 2].map(|axis| corner[axis] - a[axis]));
        let normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
        let light = 0.35 + 0.65 * normal[2].abs() / normal[0].hypot(normal[1]).hypot(normal[2]);
        // Rows count downwards, so a counter-clockwise triangle has a negative area.
        let side = if normal[2] < 0.0 { FRONT } else { BACK };
        let [red, green, blue] = if is_outside { CLIPPED } else { side }.map(|full| (full * light) as u8);
        let [columns, rows] = self.bounds(triangle);
        for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
            let offset = pos2(x as f32 + 0.5, y as f32 + 0.5) - Pos2::new(a[0], a[1]);
            let s = (offset.x * v[1] - offset.y * v[0]) / normal[2];
            let t = (offset.y * u[0] - offset.x * u[1]) / normal[2];
            let (at, depth) = (y * self.image.size[0] + x, a[2] + s * u[2] + t * v[2]);
            if s >= 0.0 && t >= 0.0 && s + t <= 1.0 && depth > self.depths[at] {
                (self.depths[at], self.image.pixels[at]) = (depth, Color32::from_rgb(red, green, blue));
            }
        }
    }

    /// What is behind a face shows through it faintly.
    fn plot(&mut self, [x, y, depth]: Point, color: Color32) {
        /// An edge lies on its face, but is sampled up to a pixel away from where the face is.
        const SLACK: f32 = 4.0;
        let [width, height] = self.image.size;
        if (0.0..width as f32).contains(&x) && (0.0..height as f32).contains(&y) {
            let at = y as usize * width + x as usize;
            let pixel = &mut self.image.pixels[at];
            if depth + SLACK >= self.depths[at] {
                (*pixel, self.depths[at]) = (color, f32::MAX);
            } else if self.depths[at] < f32::MAX {
                *pixel = pixel.lerp_to_gamma(color, 0.12);
            }
        }
    }

    fn line(&mut self, from: Point, to: Point, color: Color32) {
        // Only the stretch within the image is walked, however long the line is.
        let (mut start, mut end) = (0.0_f32, 1.0_f32);
        for axis in (0..2).filter(|&axis| from[axis] != to[axis]) {
            let [a, b] = [0.0, self.image.size[axis] as f32].map(|edge| (edge - from[axis]) / (to[axis] - from[axis]));
            (start, end) = (start.max(a.min(b)), end.min(a.max(b)));
        }
        let length = (to[0] - from[0]).abs().max((to[1] - from[1]).abs()) * (end - start);
        if is_finite(&from) && is_finite(&to) && start <= end {
            let steps = (length.ceil() as usize).clamp(1, self.image.size[0] + self.image.size[1]);
            for along in (0..=steps).map(|step| start + (end - start) * step as f32 / steps as f32) {
                self.plot([0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * along), color);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triangle_shows_its_other_side_once_it_is_turned() {
        let mut points = vec![[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [-1.0, 1.0, 0.0]];
        points.extend([[f32::NAN; 3], [0.0; 3], [f32::INFINITY; 3]]);
        let (mesh, face) =
            (Mesh::before(3, points), |[r, g, b]: [f32; 3]| Color32::from_rgb(r as u8, g as u8, b as u8));
        let front = Camera::turned(0.0, 0.0).paint(&mesh, [40, 40]);
        assert_eq!([front[(12, 26)], front[(28, 12)], front[(20, 33)]], [face(FRONT), BACKGROUND, EDGE]);
        let back = Camera::turned(std::f32::consts::PI, 0.0).paint(&mesh, [40, 40]);
        assert_eq!([back[(28, 26)], back[(12, 12)]], [face(BACK), BACKGROUND]);
    }
}
