//! An HTTP server that can also misbehave: stall, reset, and cut a reply anywhere.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub bytes: Vec<u8>,
    pub body: Value,
}

#[derive(Debug, Clone, Default)]
pub struct Response {
    /// 0 sends nothing at all.
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// Keep the connection open until the client gives up.
    pub stalls: bool,
    /// Send the body a few bytes at a time.
    pub trickles: bool,
    /// Promise to keep the connection open, and close it on the next request.
    pub lingers: bool,
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, body: body.into(), ..Self::default() }.header("content-type", content_type)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn events(events: &[Value]) -> Self {
        let data = |event: &Value| format!("data: {}\n\n", event.as_str().map_or(event.to_string(), String::from));
        Self::new(200, "text/event-stream", events.iter().map(data).collect::<String>())
    }

    pub fn stall() -> Self {
        Self { stalls: true, ..Self::default() }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}

pub struct Server {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    is_closed: Arc<AtomicBool>,
}

impl Server {
    pub fn start(respond: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { address: listener.local_addr().unwrap(), requests: Arc::default(), is_closed: Arc::default() };
        let (respond, requests, is_closed) = (Arc::new(respond), server.requests.clone(), server.is_closed.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !is_closed.load(Ordering::SeqCst)) {
                let (respond, requests) = (respond.clone(), requests.clone());
                std::thread::spawn(move || {
                    let request = read_request(&stream)?;
                    requests.lock().unwrap().push(request.clone());
                    write_response(stream, &respond(&request)).ok()
                });
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn posts(&self) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.method == "POST" && request.path != "/api/show").collect()
    }

    pub fn wait_for_posts(&self, count: usize) {
        for _ in 0..6_000 {
            if self.posts().len() >= count {
                return;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("only {} of {count} requests came", self.posts().len());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

/// A loopback address that refuses connections for as long as this lives: bound, but not listening.
pub struct ClosedPort(tokio::net::TcpSocket);

impl ClosedPort {
    pub fn new() -> Self {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        Self(socket)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0.local_addr().unwrap())
    }
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut first = head.first()?.split(' ');
    let header =
        |line: &String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()));
    let headers: HashMap<String, String> = head[1..].iter().filter_map(header).collect();
    let mut bytes = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut bytes).ok()?;
    let body = serde_json::from_slice(&bytes).unwrap_or_default();
    Some(Request { method: first.next()?.into(), path: first.next()?.into(), headers, bytes, body })
}

fn write_response(mut stream: TcpStream, response: &Response) -> std::io::Result<()> {
    stream.set_nodelay(true)?;
    if response.status > 0 {
        let headers: String = response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let end = match response.lingers {
            true => format!("content-length: {}", response.body.len()),
            false => "connection: close".into(),
        };
        stream.write_all(format!("HTTP/1.1 {} X\r\n{headers}{end}\r\n\r\n", response.status).as_bytes())?;
    }
    for piece in response.body.chunks(if response.trickles { 3 } else { 1 << 20 }) {
        stream.write_all(piece)?;
        if response.trickles {
            std::thread::sleep(Duration::from_micros(200));
        }
    }
    if response.stalls {
        std::io::copy(&mut stream, &mut std::io::sink())?;
    }
    if response.lingers {
        read_request(&stream);
    }
    Ok(())
}
