//! Relays its standard streams to a test that listens on loopback. A line from the test that starts with `!` is an
//! order: `!exit CODE`, `!stderr TEXT`, `!stderr-fill BYTES`, or `!stdout-fill BYTES`, which ends no line.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::exit,
};

fn main() -> io::Result<()> {
    let mut test = TcpStream::connect(format!("127.0.0.1:{}", std::env::args().nth(1).unwrap_or_default()))?;
    test.set_nodelay(true)?;
    let variables: Vec<_> = std::env::vars().map(|(name, value)| format!("{name}={}", value.escape_debug())).collect();
    writeln!(test, "{}\t{}", std::process::id(), variables.join("\t"))?;
    let orders = BufReader::new(test.try_clone()?);
    std::thread::spawn(move || {
        let _ended = io::copy(&mut io::stdin(), &mut test);
        exit(0)
    });
    let fill = |bytes: &str| io::repeat(b'x').take(bytes.parse().unwrap_or(0));
    for line in orders.lines() {
        let line = line?;
        match line.split_once(' ') {
            Some(("!exit", code)) => exit(code.parse().unwrap_or(1)),
            Some(("!stderr", text)) => writeln!(io::stderr(), "{text}")?,
            Some(("!stderr-fill", bytes)) => io::copy(&mut fill(bytes), &mut io::stderr()).map(drop)?,
            Some(("!stdout-fill", bytes)) => io::copy(&mut fill(bytes), &mut io::stdout()).map(drop)?,
            _ => writeln!(io::stdout(), "{line}")?,
        }
        io::stdout().flush()?;
    }
    Ok(())
}
