//! How a chain, a proof and approvals travel with a call: in MCP's `_meta`, or in HTTP headers.

use data_encoding::{BASE64, HEXLOWER};
use serde_json::{Value as Json, json};

use crate::approval::Approval;
use crate::cbor::{Decoded, Malformed, Read, at_most, malformed, whole};
use crate::denial::{Code, Denial};
use crate::keys::Signature;
use crate::serial::SERIAL_HEADER;
use crate::{limits, text};

/// The headers that carry the chain, the proof, the approvals and the serial. A proxy must not send them on.
pub const HEADERS: [&str; 4] = ["x-tenuo-warrant", "x-tenuo-pop", "x-tenuo-approvals", SERIAL_HEADER];
const SERIAL_KEY: &str = "wardsmith_serial";

/// What a caller presents, as text that nobody has checked.
#[derive(Clone, PartialEq, Eq)]
pub struct Presented {
    pub chain: String,
    pub proof: String,
    /// Tells this call from an identical one, where each proof works once.
    pub serial: Option<String>,
    pub approvals: Vec<String>,
    pub(crate) route: Route,
}

/// How it came, which decides what proof is asked of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Direct,
    Http,
    WithoutProof,
    /// A proof was checked and spent before, and covers this call.
    Proved,
}

impl Presented {
    pub fn new(chain: impl Into<String>, proof: impl Into<String>) -> Self {
        Self { chain: chain.into(), proof: proof.into(), serial: None, approvals: Vec::new(), route: Route::Direct }
    }

    /// A chain from trusted code that cannot sign, because it does not yet know the call.
    ///
    /// Nothing then shows that the sender holds the chain: whoever has seen it can use it, or cut its last links off
    /// and use the wider ones. A single-use chain is refused, since it has no proof to use up.
    pub fn danger_without_proof(chain: impl Into<String>) -> Self {
        Self { route: Route::WithoutProof, ..Self::new(chain, "") }
    }

    /// A chain whose holder has shown its key already, for a request or a call that this one follows from.
    pub fn danger_already_proved(chain: impl Into<String>) -> Self {
        Self { route: Route::Proved, ..Self::new(chain, "") }
    }

    pub fn with_approvals(mut self, approvals: impl IntoIterator<Item = String>) -> Self {
        self.approvals.extend(approvals);
        self
    }

    pub fn with_approval(mut self, approval: &Approval) -> Self {
        self.approvals.push(approval.to_string());
        self
    }

    /// Removes the warrant from the `params` of an MCP `tools/call`, so that it is neither judged as an argument nor
    /// sent on. It is in `_meta.tenuo` or `arguments._tenuo`; two copies that differ are refused.
    pub fn take_from_mcp(params: &mut Json) -> Result<Option<Self>, Denial> {
        let mut take = |within: &str, key: &str| params.get_mut(within)?.as_object_mut()?.shift_remove(key);
        match (take("_meta", "tenuo"), take("arguments", "_tenuo")) {
            (Some(one), Some(other)) if one != other => {
                Err(Code::Malformed.because("the call carries two warrants that differ"))
            }
            (one, other) => Ok(one.or(other).map(|meta| Self::from_meta(&meta)).transpose()?),
        }
    }

    /// Reads the object that goes in `_meta.tenuo`.
    pub fn from_meta(meta: &Json) -> Result<Self, Malformed> {
        let field = |key: &str| {
            meta[key].as_str().ok_or_else(|| Malformed(format!("the warrant's `{key}` is missing or not text")))
        };
        at_most(field("warrant")?.len(), limits::MCP_CHAIN_TEXT, "bytes of warrant in a call")?;
        let approvals = match &meta["approvals"] {
            Json::Null => Vec::new(),
            listed => texts(listed)?,
        };
        let serial = meta[SERIAL_KEY].as_str().map(str::to_owned);
        Ok(Self { serial, approvals, ..Self::new(field("warrant")?, field("signature")?) })
    }

    /// The object that goes in `_meta.tenuo`.
    pub fn to_meta(&self) -> Json {
        let mut meta = json!({"warrant": self.chain, "signature": self.proof});
        if let Some(serial) = &self.serial {
            meta[SERIAL_KEY] = serial.as_str().into();
        }
        if !self.approvals.is_empty() {
            meta["approvals"] = self.approvals.as_slice().into();
        }
        meta
    }

