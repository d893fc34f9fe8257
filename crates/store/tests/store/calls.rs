//! The call log: what is written comes back, however its calls were grouped into rows.

use std::time::Duration;

use toolbay_store::calls::{CallBatch, CallFilter, Figures, Gap, Labels, Measures, Payload, Retention};

use super::*;

on_both!(
    pages_of_any_filter_lose_and_repeat_nothing,
    a_full_batch_counts_the_rest_as_a_gap_and_its_widest_row_is_found_from_its_start,
    a_payload_belongs_to_its_call_alone,
    causes_are_stored_and_a_bare_tool_name_matches_any_prefix,
    totals_add_up_by_time_and_by_server,
    the_oldest_calls_go_by_age_and_by_size_and_ids_are_never_used_again,
    the_log_stops_growing_while_several_writers_add_and_prune,
);

const HOUR: i64 = 3_600_000;
pub const NOW: i64 = 500_004 * HOUR + 1;
const FOR_EVER: Retention = Retention { age: Duration::MAX, bytes: u64::MAX };

type Call = (Labels<'static>, Measures);
type PassesId = fn(i64) -> bool;

fn call(server: &str, outcome: &'static str, time: i64, micros: i64) -> Call {
    let labels = Labels { server: server.to_owned().into(), outcome: outcome.into(), ..Labels::default() };
    (labels, Measures { time, micros, request_bytes: 7, result_bytes: 1 << 33 })
}

/// Its labels interleave, one of them rarely, and its time goes back and forth.
pub fn varied(index: i64) -> Call {
    let outcome = if index % 97 == 0 { "failed" } else { "ok" };
    let (labels, measures) = call(&format!("s{}", index % 3), outcome, NOW + index - index % 7 * 5, index);
    let [tool, user, key] = [5, 2, 4].map(|kinds| (index % kinds).to_string().into());
    (Labels { tool, user, key, ..labels }, measures)
}

pub async fn add(store: &Store, calls: &[Call]) -> u64 {
    let mut batch = CallBatch::default();
    calls.iter().for_each(|(labels, measures)| batch.push(labels, *measures, None));
    store.add_calls(&batch).await.unwrap()
}

async fn ids(store: &Store, filter: &CallFilter, limit: usize) -> Vec<i64> {
    store.calls(filter, limit).await.unwrap().iter().map(|call| call.id).collect()
}

async fn pages_of_any_filter_lose_and_repeat_nothing(database: &Database) {
    let (store, calls) = (database.open().await, Vec::from_iter((1..=1000).map(varied)));
    for batch in [0..1, 1..600, 600..603, 603..1000] {
        add(&store, &calls[batch]).await;
    }
    let all = store.calls(&CallFilter::default(), 2000).await.unwrap();
    assert!(all.iter().rev().map(|call| (Labels::clone(&call.labels), call.measures)).eq(calls));

    let (none, text) = (CallFilter::default, |text: &str| Some(text.to_owned()));
    let cases: [(CallFilter, PassesId); 7] = [
        (none(), |_| true),
        (CallFilter { after: Some(590), before: Some(611), ..none() }, |id| (591..611).contains(&id)),
        (CallFilter { outcome: text("failed"), ..none() }, |id| id % 97 == 0),
        (CallFilter { server: text("s1"), tool: text("2"), ..none() }, |id| id % 15 == 7),
        (CallFilter { user: text("1"), key: text("3"), ..none() }, |id| id % 4 == 3),
        (CallFilter { user: text("0"), key: text("3"), ..none() }, |_| false),
        (CallFilter { since: Some(NOW + 100), until: Some(NOW + 700), ..none() }, |id| {
            (NOW + 100..NOW + 700).contains(&varied(id).1.time)
        }),
    ];
    for (filter, passes) in cases {
        for limit in [7, 250] {
            let (mut filter, mut found) = (filter.clone(), Vec::new());
            while let page @ [.., oldest] = &ids(&store, &filter, limit).await[..] {
                found.extend_from_slice(page);
                filter.before = Some(*oldest);
            }
            assert_eq!(found, Vec::from_iter((1..=1000).rev().filter(|id| passes(*id))), "{filter:?}");
        }
    }
}

async fn a_full_batch_counts_the_rest_as_a_gap_and_its_widest_row_is_found_from_its_start(database: &Database) {
    let (store, mut batch) = (database.open().await, CallBatch::default());
    let ((labels, measures), (rare, _)) = (call("s", "ok", NOW, 1), call("rare", "ok", NOW, 1));
    while !batch.is_full() {
        batch.push(if batch.calls() % 127 == 0 { &rare } else { &labels }, measures, None);
    }
    let kept = batch.calls();
    [5, 9, 2].into_iter().for_each(|time| batch.push(&labels, Measures { time, ..measures }, None));
    store.add_calls(&batch).await.unwrap();
    assert_eq!(store.last_call_id().await.unwrap(), kept);
    assert_eq!(store.call_gaps(&CallFilter::default()).await.unwrap(), [Gap { from: 2, to: 9, lost: 3 }]);
    assert!(ids(&store, &CallFilter::default(), usize::MAX).await.into_iter().eq((1..=kept).rev()));
    assert_eq!(ids(&store, &CallFilter { before: Some(2), ..CallFilter::default() }, 9).await, [1]);
}

async fn a_payload_belongs_to_its_call_alone(database: &Database) {
    let (store, mut batch) = (database.open().await, CallBatch::default());
    let ((labels, measures), payload) = (call("s", "ok", NOW, 1), Payload { arguments: "{}".into(), result: None });
    let payloads = [Some(payload.clone()), None, Some(payload), None];
    payloads.iter().for_each(|payload| batch.push(&labels, measures, payload.clone()));
    store.add_calls(&batch).await.unwrap();
    for call in store.calls(&CallFilter::default(), 9).await.unwrap() {
        let expected = &payloads[call.id as usize - 1];
        assert_eq!((call.has_payload, &store.call_payload(call.id).await.unwrap()), (expected.is_some(), expected));
    }
}

async fn causes_are_stored_and_a_bare_tool_name_matches_any_prefix(database: &Database) {
    let store = database.open().await;
    let (labels, measures) = call("s", "failed", NOW, 1);
    let rows =
        [("a__读取", "timed out"), ("a__读取", "exited"), ("读取", ""), ("b__预读取", ""), ("b__读%", ""), ("", "")];
    let calls =
        rows.map(|(tool, cause)| (Labels { tool: tool.into(), cause: cause.into(), ..labels.clone() }, measures));
    add(&store, &calls).await;
    let make_filter = |tool: &str| CallFilter { tool: Some(tool.into()), ..CallFilter::default() };
    assert_eq!(ids(&store, &make_filter("读取"), 9).await, [3, 2, 1]);
    assert_eq!(ids(&store, &make_filter("读%"), 9).await, [5]);
    let found = store.calls(&make_filter("a__读取"), 9).await.unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|call| &*call.labels.cause)), ["exited", "timed out"]);
}

