//! The glyphs that a page draws, gathered into lines. They stay in the order of drawing, which keeps columns apart.

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::object::{self, Dict};
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, interpret_page,
};
use icu_normalizer::DecomposingNormalizerBorrowed;

/// The height of a font in its glyphs' own units.
const EM: f64 = 1000.0;

#[derive(Default)]
pub struct Page {
    pub lines: Vec<Line>,
    /// How many glyphs stood for characters, and how many did not.
    pub known: usize,
    pub unknown: usize,
    pub has_image: bool,
    /// Where the last run began, and its length and first code.
    last_run: Option<(Point, usize, u32)>,
    /// The text that the next glyphs stand for, whatever their font says, and the depth of the mark that gave it.
    actual: Option<(String, usize)>,
    depth: usize,
}

pub struct Line {
    pub text: String,
    pub start: Point,
    pub end: Point,
    /// The direction of writing, of length 1.
    pub direction: Vec2,
    /// The height of the font.
    pub size: f64,
    /// Whether it has gaps as wide as those between the cells of a table.
    pub is_row: bool,
}

pub fn pages(pdf: &Pdf) -> Vec<Page> {
    let (cache, settings) = (InterpreterCache::new(), InterpreterSettings::default());
    let draw = |source: &_| {
        let everywhere = Rect::new(-1e6, -1e6, 1e6, 1e6);
        let mut context = Context::new(Affine::IDENTITY, everywhere, &cache, pdf.xref(), settings.clone());
        let mut page = Page::default();
        interpret_page(source, &mut context, &mut page);
        page
    };
    pdf.pages().iter().map(draw).collect()
}

/// Whether a character belongs to a script that has no spaces between its words.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff00}'..='\u{ffef}' | '\u{20000}'..)
}

impl Page {
    fn add(&mut self, glyph: Line) {
        let is_blank = glyph.text.trim().is_empty();
        match self.lines.last_mut().filter(|line| line.goes_on_with(&glyph)) {
            // A space says nothing of where the words end.
            Some(line) if is_blank && !glyph.text.is_empty() => line.space(),
            Some(line) => line.append(&glyph),
            None if is_blank => {}
            None => self.lines.push(glyph),
        }
    }

    fn text_of(&mut self, glyph: &Glyph<'_>) -> String {
        let said = match (&mut self.actual, glyph.as_unicode()) {
            (Some((actual, _)), _) => std::mem::take(actual),
            (None, Some(BfString::Char(character))) => character.into(),
            (None, Some(BfString::String(text))) => text,
            (None, None) => String::new(),
        };
        let mut text = String::new();
        for character in said.chars() {
            match character {
                // Ligatures, and the radicals that fonts give for the characters that look the same.
                '\u{fb00}'..='\u{fb06}' | '\u{2e80}'..='\u{2fdf}' => {
                    text.extend(DecomposingNormalizerBorrowed::new_nfkd().normalize_iter([character].into_iter()))
                }
                // Word's bullets, from the private use area.
                '\u{f0b7}' | '\u{f0a7}' => text.push('•'),
                _ if character.is_whitespace() => text.push(' '),
                _ if character.is_control() || matches!(character, '\u{e000}'..='\u{f8ff}' | '\u{fffd}') => {}
                _ => text.push(character),
            }
        }
        *(if text.is_empty() && self.actual.is_none() { &mut self.unknown } else { &mut self.known }) += 1;
        text
    }
}

impl Line {
    /// Superscripts and accents are a little out of line, and still belong.
    fn goes_on_with(&self, glyph: &Self) -> bool {
        let (step, size) = (glyph.start - self.end, self.size.max(glyph.size));
        self.direction.cross(step).abs() < 0.6 * size && self.direction.dot(step) > -2.0 * size
    }

    fn append(&mut self, glyph: &Self) {
        let gap = self.direction.dot(glyph.start - self.end) / self.size.max(glyph.size);
        // Justified Chinese is spread out between all of its characters.
        let is_chinese = self.text.ends_with(is_unspaced) && glyph.text.starts_with(is_unspaced);
        if gap > if is_chinese { 0.6 } else { 0.15 } {
            self.space();
        }
        self.is_row |= gap > 2.0 && self.text.len() > "10. ".len();
        self.text.push_str(&glyph.text);
        (self.end, self.size) = (glyph.end, self.size.max(glyph.size));
    }

    fn space(&mut self) {
        if !self.text.ends_with(' ') {
            self.text.push(' ');
        }
    }
}

impl<'a> Device<'a> for Page {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let Some(first) = run.glyphs().first() else { return };
        // Text is drawn twice to make it bold or to outline it.
        let place = props.transform * first.transform();
        let (origin, length, code) = (place * Point::ZERO, run.glyphs().len(), first.char_code());
        let last = self.last_run.replace((origin, length, code));
        let near = origin.distance(place * Point::new(0.08 * EM, 0.0));
        if last.is_some_and(|last| (last.1, last.2) == (length, code) && last.0.distance(origin) < near) {
            return;
        }
        for glyph in run.glyphs() {
            let place = props.transform * glyph.transform();
            let width = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let width = width.map_or(EM / 2.0, f64::from);
            let (forward, advance) = match run.writing_mode() {
                WritingMode::Horizontal => (Point::new(1.0, 0.0), width),
                WritingMode::Vertical => (Point::new(0.0, -1.0), EM),
            };
            let start = place * Point::ZERO;
            let unit = place * forward - start;
            // TeX's bitmap fonts are drawn at a tiny size, with huge glyphs.
            let size = start.distance(place * Point::new(0.0, if width > 4.0 * EM { 2.0 * width } else { EM }));
            let (text, end) = (self.text_of(glyph), start + unit * advance);
            self.add(Line { text, start, end, direction: unit.normalize(), size, is_row: false });
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        self.depth += 1;
        if let Some(text) = properties.and_then(|properties| properties.get::<object::String<'_>>(b"ActualText")) {
            self.actual.get_or_insert((crate::text::decode(text.as_bytes()), self.depth));
        }
    }

    fn end_marked_content(&mut self) {
        self.actual.take_if(|(_, depth)| *depth == self.depth);
        self.depth = self.depth.saturating_sub(1);
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.has_image = true;
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
