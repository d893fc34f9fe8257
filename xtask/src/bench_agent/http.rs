//! As much of HTTP/1.1 as the provider needs: requests with a length, on a connection that stays open.

use anyhow::{Context, Result, ensure};
use std::{
    io::{BufRead, BufReader, ErrorKind, Read, Write},
    net::TcpStream,
};

/// A whole response, chunked as a stream would be.
pub fn response(content_type: &str, body: &str) -> Vec<u8> {
    let head = format!("HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\nTransfer-Encoding: chunked\r\n");
    format!("{head}\r\n{:x}\r\n{body}\r\n0\r\n\r\n", body.len()).into_bytes()
}

/// Keeps its buffers from one request to the next, so that reading allocates nothing.
pub struct Connection {
    stream: BufReader<TcpStream>,
    request_line: String,
    header: String,
    body: Vec<u8>,
}

impl Connection {
    pub fn new(stream: TcpStream) -> Result<Self> {
        stream.set_nonblocking(false)?;
        stream.set_nodelay(true)?;
        Ok(Self {
            stream: BufReader::new(stream),
            request_line: String::new(),
            header: String::new(),
            body: Vec::new(),
        })
    }

    /// The next request's method and path, and its body; nothing once the client has gone.
    pub fn receive(&mut self) -> Result<Option<(&str, &[u8])>> {
        self.request_line.clear();
        match self.stream.read_line(&mut self.request_line) {
            Ok(0) => return Ok(None),
            Err(error) if error.kind() == ErrorKind::ConnectionReset => return Ok(None),
            read => read?,
        };
        let length = self.read_headers()?;
        if self.body.len() < length {
            self.body = vec![0; 2 * length];
        }
        self.stream.read_exact(&mut self.body[..length])?;
        let target = self.request_line.strip_suffix(" HTTP/1.1\r\n").context("not HTTP/1.1")?;
        Ok(Some((target, &self.body[..length])))
    }

    pub fn send(&mut self, response: &[u8]) -> Result<()> {
        Ok(self.stream.get_mut().write_all(response)?)
    }

    /// Returns the length of the body.
    fn read_headers(&mut self) -> Result<usize> {
        const LENGTH: &str = "content-length:";
        let mut length = 0;
        loop {
            self.header.clear();
            ensure!(self.stream.read_line(&mut self.header)? > 0, "a request ended within its headers");
            match self.header.split_at_checked(LENGTH.len()) {
                Some((name, value)) if name.eq_ignore_ascii_case(LENGTH) => length = value.trim().parse()?,
                None if self.header == "\r\n" => return Ok(length),
                _ => {}
            }
        }
    }
}
