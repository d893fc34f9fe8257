//! Searches one list of tools. Each part of it is built when a search first needs it.

use std::{sync::Arc, time::Duration};

use futures_util::future::{BoxFuture, join_all, try_join, try_join_all};
use tokio::time::timeout;
use toolbay_gateway::{Found, Route, ToolIndex};
use toolbay_search::{Hit, Ranker, embedding::Vectors};

use super::{
    attempt::Attempt,
    model::Models,
    run_blocking,
    wording::{self, Meaning},
};

/// Higher than for documents: a tool's few words are seldom the very ones that are asked for.
const MEANING_WEIGHT: f32 = 0.75;
/// Of the step of a task that suits a tool best, beside 1 for the whole task.
const STEP_WEIGHT: f32 = 0.4;
const CANDIDATES: usize = 100;
const BUILDING_WAIT: Duration = Duration::from_secs(30);
const QUERY_WAIT: Duration = Duration::from_secs(10);

pub struct Index {
    tools: Arc<[Arc<Route>]>,
    models: Arc<Models>,
    texts: Attempt<Texts>,
    vectors: [Attempt<Vectors>; 3],
}

/// A row is a tool.
struct Texts {
    keywords: Ranker,
    meanings: Vec<Arc<Meaning>>,
}

/// The tools that one model compares with a query. The English model is the better for English, and knows nothing else.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    English,
    Foreign,
    All,
}

impl Part {
    fn has(self, tool: &Meaning) -> bool {
        self == Self::All || (self == Self::Foreign) == tool.is_foreign
    }
}

impl Index {
    pub fn new(tools: Vec<Arc<Route>>, models: Arc<Models>) -> Self {
        Self { tools: tools.into(), models, texts: Attempt::default(), vectors: Default::default() }
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Found, String> {
        let (texts, intent) = (self.texts().await?, wording::intent(query));
        let is_split = self.models.go_by_language() && !wording::is_foreign(&intent);
        let parts = if is_split { vec![Part::English, Part::Foreign] } else { vec![Part::All] };
        let parts: Vec<_> = parts.into_iter().filter(|part| texts.meanings.iter().any(|one| part.has(one))).collect();
        let rank = |query| self.rank(query, &texts, &parts);
        let ((mut hits, note), of_steps) =
            try_join(rank(&intent), try_join_all(wording::steps(&intent).into_iter().map(rank))).await?;
        for hit in &mut hits {
            let in_steps = of_steps.iter().flat_map(|(hits, _)| hits).filter(|other| other.row == hit.row);
            hit.score += STEP_WEIGHT * in_steps.map(|other| other.score).fold(0.0, f32::max);
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        let is_named = |tool: &&Arc<Route>| wording::is_name_of(tool, query.trim());
        let others = hits.iter().map(|hit| &self.tools[hit.row]).filter(|tool| !is_named(tool));
        Ok(Found { tools: self.tools.iter().filter(is_named).chain(others).take(limit).cloned().collect(), note })
    }

    /// Also says what was amiss.
    async fn rank(
        &self,
        query: &str,
        texts: &Arc<Texts>,
        parts: &[Part],
    ) -> Result<(Vec<Hit>, Option<String>), String> {
        let (mut similarities, mut note) = (vec![f32::NAN; self.tools.len()], None);
        for outcome in join_all(parts.iter().map(|part| self.compare(*part, texts, query))).await {
            match outcome {
                // Each row is in one part, and `max` passes over the NaN of the other.
                Ok(of_part) => similarities.iter_mut().zip(of_part).for_each(|(all, own)| *all = all.max(own)),
                Err(cause) => note = Some(format!("Some or all tools were matched by keywords alone: {cause}.")),
            }
        }
        let (texts, query) = (texts.clone(), query.to_owned());
        Ok((run_blocking(move || texts.keywords.fuse(&query, similarities, MEANING_WEIGHT, CANDIDATES)).await?, note))
    }

    async fn texts(&self) -> Result<Arc<Texts>, String> {
        let build = || {
            let tools = self.tools.clone();
            run_blocking(move || Texts::of(&tools))
        };
        self.texts.outcome(BUILDING_WAIT, build).await.ok_or("The tools are still being read.")?
    }

    /// The query's similarity to each row of the part.
    async fn compare(&self, part: Part, texts: &Texts, query: &str) -> Result<Vec<f32>, String> {
        let Some(model) = self.models.open(part != Part::English).await? else { return Ok(Vec::new()) };
        let embed = || {
            let rows = texts.meanings.iter().enumerate().filter(|(_, tool)| part.has(tool));
            model.clone().vectors_of(rows.map(|(row, tool)| (row, tool.clone())).collect())
        };
        let vectors = self.vectors[part as usize].outcome(BUILDING_WAIT, embed).await;
        let vectors = vectors.ok_or("they are still being embedded")??;
        let query =
            timeout(QUERY_WAIT, model.embedder.query(query)).await.map_err(|_| "the model did not answer")??;
        let mut similarities = Vec::new();
        vectors.similarities(&query, &mut similarities);
        Ok(similarities)
    }
}

impl ToolIndex for Index {
    fn find<'a>(&'a self, query: &'a str, limit: usize) -> BoxFuture<'a, Result<Found, String>> {
        Box::pin(self.search(query, limit))
    }
}

impl Texts {
    fn of(tools: &[Arc<Route>]) -> Self {
        let (mut keywords, mut meanings) = (Ranker::default(), Vec::new());
        for tool in tools {
            let (words, meaning) = wording::texts_of(tool);
            keywords.add_document([words]);
            meanings.push(meaning.into());
        }
        Self { keywords, meanings }
    }
}
