//! Connections, limits and status codes.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue, LOCATION};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::{Map, Value as Json, json};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use whilom::ErrorKind;

use super::api::{self, Route};
use super::guard::{self, Token};
use super::{assets, queue};
use crate::failure::Failure;

const MAX_HEAD: usize = 16 << 10;
const MAX_BODY: usize = 64 << 10;
const MAX_CONNECTIONS: usize = 128;
/// For a request's head to arrive, and again for its body.
const MAX_SENDING: Duration = Duration::from_secs(10);

/// The pages run no script, style or markup but their own, and no other page can frame them or read from them.
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub struct Site {
    pub token: Token,
    pub caller: queue::Caller,
    pub timeout: Duration,
}

type Response = hyper::Response<Full<Bytes>>;

struct Refusal(StatusCode, String);

fn refuse<T>(status: StatusCode, why: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal(status, why.into()))
}

/// Serves on a thread of its own, for as long as the process lasts.
pub fn spawn(listener: std::net::TcpListener, site: Site) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    std::thread::Builder::new().name("http".into()).spawn(move || runtime.block_on(accept(listener, site.into())))?;
    Ok(())
}

async fn accept(listener: TcpListener, site: Arc<Site>) {
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(seat) = room.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, say, which takes time to pass.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let site = site.clone();
        tokio::spawn(async move {
            let service = service_fn(|request| async { Ok::<_, Infallible>(site.respond(request).await) });
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new()).header_read_timeout(site.timeout.min(MAX_SENDING)).max_buf_size(MAX_HEAD);
            // A connection that fails is its client's concern.
            let _ = stream.set_nodelay(true);
            let _ = http.serve_connection(TokioIo::new(stream), service).await;
            drop(seat);
        });
    }
}

fn response(status: StatusCode, kind: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

impl Site {
    async fn respond(&self, request: Request<Incoming>) -> Response {
        self.route(request).await.unwrap_or_else(|Refusal(status, error)| {
            response(status, "application/json", json!({ "error": error }).to_string())
        })
    }

    async fn route(&self, request: Request<Incoming>) -> Result<Response, Refusal> {
        guard::check_sender(request.headers()).or_else(|why| refuse(StatusCode::FORBIDDEN, why))?;
        let Some(path) = self.token.admit(request.uri().path()) else {
            return refuse(StatusCode::FORBIDDEN, "use the whole address that `whilom serve` printed, with its token");
        };
        if let Some(route) = path.strip_prefix("/api/").and_then(api::route) {
            return self.call(route, request).await;
        }
        if path.is_empty() {
            let mut moved = response(StatusCode::TEMPORARY_REDIRECT, "text/plain", "");
            moved.headers_mut().extend(format!("/{}/", self.token).parse().ok().map(|to| (LOCATION, to)));
            return Ok(moved);
        }
        match path.strip_prefix('/').and_then(assets::find) {
            Some((kind, bytes)) if [Method::GET, Method::HEAD].contains(request.method()) => {
                Ok(response(StatusCode::OK, kind, bytes))
            }
            Some(_) => refuse(StatusCode::METHOD_NOT_ALLOWED, "a page takes GET"),
            None => refuse(StatusCode::NOT_FOUND, "there is no such page or call"),
        }
    }

    async fn call(&self, route: &'static Route, request: Request<Incoming>) -> Result<Response, Refusal> {
        if request.method() != Method::POST {
            return refuse(StatusCode::METHOD_NOT_ALLOWED, "a call takes POST, with a JSON object as its body");
        }
        let Ok(fields) = timeout(self.timeout.min(MAX_SENDING), fields(request.into_body())).await else {
            return refuse(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive");
        };
        match timeout(self.timeout, self.caller.call(route, fields?)).await {
            Ok(answer) => Ok(response(StatusCode::OK, "application/json", answer?)),
            Err(_) => refuse(
                StatusCode::SERVICE_UNAVAILABLE,
                format!(
                    "this took more than {} s, which is the limit\nhelp: --timeout raises it",
                    self.timeout.as_secs()
                ),
            ),
        }
    }
}

async fn fields(body: Incoming) -> Result<Map<String, Json>, Refusal> {
    let too_large = || refuse(StatusCode::PAYLOAD_TOO_LARGE, format!("a body may have {MAX_BODY} bytes"));
    if body.size_hint().lower() > MAX_BODY as u64 {
        return too_large();
    }
    match Limited::new(body, MAX_BODY).collect().await.map(|all| all.to_bytes()) {
        Ok(bytes) if bytes.is_empty() => Ok(Map::new()),
        Ok(bytes) => serde_json::from_slice(&bytes)
            .or_else(|error| refuse(StatusCode::BAD_REQUEST, format!("the body is not a JSON object: {error}"))),
        Err(error) if error.is::<LengthLimitError>() => too_large(),
        Err(error) => refuse(StatusCode::BAD_REQUEST, error.to_string()),
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::World(error) => {
                let is_ours = error.kind() == ErrorKind::Storage;
                let status = if is_ours { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::UNPROCESSABLE_ENTITY };
                Self(status, error.to_string().trim_start_matches("error: ").into())
            }
            Failure::Refused(text) => Self(StatusCode::UNPROCESSABLE_ENTITY, text),
            Failure::Usage(text) => Self(StatusCode::BAD_REQUEST, text),
            _ => Self(StatusCode::SERVICE_UNAVAILABLE, "the server is stopping".into()),
        }
    }
}
