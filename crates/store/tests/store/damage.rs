//! A SQLite file with a zeroed page.

use std::fs;

use toolbay_store::repair_file;

use super::*;

const PAGE_BYTES: usize = 4096;
/// The first byte of such a page. Bytes 3 and 4 hold its number of rows.
const TABLE_LEAF_PAGE: u8 = 13;
const VARIABLE_COUNT: usize = 60;

/// Most rows share a page with a few others, and one has two overflow pages.
fn get_value(index: usize) -> String {
    index.to_string().repeat(if index == 30 { 5000 } else { 300 })
}

#[tokio::test]
async fn every_zeroed_page_is_detected_and_a_repair_keeps_the_other_rows() {
    let original = Database::sqlite();
    let original_file = original.file.as_ref().unwrap();
    original.open().await.close().await;
    let initial_page_count = fs::read(original_file).unwrap().len() / PAGE_BYTES;
    let store = original.open().await;
    for index in 0..VARIABLE_COUNT {
        store.save_variable("ann", &index.to_string(), &get_value(index)).await.unwrap();
    }
    assert!(store.find_damage().await.unwrap().is_empty());
    store.close().await;
    let bytes = fs::read(original_file).unwrap();
    // By page number, with the number of variables that zeroing the page loses.
    let mut cases = Vec::new();
    for (name, lost_count) in
        [("variables", VARIABLE_COUNT), ("sqlite_autoindex_variables_1", 0), ("migrations", 0), ("call_counters", 0)]
    {
        let sql = format!("SELECT CAST(rootpage AS TEXT) FROM sqlite_master WHERE name = '{name}'");
        cases.push((original.texts(&sql).await[0].parse().unwrap(), lost_count));
    }
    for (index, page) in bytes.chunks(PAGE_BYTES).enumerate().skip(initial_page_count) {
        let is_leaf = page[0] == TABLE_LEAF_PAGE;
        cases.push((index + 1, if is_leaf { u16::from_be_bytes([page[3], page[4]]).into() } else { 1 }));
    }

    for (page, expected_lost_count) in cases {
        let database = Database::sqlite();
        let (file, mut damaged_bytes) = (database.file.as_ref().unwrap(), bytes.clone());
        damaged_bytes[(page - 1) * PAGE_BYTES..][..PAGE_BYTES].fill(0);
        fs::write(file, &damaged_bytes).unwrap();
        let store = database.open().await;
        assert_eq!(store.find_damage().await.unwrap().len(), 1, "{page}");
        store.close().await;

        let repair = repair_file(file).await.unwrap();
        assert!(fs::read(&repair.damaged_file).unwrap() == damaged_bytes, "{page}");
        let store = database.open().await;
        assert!(store.find_damage().await.unwrap().is_empty(), "{page}");
        let mut lost_count = 0;
        for index in 0..VARIABLE_COUNT {
            match store.variable("ann", &index.to_string()).await.unwrap() {
                Some(value) => assert!(value == get_value(index), "{page}: {index}"),
                None => lost_count += 1,
            }
        }
        assert_eq!(lost_count, expected_lost_count, "{page}");
        let variables = repair.tables.iter().find(|table| table.name == "variables").unwrap();
        assert_eq!(variables.is_complete, lost_count == 0, "{page}");
        calls::add(&store, &[calls::varied(1)]).await;
        store.close().await;
    }
}
