//! Takes Enter and Ctrl-Z from the line editor, which handles both badly.
//!
//! At Enter it throws away the keys that it has read ahead, and with them the rest of a paste that has no brackets. So
//! Enter only has the input end as soon as no key is left, and those that are left are collected here.
//!
//! At Ctrl-Z it takes the terminal back before its thread has stopped, and so finds it in the shell's modes after `fg`.

use std::sync::Arc;

use parking_lot::Mutex;
use rustyline::{
    Cmd, ConditionalEventHandler, Event, EventContext, KeyCode, KeyEvent, Modifiers, Movement, RepeatCount,
};

use crate::terminal::console::Console;

/// How long a paste may pause, in tenths of a second.
const PASTE_PAUSE: u8 = 1;

#[derive(Clone)]
pub struct Keys {
    pub console: Arc<Console>,
    exit: Arc<Mutex<Option<Exit>>>,
}

/// The text on either side of the cursor.
#[derive(Default)]
pub struct Draft(pub String, pub String);

/// Why the editor was made to return.
pub enum Exit {
    /// With that key and those that came right after it.
    Enter(Draft, String),
    Suspend(Draft),
}

impl Keys {
    pub fn new(console: Console) -> Self {
        Self { console: Arc::new(console), exit: Arc::default() }
    }

    pub fn take_exit(&self) -> Option<Exit> {
        self.exit.lock().take()
    }

    fn collect(&self, key: KeyEvent, following: &mut String) -> Cmd {
        let was_blank = following.trim().is_empty();
        following.extend(character_of(key));
        if !was_blank || following.trim().is_empty() {
            return Cmd::Noop;
        }
        self.console.end_input_after(PASTE_PAUSE);
        // The whole text is about to be shown anew.
        Cmd::Kill(Movement::WholeBuffer)
    }
}

impl ConditionalEventHandler for Keys {
    fn handle(&self, event: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let (key, mut exit) = (*event.get(0)?, self.exit.lock());
        let draft = || {
            let (before, after) = context.line().split_at_checked(context.pos()).unwrap_or((context.line(), ""));
            Draft(before.into(), after.into())
        };
        if let Some(Exit::Enter(_, following)) = &mut *exit {
            Some(self.collect(key, following))
        } else if matches!(character_of(key), Some('\r' | '\n')) && self.console.end_input_after(0) {
            *exit = Some(Exit::Enter(draft(), character_of(key).into_iter().collect()));
            Some(Cmd::Move(Movement::EndOfBuffer))
        } else if cfg!(unix) && key == KeyEvent::ctrl('Z') {
            *exit = Some(Exit::Suspend(draft()));
            Some(Cmd::Interrupt)
        } else {
            None
        }
    }
}

fn character_of(key: KeyEvent) -> Option<char> {
    match key {
        KeyEvent(KeyCode::Char(character), Modifiers::NONE) => Some(character),
        KeyEvent(KeyCode::Enter, Modifiers::NONE) => Some('\r'),
        KeyEvent(KeyCode::Char('J'), Modifiers::CTRL) => Some('\n'),
        KeyEvent(KeyCode::Tab, Modifiers::NONE) => Some('\t'),
        _ => None,
    }
}
