//! `atob`, `btoa` and `crypto.randomUUID`.

use base64::Engine;
use base64::engine::{GeneralPurpose, general_purpose};

use crate::heap::{Attrs, Text, Value, name, proto};
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Result, Vm};

/// The web's decoder ignores stray bits in the last letter.
const FORGIVING: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, general_purpose::NO_PAD.with_decode_allow_trailing_bits(true));

pub(super) fn install(realm: &mut Builder) {
    realm.global().method("atob", 1, atob).method("btoa", 1, btoa);
    realm.namespace("crypto").method("randomUUID", 0, random_uuid).tag("Crypto");
}

fn atob(vm: &mut Vm, args: &Args) -> Result {
    let mut letters = bytes(vm, args)?;
    letters.retain(|byte| !byte.is_ascii_whitespace());
    let unpadded = letters.strip_suffix(b"==").or(letters.strip_suffix(b"=")).filter(|_| letters.len() % 4 == 0);
    match FORGIVING.decode(unpadded.unwrap_or(&letters)) {
        Ok(bytes) => Ok(vm.heap.new_text(Text::Narrow(&bytes)).value()),
        Err(_) => Err(invalid_character(vm, "The string to be decoded is not correctly encoded.")),
    }
}

fn btoa(vm: &mut Vm, args: &Args) -> Result {
    let letters = general_purpose::STANDARD.encode(bytes(vm, args)?);
    Ok(vm.string(&letters))
}

/// The argument, with one byte for each character.
fn bytes(vm: &mut Vm, args: &Args) -> Result<Vec<u8>> {
    let string = vm.to_string(args.get(0))?;
    let length = vm.heap.string_length(string);
    vm.reserve(3 * length)?;
    vm.charge(30 + 4 * length as u64)?;
    let bytes: Option<_> = vm.heap.text(string).units().map(|unit| u8::try_from(unit).ok()).collect();
    bytes.ok_or_else(|| invalid_character(vm, "Invalid character"))
}

fn invalid_character(vm: &mut Vm, message: &str) -> Abrupt {
    let (name, message) = (vm.string("InvalidCharacterError"), vm.string(message));
    let error = vm.new_error(proto::ERROR.value(), message);
    vm.heap.put_own(error, name::NAME, name, Attrs::HIDDEN);
    Abrupt::throw(error.value())
}

/// Drawn from the run's seed, so that a replay gives the same one.
fn random_uuid(vm: &mut Vm, _: &Args) -> Result<Value> {
    vm.charge(100)?;
    let bits = u128::from(vm.state.random()) << 64 | u128::from(vm.state.random());
    Ok(vm.string(&uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid().to_string()))
}