    /// Reads [`HEADERS`] from all of a request's headers. `None` if it has none of them.
    pub fn from_headers<'a>(headers: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Result<Option<Self>, Denial> {
        let mut found = [None; HEADERS.len()];
        for (name, value) in headers {
            let Some(index) = HEADERS.iter().position(|known| known.eq_ignore_ascii_case(name)) else { continue };
            if found[index].is_some() || !value.is_ascii() {
                return Err(
                    Code::Malformed.because(format!("the header `{}` is repeated or not ASCII", HEADERS[index]))
                );
            }
            found[index] = str::from_utf8(value).ok();
        }
        match found {
            [None, None, None, _] => Ok(None),
            [Some(chain), Some(proof), approvals, serial] => {
                let approvals = approvals.map(approvals_in_header).transpose()?.unwrap_or_default();
                Ok(Some(Self {
                    serial: serial.map(str::to_owned),
                    approvals,
                    route: Route::Http,
                    ..Self::new(chain, proof)
                }))
            }
            _ => Err(Code::Malformed.because(format!("`{}` and `{}` are both needed", HEADERS[0], HEADERS[1]))),
        }
    }

    pub fn to_headers(&self) -> Vec<(&'static str, String)> {
        let mut headers = vec![(HEADERS[0], self.chain.clone()), (HEADERS[1], self.proof.clone())];
        headers.extend(self.serial.clone().map(|serial| (SERIAL_HEADER, serial)));
        if !self.approvals.is_empty() {
            headers.push((HEADERS[2], approvals_to_header(&self.approvals)));
        }
        headers
    }

    pub(crate) fn read_proof(&self) -> Result<Signature, Denial> {
        at_most(self.proof.len(), limits::PROOF_TEXT, "bytes in a proof")?;
        let bytes = text::unbase64(&self.proof).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Signature).ok_or_else(|| Code::ProofInvalid.because("the proof is not 64 bytes of base64"))
    }

    pub(crate) fn read_approvals(&self) -> Decoded<Vec<Approval>> {
        at_most(self.approvals.len(), limits::APPROVALS, "approvals")?;
        self.approvals.iter().map(|text| text.parse()).collect()
    }
}

/// A proof is as good as its call for a minute or more, so it stays out of logs.
impl std::fmt::Debug for Presented {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Presented").field("chain", &self.chain).finish_non_exhaustive()
    }
}

fn texts(list: &Json) -> Decoded<Vec<String>> {
    let texts = list.as_array().and_then(|items| items.iter().map(|item| item.as_str().map(Into::into)).collect());
    texts.map_or_else(|| malformed("the approvals are not a list of texts"), Ok)
}

pub(crate) fn approvals_to_header(approvals: &[String]) -> String {
    BASE64.encode(json!(approvals).to_string().as_bytes())
}

/// Rust clients send a CBOR array of approvals, and Python clients a JSON array of their texts.
pub(crate) fn approvals_in_header(header: &str) -> Decoded<Vec<String>> {
    at_most(header.len(), limits::MCP_CHAIN_TEXT, "bytes of approvals")?;
    let bytes = text::unbase64(header)?;
    match serde_json::from_slice(&bytes) {
        Ok(list) => texts(&list),
        Err(_) => whole(&bytes, |d| d.list(|d| Ok(Approval::read(d)?.to_string()))),
    }
}

impl Denial {
    /// The JSON-RPC error that Tenuo's MCP clients expect.
    pub fn to_json_rpc_error(&self) -> Json {
        let mut data = json!({"code": self.code.as_str()});
        if let Some(wanted) = &self.wanted {
            data["request_hash"] = HEXLOWER.encode(&wanted.request_hash).into();
            if wanted.got > 0 {
                (data["got"], data["need"]) = (wanted.got.into(), wanted.need.into());
            }
        }
        let number = match self.code {
            Code::Malformed => -32602,
            Code::ApprovalRequired if self.wanted.is_some() => -32002,
            _ => -32001,
        };
        json!({"code": number, "message": self.reason, "data": data})
    }

    /// The status that Tenuo's HTTP clients expect.
    pub fn http_status(&self) -> u16 {
        match self.code {
            Code::Malformed => 400,
            Code::Expired => 401,
            Code::ApprovalRequired if self.wanted.is_some() => 409,
            _ => 403,
        }
    }
}
