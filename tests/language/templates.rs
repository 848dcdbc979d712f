//! Fills in templates of source text, as a list of random choices directs.

/// The forms of each kind. Taking the first of each must come to an end.
type Forms = fn(u8) -> &'static [&'static str];

pub struct Template<'a> {
    choices: std::slice::Iter<'a, u8>,
    forms: Forms,
}

impl<'a> Template<'a> {
    pub fn new(choices: &'a [u8], forms: Forms) -> Self {
        Self { choices: choices.iter(), forms }
    }

    /// Replaces each `@` and letter by something of that kind.
    pub fn fill(&mut self, template: &str, depth: usize) -> String {
        let mut parts = template.split('@');
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |text, part| text + &self.of_kind(part.as_bytes()[0], depth) + &part[1..])
    }

    fn of_kind(&mut self, kind: u8, depth: usize) -> String {
        let forms = (self.forms)(kind);
        let choice = self.choices.next().filter(|_| depth > 0).map_or(0, |&it| usize::from(it));
        self.fill(forms[choice % forms.len()], depth.saturating_sub(1))
    }
}
