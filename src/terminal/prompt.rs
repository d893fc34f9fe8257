//! Puts the calls that wait for approval to the person at a terminal, one at a time.

use std::{io, time::Duration};

use futures_util::future::OptionFuture;
use toolbay_gateway::approval::{Decision, Language, Request, Verdict};
use toolbay_hub::{ApprovalError, Approvals, Waiting, until_gone};

use super::console::Console;

const RED: &str = "\x1b[31m";
const PLAIN: &str = "\x1b[0m";
/// Follows a question that went away unanswered, so that an answer meant for it cannot land on the next.
const WITHDRAWN_PAUSE: Duration = Duration::from_millis(1500);

/// Goes on until the terminal is gone or nothing more can come. `place` is for the record.
pub async fn ask_all(console: &Console, approvals: &Approvals, mut waiting: Waiting, place: &str) -> io::Result<()> {
    while waiting.wait_for(|all| !all.is_empty()).await.is_ok() {
        ask_first(console, approvals, &mut waiting, place).await?;
    }
    Ok(())
}

/// Asks about the call that has waited longest, until it is answered here or elsewhere.
pub async fn ask_first(console: &Console, approvals: &Approvals, waiting: &mut Waiting, place: &str) -> io::Result<()> {
    let Some(approval) = waiting.borrow().first().cloned() else { return Ok(()) };
    let (language, by) = (Language::of_locale(), person(place));
    let typed = tokio::select! {
        biased;
        () = until_gone(waiting, &approval.id) => None,
        decision = ask(console, &approval.request, language, &by) => Some(decision?),
    };
    let problem = match OptionFuture::from(typed.map(|decision| approvals.answer(&approval.id, decision, None))).await {
        Some(Ok(())) => {
            until_gone(waiting, &approval.id).await;
            return Ok(());
        }
        None | Some(Err(ApprovalError::Decided(_))) => {
            language.pick("That call is no longer waiting.", "该调用已不再等待。").into()
        }
        Some(Err(error)) => error.to_string(),
    };
    console.write(&format!("{PLAIN}\n{problem}\n")).await?;
    tokio::time::sleep(WITHDRAWN_PAUSE).await;
    Ok(())
}

/// Asks until the answer is yes or no. The end of the input is a no.
pub async fn confirm(console: &Console, question: &str) -> io::Result<bool> {
    loop {
        console.discard_input().await?;
        console.write(&format!("{question} [y/n] ")).await?;
        if let Some(agrees) = yes_or_no(&console.read_line().await?) {
            return Ok(agrees);
        }
    }
}

pub fn yes_or_no(line: &str) -> Option<bool> {
    understand(line)
        .map(|(verdict, _)| verdict)
        .filter(|verdict| *verdict != Verdict::Session)
        .map(|verdict| verdict == Verdict::Once)
}

/// Who is answering, and where.
pub fn person(place: &str) -> String {
    let name = ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
    format!("{}, in {place}", name.as_deref().unwrap_or("the user"))
}

async fn ask(console: &Console, request: &Request, language: Language, by: &str) -> io::Result<Decision> {
    let reason = language.pick("n REASON tells the model why not", "输入“n 原因”可告知模型");
    let extension = language.pick("; a allows the same for this session", "；输入 a 则本次会话内都允许");
    let hint = format!("({reason}{})", if request.may_extend { extension } else { "" });
    console
        .write(&format!("\n{RED}{}{PLAIN}{}\n  {hint}\n", request.warning(language), request.details(language)))
        .await?;
    loop {
        console.discard_input().await?;
        console.write(&format!("{}{}[y/n] ", request.question(language), language.pick(" ", ""))).await?;
        match understand(&console.read_line().await?) {
            Some((Verdict::Session, _)) if !request.may_extend => {}
            Some((verdict, reason)) => return Ok(Decision::new(verdict, by).because(reason)),
            None => {}
        }
    }
}

/// The end of the input is a no. A yes must stand alone, since "y but only…" is none.
fn understand(line: &str) -> Option<(Verdict, &str)> {
    let (word, rest) = line.trim().split_once([' ', ',', '，', ':', '：', '\u{3000}']).unwrap_or((line.trim(), ""));
    match (&*word.to_lowercase(), rest) {
        _ if line.is_empty() => Some((Verdict::No, "")),
        ("y" | "yes" | "ｙ" | "是", "") => Some((Verdict::Once, "")),
        ("a" | "ａ", "") => Some((Verdict::Session, "")),
        ("n" | "no" | "ｎ" | "否", reason) => Some((Verdict::No, reason)),
        _ => None,
    }
}
