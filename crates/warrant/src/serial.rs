//! What tells a second honest call from a replay of the first.
//!
//! Ed25519 is deterministic, so two identical calls in one window have the same proof. A serial is fresh random bytes
//! that the holder signs together with that proof. It travels beside the proof, where other verifiers pass over it.

use data_encoding::BASE64;

use crate::budget::Once;
use crate::denial::{Code, Denial};
use crate::keys::{NoRandomness, PublicKey, Purpose, Signature, SigningKey, random};
use crate::text;

/// The header that carries a serial.
pub const SERIAL_HEADER: &str = "x-wardsmith-serial";
const RANDOM_BYTES: usize = 16;

pub(crate) fn issue(holder: &SigningKey, proof: &Signature) -> Result<String, NoRandomness> {
    let number = random::<RANDOM_BYTES>()?;
    let signature = holder.sign(Purpose::Serial, &[&proof.0[..], &number].concat());
    Ok(BASE64.encode(&[&number[..], &signature.0].concat()))
}

/// What one use of a good `proof` uses up.
///
/// Uses that have serials share the proof, and one that has none takes it whole. So a thief who strips the serial from
/// a captured call gains nothing, whichever of the two comes first.
pub(crate) fn used_up(
    holder: &PublicKey,
    proof: &Signature,
    serial: Option<&str>,
    good_until: u64,
) -> Result<Vec<Once>, Denial> {
    let whole = Once::new("proof", &proof.0, good_until);
    let Some(serial) = serial else { return Ok(vec![whole]) };
    let bytes = text::unbase64(serial).unwrap_or_default();
    let signed = bytes.split_first_chunk::<RANDOM_BYTES>().and_then(|(number, signature)| {
        let body = [&proof.0[..], number].concat();
        holder.signed(Purpose::Serial, &body, &Signature(signature.try_into().ok()?)).then_some(body)
    });
    let body = signed.ok_or_else(|| Code::ProofInvalid.because("the serial is not the holder's, for this proof"))?;
    Ok(vec![Once::new("proof", &body, good_until), Once { is_shared: true, ..whole }])
}
