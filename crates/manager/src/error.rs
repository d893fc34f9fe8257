//! A failed request: a status, and `{"error": "why"}`.

use axum::{
    Json,
    extract::{
        Query,
        rejection::{BytesRejection, JsonRejection, QueryRejection},
    },
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::json;
use toolbay_gateway::NoProfile;
use toolbay_hub::{ApprovalError, EditError, StoreError};
use toolbay_wire::{Code, Fault};

pub type Result<T> = std::result::Result<T, Error>;

/// A JSON body, or what is wrong with it, so that the complaint has the form of every other.
pub type Body<T> = std::result::Result<Json<T>, JsonRejection>;

pub type Parameters<T> = std::result::Result<Query<T>, QueryRejection>;

pub struct Error {
    status: StatusCode,
    cause: String,
}

impl Error {
    pub fn new(status: StatusCode, cause: impl ToString) -> Self {
        Self { status, cause: cause.to_string() }
    }

    pub fn bad_request(cause: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, cause)
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        (self.status, Json(json!({ "error": self.cause }))).into_response()
    }
}

impl From<JsonRejection> for Error {
    fn from(rejection: JsonRejection) -> Self {
        Self::new(rejection.status(), rejection.body_text())
    }
}

impl From<BytesRejection> for Error {
    fn from(rejection: BytesRejection) -> Self {
        Self::new(rejection.status(), rejection.body_text())
    }
}

impl From<QueryRejection> for Error {
    fn from(rejection: QueryRejection) -> Self {
        Self::new(rejection.status(), rejection.body_text())
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, error)
    }
}

/// An operation of the hub fails for its database, or else for what it was asked.
impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        error.downcast::<StoreError>().map_or_else(|error| Self::bad_request(format!("{error:#}")), Self::from)
    }
}

impl From<EditError> for Error {
    fn from(error: EditError) -> Self {
        let status = match error {
            EditError::Missing(_) => StatusCode::NOT_FOUND,
            EditError::Taken(_) | EditError::Outdated(_) => StatusCode::CONFLICT,
            EditError::Invalid(_) | EditError::Broken(_) => StatusCode::BAD_REQUEST,
            EditError::Io(_) | EditError::LoginKept(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::new(status, error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::new(
            if fault.code() == Code::INVALID_PARAMS { StatusCode::BAD_REQUEST } else { StatusCode::BAD_GATEWAY },
            fault,
        )
    }
}

impl From<NoProfile> for Error {
    fn from(error: NoProfile) -> Self {
        Self::new(error.status(), error)
    }
}

impl From<ApprovalError> for Error {
    fn from(error: ApprovalError) -> Self {
        let status = match error {
            ApprovalError::Unknown(_) => StatusCode::NOT_FOUND,
            ApprovalError::Decided(_) => StatusCode::CONFLICT,
            ApprovalError::OwnCall => StatusCode::FORBIDDEN,
            ApprovalError::NoSession => StatusCode::BAD_REQUEST,
            ApprovalError::Damaged(_) | ApprovalError::Store(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::new(status, error)
    }
}
