//! What the benchmark measures, and the target for each case.

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub title: &'static str,
    pub work: Work,
    pub clients: usize,
    pub stateless: bool,
    pub route: Route,
    pub goal: Goal,
}

#[derive(Clone, Copy)]
pub enum Work {
    SmallCall,
    LargeResult {
        bytes: usize,
    },
    /// A gateway gets these tools from ten servers; the floor, which cannot merge, from one.
    List {
        tools: usize,
    },
}

/// The client's transport, then the server's.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    HttpToStdio,
    StdioToStdio,
    HttpToHttp,
}

#[derive(Clone, Copy)]
pub enum Goal {
    /// A rate, with the least share of the floor's rate if one has been set.
    Rate(Option<f64>),
    /// The most resident memory, in MB.
    Memory(f64),
}

impl Case {
    const fn new(name: &'static str, title: &'static str, work: Work, clients: usize) -> Self {
        Self { name, title, work, clients, stateless: false, route: Route::HttpToStdio, goal: Goal::Rate(None) }
    }

    const fn share(self, least: f64) -> Self {
        Self { goal: Goal::Rate(Some(least)), ..self }
    }

    const fn memory(self, most: f64) -> Self {
        Self { goal: Goal::Memory(most), ..self }
    }

    const fn stateless(self) -> Self {
        Self { stateless: true, ..self }
    }

    const fn via(self, route: Route) -> Self {
        Self { route, ..self }
    }
}

const SMALL: Work = Work::SmallCall;
const ONE_MB: Work = Work::LargeResult { bytes: 1_000_000 };
const STDIO: Route = Route::StdioToStdio;
const REMOTE: Route = Route::HttpToHttp;

pub const CASES: &[Case] = &[
    Case::new("small-32", "Small call, 32 clients", SMALL, 32).share(0.70),
    Case::new("small-1", "Small call, 1 client", SMALL, 1).share(0.90),
    Case::new("1mb", "1 MB result", ONE_MB, 1).share(0.62),
    Case::new("list-1k", "List of 1,000 tools from 10 servers", Work::List { tools: 1_000 }, 1).share(1.0),
    Case::new("stdio", "Small call over stdio", SMALL, 1).via(STDIO).share(0.80),
    Case::new("memory", "Resident memory, 32 clients", SMALL, 32).memory(20.0),
    Case::new("stateless-32", "Small call, 32 stateless clients", SMALL, 32).stateless().share(0.70),
    Case::new("stateless-1", "Small call, 1 stateless client", SMALL, 1).stateless().share(0.90),
    Case::new("stateless-stdio", "Small call over stdio, stateless", SMALL, 1).stateless().via(STDIO).share(0.80),
    Case::new("http-32", "Small call to an HTTP server, 32 clients", SMALL, 32).via(REMOTE),
    Case::new("http-1", "Small call to an HTTP server, 1 client", SMALL, 1).via(REMOTE),
    Case::new("http-1mb", "1 MB result from an HTTP server", ONE_MB, 1).via(REMOTE),
    Case::new("10kb", "10 KB result", Work::LargeResult { bytes: 10_000 }, 1),
    Case::new("20mb", "20 MB result", Work::LargeResult { bytes: 20_000_000 }, 1),
    Case::new("small-256", "Small call, 256 clients", SMALL, 256),
    Case::new("list-10k", "List of 10,000 tools from 10 servers", Work::List { tools: 10_000 }, 1),
];