async fn totals_add_up_by_time_and_by_server(database: &Database) {
    let store = database.open().await;
    add(&store, &[call("a", "ok", NOW - 30 * HOUR, 1), call("a", "ok", NOW - 2 * HOUR, 30)]).await;
    add(&store, &[call("a", "error", NOW, 20), call("", "failed", NOW, 1), call("b", "denied", NOW, 2)]).await;
    add(&store, &[call("a", "ok", NOW, 10)]).await;
    let day = store.call_totals(24, NOW).await.unwrap();
    assert_eq!(day.all, Figures { calls: 5, errors: 2, sum_micros: 63, max_micros: 30 });
    assert_eq!(day.servers["a"], Figures { calls: 3, errors: 1, sum_micros: 60, max_micros: 30 });
    assert_eq!(day.buckets[&(NOW - 1)], Figures { calls: 4, errors: 2, sum_micros: 33, max_micros: 20 });
    assert_eq!(Vec::from_iter(day.servers.keys()), ["a", "b"]);
    for (hours, buckets, calls) in [(1, 60, 4), (24, 96, 5), (168, 168, 6), (181, 31, 6), (720, 120, 6)] {
        let totals = store.call_totals(hours, NOW).await.unwrap();
        assert_eq!((totals.buckets.len(), totals.all.calls), (buckets, calls), "{hours}");
    }
}

