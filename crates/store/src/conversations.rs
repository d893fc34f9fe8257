//! Conversations with the agent, each a chain of documents that mean nothing here.

use sqlx::{AssertSqlSafe, Row};

use crate::{Result, Store, now, random_hex, rows::placeholders, text::indexed};

/// Where a conversation goes on.
#[derive(Clone)]
pub struct Conversation {
    user: String,
    folder: String,
    last: Option<String>,
    length: i64,
}

impl Conversation {
    pub fn new(user: &str, folder: &str) -> Self {
        Self { user: indexed(user), folder: folder.into(), last: None, length: 0 }
    }
}

impl Store {
    /// Saves all of the documents or none, without waiting for the disk.
    pub async fn extend_conversation(&self, conversation: &mut Conversation, documents: &[String]) -> Result<()> {
        const COLUMNS: usize = 7;
        let rows = placeholders(documents.len(), COLUMNS);
        let mut query = sqlx::query(AssertSqlSafe(format!("INSERT INTO conversation_entries VALUES {rows}")));
        let mut longer = conversation.clone();
        for document in documents {
            let id = random_hex::<12>()?;
            query = query.bind(id.clone()).bind(longer.last.replace(id)).bind(longer.length);
            query = query.bind(&conversation.user).bind(&conversation.folder).bind(now()).bind(document);
            longer.length += 1;
        }
        let _turn = self.writing.lock().await;
        self.unsynced.execute_write(query).await?;
        *conversation = longer;
        Ok(())
    }

    /// Moves an empty conversation to the end of its user's latest: in its folder, or if there is none, in any.
    /// Returns the documents so far.
    pub async fn resume_conversation(&self, conversation: &mut Conversation) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE chain (id, previous) AS (
                       SELECT id, previous FROM conversation_entries WHERE id = COALESCE(
                           (SELECT id FROM conversation_entries WHERE user_name = $1 AND folder = $2
                            ORDER BY saved_at DESC, position DESC LIMIT 1),
                           (SELECT id FROM conversation_entries WHERE user_name = $1
                            ORDER BY saved_at DESC, position DESC LIMIT 1))
                       UNION
                       SELECT entry.id, entry.previous FROM conversation_entries entry JOIN chain ON entry.id = chain.previous
                   )
                   SELECT entry.id, document FROM chain JOIN conversation_entries entry ON entry.id = chain.id ORDER BY position";
        let rows = sqlx::query(sql).bind(&conversation.user).bind(&conversation.folder).fetch_all(&self.pool).await?;
        conversation.last = rows.last().map(|row| row.try_get(0)).transpose()?;
        conversation.length = rows.len() as i64;
        rows.iter().map(|row| Ok(row.try_get(1)?)).collect()
    }

    /// Returns how many entries there were.
    pub async fn forget_conversations(&self, user: &str) -> Result<u64> {
        self.write(sqlx::query("DELETE FROM conversation_entries WHERE user_name = $1").bind(indexed(user))).await
    }
}
