//! The page's files, from inside the binary. They hold no data, and so need no sign-in.

use axum::{
    extract::Path,
    http::{StatusCode, header},
    response::IntoResponse,
};
use include_dir::{Dir, include_dir};

use crate::error::{Error, Result};

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/web");
const MEDIA_TYPES: [(&str, &str); 4] = [
    (".html", "text/html; charset=utf-8"),
    (".js", "text/javascript; charset=utf-8"),
    (".css", "text/css; charset=utf-8"),
    (".svg", "image/svg+xml"),
];

pub async fn index() -> Result<impl IntoResponse> {
    named(Path("index.html".into())).await
}

pub async fn named(Path(name): Path<String>) -> Result<impl IntoResponse> {
    let found = MEDIA_TYPES.into_iter().find(|(ending, _)| name.ends_with(ending)).zip(FILES.get_file(&name));
    let ((_, media_type), file) = found.ok_or_else(|| Error::new(StatusCode::NOT_FOUND, "there is no such file"))?;
    Ok(([(header::CONTENT_TYPE, media_type)], file.contents()))
}
