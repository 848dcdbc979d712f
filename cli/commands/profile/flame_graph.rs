//! A profile as a flame graph: a box for each path of calls, as wide as the steps under it.

use ribo_engine::profile::{Profile, Steps};

use super::Label;
use super::table::is_unprintable;

const WIDTH: f64 = 1200.0;
const ROW: usize = 18;
const MARGIN: usize = 10;
const HEADING: usize = 40;
/// Of the monospaced font, at its size.
const CHARACTER_WIDTH: f64 = 7.3;
const NARROWEST: f64 = 0.2;

struct Frame {
    node: usize,
    /// In steps from the left edge.
    start: u64,
    depth: usize,
}

pub fn draw(title: &str, profile: &Profile, labels: &[Label]) -> String {
    let mut totals: Vec<_> = profile.nodes.iter().map(|node| node.steps).collect();
    let mut all = Steps::default();
    for (index, node) in profile.nodes.iter().enumerate().rev() {
        let total = totals[index];
        *node.parent.map_or(&mut all, |parent| &mut totals[parent]) += total;
    }
    let scale = WIDTH / all.total().max(1) as f64;
    let mut frames = lay_out(profile, &totals);
    frames.retain(|frame| totals[frame.node].total() as f64 * scale >= NARROWEST);

    let rows = frames.iter().map(|frame| frame.depth + 1).max().unwrap_or(0);
    let (width, height) = (WIDTH as usize + 2 * MARGIN, HEADING + rows * ROW + MARGIN);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"monospace\" font-size=\"12\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fdfcf8\"/>\n\
         <text x=\"{MARGIN}\" y=\"24\" font-size=\"14\">{}: {} steps. Orange is mostly native, and \
         blue mostly interpreted.</text>\n",
        escaped(title),
        all.total(),
    );
    for Frame { node, start, depth } in frames {
        let (steps, label) = (totals[node], &labels[profile.nodes[node].function]);
        let (x, width) = (MARGIN as f64 + start as f64 * scale, steps.total() as f64 * scale);
        let y = HEADING + (rows - 1 - depth) * ROW;
        let hue = if steps.native > steps.interpreted { 20 } else { 200 } + 7 * (node % 4);
        let fitting = ((width - 6.0) / CHARACTER_WIDTH) as usize;
        let name: String = label.name.chars().take(if fitting < 3 { 0 } else { fitting }).collect();
        svg += &format!(
            "<g><title>{}: {} steps, {:.1}%</title><rect x=\"{x:.1}\" y=\"{y}\" \
             width=\"{width:.1}\" height=\"{}\" rx=\"2\" fill=\"hsl({hue},85%,72%)\"/>\
             <text x=\"{:.1}\" y=\"{}\">{}</text></g>\n",
            escaped(&label.to_string()),
            steps.total(),
            100.0 * width / WIDTH,
            ROW - 1,
            x + 3.0,
            y + 13,
            escaped(&name),
        );
    }
    svg + "</svg>\n"
}

/// Callees stand on their caller, in the order of their first calls.
fn lay_out(profile: &Profile, totals: &[Steps]) -> Vec<Frame> {
    let (mut frames, mut free, mut free_on_ground) = (Vec::<Frame>::new(), Vec::new(), 0);
    for (node, call) in profile.nodes.iter().enumerate() {
        let next = call.parent.map_or(&mut free_on_ground, |parent| &mut free[parent]);
        let start = std::mem::replace(next, *next + totals[node].total());
        let depth = call.parent.map_or(0, |parent| frames[parent].depth + 1);
        frames.push(Frame { node, start, depth });
        free.push(start);
    }
    frames
}

fn escaped(text: &str) -> String {
    let text = text.replace(is_unprintable, "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