async fn the_oldest_calls_go_by_age_and_by_size_and_ids_are_never_used_again(database: &Database) {
    let (store, all) = (database.open().await, CallFilter::default());
    let mut size = 0;
    for hours_ago in [-900, 50, 49, 3, 2, 1] {
        size = add(&store, &[call("s", "ok", NOW - hours_ago * HOUR, 1)]).await;
    }
    let left = async |retention| {
        while store.prune_calls(retention, NOW).await.unwrap() {}
        ids(&store, &all, 9).await
    };
    assert_eq!(left(FOR_EVER).await.len(), 6);
    assert_eq!(left(Retention { age: Duration::from_hours(24), ..FOR_EVER }).await, [6, 5, 4]);
    assert_eq!(store.call_totals(720, NOW).await.unwrap().all.calls, 3);
    assert_eq!(left(Retention { bytes: size / 3, ..FOR_EVER }).await, [6, 5]);
    assert!(left(Retention { bytes: 0, ..FOR_EVER }).await.is_empty());
    assert_eq!(add(&store, &[call("s", "ok", NOW, 1)]).await, size / 6);
    assert_eq!(ids(&store, &all, 9).await, [7]);
}

async fn the_log_stops_growing_while_several_writers_add_and_prune(database: &Database) {
    database.open().await.close().await;
    let (labels, measures) = call("s", "ok", NOW, 1);
    let write = async || {
        let store = database.open().await;
        for _ in 0..100 {
            let mut batch = CallBatch::default();
            batch.push(&labels, measures, Some(Payload { arguments: "x".repeat(60_000), result: None }));
            store.add_calls(&batch).await.unwrap();
            store.prune_calls(Retention { bytes: 1_000_000, ..FOR_EVER }, NOW).await.unwrap();
        }
        store.close().await;
    };
    tokio::join!(write(), write());
    let store = database.open().await;
    assert_eq!(ids(&store, &CallFilter::default(), 99).await, Vec::from_iter((185..=200).rev()));
    assert!(database.file.iter().all(|file| std::fs::metadata(file).unwrap().len() < 1_400_000));
}

#[tokio::test]
async fn a_database_from_before_the_log_keeps_its_data_and_takes_calls() {
    let (_folder, file) = new_file();
    let options = sqlx::sqlite::SqliteConnectOptions::new().filename(&file).create_if_missing(true);
    let pool = sqlx::SqlitePool::connect_with(options).await.unwrap();
    for sql in [
        include_str!("../../migrations/0001_gateway.sql"),
        include_str!("../../migrations/0002_builtins.sql"),
        include_str!("../../migrations/0003_agent.sql"),
        "CREATE TABLE migrations (version BIGINT PRIMARY KEY); INSERT INTO migrations VALUES (1), (2), (3);
         INSERT INTO variables VALUES ('ann', 'k', 'kept')",
    ] {
        sqlx::raw_sql(sql).execute(&pool).await.unwrap();
    }
    pool.close().await;

    let store = Store::open_file(&file).await.unwrap();
    add(&store, &[varied(1)]).await;
    assert_eq!(ids(&store, &CallFilter::default(), 9).await, [1]);
    assert_eq!(store.variable("ann", "k").await.unwrap().unwrap(), "kept");
}
