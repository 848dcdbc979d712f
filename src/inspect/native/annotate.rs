//! Sets source lines among the instructions of a compiled function, and marks its loops and cold
//! blocks.

use ribo_diagnostics::wording::{cut, printable};
use ribo_engine::{Frequency, Listing, Mark, Site};

use super::disassemble::disassemble;
use crate::inspect::Subject;
use crate::inspect::heads::Heads;
use crate::inspect::lines::SourceLine;
use crate::inspect::listing::{Line, Stage};

/// Around the code of an inlined function, so many lines of its host are kept.
const CONTEXT: usize = 6;

pub struct Annotator<'a> {
    pub subject: &'a Subject,
    pub heads: &'a Heads<'a>,
    pub stage: Stage,
    /// Whether to leave out the code that is not the chosen function's.
    pub is_inlined: bool,
}

impl Annotator<'_> {
    pub fn lines(&self, listing: &Listing) -> Vec<Line> {
        let mut lines = vec![self.heading(listing)];
        let disassembly;
        let instructions = match self.stage {
            Stage::Mir => &listing.mir,
            Stage::Clif => &listing.clif,
            Stage::Asm => {
                disassembly = disassemble(listing);
                &disassembly
            }
        };
        // Machine code without a site could be anyone's; in the other stages it only heads a block.
        let is_foreign = |(_, mark): &(String, Mark)| match mark.trace.is_empty() {
            true => self.stage != Stage::Asm,
            false => !self.subject.is_chosen(mark),
        };
        let (mut start, mut end) = (0, 0);
        for run in instructions.chunk_by(|a, b| is_foreign(a) == is_foreign(b)) {
            end += run.len();
            if self.is_inlined && is_foreign(&run[0]) && run.len() > 3 * CONTEXT {
                self.add(&instructions[start..end - run.len() + CONTEXT], listing, &mut lines);
                let gap = format!("… {} lines of other code", run.len() - 2 * CONTEXT);
                lines.push(comment(&gap, Vec::new()));
                start = end - CONTEXT;
            }
        }
        self.add(&instructions[start..], listing, &mut lines);
        lines
    }

    fn heading(&self, Listing { name, origin, code, .. }: &Listing) -> Line {
        // A bound lambda's body is its node 1, and any later one belongs to a closure inside it.
        let place = match origin.occurrence {
            ..=1 => self.heads.of(&origin.path),
            occurrence => self.subject.line_map.of(&origin.path, occurrence),
        };
        let from = place.map(|place| format!(" from {}", self.location(place))).unwrap_or_default();
        comment(&format!("{name}: {} bytes{from}", code.len()), Vec::from_iter(place))
    }

    fn add(&self, instructions: &[(String, Mark)], host: &Listing, lines: &mut Vec<Line>) {
        let mut current = None;
        for (text, Mark { trace, frequency }) in instructions {
            let has_line =
                |site: &&Site| self.subject.line_map.of(&site.path, site.occurrence).is_some();
            let sites = trace.iter().filter(has_line);
            let places = self.heads.places(sites.clone().map(|it| (&*it.path, it.occurrence)));
            let Frequency { loop_depth, is_cold } = *frequency;
            let line = |text: &str, is_comment| Line {
                text: printable(text),
                is_comment,
                places: places.clone(),
                loop_depth,
                is_cold,
            };
            if self.stage.label(text).is_some() {
                lines.push(line(&format!("{text}{}", self.remark(*frequency)), false));
                continue;
            }
            if let Some((site, &place)) = sites.clone().zip(&places).next()
                && current.replace(place) != Some(place)
            {
                lines.push(line(&self.quotation(site, place, host), true));
            }
            lines.push(line(text, false));
        }
    }

    /// What follows a block's label. Cranelift's own text says which blocks are cold.
    fn remark(&self, frequency: Frequency) -> String {
        match frequency {
            Frequency { is_cold: true, .. } if self.stage != Stage::Clif => "  ; cold".into(),
            Frequency { is_cold: true, .. } | Frequency { loop_depth: 0, .. } => String::new(),
            Frequency { loop_depth, .. } => format!("  ; loop, depth {loop_depth}"),
        }
    }

    /// The source line of a site, with the name of its function if that was inlined into `host`.
    fn quotation(&self, site: &Site, place: SourceLine, host: &Listing) -> String {
        let Subject { line_map, items, .. } = self.subject;
        let function = self.subject.family(&site.path);
        let inlined =
            items.get(function).filter(|_| function != self.subject.family(&host.origin.path));
        let name = inlined.map(|item| format!("{} at ", cut(&item.name, 60))).unwrap_or_default();
        let source = line_map.sources[place.file].text()[line_map.range(place)].trim();
        format!("    ; {name}{}  {}", self.location(place), cut(source, 100)).replace('\t', " ")
    }

    fn location(&self, place: SourceLine) -> String {
        format!("{}:{}", cut(self.subject.line_map.short_name(place.file), 200), place.line + 1)
    }
}

pub fn comment(text: &str, places: Vec<SourceLine>) -> Line {
    Line { text: printable(&format!("; {text}")), is_comment: true, places, ..Line::default() }
}
