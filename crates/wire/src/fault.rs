//! JSON-RPC errors. One from a peer keeps every field it came with.

use std::{borrow::Cow, fmt};

use crate::{Json, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code(pub i64);

impl Code {
    pub const PARSE_ERROR: Self = Self(-32700);
    pub const INVALID_REQUEST: Self = Self(-32600);
    pub const METHOD_NOT_FOUND: Self = Self(-32601);
    pub const INVALID_PARAMS: Self = Self(-32602);
    pub const INTERNAL_ERROR: Self = Self(-32603);
    /// Up to 2025-11-25; later revisions say [`Self::INVALID_PARAMS`].
    pub const RESOURCE_NOT_FOUND: Self = Self(-32002);
    pub const HEADER_MISMATCH: Self = Self(-32020);
    pub const MISSING_CAPABILITY: Self = Self(-32021);
    pub const UNSUPPORTED_VERSION: Self = Self(-32022);
    /// In 2025-11-25 only.
    pub const URL_ELICITATION_REQUIRED: Self = Self(-32042);
}

#[derive(Clone, Debug, Eq)]
pub struct Fault {
    error: Object,
    is_from_peer: bool,
}

impl PartialEq for Fault {
    fn eq(&self, other: &Self) -> bool {
        self.error == other.error
    }
}

impl Fault {
    pub fn new(code: Code, message: impl AsRef<str>) -> Self {
        Self { error: Object::new(), is_from_peer: false }.with_code(code).with_message(message)
    }

    pub fn invalid_request(message: impl AsRef<str>) -> Self {
        Self::new(Code::INVALID_REQUEST, message)
    }

    pub fn invalid_params(message: impl AsRef<str>) -> Self {
        Self::new(Code::INVALID_PARAMS, message)
    }

    pub fn internal(message: impl AsRef<str>) -> Self {
        Self::new(Code::INTERNAL_ERROR, message)
    }

    pub fn method_not_found(method: &crate::Method) -> Self {
        Self::new(Code::METHOD_NOT_FOUND, format!("method not found: {method:.100}"))
    }

    /// Takes a peer's error, supplying a code or message if it lacks one: strict clients drop such a response, and
    /// then wait for ever.
    pub(crate) fn received(error: Object) -> Self {
        let fault = Self { error, is_from_peer: true };
        let (code, message) = (fault.code(), fault.message().into_owned());
        let has_message = fault.error.get("message").is_some_and(Json::is_string);
        let fault = fault.with_code(code);
        if has_message { fault } else { fault.with_message(message) }
    }

    #[must_use]
    pub fn with_code(self, code: Code) -> Self {
        Self { error: self.error.with("code", serde_json::Value::from(code.0)), ..self }
    }

    fn with_message(self, message: impl AsRef<str>) -> Self {
        Self { error: self.error.with("message", message.as_ref()), ..self }
    }

    #[must_use]
    pub fn with_data(self, data: impl Into<Json>) -> Self {
        Self { error: self.error.with("data", data), ..self }
    }

    pub fn code(&self) -> Code {
        self.error.get("code").and_then(Json::as_number).map_or(Code::INTERNAL_ERROR, Code)
    }

    pub fn message(&self) -> Cow<'_, str> {
        self.error.text("message").unwrap_or(Cow::Borrowed("an error with no message"))
    }

    pub fn data(&self) -> Option<Object> {
        self.error.object("data")
    }

    pub fn as_object(&self) -> &Object {
        &self.error
    }

    /// Returns `true` if a peer sent this error, in which case its message can quote the request.
    pub fn is_from_peer(&self) -> bool {
        self.is_from_peer
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message())
    }
}

impl std::error::Error for Fault {}
