//! Works out which item of an edited list each old item became. Unique items are the anchors, as in Heckel's diff.

use std::collections::HashMap;

/// The score from which a new item counts as the correction of a removed one.
pub const MIN_SCORE: f64 = 0.5;
/// Bounds the quadratic search for corrections.
const MAX_CANDIDATES: usize = 100;

struct Alignment<'a> {
    old: &'a [String],
    new: &'a [String],
    /// For each index in `old`, its index in `new`.
    targets: Vec<Option<usize>>,
    /// By index in `new`.
    is_matched: Vec<bool>,
}

/// Returns the index in `new` of each item of `old`, or `None` for one that was removed.
pub fn align_items(old: &[String], new: &[String], detects_corrections: bool) -> Vec<Option<usize>> {
    let mut alignment = Alignment { old, new, targets: vec![None; old.len()], is_matched: vec![false; new.len()] };
    let (old_indices, new_indices) = (group_indices(old), group_indices(new));
    let groups = || old_indices.iter().filter_map(|(item, indices)| Some((indices, new_indices.get(item)?)));
    for (sources, targets) in groups() {
        if let ([source], [target]) = (&sources[..], &targets[..]) {
            alignment.link_items(*source, *target);
        }
    }
    alignment.match_neighbors();
    for (sources, targets) in groups() {
        let sources: Vec<_> = sources.iter().filter(|index| alignment.targets[**index].is_none()).collect();
        let targets: Vec<_> = targets.iter().filter(|index| !alignment.is_matched[**index]).collect();
        for (source, target) in sources.into_iter().zip(targets) {
            alignment.link_items(*source, *target);
        }
    }
    if detects_corrections {
        alignment.match_corrections();
    }
    alignment.targets
}

/// From 0 to 1, in linear time.
pub fn compute_similarity(old: &str, new: &str) -> f64 {
    strsim::sorensen_dice(&old.to_lowercase(), &new.to_lowercase())
}

fn group_indices(items: &[String]) -> HashMap<&String, Vec<usize>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    for (index, item) in items.iter().enumerate() {
        groups.entry(item).or_default().push(index);
    }
    groups
}

impl Alignment<'_> {
    /// Does nothing if either is matched already.
    fn link_items(&mut self, source: usize, target: usize) {
        if self.targets[source].is_none() && !self.is_matched[target] {
            self.targets[source] = Some(target);
            self.is_matched[target] = true;
        }
    }

    fn link_if_equal(&mut self, source: usize, target: Option<usize>) {
        if let Some(target) = target.filter(|target| self.new.get(*target) == Some(&self.old[source])) {
            self.link_items(source, target);
        }
    }

    /// Predecessors go first, since a repeated flag such as `-e` belongs to the value after it.
    fn match_neighbors(&mut self) {
        for index in (1..self.old.len()).rev() {
            self.link_if_equal(index - 1, self.targets[index].and_then(|target| target.checked_sub(1)));
        }
        for index in 1..self.old.len() {
            self.link_if_equal(index, self.targets[index - 1].map(|target| target + 1));
        }
    }

    fn match_corrections(&mut self) {
        let sources = (0..self.old.len()).filter(|index| self.targets[*index].is_none()).take(MAX_CANDIDATES);
        let targets = (0..self.new.len()).filter(|index| !self.is_matched[*index]).take(MAX_CANDIDATES);
        let pairs = sources.flat_map(|source| targets.clone().map(move |target| (source, target)));
        let mut scored: Vec<_> =
            pairs.map(|(source, target)| (self.score_pair(source, target), source, target)).collect();
        scored.sort_by(|left, right| right.0.total_cmp(&left.0));
        for (_, source, target) in scored.into_iter().take_while(|(score, ..)| *score >= MIN_SCORE) {
            self.link_items(source, target);
        }
    }

    /// The similarity of the two, plus `MIN_SCORE` for each neighbor, or end of the list, that they have in common.
    fn score_pair(&self, source: usize, target: usize) -> f64 {
        let has_same_predecessor = match source.checked_sub(1) {
            Some(previous) => self.targets[previous].is_some_and(|index| index + 1 == target),
            None => target == 0,
        };
        let has_same_successor =
            self.targets.get(source + 1).copied().unwrap_or(Some(self.new.len())) == Some(target + 1);
        let neighbor_count = u8::from(has_same_predecessor) + u8::from(has_same_successor);
        compute_similarity(&self.old[source], &self.new[target]) + f64::from(neighbor_count) * MIN_SCORE
    }
}
