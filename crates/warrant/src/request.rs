//! Proof of possession for a request to a model, whose calls cannot be signed because they are not chosen yet.

use data_encoding::BASE64;

use crate::approval::Approval;
use crate::budget::Spend;
use crate::carrier::{Presented, approvals_in_header, approvals_to_header};
use crate::cbor::encode;
use crate::chain::Chain;
use crate::denial::{Code, Denial};
use crate::keys::{Hash, Purpose, SigningKey, sha256};
use crate::mint::MintError;
use crate::proof;
use crate::serial::{self, SERIAL_HEADER};
use crate::verifier::Verifier;

/// The headers that carry the chain, the request's proof and the approvals.
pub const REQUEST_HEADERS: [&str; 3] = ["x-wardsmith-warrant", "x-wardsmith-proof", "x-wardsmith-approvals"];

/// All that a proof binds of one request.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// As the proxy gets it, without the query.
    pub path: &'a str,
    /// As it is sent, compressed or not.
    pub body: &'a [u8],
    /// The value of `X-Wardsmith-Mandate`, which grants authority too. Empty if there is none.
    pub mandate: &'a [u8],
}

impl Request<'_> {
    /// A link's hash covers its parent's, so the leaf's stands for the whole chain.
    fn challenge(&self, chain: &Chain) -> impl Fn(u64) -> Vec<u8> {
        let leaf: Hash = chain.links().last().map(|link| *link.hash()).unwrap_or_default();
        let digests = [self.path.as_bytes(), self.body, self.mandate].map(sha256);
        move |window| {
            encode(|w| {
                w.array(5).bytes(&leaf);
                digests.iter().for_each(|digest| _ = w.bytes(digest));
                w.uint(window);
            })
        }
    }
}

impl Chain {
    /// Signs one request with the leaf holder's key, and gives the headers that must travel with it.
    pub fn prove_request(
        &self,
        holder: &SigningKey,
        request: Request,
        approvals: &[Approval],
        now: u64,
    ) -> Result<Vec<(&'static str, String)>, MintError> {
        if holder.public() != self.leaf().holder {
            return Err(MintError::NotTheHolder);
        }
        let proof = holder.sign(Purpose::Request, &request.challenge(self)(proof::window_of(now)));
        let mut headers = vec![(REQUEST_HEADERS[0], self.to_string()), (REQUEST_HEADERS[1], BASE64.encode(&proof.0))];
        headers.push((SERIAL_HEADER, serial::issue(holder, &proof)?));
        let approvals: Vec<String> = approvals.iter().map(Approval::to_string).collect();
        headers.extend((!approvals.is_empty()).then(|| (REQUEST_HEADERS[2], approvals_to_header(&approvals))));
        Ok(headers)
    }
}

impl Verifier {
    /// Checks that whoever sent `request` holds the chain's last link.
    ///
    /// It gives what to present with each call of the reply, and what must be spent before the request goes on.
    pub fn check_request(
        &self,
        presented: &Presented,
        request: Request,
        now: u64,
    ) -> Result<(Presented, Spend), Denial> {
        let (standing, verified) = (self.standing(), self.verified(&presented.chain)?);
        let chain = verified.chain();
        standing.check(chain, now)?;
        let (proof, challenge) = (presented.read_proof()?, request.challenge(chain));
        let signed = |window| chain.leaf().holder.signed(Purpose::Request, &challenge(window), &proof);
        let good_until = proof::good_until(now, signed).ok_or_else(|| {
            Code::ProofInvalid.because("the proof is not the last holder's signature on this request, or is too old")
        })?;
        let once = match standing.is_single_use(chain) {
            true => serial::used_up(&chain.leaf().holder, &proof, presented.serial.as_deref(), good_until)?,
            false => Vec::new(),
        };
        let proved = Presented::danger_already_proved(&presented.chain).with_approvals(presented.approvals.clone());
        Ok((proved, Spend { once, ..Spend::default() }))
    }
}

impl Presented {
    /// Adds the approvals in a header: those of [`Chain::prove_request`], or of [`Presented::to_headers`], or a list
    /// with commas between.
    pub fn with_approvals_header(self, header: &str) -> Result<Self, Denial> {
        let listed: Vec<String> = header.split(',').map(|one| one.trim().to_owned()).collect();
        let are_approvals = listed.iter().all(|one| one.parse::<Approval>().is_ok());
        Ok(self.with_approvals(if are_approvals { listed } else { approvals_in_header(header)? }))
    }
}
