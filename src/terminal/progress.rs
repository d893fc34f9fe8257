//! A bar on stderr for a call that reports how far it has got.

use std::io::stderr;

use toolbay_gateway::LocalClient;
use toolbay_wire::{Json, Reply};

use super::{
    screen::Screen,
    wrap::{CYAN, DIM, PLAIN, Styled},
};

const BAR_WIDTH: usize = 24;

/// Shows nothing unless stderr is a terminal.
pub async fn call(client: &LocalClient, tool: &str, arguments: Json) -> Reply {
    let mut screen = Screen::on(stderr());
    let (client, mut reports) = client.with_progress();
    let drawing = async {
        while let Some(report) = reports.next().await {
            let number = |key| report.get(key).and_then(Json::as_number::<f64>);
            // A report with no total may be of a wait for approval, whose question is on the screen.
            if let Some(share) =
                number("progress").zip(number("total")).map(|(done, total)| (done / total).clamp(0.0, 1.0))
            {
                let filled = (share * BAR_WIDTH as f64) as usize;
                let bar = Styled::new(&"█".repeat(filled), CYAN).then(&"░".repeat(BAR_WIDTH - filled), DIM);
                let line =
                    bar.then(&format!(" {:3.0}% {}", share * 100.0, report.text("message").unwrap_or_default()), PLAIN);
                let _only_a_bar = screen.draw(&[], &[line.cut(screen.size().0)]);
            }
        }
        std::future::pending().await
    };
    let reply = tokio::select! {
        reply = client.call(tool, arguments) => reply,
        never = drawing => never,
    };
    let _only_a_bar = screen.draw(&[], &[]);
    reply
}
